package merge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

func TestTraceTellsTheStory(t *testing.T) {
	examples := signed("aa", "λ")
	spell := func(w word) string { return strings.Repeat("a", len(w)) + "·" }
	var story []string
	steps, cut, err := merge.Trace(t.Context(), examples, rpni(t, examples, nil, nil).Decisions(), 4)
	for _, step := range steps {
		line := fmt.Sprint([]string{"merge ", "promote ", "reject "}[step.Outcome], spell(step.Blue), spell(step.Red))
		if step.Outcome == merge.Rejected {
			line += " by " + spell(examples.At(step.Blockers[0]).Word) + spell(examples.At(step.Blockers[1]).Word)
		}
		story = append(story, line)
	}
	want := []string{"reject a·· by aa··", "promote a··", "reject aa·· by aa··", "merge aa·a·"}
	if err != nil || cut || !slices.Equal(story, want) {
		t.Errorf("got %q, %v, %v", story, cut, err)
	}
	if steps, cut, _ := merge.Trace(t.Context(), examples, rpni(t, examples, nil, nil).Decisions(), 3); len(steps) != 3 || !cut {
		t.Errorf("a limit of 3 gave %d steps, cut: %v", len(steps), cut)
	}
}

// only returns the sample with the labels of two examples alone, and all the words.
func only(examples *sample.Snapshot, blockers [2]int) *sample.Snapshot {
	store := sample.New(max(examples.Kind(), automaton.Moore), false)
	for _, name := range examples.Alphabet() {
		store.Declare(name)
	}
	for e := range examples.All() {
		outputs := slices.Repeat([]automaton.Label{automaton.None}, len(e.Word)+1)
		for length, label := range e.Labels() {
			if slices.Contains(blockers[:], e.Index) {
				outputs[length] = store.Output(fmt.Sprint(label))
			}
		}
		store.AddTrace(e.Word, outputs, 0)
	}
	return store.Snapshot()
}

func TestBlockersAloneRejectTheirMerge(t *testing.T) {
	rejections := 0
	for seed := range seeds(100) {
		examples := smallTeacher(seed).teach(15)
		h := rpni(t, examples, nil, nil)
		if seed%2 == 0 {
			h = edsm(t, examples, false)
		}
		steps, _, err := merge.Trace(t.Context(), examples, h.Decisions(), 1000)
		if err != nil {
			t.Fatal(err)
		}
		for i, step := range steps {
			if step.Outcome == merge.Rejected {
				rejections++
				if replay(newNaive(only(examples, step.Blockers)), steps[:i+1]) {
					t.Fatalf("seed %d: %+v is not explained", seed, step)
				}
			}
		}
	}
	if rejections == 0 {
		t.Error("no merge was rejected")
	}
}

// replay follows the steps, and reports whether the last one's merge can be made.
func replay(n *naive, steps []merge.Step) (possible bool) {
	for _, step := range steps {
		blues := n.blues()
		b := blues[slices.IndexFunc(blues, func(b naiveBlue) bool { return slices.Equal(b.access, step.Blue) })]
		if step.Outcome == merge.Promoted {
			n.promote(b)
			continue
		}
		nodes, _ := n.merged(n.reds[slices.IndexFunc(n.access, func(w word) bool { return slices.Equal(w, step.Red) })], b)
		possible = nodes != nil
		if step.Outcome == merge.Merged {
			n.nodes = nodes
		}
	}
	return possible
}
