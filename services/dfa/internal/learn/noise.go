package learn

import (
	"context"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/noise"
)

func (j Job) noise(ctx context.Context) (*Outcome, error) {
	options := noise.Options{Rate: j.Noise, Budget: j.Budget, Seed: j.Seed, Progress: j.Progress}
	result, err := noise.Learn(ctx, j.Sample, options, announcing(j, tolerant))
	if err != nil {
		return nil, err
	}
	return tolerant(result), nil
}

// tolerant describes a result of learning under noise. An example that agrees
// with it is a vote too, so it can always improve.
func tolerant(r noise.Result) *Outcome {
	g := Guarantee{Consistent: len(r.Suspects) == 0, Summary: "agrees with every example but those taken to be wrong"}
	if g.Consistent {
		g.Summary = "agrees with every example"
	}
	g.Summary += "; with noise, convergence is not guaranteed"
	return &Outcome{Automaton: r.Automaton, Algorithm: Search, Guarantee: g, Trust: r.Trust, Suspects: r.Suspects, Improvable: true}
}
