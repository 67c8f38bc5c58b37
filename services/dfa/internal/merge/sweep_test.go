package merge_test

import (
	"math"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

// naiveSweep walks one pair of nodes, and changes nothing.
func naiveSweep(h *merge.Hypothesis, into, from merge.Node, worth merge.Worth) (score float32) {
	switch label := h.Label(from); {
	case label == automaton.None || h.Label(into) == automaton.None:
	case label != h.Label(into):
		return float32(math.Inf(-1))
	case label == automaton.Accept:
		score = worth.Accept
	default:
		score = worth.Other
	}
	for child := range h.Children(from) {
		if next := h.Child(into, child.Symbol).Node; next != 0 {
			score += naiveSweep(h, next, child.Node, worth)
		}
	}
	return score
}

func TestSweepMatchesTheNaiveOneAndRejectsOnlyWhatFails(t *testing.T) {
	var sweeper merge.Sweeper
	for seed := range seeds(150) {
		teacher := smallTeacher(seed)
		examples := teacher.teach(60)
		h, worth := tree(t, examples, merge.Options{}), merge.Worth{Accept: 2, Other: 2}
		swept := examples.Kind() != automaton.Mealy && len(examples.Alphabet()) <= 2 && len(examples.Outputs()) <= 2
		if swept {
			worth.Accept = 3
		}
		for len(h.Blues()) > 0 {
			b := h.Blues()[teacher.rng.IntN(len(h.Blues()))]
			for r, got := range sweeper.Sweep(h, b, worth) {
				evidence, ok := h.Try(merge.Red(r), b)
				want := float32(math.Inf(-1))
				if swept {
					want = naiveSweep(h, h.Node(merge.Red(r)), b.Node, worth)
				} else if ok {
					want = worth.Of(evidence)
				}
				if got != want || ok && got < 0 {
					t.Fatalf("seed %d: score %v, want %v; the merge is possible: %v", seed, got, want, ok)
				}
			}
			if _, ok := h.Merge(teacher.rng.Int32N(int32(h.Reds())), b); !ok {
				h.Promote(b)
			}
		}
	}
}
