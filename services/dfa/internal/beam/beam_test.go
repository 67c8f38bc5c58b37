package beam

import (
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func seeds(n int) int {
	if testing.Short() {
		return (n + 4) / 5
	}
	return n
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func consistent(t *testing.T, store *sample.Store, a *automaton.Automaton) {
	t.Helper()
	if i := store.Checker(a).Refuting(0); i != automaton.None {
		t.Fatalf("%s disagrees with the example at %d", at.Format(a), store.Position(i))
	}
}

// fewTraces returns traces that leave walk evidence in doubt.
func fewTraces(seed int) *sample.Store {
	rng := at.Rand(seed)
	target := st.Software(rng, 24, at.Alphabet(4))
	return st.Label(target, st.Traces(rng, target, 100))
}

func TestWalkCountsFollowMergesAndUndo(t *testing.T) {
	for seed := range seeds(20) {
		rng, examples := at.Rand(seed), fewTraces(seed).Snapshot()
		e := NewWalkEvidence(must(merge.New(t.Context(), examples, merge.Options{Edges: true}))).(*walkEvidence)
		start, before := e.Mark(), slices.Clone(e.nodes.Values)
		for range 40 {
			if place, mass := heaviest(e, nil); mass > 0 {
				b := e.h.Blues()[place]
				if _, ok := e.Merge(rng.Int32N(int32(e.h.Reds())), b); !ok {
					e.h.Promote(b)
				}
			}
		}
		want := make([]walkNode, len(e.nodes.Values))
		for example := range examples.All() {
			if n := merge.Root; example.Label == automaton.Accept {
				for _, symbol := range example.Word {
					child := e.h.Child(n, symbol)
					want[n].left++
					want[child.Edge].entered++
					n = child.Node
				}
				want[n].stopped++
			}
		}
		_, nodes, edges := e.h.Export()
		if slices.ContainsFunc(nodes, func(n merge.Node) bool { return e.nodes.Values[n].visits != want[n].visits }) ||
			slices.ContainsFunc(edges, func(n merge.Node) bool { return e.nodes.Values[n].entered != want[n].entered }) {
			t.Fatalf("seed %d: the counts are not those of the words", seed)
		}
		e.Undo(start)
		if !slices.Equal(e.nodes.Values, before) {
			t.Fatalf("seed %d: undoing left counts behind", seed)
		}
	}
}

func TestSelectRankMatchesSorting(t *testing.T) {
	rng := at.Rand(1)
	for range seeds(500) {
		values := make([]float32, 1+rng.IntN(30))
		for i := range values {
			values[i] = float32(rng.IntN(10))
		}
		rank := rng.IntN(len(values))
		if want := slices.Sorted(slices.Values(values))[rank]; selectRank(values, rank) != want {
			t.Fatalf("rank %d of %v", rank, values)
		}
	}
}
