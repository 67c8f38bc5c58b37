package work

import (
	"context"
	"sync"
	"time"
)

// DefaultWork is the units that a search gets if no budget is given: some 25 s on two cores.
const DefaultWork = 30_000

// reportEvery is the least time between two reports of progress.
const reportEvery = 200 * time.Millisecond

// Budget limits a run, which ends at the first limit that it reaches. A zero
// field sets no limit.
type Budget struct {
	Time time.Duration
	Work uint64 // in units
}

// Steps returns the limit on work, or Unlimited.
func (b Budget) Steps() int64 {
	if b.Work == 0 || b.Work > Unlimited/StepsPerUnit {
		return Unlimited
	}
	return int64(b.Work) * StepsPerUnit
}

// Plus returns a budget with at least so many more steps, if it limits work.
func (b Budget) Plus(steps int64) Budget {
	if b.Steps() != Unlimited {
		b.Work += uint64(steps/StepsPerUnit) + 1
	}
	return b
}

// Progress says how far a run has come.
type Progress struct {
	Fraction float64 // share of the budget spent, from 0 to 1
	Stage    string  // what the learner is doing, for people to read
}

// run is what a meter shares with its parts.
type run struct {
	start    time.Time
	duration time.Duration
	report   func(Progress) // may be nil

	mutex    sync.Mutex
	steps    int64 // in all
	spent    int64
	stage    string
	reported time.Time
}

// Start returns a meter that spends a budget. Its context ends with the budget's
// time, and the caller must cancel it after the run. Report may be nil. It is
// called from the goroutines that do the work, one at a time.
func Start(ctx context.Context, budget Budget, report func(Progress)) (*Meter, context.CancelFunc) {
	var cancel context.CancelFunc
	if budget.Time > 0 {
		ctx, cancel = context.WithTimeout(ctx, budget.Time)
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
	m := NewMeter(ctx)
	m.limit = budget.Steps()
	now := time.Now()
	m.run = &run{start: now, reported: now, duration: budget.Time, steps: m.limit, report: report}
	return m, cancel
}

// Expect sets the steps against which progress is reported, for a run that has no
// budget. The meter must come from Start.
func (m *Meter) Expect(steps int64) {
	m.run.mutex.Lock()
	defer m.run.mutex.Unlock()
	m.run.steps = steps
}

// Stage names what the learner does from now on, for reports of progress.
func (m *Meter) Stage(stage string) {
	if r := m.run; r != nil && r.report != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.stage = stage
	}
}

// Fraction returns the share that is spent of the meter's limit or of the budget's
// time, whichever is greater.
func (m *Meter) Fraction() float64 { return m.run.fraction(m.spent, m.limit) }

func (r *run) fraction(spent, limit int64) float64 {
	var fraction float64
	if limit != Unlimited {
		fraction = float64(spent) / float64(max(limit, 1))
	}
	if r != nil && r.duration > 0 {
		fraction = max(fraction, float64(time.Since(r.start))/float64(r.duration))
	}
	return min(fraction, 1)
}

// advance notes the steps of any meter of the run, and reports progress if it is due.
func (r *run) advance(steps int64) {
	if r == nil || r.report == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.spent += steps
	if time.Since(r.reported) >= reportEvery {
		r.reported = time.Now()
		r.report(Progress{Fraction: r.fraction(r.spent, r.steps), Stage: r.stage})
	}
}
