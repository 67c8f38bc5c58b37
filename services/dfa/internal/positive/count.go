package positive

import (
	"context"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// A measure says how much the words before one count.
type measure func(*entry) int64

func byWeight(w *entry) int64  { return w.weightBefore }
func byRepeats(w *entry) int64 { return w.countBefore }

// stepper returns the number and the target of a state's transition, or None.
type stepper func(automaton.State, automaton.Symbol) (edge int32, to automaton.State)

// run takes one step for each prefix, from state 0, and passes on how much the
// words count that take each edge and stop in each state. An edge may be reported
// in parts, of either sign. It reports false if a step is missing or the meter stops.
func (t *tree) run(meter *work.Meter, before measure, step stepper, take, stop func(int32, int64)) bool {
	type visit struct {
		edge  int32
		state automaton.State
	}
	path := []visit{{}}
	for i := range t.len() + 1 {
		// A prefix counts as much as lies between the words at which the path enters and leaves it.
		w := &t.words[i]
		here := before(w)
		for _, left := range path[w.shared+1:] {
			take(left.edge, here)
		}
		if i == t.len() {
			break
		}
		path = path[:w.shared+1]
		state := path[w.shared].state
		for _, symbol := range t.rest(i, w.shared) {
			var edge int32
			edge, state = step(state, symbol)
			if edge == automaton.None || !meter.Spend(1) {
				return false
			}
			take(edge, -here)
			path = append(path, visit{edge, state})
		}
		stop(state, before(&t.words[i+1])-here)
	}
	return true
}

// count returns an automaton with the frequencies of the positives, or nil if it
// rejects one or the meter stops.
func (t *tree) count(meter *work.Meter, a *automaton.Automaton, before measure) *automaton.Automaton {
	counted := *a
	counted.EdgeCounts = make([]uint64, len(a.Edges))
	counted.StopCounts = make([]uint64, a.States())
	step := func(q automaton.State, symbol automaton.Symbol) (int32, automaton.State) {
		edge := a.Find(q, symbol)
		if edge == automaton.None {
			return automaton.None, automaton.None
		}
		return edge, a.Edges[edge].To
	}
	accepted := true
	take := func(edge int32, n int64) { counted.EdgeCounts[edge] += uint64(n) }
	stop := func(q automaton.State, n int64) {
		counted.StopCounts[q] += uint64(n)
		accepted = accepted && a.Labels[q] == automaton.Accept
	}
	if !t.run(meter, before, step, take, stop) || !accepted {
		return nil
	}
	return &counted
}

// result gives an automaton that accepts every positive the counts of what they
// do in it, repeats included. The automaton may be nil if the meter has stopped.
func (t *tree) result(meter *work.Meter, a *automaton.Automaton, k int) (Result, error) {
	if err := meter.Err(); err != nil {
		return Result{}, err
	}
	counted := t.count(meter, a, byRepeats)
	return Result{Automaton: counted, K: k}, meter.Err()
}

// Count returns an acceptor of all positives with the counts of what they do in it, repeats included.
func Count(ctx context.Context, examples *sample.Snapshot, a *automaton.Automaton) (Result, error) {
	t, err := newTree(ctx, examples, Options{})
	if err != nil {
		return Result{}, err
	}
	return t.result(work.NewMeter(ctx), a, 0)
}
