package quotient

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	. "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

func newStore(symbols int) *sample.Store {
	store := sample.New(automaton.Acceptor, false)
	for _, name := range Alphabet(symbols) {
		store.Symbol(name)
	}
	return store
}

func parseSample(positives, negatives string) *sample.Snapshot {
	store := newStore(2)
	for label, words := range []string{automaton.Reject: negatives, automaton.Accept: positives} {
		for word := range strings.FieldsSeq(words) {
			store.Add(Word(word), automaton.Label(label), 0)
		}
	}
	return store.Snapshot()
}

func mustLearn(t testing.TB, examples *sample.Snapshot, options Options) Result {
	t.Helper()
	result, err := Learn(t.Context(), examples, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestVectors(t *testing.T) {
	shortlex, lex := order.Order{}, order.Order{Kind: order.Lex}
	for _, c := range []struct {
		positives, negatives string
		order                order.Order
		want                 string
	}{
		{"", "a", shortlex, "[; F=]"},
		{"", "", shortlex, "[; F=]"},
		{"ab", "", shortlex, "[0a0 0b0; F=0]"},
		{"aa", "λ", shortlex, "[0a0 0a1; F=1]"},
		{"aaa", "λ", shortlex, "[0a0 0a1; F=1]"},
		{"λ", "ab", shortlex, "[; F=0]"},
		{"ab ba", "λ", shortlex, "[0a0 0a1 0b0 0b1; F=1]"},
		{"ab ba", "λ", order.Order{Alphabet: []string{"b", "a"}}, "[0a0 0a1 0b0 0b1; F=1]"},
		{"ab ba", "b", shortlex, "[0a1 0b0 1b1; F=1]"},
		{"ab ba", "b", lex, "[0a1 0b1 1a0 1b0; F=0]"},
		{"b ab ba bb", "λ a", shortlex, "[0a0 0b1 1a1 1b1; F=1]"},
		{"λ b aa aba", "a ab", shortlex, "[0a1 0b0 1a0 1b1; F=0]"},
		{"b aabaa", "λ a", lex, "[0a0 0a1 0b0 0b2 1a2; F=2]"},
		{"λ aaaaaa", "a", order.Order{Kind: order.LongestFirst}, "[0a1 1a2 2a2; F=0,2]"},
	} {
		examples := parseSample(c.positives, c.negatives)
		if got := Format(mustLearn(t, examples, Options{Order: c.order}).Automaton); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		if got := Format(newNaive(examples, c.order).learn()); got != c.want {
			t.Errorf("%+v: the transcription got %s", c, got)
		}
	}
}

func randomWord(rng *rand.Rand, symbols, length int) []automaton.Symbol {
	word := make([]automaton.Symbol, length)
	for i := range word {
		word[i] = rng.Int32N(int32(symbols))
	}
	return word
}

// randomCase draws a small sample with arbitrary labels, and an order of any kind.
func randomCase(seed int) (*sample.Snapshot, order.Order) {
	rng := Rand(seed)
	symbols := 1 + rng.IntN(3)
	store := newStore(symbols)
	for range rng.IntN(20) {
		store.Add(randomWord(rng, symbols, rng.IntN(7)), rng.Int32N(2), 0)
	}
	o := order.Order{Kind: order.Kind(seed % 8), Seed: rng.Uint64(), Weights: map[string]uint32{"a": 1 + rng.Uint32N(3)}}
	if rng.IntN(3) == 0 {
		o.Front = [][]string{automaton.Names(Alphabet(symbols), randomWord(rng, symbols, rng.IntN(4)))}
	}
	return store.Snapshot(), o
}

func rounds(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

func TestAgreesWithTheTranscription(t *testing.T) {
	for seed := range rounds(3000) {
		examples, o := randomCase(seed)
		if got, want := mustLearn(t, examples, Options{Order: o}).Automaton, newNaive(examples, o).learn(); !got.Equal(want) {
			t.Fatalf("seed %d: got %s, want %s", seed, Format(got), Format(want))
		}
	}
}

func TestRandomBlocksAreAdmissibleAndBlockersBlock(t *testing.T) {
	notLeast := 0
	for seed := range rounds(800) {
		examples, o := randomCase(seed)
		result := mustLearn(t, examples, Options{Order: o, Random: true, Seed: uint64(seed), TraceLimit: 1 << 20})
		n := newNaive(examples, o)
		rank := func(word []automaton.Symbol) int {
			return slices.IndexFunc(n.prefixes, func(w []automaton.Symbol) bool { return slices.Equal(w, word) })
		}
		for _, step := range result.Trace {
			i, block := rank(step.Blue), rank(step.Red)
			var ok bool
			switch step.Outcome {
			case merge.Rejected:
				blocker := examples.At(step.Blockers[0])
				ok = blocker.Label == automaton.Reject && n.joined(i, block).Run(blocker.Word) == automaton.Accept
			case merge.Promoted:
				ok = len(n.admissible(i)) == 0
			case merge.Merged:
				place := slices.Index(n.admissible(i), block)
				ok, n.block[i], notLeast = place >= 0, block, notLeast+min(place, 1)
			}
			if !ok {
				t.Fatalf("seed %d: Algorithm 1 cannot take the step %+v", seed, step)
			}
		}
		if !result.Automaton.Equal(n.quotient()) {
			t.Fatalf("seed %d: the trace does not lead to the result", seed)
		}
	}
	if notLeast == 0 {
		t.Error("the random block was always the least")
	}
}

func TestAnUnfinishedQuotientAgreesWithTheSample(t *testing.T) {
	unfinished := 0
	for seed := range rounds(1000) {
		examples, o := randomCase(seed)
		result := mustLearn(t, examples, Options{Order: o, Meter: work.NewMeter(t.Context()).Part(int64(seed % 200))})
		if result.Unfinished {
			unfinished++
		}
		for example := range examples.All() {
			if result.Automaton.Run(example.Word) != example.Label {
				t.Fatalf("seed %d: %s is wrong on %v", seed, Format(result.Automaton), example.Word)
			}
		}
	}
	if unfinished == 0 {
		t.Error("no run was cut short")
	}
}

func TestLimitsAndCancellation(t *testing.T) {
	examples := sparseSample(1, 16, 1000)
	if result := mustLearn(t, examples, Options{TraceLimit: 5}); len(result.Trace) != 5 || !result.TraceCut {
		t.Errorf("got %d steps, cut: %v", len(result.Trace), result.TraceCut)
	}
	if _, err := Learn(t.Context(), examples, Options{MaxBytes: 1000}); err == nil || !strings.Contains(err.Error(), "--max-stream-memory") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Learn(ctx, examples, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// The second try here follows a loop 50,000 times, and compares a long tail each time.
func TestCancellationEndsASingleLongTry(t *testing.T) {
	examples := parseSample(strings.Repeat("a", 100_000), strings.Repeat("a", 99_999))
	ctx := &countdown{Context: t.Context(), left: 200}
	if _, err := Learn(ctx, examples, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v with %d checks left", err, ctx.left)
	}
}

// countdown is a context that ends once it has been asked so often.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestLongWords(t *testing.T) {
	for kind := order.Shortlex; kind <= order.SwappedLengths; kind++ {
		store := newStore(2)
		positive, negative := randomWord(Rand(1), 2, rounds(20_000)), Word("ab")
		store.Add(positive, automaton.Accept, 0)
		store.Add(negative, automaton.Reject, 0)
		a := mustLearn(t, store.Snapshot(), Options{Order: order.Order{Kind: kind}}).Automaton
		if a.Run(positive) != automaton.Accept || a.Run(negative) != automaton.Reject {
			t.Errorf("%s: inconsistent", kind)
		}
	}
}

// sparseSample labels distinct words as the Abbadingo competition did: they are
// uniform among those of at most 2 log2(states) + 3 symbols.
func sparseSample(seed, states, words int) *sample.Snapshot {
	rng := Rand(seed)
	target := Random(rng, Shape{States: states * 5 / 4, Symbols: 2})
	longest := 3
	for n := states; n > 1; n /= 2 {
		longest += 2
	}
	store := newStore(2)
	for store.Len() < words {
		length := longest
		for length > 0 && rng.IntN(2) == 0 {
			length--
		}
		word := randomWord(rng, 2, length)
		store.Add(word, target.Run(word), 0)
	}
	return store.Snapshot()
}

var (
	benchStates = flag.Int("states", 64, "the size of the benchmarks' target")
	benchWords  = flag.Int("words", 4456, "the size of the benchmarks' sample")
	benchSeed   = flag.Int("seed", 1, "the seed of the benchmarks' problem")
)

func BenchmarkLearn(b *testing.B) {
	examples := sparseSample(*benchSeed, *benchStates, *benchWords)
	for kind := order.Shortlex; kind <= order.SwappedLengths; kind++ {
		b.Run(kind.String(), func(b *testing.B) {
			var a *automaton.Automaton
			for b.Loop() {
				a = mustLearn(b, examples, Options{Order: order.Order{Kind: kind}}).Automaton
			}
			b.ReportMetric(float64(a.States()), "states")
		})
	}
}

func BenchmarkTranscription(b *testing.B) {
	examples := sparseSample(*benchSeed, *benchStates, *benchWords)
	var a *automaton.Automaton
	for b.Loop() {
		a = newNaive(examples, order.Order{}).learn()
	}
	if !a.Equal(mustLearn(b, examples, Options{}).Automaton) {
		b.Fatal("the results differ")
	}
}
