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
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// MaxK is the longest window. Time grows with it, and far shorter ones already
// do little but list the sample.
const MaxK = 64

// KTestable returns the minimal automaton of the least k-testable language that
// holds the positives. For a given k, it identifies every k-testable language in
// the limit. If k is 0, it takes the k under which the sample is most probable.
func KTestable(ctx context.Context, examples *sample.Snapshot, k int, options Options) (Result, error) {
	if k > MaxK {
		return Result{}, fault.Limitf("k is %d, and the limit is %d", k, MaxK)
	}
	t, err := newTree(ctx, examples, options)
	if err != nil {
		return Result{}, err
	}
	meter := work.NewMeter(ctx)
	found := t.testable(meter, t.budget, max(k, 1), cmp.Or(k, MaxK))
	return t.result(meter, found.Automaton, found.K)
}

// testable returns the likeliest language for a range of k. It widens the window
// until two in a row have brought no gain, since a forbidden window need not show
// in the next shorter one, or until the budget ends. Its result is void if the meter has stopped.
func (t *tree) testable(meter, budget *work.Meter, least, most int) candidate {
	const patience = 2
	best := t.rate(nil, least)
	var windows automaton.Draft
	for k := 1; k <= min(max(best.K, least)+patience, most); k++ {
		if k > least && budget.Done() {
			break
		}
		windows = t.widen(meter, windows, k)
		if meter.Done() {
			break
		}
		budget.Spend(len(t.symbols))
		if k == least {
			best = t.rate(windows.Build(), k)
		} else if k > least {
			best = likeliest(best, t.rate(windows.Build(), k))
		}
	}
	return best
}

// widen returns the k-testable automaton, counting the weights of words, given
// that for k-1. State q+1 stands for transition q of that one.
func (t *tree) widen(meter *work.Meter, narrow automaton.Draft, k int) automaton.Draft {
	type window struct {
		from   automaton.State
		symbol automaton.Symbol
	}
	narrowEdges := make(map[window]int32, len(narrow.Transitions))
	for i, e := range narrow.Transitions {
		narrowEdges[window{e.From, e.Symbol}] = int32(i)
	}
	target := func(w window) automaton.State {
		if k == 1 {
			return 0
		}
		if w.from > 0 {
			w.from = narrow.Transitions[w.from-1].To
		}
		return narrowEdges[w] + 1
	}

	states := len(narrow.Transitions) + 1
	d := automaton.Draft{Alphabet: t.alphabet, Labels: make([]automaton.Label, states), StopCounts: make([]uint64, states)}
	edges := make(map[window]int32, states)
	step := func(q automaton.State, symbol automaton.Symbol) (int32, automaton.State) {
		w := window{q, symbol}
		edge, known := edges[w]
		if !known {
			edge = int32(len(d.Transitions))
			edges[w] = edge
			d.Transitions = append(d.Transitions, automaton.Transition{From: q, Symbol: symbol, To: target(w)})
		}
		return edge, d.Transitions[edge].To
	}
	take := func(edge int32, n int64) { d.Transitions[edge].Count += uint64(n) }
	stop := func(q automaton.State, n int64) {
		d.Labels[q] = automaton.Accept
		d.StopCounts[q] += uint64(n)
	}
	t.run(meter, byWeight, step, take, stop)
	return d
}
