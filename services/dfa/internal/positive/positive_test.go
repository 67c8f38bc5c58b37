package positive

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

type word = []automaton.Symbol

var learners = map[string]func(context.Context, *sample.Snapshot) (Result, error){
	"default":    func(ctx context.Context, s *sample.Snapshot) (Result, error) { return Learn(ctx, s, Options{}) },
	"alergia":    func(ctx context.Context, s *sample.Snapshot) (Result, error) { return Alergia(ctx, s, Options{}) },
	"k-testable": func(ctx context.Context, s *sample.Snapshot) (Result, error) { return KTestable(ctx, s, 0, Options{}) },
}

func positives(alphabet []string, words []word) *sample.Snapshot {
	store := sample.New(automaton.Acceptor, false)
	for _, name := range alphabet {
		store.Declare(name)
	}
	for i, w := range words {
		store.Add(w, automaton.Accept, uint64(i))
	}
	return store.Snapshot()
}

func must(r Result, err error) *automaton.Automaton {
	if err != nil {
		panic(err)
	}
	return r.Automaton
}

// walks draws random walks on a trim acceptor, with repeats.
func walks(rng *rand.Rand, a *automaton.Automaton, n int) (words []word) {
	for range n {
		w := word{}
		for q := automaton.State(0); a.Labels[q] != automaton.Accept || rng.IntN(2*len(a.Out(q))+1) > 0; {
			e := a.Out(q)[rng.IntN(len(a.Out(q)))]
			w, q = append(w, e.Symbol), e.To
		}
		words = append(words, w)
	}
	return words
}

func TestEveryExampleIsAcceptedAndCounted(t *testing.T) {
	for seed := range 150 {
		rng := automatontest.Rand(seed)
		alphabet := automatontest.Alphabet(1 + seed%7)
		words := sampletest.Uniform(rng, len(alphabet), seed%9, seed%40)
		if len(alphabet) > 3 {
			words = walks(rng, sampletest.Software(rng, 8, alphabet), seed)
		}
		for name, learn := range learners {
			a := must(learn(t.Context(), positives(alphabet, words)))
			edges, stops := make([]uint64, len(a.Edges)), make([]uint64, a.States())
			for _, w := range words {
				if a.Run(w) != automaton.Accept {
					t.Fatalf("%s, seed %d: %v is rejected", name, seed, w)
				}
				q := automaton.State(0)
				for _, symbol := range w {
					edges[a.Find(q, symbol)]++
					q = a.Step(q, symbol)
				}
				stops[q]++
			}
			if !slices.Equal(edges, a.EdgeCounts) || !slices.Equal(stops, a.StopCounts) || slices.Contains(edges, 0) {
				t.Fatalf("%s, seed %d: counts %v and %v, want %v and %v", name, seed, a.EdgeCounts, a.StopCounts, edges, stops)
			}
			slices.Reverse(words)
			if !a.Equal(must(learn(t.Context(), positives(alphabet, words)))) {
				t.Fatalf("%s, seed %d: the order of the examples matters", name, seed)
			}
		}
	}
}

// windowsOf lists what k-testability sees of a word: its windows, with k-1 marks at each end.
func windowsOf(w word, k int) (windows []string) {
	marks := slices.Repeat(word{automaton.None}, k-1)
	padded := slices.Concat(marks, w, marks)
	for i := 0; i+k <= len(padded); i++ {
		windows = append(windows, fmt.Sprint(padded[i:i+k]))
	}
	return windows
}

func TestKTestableAgreesWithItsDefinition(t *testing.T) {
	for seed := range 200 {
		rng := automatontest.Rand(seed)
		k, words := 1+seed%5, sampletest.Uniform(rng, 2, 1+rng.IntN(7), 1+rng.IntN(6))
		var seen []string
		for _, w := range words {
			seen = append(seen, windowsOf(w, k)...)
		}
		a := must(KTestable(t.Context(), positives(automatontest.Alphabet(2), words), k, Options{}))
		for w := range automatontest.Words(2, 7) {
			want := !slices.ContainsFunc(windowsOf(w, k), func(window string) bool { return !slices.Contains(seen, window) })
			if got := a.Run(w) == automaton.Accept; got != want {
				t.Fatalf("k = %d, %v: accepting %v is %v", k, words, w, got)
			}
		}
	}
}

func TestKIsChosenFromTheSample(t *testing.T) {
	for want, text := range map[int]string{1: "[0a0 0b0; F=0]", 2: "[0a1 0b0 1b0; F=0,1]", 3: "[0a1 0b0 1a2 1b0 2b0; F=0,1,2]"} {
		target := automatontest.Parse(text)
		r, err := KTestable(t.Context(), positives(target.Alphabet, walks(automatontest.Rand(1), target, 500)), 0, Options{})
		if err != nil || r.K != want || !automatontest.Equivalent(r.Automaton, target) {
			t.Errorf("%s: got k = %d and %v", text, r.K, err)
		}
	}
}

var targets = []string{
	"[0a1 1b2 2c2 2d2 2e3; F=3]",
	"[0a1 1b2 2c3 2d0 3e3 3f4 4g3 3h5; F=5]",
	"[0a1 1b2 2c3 3c3 3d4 4e1 1f5 2g1 3g1; F=5]",
	"[0a1 1b0; F=0]",
	"[0a0 0b1 1b1; F=1]",
	"[0a1 1a0 0b0 1b1; F=0]",
	"[0a0 0b1 1a1 1b1; F=1]",
}

func TestLearnsSmallLanguagesFromWalksAndFromLists(t *testing.T) {
	for _, text := range targets {
		target := automatontest.Parse(text)
		samples := map[string][]word{"walks": walks(automatontest.Rand(100), target, 400)}
		if len(target.Alphabet) == 2 {
			samples["a list"] = slices.DeleteFunc(slices.Collect(automatontest.Words(2, 8)), func(w word) bool { return target.Run(w) == automaton.Reject })
		}
		for name, words := range samples {
			if a := must(Learn(t.Context(), positives(target.Alphabet, words), Options{})); !automatontest.Equivalent(a, target) {
				t.Errorf("%s from %s: got %s", text, name, automatontest.Format(a))
			}
		}
	}
}

func TestLearnsRandomLanguagesFromLists(t *testing.T) {
	all := slices.Collect(automatontest.Words(2, 11))
	for seed := range 30 {
		target := automatontest.Random(automatontest.Rand(seed), automatontest.Shape{States: 5, Symbols: 2, Missing: 0.1}).Minimise()
		words := slices.DeleteFunc(slices.Clone(all[:len(all)-50*seed]), func(w word) bool { return target.Run(w) == automaton.Reject })
		if a := must(Learn(t.Context(), positives(target.Alphabet, words), Options{})); len(words) > 50 && !automatontest.Equivalent(a, target) {
			t.Errorf("%s: got %s", automatontest.Format(target), automatontest.Format(a))
		}
	}
}

func TestAFewTracesGeneraliseSensibly(t *testing.T) {
	for traces, want := range map[string]string{
		"ab abab ababab":             "[0a1 1b0; F=0]",
		"abd acd abcd ad abbd accbd": "[0a1 1b1 1c1 1d2; F=2]",
	} {
		var words []word
		for trace := range strings.FieldsSeq(traces) {
			words = append(words, automatontest.Word(trace))
		}
		target := automatontest.Parse(want)
		if a := must(Learn(t.Context(), positives(target.Alphabet, words), Options{})); !automatontest.Equivalent(a, target) {
			t.Errorf("%s: got %s", traces, automatontest.Format(a))
		}
	}
}

// A machine this large has more red nodes than are tried against every blue one.
func TestLearnsALargeMachineFromWalks(t *testing.T) {
	rng := automatontest.Rand(1)
	target := sampletest.Software(rng, 4*alwaysTried, automatontest.Alphabet(100))
	a := must(Learn(t.Context(), positives(target.Alphabet, walks(rng, target, 8000)), Options{}))
	if accuracy := sampletest.Accuracy(a, target, sampletest.Traces(rng, target, 2000)); accuracy < 0.97 {
		t.Errorf("accuracy %v with %d states", accuracy, a.States())
	}
}

func TestRepeatingTheWholeSampleChangesNoState(t *testing.T) {
	rng := automatontest.Rand(1)
	target := sampletest.Software(rng, 20, automatontest.Alphabet(6))
	words := walks(rng, target, 100)
	once := must(Learn(t.Context(), positives(target.Alphabet, words), Options{}))
	often := must(Learn(t.Context(), positives(target.Alphabet, slices.Repeat(words, 7)), Options{}))
	if automatontest.Format(once) != automatontest.Format(often) {
		t.Errorf("%d states became %d", once.States(), often.States())
	}
}

func TestConvergesOnAllWordsInAnyOrder(t *testing.T) {
	for symbols, length := range map[int]int{1: 99, 2: 6, 5: 3} {
		all := slices.Collect(automatontest.Words(symbols, length))
		// What comes early is chosen to suggest another language.
		early := slices.Repeat([]word{slices.Repeat(word{0}, 200)}, 1000)
		for n := range 100 {
			early = append(early, slices.Repeat(word{0, 0, automaton.Symbol(symbols - 1)}, n))
		}
		a := must(Learn(t.Context(), positives(automatontest.Alphabet(symbols), slices.Concat(early, all)), Options{})).Minimise()
		if a.States() != 1 || len(a.Edges) != symbols || a.Labels[0] != automaton.Accept {
			t.Errorf("%d symbols: got %d states", symbols, a.States())
		}
	}
}

func TestStaysOnAllWordsInShortlexOrder(t *testing.T) {
	all := slices.Collect(automatontest.Words(2, 7))
	for n := 7; n <= len(all); n++ {
		if got := automatontest.Format(must(Learn(t.Context(), positives(automatontest.Alphabet(2), all[:n]), Options{}))); got != "[0a0 0b0; F=0]" {
			t.Fatalf("%d words: got %s", n, got)
		}
	}
}

// chain draws words in which a symbol is mostly followed by itself.
func chain(rng *rand.Rand, n int, goOn func(length int) bool) []word {
	words := make([]word, n)
	for i := range words {
		for symbol := rng.Int32N(2); goOn(len(words[i])); {
			words[i] = append(words[i], symbol)
			if rng.IntN(10) == 0 {
				symbol = 1 - symbol
			}
		}
	}
	return words
}

func TestKeepsAMarkovChainInWhichEveryWordIsPossible(t *testing.T) {
	var rng *rand.Rand
	for name, goOn := range map[string]func(int) bool{
		"walks":           func(int) bool { return rng.IntN(10) > 0 },
		"uniform lengths": func(length int) bool { return rng.IntN(40-length) > 0 },
	} {
		rng = automatontest.Rand(1)
		a := must(Learn(t.Context(), positives(automatontest.Alphabet(2), chain(rng, 3000, goOn)), Options{}))
		scorer := NewScorer(a)
		sticky, jumpy := scorer.LogLikelihood(automatontest.Word("aaabbb")), scorer.LogLikelihood(automatontest.Word("ababab"))
		if a.States() > 6 || sticky < jumpy+5 || a.Minimise().States() > 2 {
			t.Errorf("%s: %d states, %d of them needed, and likelihoods %v and %v", name, a.States(), a.Minimise().States(), sticky, jumpy)
		}
	}
}

func TestFindsNoStructureInRandomWords(t *testing.T) {
	for symbols := 2; symbols <= 10; symbols++ {
		rng, words := automatontest.Rand(symbols), make([]word, 300)
		for i := range words {
			for rng.IntN(10) > 0 {
				words[i] = append(words[i], rng.Int32N(int32(symbols)))
			}
		}
		if a := must(Learn(t.Context(), positives(automatontest.Alphabet(symbols), words), Options{})); a.States() != 1 {
			t.Errorf("%d symbols: %d states", symbols, a.States())
		}
	}
}

func TestLikelihoodsAddUpToOneAndRankTraces(t *testing.T) {
	target := automatontest.Parse("[0a1 1b0 1a2; F=2]")
	scorer := NewScorer(must(Alergia(t.Context(), positives(target.Alphabet, walks(automatontest.Rand(1), target, 200)), Options{})))
	var total float64
	for w := range automatontest.Words(3, 11) { // the third symbol is unknown
		total += math.Exp(scorer.LogLikelihood(w))
	}
	if total < 0.95 || total > 1 {
		t.Errorf("the words of up to 11 symbols have likelihood %v", total)
	}
	previous := 0.0
	for trace := range strings.FieldsSeq("aa abaa ababaa abb abca") {
		score := scorer.LogLikelihood(automatontest.Word(trace))
		if score >= previous || math.IsInf(score, 0) {
			t.Errorf("%s scores %v, after %v", trace, score, previous)
		}
		previous = score
	}
}

func TestRefusals(t *testing.T) {
	examples := positives([]string{"a"}, []word{{0}})
	if _, err := KTestable(t.Context(), examples, MaxK+1, Options{}); err == nil {
		t.Error("k past the limit is accepted")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, learn := range learners {
		if _, err := learn(cancelled, examples); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", name, err)
		}
	}
}

func TestLongRandomWordsTakeLittleMemory(t *testing.T) {
	const count, length = 2000, 500
	rng := automatontest.Rand(1)
	words := make([]word, count)
	for i := range words {
		for range length {
			words[i] = append(words[i], rng.Int32N(4))
		}
	}
	examples := positives(automatontest.Alphabet(4), words)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(KTestable(t.Context(), examples, 0, Options{}))
	runtime.ReadMemStats(&after)
	if perSymbol := (after.TotalAlloc - before.TotalAlloc) / (count * length); perSymbol > 12 {
		t.Errorf("learning allocated %d bytes for each symbol", perSymbol)
	}
}
