package source

import (
	"context"
	"runtime"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	ct "github.com/conjecture-lab/conjecture/services/dfa/internal/corpus/corpustest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

func edsm(m *work.Meter, examples *sample.Snapshot) *automaton.Automaton {
	h, err := merge.New(m.Context(), examples, merge.Options{Weights: true})
	if err != nil || merge.EDSM(m, h) != nil {
		return nil
	}
	return h.Automaton().Minimise()
}

// offers returns what Run offers in so many steps, and the steps that it took.
func offers(ctx context.Context, examples *sample.Snapshot, steps int64) (offered []score.Candidate, spent int64) {
	m := work.NewMeter(ctx).Part(steps)
	Run(m, Job{Sample: examples, Merge: edsm, Offer: func(c score.Candidate) {
		offered = append(offered, c)
	}})
	return offered, m.Spent()
}

func TestLearnsNumerals(t *testing.T) {
	const characters = "0123456789..--"
	numerals := ct.Matching(`^-?[0-9]+(\.[0-9]+)?$`)
	rng := at.Rand(1)
	examples := numerals.Sample(ct.Words(rng, characters, 600, 0, 8))
	offered, _ := offers(t.Context(), examples, Work(examples))
	if wrong := numerals.Wrong(offered[len(offered)-1].Automaton, ct.Words(rng, characters, 2000, 0, 12)); len(wrong) > 0 {
		t.Errorf("%q are wrong", wrong)
	}
}

func TestTheResultDependsOnNeitherOrderNorCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	language := ct.Matching("^(a[bc]*d|[bc]|dd)*$")
	words := ct.Words(at.Rand(1), "abcd", 400, 2, 9)
	want, spent := offers(t.Context(), language.Sample(words), 10_000_000)
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		slices.Reverse(words)
		got, again := offers(t.Context(), language.Sample(words), 10_000_000)
		same := func(a, b score.Candidate) bool {
			return a.Automaton.Equal(b.Automaton) && a.Description == b.Description
		}
		if len(want) == 0 || !slices.EqualFunc(got, want, same) || again != spent {
			t.Errorf("%d cores: %d offers in %d steps, against %d in %d", cores, len(got), again, len(want), spent)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	const steps = 5_000_000
	rng := at.Rand(1)
	coin := ct.Language(func(string) bool { return rng.IntN(2) == 0 })
	for _, words := range [][]string{ct.Words(rng, "ab", 2000, 20, 30), ct.Words(rng, "abcdef", 20, 5000, 6000), {"", "a", "b", "ab"}} {
		if _, spent := offers(t.Context(), coin.Sample(words), steps); spent > steps*5/4 {
			t.Errorf("%d words took %d steps", len(words), spent)
		}
	}
}

func TestACancelledRunDoesNoSearch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, spent := offers(ctx, ct.Matching("abba").Sample(ct.Words(at.Rand(1), "ab", 500, 10, 20)), work.Unlimited); spent > 100_000 {
		t.Errorf("%d steps", spent)
	}
}

func TestLearnsAFormatFromAFewNearMisses(t *testing.T) {
	const characters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-/"
	serials := ct.Matching(`^[A-Z]{3}-[0-9]{4}/[a-f]{2}$`)
	rng := at.Rand(1)
	draw := func(pairs int) (words []string) {
		part := func(from string, n int) string { return ct.Words(rng, from, 1, n, n)[0] }
		for range pairs {
			word := part(characters[10:36], 3) + "-" + part(characters[:10], 4) + "/" + part("abcdef", 2)
			place := rng.IntN(len(word))
			words = append(words, word, word[:place]+part(characters, rng.IntN(2))+word[place+rng.IntN(2):])
		}
		return words
	}
	examples := serials.Sample(draw(80))
	fresh := draw(500)
	offered, _ := offers(t.Context(), examples, Work(examples))
	if !slices.ContainsFunc(offered, func(c score.Candidate) bool { return len(serials.Wrong(c.Automaton, fresh)) == 0 }) {
		t.Errorf("none of %d candidates is right", len(offered))
	}
	for _, c := range offered {
		if wrong := serials.Wrong(c.Automaton, []string{"", "A", "AB", "ABC", "ABC-", "ABC-1", "ABC-12", "ABC-123"}); len(wrong) > 0 {
			t.Errorf("%q are accepted, though no example is so short", wrong)
		}
	}
}

func TestManyNearMissesAreNoClassToBeNarrowed(t *testing.T) {
	const characters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-"
	serials := ct.Matching(`^[A-Z]{3}-[0-9]{4}$`)
	rng := at.Rand(1)
	part := func(from string, n int) string { return ct.Words(rng, from, 1, n, n)[0] }
	var words []string
	for len(words) < 330 {
		word := part(characters[10:36], 3) + "-" + part(characters[:10], 4)
		if len(words) >= 30 {
			place := rng.IntN(len(word))
			word = word[:place] + part(characters, rng.IntN(2)) + word[place+rng.IntN(2):]
		}
		if len(words) < 30 || !serials(word) {
			words = append(words, word)
		}
	}
	examples := serials.Sample(words)
	offered, _ := offers(t.Context(), examples, Work(examples))
	if wrong := serials.Wrong(offered[len(offered)-1].Automaton, ct.Words(rng, characters, 500, 7, 9)); len(wrong) > 25 {
		t.Errorf("%d of 500 random words are accepted", len(wrong))
	}
}
