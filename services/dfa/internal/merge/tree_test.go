package merge_test

import (
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func TestATreeGrownInPartsHoldsTheSample(t *testing.T) {
	for _, shape := range []at.Shape{
		{States: 5, Symbols: 2},
		{States: 5, Symbols: 9},
		{Kind: automaton.Mealy, States: 5, Symbols: 9, Outputs: 3},
	} {
		rng := at.Rand(1)
		examples := st.Label(at.Random(rng, shape), st.Uniform(rng, shape.Symbols, 30, 4000)).Snapshot()
		h, err := merge.New(t.Context(), examples, merge.Options{Weights: true})
		if err != nil || len(examples.Parts()) < 2 {
			t.Fatalf("%v: %d parts, %v", shape, len(examples.Parts()), err)
		}
		labelled := map[merge.Node]bool{}
		for example, path := range h.Paths() {
			for i, symbol := range example.Word {
				if got := h.Child(path[i], symbol).Node; got != path[i+1] {
					t.Fatalf("%v: step %d of %v leads to node %d, want %d", shape, i, example.Word, got, path[i+1])
				}
			}
			for length, label := range example.Labels() {
				labelled[path[length]] = true
				if h.Label(path[length]) != label {
					t.Fatalf("%v: %v has lost a label", shape, example.Word)
				}
			}
		}
		if h.Labels() != len(labelled) {
			t.Errorf("%v: the tree weighs %d, want %d", shape, h.Labels(), len(labelled))
		}
	}
}
