// Package effort counts a learner's work, so that a search can be cut off at
// the same point on every machine, and notices when its context ends. A unit is
// about one symbol read: a few nanoseconds.
package effort

import "context"

// checkEvery is about a millisecond of work.
const checkEvery = 1 << 17

// Meter counts the work of one goroutine.
type Meter struct {
	ctx       context.Context
	err       error
	spent     int64
	nextCheck int64
}

// NewMeter returns a meter at zero.
func NewMeter(ctx context.Context) *Meter { return &Meter{ctx: ctx} }

// Spend records work, and reports whether the context lives.
func (m *Meter) Spend(units int) bool {
	m.spent += int64(units)
	if m.spent >= m.nextCheck && m.err == nil {
		m.nextCheck, m.err = m.spent+checkEvery, m.ctx.Err()
	}
	return m.err == nil
}

// Spent is the work so far.
func (m *Meter) Spent() int64 { return m.spent }

// Err is the context's error, once Spend has seen it. All results are void then.
func (m *Meter) Err() error { return m.err }

// Allow returns an allowance of so much more work.
func (m *Meter) Allow(units int64) Allowance { return Allowance{m, m.spent + units} }

// Allowance is the work that one search may do.
type Allowance struct {
	meter *Meter
	until int64
}

// Plus returns a larger allowance.
func (a Allowance) Plus(units int) Allowance { return Allowance{a.meter, a.until + int64(units)} }

// Left reports whether the search may go on.
func (a Allowance) Left() bool { return a.meter.spent < a.until && a.meter.err == nil }
