// Package work counts what a learner does, and tells it when to stop.
//
// Work is counted in steps that depend neither on the machine nor on its number
// of cores, so a run that only work limits is reproducible. A step is about as
// costly as folding one node into another: five to ten nanoseconds.
package work

import (
	"context"
	"errors"
	"math"
)

// StepsPerUnit is the number of steps in the unit of work that users see: one to
// two milliseconds of one core.
const StepsPerUnit = 200_000

// Unlimited is the limit of a meter that only its context stops.
const Unlimited = math.MaxInt64

// checkEvery is the number of steps between two looks at the context.
const checkEvery = 1 << 15

// ErrSpent says that a meter has reached its limit.
var ErrSpent = errors.New("the budget of work is spent")

// Meter counts the work of one goroutine. Other goroutines get a Part of it.
type Meter struct {
	ctx       context.Context
	yield     func() // may be nil
	run       *run   // nil unless Start made this meter or an ancestor
	spent     int64
	limit     int64
	checked   int64 // what was spent at the last check
	cancelled error
}

type yieldKey struct{}

// WithYield returns a context whose meters call yield several times in each
// millisecond of work, from whichever goroutine does the work. A server can make
// a learner wait there.
func WithYield(ctx context.Context, yield func()) context.Context {
	return context.WithValue(ctx, yieldKey{}, yield)
}

// Yield is for a long loop that has no meter, in place of ctx.Err. It waits as a
// meter would, and costs as much as some ten steps.
func Yield(ctx context.Context) error {
	if yield, ok := ctx.Value(yieldKey{}).(func()); ok {
		yield()
	}
	return ctx.Err()
}

// NewMeter returns a meter at zero, without a limit.
func NewMeter(ctx context.Context) *Meter {
	yield, _ := ctx.Value(yieldKey{}).(func())
	return &Meter{ctx: ctx, yield: yield, limit: Unlimited, cancelled: ctx.Err()}
}

// Part returns a meter at zero that allows so many steps, or what m has left if
// that is less. Any one goroutine may use it. Join charges its work to m.
func (m *Meter) Part(steps int64) *Meter {
	return &Meter{ctx: m.ctx, yield: m.yield, run: m.run, limit: min(steps, m.Left()), cancelled: m.ctx.Err()}
}

// Join charges m with the work of parts that are no longer in use.
func (m *Meter) Join(parts ...*Meter) {
	for _, part := range parts {
		// How far a part overran its limit may depend on timing.
		steps := min(part.spent, part.limit)
		m.spent += steps
		m.checked += min(part.checked, steps)
	}
	m.check()
}

// Spend records steps of work, and reports whether to go on. It is cheap enough
// for an inner loop.
func (m *Meter) Spend(steps int) bool {
	m.spent += int64(steps)
	if m.spent-m.checked >= checkEvery {
		m.check()
	}
	return m.spent < m.limit && m.cancelled == nil
}

func (m *Meter) check() {
	m.run.advance(m.spent - m.checked)
	m.checked = m.spent
	if m.yield != nil {
		m.yield()
	}
	m.cancelled = m.ctx.Err()
}

// Context returns the context that stops the meter.
func (m *Meter) Context() context.Context { return m.ctx }

// Spent returns the steps so far.
func (m *Meter) Spent() int64 { return m.spent }

// Left returns the steps that remain before the limit.
func (m *Meter) Left() int64 {
	if m.limit == Unlimited {
		return Unlimited
	}
	return max(m.limit-m.spent, 0)
}

// Done reports whether the limit is reached or the context has ended.
func (m *Meter) Done() bool { return m.Err() != nil }

// Err returns the context's error, or else ErrSpent at the limit, or else nil.
func (m *Meter) Err() error {
	if err := m.ctx.Err(); err != nil {
		return err
	}
	if m.spent >= m.limit {
		return ErrSpent
	}
	return nil
}
