package exact

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/auto"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func learn(t *testing.T, store *sample.Store, options Options) Result {
	t.Helper()
	r, err := Learn(t.Context(), store.Snapshot(), options, nil)
	if err != nil {
		t.Fatal(err)
	}
	if store.Checker(r.Automaton).Refuting(0) != automaton.None {
		t.Fatalf("%s disagrees with the sample", automatontest.Format(r.Automaton))
	}
	return r
}

// fits reports whether some labelling makes a table of transitions agree with a
// sample. The table has a row for each state, and None for a missing transition.
func fits(examples []sample.Example, kind automaton.Kind, table []automaton.State, symbols int32) bool {
	labels := slices.Repeat([]automaton.Label{automaton.None}, len(table))
	for _, example := range examples {
		for length, label := range example.Labels() {
			q, holder := automaton.State(0), int32(0)
			for _, symbol := range example.Word[:length] {
				if q != automaton.None {
					holder = q*symbols + symbol
					q = table[holder]
				}
			}
			if kind != automaton.Mealy {
				holder = q
			}
			switch {
			case q == automaton.None && (kind != automaton.Acceptor || label == automaton.Accept):
				return false
			case q == automaton.None:
			case labels[holder] == automaton.None:
				labels[holder] = label
			case labels[holder] != label:
				return false
			}
		}
	}
	return true
}

// bruteForce tries every table of one state, of two, and so on.
func bruteForce(snapshot *sample.Snapshot, complete bool) int {
	least := automaton.State(automaton.None)
	if complete {
		least = 0
	}
	var examples []sample.Example
	for i := range snapshot.Len() {
		examples = append(examples, snapshot.At(i))
	}
	symbols := len(snapshot.Alphabet())
	for states := 1; ; states++ {
		table := slices.Repeat([]automaton.State{least}, states*symbols)
		for carry := 0; carry < len(table); {
			if fits(examples, snapshot.Kind(), table, int32(symbols)) {
				return states
			}
			for carry = 0; carry < len(table) && int(table[carry]) == states-1; carry++ {
				table[carry] = least
			}
			if carry < len(table) {
				table[carry]++
			}
		}
	}
}

func TestAgreesWithBruteForce(t *testing.T) {
	rounds, improved := 300, 0
	if testing.Short() {
		rounds = 90
	}
	for seed := range rounds {
		rng := automatontest.Rand(seed)
		shape := automatontest.Shape{Kind: automaton.Kind(seed % 3), States: 4, Symbols: 2, Outputs: 3}
		if seed%2 == 0 {
			shape.States, shape.Symbols = 3, 3
		}
		if shape.Kind == automaton.Acceptor {
			shape.Missing = 0.2
		}
		store := sampletest.Label(automatontest.Random(rng, shape), sampletest.Uniform(rng, shape.Symbols, 5, 1+rng.IntN(25)))
		complete := rng.IntN(2) == 0
		r := learn(t, store, Options{Complete: complete})
		shown := r.Automaton
		if complete {
			shown, _ = shown.Complete(t.Context())
		}
		if want := bruteForce(store.Snapshot(), complete); shown.States() != want || r.States != want || r.LowerBound != want {
			t.Fatalf("seed %d: %d states and a bound of %d, want %d", seed, shown.States(), r.LowerBound, want)
		}
		if auto.Merge(work.NewMeter(t.Context()), store.Snapshot()).States() > r.LowerBound {
			improved++
		}
	}
	if improved < rounds/20 {
		t.Errorf("only %d samples needed more than state merging", improved)
	}
}

func TestASinkIsNotCounted(t *testing.T) {
	target := automatontest.Parse("[0a1 1b0; F=0]")
	r := learn(t, sampletest.Label(target, slices.Collect(automatontest.Words(2, 6))), Options{})
	if !r.Automaton.Equal(target) || r.LowerBound != 2 {
		t.Errorf("got %s and a bound of %d", automatontest.Format(r.Automaton), r.LowerBound)
	}
}

func TestNoExamplesGiveTheEmptyLanguage(t *testing.T) {
	r := learn(t, sample.New(automaton.Acceptor, false), Options{})
	if got := automatontest.Format(r.Automaton); got != "[; F=]" || !r.Minimum() {
		t.Errorf("got %s and a bound of %d", got, r.LowerBound)
	}
}

func sparse(rng *rand.Rand, states int) (*automaton.Automaton, *sample.Store) {
	target := automatontest.Random(rng, automatontest.Shape{States: states, Symbols: 2}).Minimise()
	return target, sampletest.Label(target, sampletest.Uniform(rng, 2, 14, 8*states))
}

func TestAShortBudgetGivesTrueAndReproducibleBounds(t *testing.T) {
	target, store := sparse(automatontest.Rand(1), 40)
	short := Options{Budget: work.Budget{Work: 30}}
	r := learn(t, store, short)
	if r.Minimum() || r.LowerBound < 5 || r.LowerBound > target.States() {
		t.Errorf("%d states and a bound of %d, for a target of %d", r.Automaton.States(), r.LowerBound, target.States())
	}
	if again := learn(t, store, short); !again.Automaton.Equal(r.Automaton) || again.LowerBound != r.LowerBound {
		t.Error("a second run differs")
	}
}

func TestCancellingKeepsTheLastBounds(t *testing.T) {
	_, store := sparse(automatontest.Rand(1), 40)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last Result
	r, err := Learn(ctx, store.Snapshot(), Options{}, func(better Result) {
		last = better
		if better.LowerBound > 1 {
			cancel()
		}
	})
	if err != nil || r.States > last.States || r.LowerBound != last.LowerBound || r.LowerBound == 1 {
		t.Errorf("got a bound of %d and %v", r.LowerBound, err)
	}
}
