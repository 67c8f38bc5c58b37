package learn

import (
	"context"
	"fmt"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/exact"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

func (j Job) exact(ctx context.Context) (*Outcome, error) {
	result, err := exact.Learn(ctx, j.Sample, j.options(), announcing(j, j.bounded))
	if err != nil {
		return nil, err
	}
	return j.bounded(result), nil
}

// bounded describes a result of the exact learner. It replaces auto's automaton
// only by a smaller one, so it keeps RPNI's guarantee even if the budget ends.
func (j Job) bounded(r exact.Result) *Outcome {
	g := j.judge(order.RPNI)
	if g.Minimum = r.Minimum(); g.Minimum {
		g.Summary = fmt.Sprintf("no consistent automaton has fewer states than %d", r.LowerBound)
	} else {
		g.Summary = fmt.Sprintf("not proven smallest within the budget: the minimum is between %d and %d states", r.LowerBound, r.Automaton.States())
	}
	if j.Sample.Kind() == automaton.Acceptor || j.Complete {
		g.Summary += ", not counting a sink"
	}
	return &Outcome{Automaton: r.Automaton, Algorithm: Exact, Guarantee: g, LowerBound: r.LowerBound}
}
