package learn

import (
	"context"
	"fmt"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/exact"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

func (j Job) exact(ctx context.Context) (*Outcome, error) {
	options := exact.Options{Budget: j.Budget, Seed: j.Seed, Progress: j.Progress, Complete: j.Complete}
	result, err := exact.Learn(ctx, j.Sample, options, announcing(j, j.bounded))
	if err != nil {
		return nil, err
	}
	return j.bounded(result), nil
}

// bounded describes a result of the exact learner. It replaces RPNI's automaton
// only by a smaller one, so it keeps RPNI's guarantee even if the budget ends.
func (j Job) bounded(r exact.Result) *Outcome {
	g := j.judge(order.RPNI)
	if r.Cut {
		g = unfinished
	}
	g.Minimum = r.Minimum()
	if g.Minimum {
		g.Summary = "no automaton that agrees with the examples has fewer states"
	} else {
		g.Summary = fmt.Sprintf("not proven smallest: the minimum is between %d and %d states", r.LowerBound, r.States)
	}
	if j.Complete {
		g.Summary += ", if no transition may be missing"
	} else if j.Sample.Kind() == automaton.Acceptor {
		g.Summary += ", not counting a rejecting sink"
	}
	return &Outcome{Automaton: r.Automaton, Algorithm: Exact, Guarantee: g, LowerBound: r.LowerBound}
}
