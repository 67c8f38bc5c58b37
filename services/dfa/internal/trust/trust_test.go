package trust

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func edsm(t *testing.T, examples *sample.Snapshot) *automaton.Automaton {
	t.Helper()
	h, err := merge.New(t.Context(), examples, merge.Options{Weights: true})
	if err == nil {
		err = merge.EDSM(t.Context(), h)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h.Automaton().Minimise()
}

func TestEstimatesFollowTestAccuracy(t *testing.T) {
	const problems = 90
	levels, missed := map[Level]int{}, 0.0
	for seed := range problems {
		rng := at.Rand(seed)
		target := at.Random(rng, at.Shape{Kind: automaton.Kind(seed % 3), States: 10 + seed%20, Symbols: 2, Outputs: 2})
		examples := st.Label(target, st.Uniform(rng, 2, 12, 30<<rng.IntN(7))).Snapshot()
		a := edsm(t, examples)
		got, accuracy := Assess(examples, a), st.Accuracy(a, target, st.Uniform(rng, 2, 12, 500))
		if got.Level == Strong && accuracy < 0.93 {
			t.Errorf("seed %d: accuracy %.3f, but %+v", seed, accuracy, got)
		}
		levels[got.Level]++
		missed += math.Abs(got.Accuracy-accuracy) / problems
	}
	if missed > 0.06 || levels[Weak] < problems/5 || levels[Strong] < problems/5 {
		t.Errorf("mean error %.3f, with levels %v", missed, levels)
	}
}

func TestTracesVouchForASparseMachine(t *testing.T) {
	rng := at.Rand(1)
	target := st.Software(rng, 30, at.Alphabet(20))
	examples := st.Label(target, st.Traces(rng, target, 600)).Snapshot()
	if got := Assess(examples, target); got.Level < Fair || !strings.Contains(got.Reason, "positive words") {
		t.Errorf("the target: %+v", got)
	}
	if got := Assess(examples, edsm(t, examples)); got.Level != Weak {
		t.Errorf("EDSM's automaton: %+v", got)
	}
}

func TestTinySamples(t *testing.T) {
	even := at.Parse("[0a1 0b0 1a0 1b1; F=0]")
	for _, test := range []struct {
		words  string
		level  Level
		reason string
	}{
		{"", Weak, "no examples"},
		{"a ab", Weak, "no example is positive"},
		{"λ aa", Weak, "no example is negative"},
		{"λ a aa b", Weak, "3 bits of labels"},
	} {
		var words []st.Word
		for text := range strings.FieldsSeq(test.words) {
			words = append(words, at.Word(text))
		}
		if got := Assess(st.Label(even, words).Snapshot(), even); got.Level != test.level || !strings.Contains(got.Reason, test.reason) {
			t.Errorf("%q: %+v", test.words, got)
		}
	}
	all := st.Label(even, slices.Collect(at.Words(2, 4))).Snapshot()
	if got := Assess(all, even); got.Level != Strong {
		t.Errorf("all words of up to four symbols: %+v", got)
	}
	if got := Assess(all, at.Parse("[0a0 0a1 0b0; F=1]")); got.Level != Unknown {
		t.Errorf("a non-deterministic automaton: %+v", got)
	}
}

func TestUsageMatchesANaiveCount(t *testing.T) {
	for seed := range 50 {
		rng := at.Rand(seed)
		a := st.Software(rng, 2+seed%12, at.Alphabet(5))
		examples := st.Label(a, st.Traces(rng, a, seed)).Snapshot()
		users, steps, seen := map[int32]map[int]bool{}, make([]int, len(a.Edges)), map[string]bool{}
		use := func(part int32, example int) {
			if users[part] == nil {
				users[part] = map[int]bool{}
			}
			users[part][example] = true
		}
		for example := range examples.All() {
			if q := automaton.State(0); example.Label == automaton.Accept {
				for i, symbol := range example.Word {
					edge := a.Find(q, symbol)
					use(edge, example.Index)
					if !seen[string(example.Word[:i+1])] {
						seen[string(example.Word[:i+1])] = true
						steps[edge]++
					}
					q = a.Edges[edge].To
				}
				use(^q, example.Index)
			}
		}
		lonely := map[int]bool{}
		for _, set := range users {
			for example := range set {
				if len(set) == 1 {
					lonely[example] = true
				}
			}
		}
		if got := measure(examples, a); got.lonely != len(lonely) || !slices.Equal(got.steps, steps) {
			t.Fatalf("seed %d: %d lonely and steps %v, want %d and %v", seed, got.lonely, got.steps, len(lonely), steps)
		}
	}
}
