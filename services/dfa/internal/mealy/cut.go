package mealy

// A single trace gives state merging nothing to compare. But most machines have a
// context, a short run of inputs and outputs, after which they are always in one
// state. It shows in that the futures of all its occurrences agree. Cut there, the
// trace is many walks from that state.

import (
	"cmp"
	"maps"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	maxContext  = 12 // steps
	maxFuture   = 24 // steps that are compared
	fewestCuts  = 8
	maxContexts = 4 // that are tried
	sequel      = 6 // steps that a counterexample goes on after its wrong one
)

// place is the moment before a step of a trace.
type place struct{ trace, step int32 }

// contexts returns the places after each of the most frequent contexts whose futures agree.
func (t traces) contexts(m *work.Meter) (found [][]place) {
	type context struct {
		length int32
		places []place
	}
	var all []place
	for i, trace := range t {
		for step := range trace {
			all = append(all, place{int32(i), int32(step)})
		}
	}
	queue := []context{{0, all}}
	for len(queue) > 0 && len(found) < maxContexts && m.Spend(len(queue)) {
		c := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if t.agree(m, c.places, 0) {
			found = append(found, c.places)
			continue
		}
		longer := map[step][]place{}
		for _, p := range c.places {
			if p.step > c.length && c.length < maxContext {
				before := t[p.trace][p.step-c.length-1]
				longer[before] = append(longer[before], p)
			}
		}
		m.Spend(4 * len(c.places))
		for _, before := range slices.SortedFunc(maps.Keys(longer), compareSteps) {
			if places := longer[before]; len(places) >= fewestCuts {
				at, _ := slices.BinarySearchFunc(queue, len(places), func(c context, size int) int { return len(c.places) - size })
				queue = slices.Insert(queue, at, context{c.length + 1, places})
			}
		}
	}
	return found
}

func compareSteps(a, b step) int {
	return cmp.Or(cmp.Compare(a.input, b.input), cmp.Compare(a.output, b.output))
}

// agree reports whether equal inputs give equal outputs after some places, whose
// next steps are equal up to a depth.
func (t traces) agree(m *work.Meter, places []place, depth int32) bool {
	if len(places) < 2 || depth == maxFuture {
		return true
	}
	byInput := map[automaton.Symbol][]place{}
	for _, p := range places {
		m.Spend(5)
		if int(p.step+depth) == len(t[p.trace]) {
			continue
		}
		next := t[p.trace][p.step+depth]
		same := byInput[next.input]
		if len(same) > 0 && t[same[0].trace][same[0].step+depth] != next {
			return false
		}
		byInput[next.input] = append(same, p)
	}
	for _, input := range slices.Sorted(maps.Keys(byInput)) {
		if !t.agree(m, byInput[input], depth+1) {
			return false
		}
	}
	return true
}

// cuts is the traces, and the steps before which the machine is in one state, the root.
type cuts struct {
	traces
	at [][]int // by trace, in order
	// reset stands for going from the root to the initial state. Its input is no real one.
	reset step
}

func newCuts(t traces, places []place, inputs int) cuts {
	c := cuts{t, make([][]int, len(t)), step{input: automaton.Symbol(inputs)}}
	for _, p := range places {
		c.at[p.trace] = append(c.at[p.trace], int(p.step))
	}
	return c
}

// piece returns some steps of a trace as a walk from the root. A start of -1 is
// the root before a reset.
func (c cuts) piece(trace, from, to int) []step {
	steps := c.traces[trace][max(from, 0):min(to, len(c.traces[trace]))]
	if from < 0 {
		return append([]step{c.reset}, steps...)
	}
	return steps
}

// pieces returns a walk of at most so many steps from each cut.
func (c cuts) pieces(length int) (pieces traces) {
	for trace, cuts := range c.at {
		if len(cuts) == 0 || cuts[0] > 0 {
			pieces = append(pieces, c.piece(trace, -1, length))
		}
		for _, from := range cuts {
			pieces = append(pieces, c.piece(trace, from, from+length))
		}
	}
	return pieces
}

// counterexamples returns walks from the root that a complete machine has wrong.
// After each it goes on from the next cut. There are none if the machine has all
// the traces right.
func (c cuts) counterexamples(a *automaton.Automaton) (pieces traces) {
	for trace, cuts := range c.at {
		steps := c.traces[trace]
		from := -1
		q := a.Step(0, c.reset.input)
		if len(cuts) > 0 && cuts[0] == 0 {
			q = 0
		}
		for i := 0; i < len(steps); i++ {
			if len(cuts) > 0 && cuts[0] == i {
				cuts = cuts[1:]
				if q == 0 {
					from = i
				}
			}
			e := a.Out(q)[steps[i].input]
			q = e.To
			if e.Output == steps[i].output {
				continue
			}
			pieces = append(pieces, c.piece(trace, from, i+1+sequel))
			if len(cuts) == 0 {
				break
			}
			i = cuts[0] - 1
			q = 0
		}
	}
	return pieces
}
