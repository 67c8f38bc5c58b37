package learn

import (
	"cmp"
	"context"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/quotient"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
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
	// Description is the language in words, or empty.
	Description string
	// Hurried says that Job.Interim may have changed the result.
	Hurried bool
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
	// Interim asks for little search, since further examples are expected.
	Interim bool
	// Better and Progress, which may be nil, hear from a learner that takes long. They
	// are called from any goroutine, but each only once at a time.
	Better   func(*Outcome)
	Progress func(work.Progress)

	announcer *announcer
}

// Run learns from the sample. It fails if the context ends.
func (j Job) Run(ctx context.Context) (outcome *Outcome, err error) {
	running, done := context.WithCancel(ctx)
	defer done()
	tasks := []func(){func() {
		defer done()
		outcome, err = j.learner()(ctx)
	}}
	if j.Better != nil {
		j.announcer = &announcer{job: j, ctx: ctx, quiet: !j.Anytime()}
		if !j.Interim {
			tasks = append(tasks, func() { j.announcer.watch(running) })
		}
	}
	parallel.Do(tasks...)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return j.finish(ctx, outcome)
}

// finish adds what does not depend on the learner.
func (j Job) finish(ctx context.Context, outcome *Outcome) (_ *Outcome, err error) {
	if outcome.Trust.Level == trust.Unknown && outcome.Guarantee.Consistent {
		outcome.Trust = score.Assess(j.Sample, outcome.Automaton)
	}
	outcome.Trust = outcome.Trust.Reported()
	if j.Complete {
		outcome.Automaton, err = outcome.Automaton.Complete(ctx)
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
	var earlier *merge.History
	if j.Earlier != nil {
		earlier = j.Earlier.history
	}
	rpni := func(m *work.Meter, h *merge.Hypothesis) error { return merge.RPNI(m, h, j.compare(), earlier) }
	outcome, finished, err := j.merge(ctx, merge.Options{}, rpni)
	if err != nil || finished == nil {
		return outcome, err
	}
	outcome.Guarantee = j.judge(order.RPNI)
	outcome.history = finished.History()
	if j.Interim { // a stream may ask after every example, and the full estimate costs as much as merging
		outcome.Trust = score.AssessLabels(j.Sample, outcome.Automaton)
		outcome.Hurried = true
		return outcome, nil
	}
	outcome.Trust = score.Assess(j.Sample, outcome.Automaton)
	if outcome.Trust.Level < trust.Strong {
		tree, err := merge.New(ctx, j.Sample, merge.Options{Weights: true})
		if err == nil && tree.Determines(work.NewMeter(ctx), finished.Decisions()) {
			outcome.Trust = score.Determined(j.Sample, outcome.Trust)
		}
	}
	return outcome, nil
}

func (j Job) quotient(ctx context.Context) (*Outcome, error) {
	m, cancel := j.start(ctx)
	defer cancel()
	options := quotient.Options{Meter: m, Order: j.Order, Random: j.RandomBlock, Seed: j.Seed, MaxBytes: j.MaxBytes}
	if j.Trace {
		options.TraceLimit = TraceLimit
	}
	r, err := quotient.Learn(ctx, j.Sample, options)
	if err != nil {
		return nil, err
	}
	if r.Unfinished {
		return &Outcome{Automaton: r.Automaton, Algorithm: Quotient, Guarantee: unfinished, Trust: score.Unfinished}, nil
	}
	return &Outcome{Automaton: r.Automaton, Algorithm: Quotient, Guarantee: j.judge(order.Quotient), Trace: r.Trace, TraceCut: r.TraceCut}, nil
}

func (j Job) edsm(ctx context.Context) (*Outcome, error) {
	outcome, finished, err := j.merge(ctx, merge.Options{Weights: true}, merge.EDSM)
	if finished != nil {
		outcome.Guarantee = Guarantee{Consistent: true, Identifies: true, Summary: "identifies every regular language in the limit"}
	}
	return outcome, err
}

// start returns the meter of a learner that only merges states.
func (j Job) start(ctx context.Context) (*work.Meter, context.CancelFunc) {
	budget := j.Budget
	if budget.Work > 0 {
		budget = budget.Plus(merge.BriefSteps(j.Sample))
	}
	m, cancel := work.Start(ctx, budget, j.Progress)
	m.Stage("merging states")
	return m, cancel
}

// merge runs RPNI or EDSM within the budget. It returns the hypothesis if that was finished.
func (j Job) merge(ctx context.Context, options merge.Options, learn func(*work.Meter, *merge.Hypothesis) error) (*Outcome, *merge.Hypothesis, error) {
	h, err := merge.New(ctx, j.Sample, options)
	if err != nil {
		return nil, nil, err
	}
	m, cancel := j.start(ctx)
	defer cancel()
	if learn(m, h) != nil {
		outcome, err := j.unmerged(ctx, h)
		return outcome, nil, err
	}
	outcome := &Outcome{Automaton: h.Automaton().Trim(), Algorithm: j.Algorithm}
	if j.Trace {
		outcome.Trace, outcome.TraceCut, err = merge.Trace(ctx, j.Sample, h.Decisions(), TraceLimit)
	}
	return outcome, h, err
}

// judge returns the guarantee of a consistent learner under the job's order.
func (j Job) judge(learner order.Learner) Guarantee {
	verdict := j.Order.Judge(learner, order.AnyAlphabet)
	return Guarantee{Consistent: true, Identifies: verdict.Identifies, PolynomialSample: verdict.PolynomialSample, Summary: verdict.Summary}
}
