package work

import (
	"context"
	"sync"
	"time"
)

// reportEvery is the least time between two reports of progress.
const reportEvery = 200 * time.Millisecond

// Budget limits a run, which ends at the first limit that it reaches. A zero
// field sets no limit.
type Budget struct {
	Time time.Duration
	Work uint64 // in units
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
	steps    int64
	report   func(Progress) // may be nil

	mutex    sync.Mutex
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
	if budget.Work > 0 {
		m.limit = int64(min(budget.Work, Unlimited/StepsPerUnit)) * StepsPerUnit
	}
	now := time.Now()
	m.run = &run{start: now, reported: now, duration: budget.Time, steps: m.limit, report: report}
	return m, cancel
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
