package work

// Allowance is the work that one stage may do. Unlike a Part it stops nothing:
// the stage spends on the meter itself, and asks where it can safely give up.
type Allowance struct {
	meter *Meter
	until int64
}

// Allow returns an allowance of so many more steps.
func (m *Meter) Allow(steps int64) Allowance { return Allowance{m, m.spent + steps} }

// Plus returns a larger allowance.
func (a Allowance) Plus(steps int) Allowance { return Allowance{a.meter, a.until + int64(steps)} }

// Left reports whether the stage may go on.
func (a Allowance) Left() bool { return a.meter.spent < a.until && a.meter.cancelled == nil }
