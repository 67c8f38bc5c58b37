package learn

import (
	"context"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/auto"
)

// winners names the learners inside package auto. Those that cannot be asked for by
// themselves go by its name.
var winners = map[auto.Learner]Algorithm{auto.ByRPNI: RPNI, auto.ByEDSM: EDSM, auto.BySource: Auto, auto.ByBeam: Search}

// auto also runs search, which is auto with a budget.
func (j Job) auto(ctx context.Context) (*Outcome, error) {
	options := auto.Options{Order: j.compare(), Budget: j.Budget, Seed: j.Seed, Quick: j.Interim, Progress: j.Progress}
	if j.Algorithm == Search && j.Budget == (work.Budget{}) {
		options.Budget.Work = work.DefaultWork
	}
	options.Better = func(better func() auto.Result) {
		j.announcer.offer(func() *Outcome { return j.found(better()) })
	}
	result, err := auto.Learn(ctx, j.Sample, options)
	if err != nil {
		return nil, err
	}
	outcome := j.found(result)
	if !j.Trace || outcome.Algorithm != RPNI && outcome.Algorithm != EDSM {
		return outcome, nil
	}
	// The race keeps no trace, so its winner runs again.
	j.Algorithm = outcome.Algorithm
	again, err := j.learner()(ctx)
	if err != nil {
		return nil, err
	}
	outcome.Trace = again.Trace
	outcome.TraceCut = again.TraceCut
	return outcome, nil
}

// found describes a result of auto, which keeps RPNI's guarantee under any order,
// whichever learner wins.
func (j Job) found(r auto.Result) *Outcome {
	outcome := &Outcome{
		Automaton: r.Automaton, Algorithm: winners[r.Learner], Description: r.Description, Trust: r.Trust,
		Guarantee: Guarantee{
			Consistent: true, Identifies: true, PolynomialSample: true,
			Summary: "identifies every regular language in the limit, from a sample of polynomial size",
		},
		Improvable: j.Anytime() && r.Trust.Level != trust.Strong,
		Hurried:    r.Hurried,
	}
	if r.Cut {
		outcome.Guarantee = unfinished
	}
	return outcome
}
