package merge

import (
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Outcome is what became of a blue node in a step.
type Outcome int

// The outcomes of a step.
const (
	Merged Outcome = iota
	Promoted
	Rejected
)

// Step is an entry of a trace. Nodes are named by their access words.
type Step struct {
	Outcome  Outcome
	Blue     []automaton.Symbol
	Red      []automaton.Symbol // unless Promoted
	Evidence int                // if Merged: the labels that met
	// Blockers, if Rejected, are the sample's indices of two examples that the
	// merge would force to share a label, though theirs differ. The first passes
	// through the blue node.
	Blockers [2]int
}

// Trace explains the decisions that any learner made from the prefix tree of a
// sample. Before a merge it lists the earlier red nodes that reject the blue one,
// and before a promotion all that do. It stops after limit steps, and says so.
func Trace(ctx context.Context, examples *sample.Snapshot, decisions []Decision, limit int) (steps []Step, cut bool, err error) {
	h, err := New(ctx, examples, Options{Edges: true})
	if err != nil {
		return nil, false, err
	}
	t := newTracer(h)
	m := work.NewMeter(ctx)
	for _, d := range decisions {
		b := h.blueAt(d.Blue.Parent, d.Blue.Symbol)
		word := append(h.Access(nil, b.Parent), b.Symbol)
		for r := Red(0); int(r) < h.Reds() && r != d.Into && len(steps) <= limit; r++ {
			if err := h.pay(m); err != nil {
				return nil, false, err
			}
			if !h.TryBy(r, b, t.judge) {
				steps = append(steps, Step{Outcome: Rejected, Blue: word, Red: h.Access(nil, r), Blockers: t.clash})
			}
			t.forget()
		}
		steps = append(steps, t.apply(b, d.Into, word))
		if len(steps) > limit {
			return steps[:limit], true, nil
		}
	}
	return steps, false, nil
}

func (h *Hypothesis) blueAt(parent Red, symbol automaton.Symbol) Blue {
	node := h.Child(h.Node(parent), symbol).Node
	return h.blues[slices.IndexFunc(h.blues, func(b Blue) bool { return b.Node == node })]
}

// tracer follows folds, to know which example each label came from.
type tracer struct {
	h       *Hypothesis
	origins []int32 // by node: an index into the sample, or None
	changed []Node  // the nodes that got their origin in the present fold
	matches int
	clash   [2]int
}

func newTracer(h *Hypothesis) *tracer {
	t := &tracer{h: h, origins: slices.Repeat([]int32{automaton.None}, h.Nodes())}
	for example, path := range h.Paths() {
		for length := range example.Labels() {
			if n := path[length]; t.origins[n] == automaton.None && h.Label(n) != automaton.None {
				t.origins[n] = int32(example.Index)
			}
		}
	}
	return t
}

func (t *tracer) judge(m Meeting) bool {
	holder := m.Into
	if t.h.mealy {
		holder = m.Edge
	}
	switch {
	case holder == 0 || t.origins[m.From] == automaton.None:
	case t.origins[holder] == automaton.None:
		t.origins[holder] = t.origins[m.From]
		t.changed = append(t.changed, holder)
	case t.h.Label(holder) == t.h.Label(m.From):
		t.matches++
	default:
		t.clash = [2]int{int(t.origins[m.From]), int(t.origins[holder])}
		return false
	}
	return true
}

// forget takes back what the judge noted of a fold that was only tried.
func (t *tracer) forget() {
	for _, n := range t.changed {
		t.origins[n] = automaton.None
	}
	t.changed = t.changed[:0]
	t.matches = 0
}

func (t *tracer) apply(b Blue, into Red, word []automaton.Symbol) Step {
	defer t.h.Commit()
	if into == automaton.None {
		t.h.Promote(b)
		return Step{Outcome: Promoted, Blue: word}
	}
	t.h.MergeBy(into, b, t.judge)
	step := Step{Outcome: Merged, Blue: word, Red: t.h.Access(nil, into), Evidence: t.matches}
	t.changed = t.changed[:0]
	t.matches = 0
	return step
}
