// Package anytime holds what the learners that improve with effort share: a
// budget, a meter that spends it, and the reports made on the way.
//
// Work is counted in units that do not depend on the machine or on its number
// of cores, so a run that only work limits is reproducible.
package anytime

import (
	"context"
	"time"
)

// StepsPerUnit is the number of steps in a unit of work. A step is about as
// costly as folding one node into another, which makes a unit one to two
// milliseconds of one core.
const StepsPerUnit = 200_000

// DefaultWork applies when a budget sets no limit: some 25 s on two cores.
const DefaultWork = 30_000

// reportEvery is the least time between two reports of progress.
const reportEvery = 200 * time.Millisecond

// Budget limits a run, which ends at the first limit that it reaches. A zero
// field sets no limit, and the zero Budget means DefaultWork.
type Budget struct {
	Time time.Duration
	Work uint64 // in units
}

// Progress says how far a run has come.
type Progress struct {
	Work     uint64  // units spent
	Fraction float64 // share of the budget spent, from 0 to 1
	Stage    string  // what the learner is doing, for people to read
}

// Options configure a run. Progress may be nil. It is called in the goroutine
// that called the learner, and should return quickly.
type Options struct {
	Budget   Budget
	Seed     uint64
	Progress func(Progress)
}

// Meter spends a budget. It belongs to the goroutine that called the learner:
// workers count their own steps, and the caller adds them up when they join.
type Meter struct {
	ctx      context.Context
	options  Options
	start    time.Time
	reported time.Time
	steps    uint64
}

// Start begins to spend the budget. The context that it returns ends when the
// budget's time does, and the caller must cancel it after the run.
func Start(ctx context.Context, options Options) (context.Context, *Meter, context.CancelFunc) {
	if options.Budget == (Budget{}) {
		options.Budget.Work = DefaultWork
	}
	now := time.Now()
	var cancel context.CancelFunc
	if options.Budget.Time > 0 {
		ctx, cancel = context.WithDeadline(ctx, now.Add(options.Budget.Time))
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
	return ctx, &Meter{ctx: ctx, options: options, start: now, reported: now}, cancel
}

// Spend records steps of work done in the named stage, and reports progress if it is due.
func (m *Meter) Spend(steps uint64, stage string) {
	m.steps += steps
	if m.options.Progress == nil || time.Since(m.reported) < reportEvery {
		return
	}
	m.reported = time.Now()
	m.options.Progress(Progress{Work: m.Work(), Fraction: m.Fraction(), Stage: stage})
}

// Work returns the units spent.
func (m *Meter) Work() uint64 { return m.steps / StepsPerUnit }

// Fraction returns the share of the budget that is spent, from 0 to 1.
func (m *Meter) Fraction() float64 {
	var fraction float64
	if limit := m.options.Budget.Work; limit > 0 {
		fraction = float64(m.steps) / StepsPerUnit / float64(limit)
	}
	if limit := m.options.Budget.Time; limit > 0 {
		fraction = max(fraction, float64(time.Since(m.start))/float64(limit))
	}
	return min(fraction, 1)
}

// Done reports whether the budget is spent or the run was cancelled.
func (m *Meter) Done() bool {
	limit := m.options.Budget.Work
	return m.ctx.Err() != nil || limit > 0 && m.Work() >= limit
}
