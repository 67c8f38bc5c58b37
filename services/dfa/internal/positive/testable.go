package positive

// A k-testable language (in the strict sense, after García and Vidal) is fixed by
// the windows of k symbols that its words may hold, and by how they may begin and
// end. A state of its automaton is the last k-1 symbols read, or all of them
// while there are fewer. So the transitions for one k are the states for the
// next, and each k costs one pass over the prefix tree.

import (
	"cmp"
	"context"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// MaxK is the longest window. Time grows with it, and far shorter ones already
// do little but list the sample.
const MaxK = 64

// KTestable returns the minimal automaton of the least k-testable language that
// holds the positives. For a given k, it identifies every k-testable language in
// the limit. If k is 0, it takes the k under which the sample is most probable.
func KTestable(ctx context.Context, examples *sample.Snapshot, k int) (Result, error) {
	if k > MaxK {
		return Result{}, fault.Limitf("k is %d, and the limit is %d", k, MaxK)
	}
	t, err := newTree(ctx, examples)
	if err != nil {
		return Result{}, err
	}
	found := t.testable(ctx, max(k, 1), cmp.Or(k, MaxK))
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	return Result{t.withFrequencies(found.Automaton), found.K}, nil
}

// testable returns the likeliest language for a range of k. It widens the window
// until two in a row have brought no gain, since a forbidden window need not show
// in the next shorter one. Its result is void if the context has ended.
func (t *tree) testable(ctx context.Context, least, most int) candidate {
	const patience = 2
	w := t.newWindows()
	for w.k < least && ctx.Err() == nil {
		w.widen()
	}
	best := t.rate(w.automaton(), w.k)
	for w.k < min(best.K+patience, most) && ctx.Err() == nil {
		w.widen()
		best = likeliest(best, t.rate(w.automaton(), w.k))
	}
	return best
}

// windows is the k-testable automaton of a tree, counting the weights of words.
type windows struct {
	tree  *tree
	k     int
	draft automaton.Draft
	state []automaton.State // by node
	next  []automaton.State // by node: its state for k+1, which is its transition plus one
}

func (t *tree) newWindows() *windows {
	w := &windows{tree: t, k: 1, state: make([]automaton.State, len(t.nodes)), next: make([]automaton.State, len(t.nodes))}
	w.collect(1)
	return w
}

func (w *windows) widen() {
	w.k++
	w.state, w.next = w.next, w.state
	w.collect(len(w.draft.Transitions) + 1)
}

func (w *windows) automaton() *automaton.Automaton { return w.draft.Build() }

// collect finds the transitions between the nodes' states.
func (w *windows) collect(states int) {
	d := automaton.Draft{Alphabet: w.tree.alphabet, Labels: make([]automaton.Label, states), StopCounts: make([]uint64, states)}
	known := make(map[uint64]int32, states)
	for i := merge.Root; int(i) < len(w.tree.nodes); i++ {
		n := w.tree.nodes[i]
		if n.repeats > 0 {
			d.Labels[w.state[i]] = automaton.Accept
			d.StopCounts[w.state[i]] += uint64(n.stops)
		}
		if i == merge.Root || n.visits == 0 {
			continue
		}
		key := uint64(w.state[n.parent])<<32 | uint64(n.symbol)
		index, ok := known[key]
		if !ok {
			index = int32(len(d.Transitions))
			known[key] = index
			d.Transitions = append(d.Transitions, automaton.Transition{From: w.state[n.parent], Symbol: n.symbol, To: w.state[i]})
		}
		d.Transitions[index].Count += uint64(n.visits)
		w.next[i] = index + 1
	}
	w.draft = d
}
