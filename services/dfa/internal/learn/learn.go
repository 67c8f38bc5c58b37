package learn

import (
	"context"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/quotient"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/trust"
)

// TraceLimit is the number of steps at which a trace is cut.
const TraceLimit = 100_000

// Guarantee is what is proven of a result and its learner.
type Guarantee struct {
	Consistent       bool
	Identifies       bool
	PolynomialSample bool
	Minimum          bool
	Summary          string
}

// Outcome is an automaton, and what is known about it.
type Outcome struct {
	Automaton *automaton.Automaton
	Algorithm Algorithm // the learner whose automaton it is
	Guarantee Guarantee
	// Improvable says that examples which agree with it may still lead to a better one.
	Improvable bool
	Trust      trust.Assessment
	LowerBound int
	Suspects   []int // indices into the sample
	Trace      []merge.Step
	TraceCut   bool

	history *merge.History
}

// Job is one run of a learner.
type Job struct {
	Config
	Sample *sample.Snapshot
	// MaxBytes bounds a learner whose memory can outgrow the sample's.
	MaxBytes int64
	// Earlier is nil, or the outcome of this Config on a part of the sample. It
	// saves time, and changes nothing.
	Earlier *Outcome
	// Better and Progress, which may be nil, hear from an anytime learner.
	Better   func(*Outcome)
	Progress func(anytime.Progress)
}

// Run learns from the sample.
func (j Job) Run(ctx context.Context) (*Outcome, error) {
	outcome, err := j.learner()(ctx)
	if err != nil {
		return nil, err
	}
	return j.finish(outcome)
}

// finish adds what does not depend on the learner.
func (j Job) finish(outcome *Outcome) (_ *Outcome, err error) {
	if outcome.Trust.Level == trust.Unknown && outcome.Guarantee.Consistent {
		outcome.Trust = trust.Assess(j.Sample, outcome.Automaton)
	}
	if j.Complete {
		outcome.Automaton, err = outcome.Automaton.Complete()
		if err != nil {
			return nil, err
		}
	}
	return outcome, nil
}

func (j Job) learner() func(context.Context) (*Outcome, error) {
	switch {
	case (j.Algorithm == Auto || j.Algorithm == Search) && j.lacksNegatives():
		return j.positive
	case j.Noise > 0:
		return j.noise
	}
	switch j.Algorithm {
	case Exact:
		return j.exact
	case KTestable, Alergia:
		return j.positive
	case RPNI:
		return j.rpni
	case Quotient:
		return j.quotient
	case EDSM:
		return j.edsm
	case Search:
		return j.search
	default:
		return j.auto
	}
}

// compare returns the order in the engine's form.
func (j Job) compare() merge.Order {
	if j.Order.IsShortlex() {
		return nil
	}
	return j.Order.Bind(j.Sample.Alphabet()).Compare
}

func (j Job) rpni(ctx context.Context) (*Outcome, error) {
	h, err := merge.New(ctx, j.Sample, merge.Options{})
	if err != nil {
		return nil, err
	}
	var earlier *merge.History
	if j.Earlier != nil {
		earlier = j.Earlier.history
	}
	if err := merge.RPNI(ctx, h, j.compare(), earlier); err != nil {
		return nil, err
	}
	return j.merged(ctx, h, &Outcome{Algorithm: RPNI, Guarantee: j.judge(order.RPNI), history: h.History()})
}

func (j Job) quotient(ctx context.Context) (*Outcome, error) {
	options := quotient.Options{Order: j.Order, Random: j.RandomBlock, Seed: j.Seed, MaxBytes: j.MaxBytes}
	if j.Trace {
		options.TraceLimit = TraceLimit
	}
	r, err := quotient.Learn(ctx, j.Sample, options)
	if err != nil {
		return nil, err
	}
	return &Outcome{Automaton: r.Automaton, Algorithm: Quotient, Guarantee: j.judge(order.Quotient), Trace: r.Trace, TraceCut: r.TraceCut}, nil
}

func (j Job) edsm(ctx context.Context) (*Outcome, error) {
	h, err := merge.New(ctx, j.Sample, merge.Options{Weights: true})
	if err != nil {
		return nil, err
	}
	if err := merge.EDSM(ctx, h); err != nil {
		return nil, err
	}
	return j.merged(ctx, h, &Outcome{Algorithm: EDSM, Guarantee: Guarantee{
		Consistent: true, Identifies: true, Summary: "identifies every regular language in the limit",
	}})
}

// merged adds a finished hypothesis to its outcome.
func (j Job) merged(ctx context.Context, h *merge.Hypothesis, outcome *Outcome) (_ *Outcome, err error) {
	outcome.Automaton = h.Automaton().Trim()
	if j.Trace {
		outcome.Trace, outcome.TraceCut, err = merge.Trace(ctx, j.Sample, h.Decisions(), TraceLimit)
	}
	return outcome, err
}

// judge returns the guarantee of a consistent learner under the job's order.
func (j Job) judge(learner order.Learner) Guarantee {
	verdict := j.Order.Judge(learner, order.AnyAlphabet)
	return Guarantee{Consistent: true, Identifies: verdict.Identifies, PolynomialSample: verdict.PolynomialSample, Summary: verdict.Summary}
}
