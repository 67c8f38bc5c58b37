package characteristic

// The claims of Numai and Kobayashi, "On State-Merging Strategies of RPNI
// Algorithm that Guarantee Identifiability in the Limit", and our corrections.

import (
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	. "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

// forces checks that a characteristic sample, with some random words more, makes
// a learner return the minimal automaton itself and not just an equivalent one.
func forces(t *testing.T, seed int, target *automaton.Automaton, s *Sample, o Options) {
	t.Helper()
	rng := Rand(seed)
	words := slices.Concat(collect(s.Words()), randomWords(rng, len(target.Alphabet), rng.IntN(3)*rng.IntN(15), 9))
	if got, want := Format(learn(t, label(target, words), o, rng.Uint64N(2)*rng.Uint64())), Format(target.Minimise()); got != want {
		t.Fatalf("seed %d, %+v: got %s, want %s", seed, o, got, want)
	}
}

// Theorem 1 as corrected: type ω and finitely many violators suffice, whichever
// admissible block is chosen.
func TestTheorem1Corrected(t *testing.T) {
	for seed := range rounds(2000) {
		rng := Rand(seed)
		target := randomTarget(rng, automaton.Acceptor)
		for kind := order.Shortlex; kind <= order.SwappedLengths; kind++ {
			o := Options{Learner: order.Quotient, Order: randomOrder(rng, kind, target.Alphabet)}
			if o.Order.Judge(o.Learner, len(target.Alphabet)).Identifies {
				forces(t, seed, target, must(New(t.Context(), target, o)), o)
			}
		}
	}
}

func TestRPNIIdentifiesUnderEveryOrder(t *testing.T) {
	for seed := range rounds(2000) {
		rng := Rand(seed)
		target := randomTarget(rng, automaton.Acceptor)
		for kind := order.Shortlex; kind <= order.SwappedLengths; kind++ {
			o := Options{Order: randomOrder(rng, kind, target.Alphabet)}
			forces(t, seed, target, must(New(t.Context(), target, o)), o)
		}
	}
}

func TestRPNIIdentifiesMooreAndMealyMachines(t *testing.T) {
	partial := 0
	for seed := range rounds(4000) {
		rng := Rand(seed)
		target := randomTarget(rng, automaton.Moore+automaton.Kind(seed%2))
		o := Options{Order: randomOrder(rng, order.Kind(rng.IntN(8)), target.Alphabet)}
		s, err := New(t.Context(), target, o)
		if err != nil && total(target) {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if err == nil {
			forces(t, seed, target, s, o)
			if !total(target) {
				partial++
			}
		}
	}
	if partial == 0 {
		t.Error("no machine with unknown outputs had a sample")
	}
}

// failure is a complete presentation on which Algorithm 1 never converges. Round
// k adds all words of length k, and one long positive.
type failure struct {
	order    order.Order
	target   *automaton.Automaton
	positive func(k int) string
	mistake  func(k int) string // a negative that round k's result accepts, if the same one always is
}

func (f failure) check(t *testing.T) {
	const lastRound, settled = 8, 3 // rpni is right from the round that holds its characteristic sample
	var long []word
	for k := 1; k <= lastRound; k++ {
		long = append(long, Word(f.positive(k)))
		examples := label(f.target, slices.Concat(collect(Words(len(f.target.Alphabet), k)), long))
		got := learn(t, examples, Options{Learner: order.Quotient, Order: f.order}, 0)
		if Equivalent(got, f.target) || f.mistake != nil && got.Run(Word(f.mistake(k))) != automaton.Accept {
			t.Errorf("round %d: rpni-quotient returns %s", k, Format(got))
		}
		if got := learn(t, examples, Options{Order: f.order}, 0); k >= settled && !Equivalent(got, f.target) {
			t.Errorf("round %d: rpni returns %s", k, Format(got))
		}
	}
	if f.order.Judge(order.Quotient, len(f.target.Alphabet)).Identifies {
		t.Error("the order is said to be guaranteed")
	}
}

var containsB = Parse("[0a0 0b1 1a1 1b1; F=1]")

func a(n int) string { return strings.Repeat("a", n) }

func TestTheorem1AsPrintedFailsOnLexicographicOrder(t *testing.T) {
	lex := order.Order{Kind: order.Lex}
	if !lex.Judge(order.Quotient, 2).InOR() {
		t.Error("lexicographic order is in O_R")
	}
	failure{lex, containsB, func(k int) string { return a(k+1) + "b" + a(k+1) }, func(k int) string { return a(k + 1) }}.check(t)
}

func TestLemma10FailureOutsideCondition1(t *testing.T) {
	for _, kind := range []order.Kind{order.LongestFirst, order.InverseLex} {
		failure{order.Order{Kind: kind}, Parse("[0a1 1a0; F=0]"), func(k int) string { return a(2*k + 4) }, nil}.check(t)
	}
}

func TestOpenCaseFailureOutsideCondition2(t *testing.T) {
	failure{
		order.Order{Kind: order.SwappedLengths}, containsB,
		func(k int) string { return strings.Repeat("b", 2*k+2) + a(k+1) }, func(k int) string { return a(k + 1) },
	}.check(t)
}

// Lemma 1 says that the words below any two words reach the same states infinitely often.
func TestLemma1FailsOnLexicographicOrder(t *testing.T) {
	bound := order.Order{Kind: order.Lex}.Bind(containsB.Alphabet)
	for length := 2; length <= 8; length++ {
		belowEmpty, belowB := 0, map[automaton.Label]int{}
		for w := range Words(2, length) {
			if bound.Compare(w, nil) < 0 {
				belowEmpty++
			}
			if bound.Compare(w, Word("b")) < 0 {
				belowB[containsB.Run(w)]++
			}
		}
		if belowEmpty > 0 || min(belowB[automaton.Accept], belowB[automaton.Reject]) < length-1 {
			t.Errorf("up to length %d: %d words below λ, and %v below b", length, belowEmpty, belowB)
		}
	}
}

// ESN for "the number of a's is divisible by 16" is all words shorter than 16,
// then a^16 and a^15 b. Moving λ to the front leaves shortlex as it is.
func TestESNCanBeExponential(t *testing.T) {
	o := Options{Learner: order.Quotient, Order: order.Order{Front: [][]string{{}}}, MaxWords: 100_000}
	if p := must(newPlan(t.Context(), counter(16), o)); len(p.tested) != 65_537 {
		t.Errorf("ESN has %d words", len(p.tested))
	}
	if p := must(newPlan(t.Context(), counter(16), Options{Learner: order.Quotient})); len(p.tested) != 33 {
		t.Errorf("SN has %d words", len(p.tested))
	}
}

// Negatives add nodes to the tree of rpni, so the paper's sample is not enough for it.
func TestCompleteSampleDoesNotForceRPNI(t *testing.T) {
	for seed := range 2000 {
		rng := Rand(seed)
		target := randomTarget(rng, automaton.Acceptor)
		words := collect(must(New(t.Context(), target, Options{Learner: order.Quotient})).Words())
		if !Equivalent(learn(t, label(target, words), Options{}, 0), target) {
			return
		}
	}
	t.Error("rpni found every target")
}
