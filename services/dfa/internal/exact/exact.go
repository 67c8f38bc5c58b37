// Package exact finds the smallest automaton that agrees with a sample.
//
// Size is the number of states as the user sees it. A missing transition rejects,
// so a rejecting sink is not counted, and the smallest complete automaton has
// either as many states or one more.
//
// The problem is NP-hard. For each size in turn, a depth-first search tries every
// way to decide the blue nodes with no more red ones than that, in the manner of
// Lang's exbar. Each automaton is met once, since a state takes its name from the
// first node that reaches it. A size at which the search fails is ruled out for
// good, so a run that is cut short still proves a lower bound.
package exact

import (
	"context"
	"fmt"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Result is the smallest consistent automaton found. None has fewer states than LowerBound.
type Result struct {
	Automaton  *automaton.Automaton
	LowerBound int
}

// Minimum reports whether the automaton is proven to be a smallest one.
func (r Result) Minimum() bool { return r.Automaton.States() == r.LowerBound }

// Learn raises the lower bound until it meets the size of a consistent
// automaton, the budget is spent or the context ends. Known is a trim automaton
// that agrees with the sample, and is replaced only by a smaller one.
func Learn(ctx context.Context, examples *sample.Snapshot, known *automaton.Automaton, options anytime.Options) (Result, error) {
	_, meter, cancel := anytime.Start(ctx, options)
	defer cancel()
	h, err := merge.New(ctx, examples, merge.Options{Weights: true})
	if err != nil {
		return Result{}, err
	}
	best := Result{known, 1}
	s := &solver{h: h}
	s.spend = func(steps uint64) bool {
		meter.Spend(steps, fmt.Sprintf("the minimum is between %d and %d states", best.LowerBound, best.Automaton.States()))
		return !meter.Done()
	}
	for !best.Minimum() {
		switch found := s.solve(best.LowerBound); {
		case found != nil:
			best.Automaton = found
			meter.Improve(found)
		case s.stopped:
			return best, nil
		default:
			best.LowerBound++
		}
	}
	return best, nil
}
