package learn

import (
	"context"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/search"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/trust"
)

// winners names the learners inside package search. Walk evidence cannot be
// asked for by itself, so its result goes by the name of auto.
var winners = map[search.Learner]Algorithm{
	search.ByRPNI: RPNI, search.ByEDSM: EDSM, search.ByWalks: Auto, search.BySearch: Search,
}

func (j Job) auto(ctx context.Context) (*Outcome, error) {
	result, err := search.Auto(ctx, j.Sample, j.compare())
	if err != nil {
		return nil, err
	}
	outcome := j.found(result)
	if !j.Trace || result.Learner == search.ByWalks {
		return outcome, nil
	}
	// The race keeps no trace, so its winner runs again.
	j.Algorithm = outcome.Algorithm
	again, err := j.learner()(ctx)
	if err != nil {
		return nil, err
	}
	outcome.Trace, outcome.TraceCut = again.Trace, again.TraceCut
	return outcome, nil
}

func (j Job) search(ctx context.Context) (*Outcome, error) {
	result, err := search.Search(ctx, j.Sample, j.compare(), j.options(), announcing(j, j.found))
	if err != nil {
		return nil, err
	}
	return j.found(result), nil
}

func (j Job) options() anytime.Options {
	return anytime.Options{Budget: j.Budget, Seed: j.Seed, Progress: j.Progress}
}

// announcing returns what an anytime learner calls with each better result, or nil if nobody listens.
func announcing[Result any](j Job, describe func(Result) *Outcome) func(Result) {
	if j.Better == nil {
		return nil
	}
	return func(better Result) {
		// One that is too large to complete is left out; the final result reports that.
		if outcome, err := j.finish(describe(better)); err == nil {
			j.Better(outcome)
		}
	}
}

// found describes a result of auto or search, which keep RPNI's guarantee
// under any order, whichever learner wins.
func (j Job) found(r search.Result) *Outcome {
	outcome := &Outcome{
		Automaton: r.Automaton, Algorithm: winners[r.Learner], Trust: r.Trust,
		Guarantee: Guarantee{
			Consistent: true, Identifies: true, PolynomialSample: true,
			Summary: "identifies every regular language in the limit, from a sample of polynomial size",
		},
		Improvable: j.Anytime() && r.Trust.Level != trust.Strong,
	}
	if r.Cut {
		outcome.Guarantee = Guarantee{Consistent: true, Summary: "agrees with the examples, but time ran out before merging was done"}
	}
	return outcome
}
