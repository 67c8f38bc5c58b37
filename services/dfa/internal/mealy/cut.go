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
	maxContexts = 20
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
		if c.length > 0 && t.agree(m, c.places, 0) {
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

// cut is a place after which the machine is in the same state as at every other cut
// with that entry.
type cut struct {
	step  int
	entry int
}

// cuts is the traces, with their cuts. The pieces between them are all walks from
// one root: that is the state of entry 0, and each other entry has an input of its
// own, past the real ones, that leads from the root to its state.
type cuts struct {
	traces
	at      [][]cut // by trace, in order; the first is its start
	inputs  int     // the real ones
	entries int
}

// newCuts has an entry for each context, and then one for the traces' starts.
func newCuts(t traces, contexts [][]place, inputs int) cuts {
	c := cuts{t, make([][]cut, len(t)), inputs, len(contexts) + 1}
	for trace := range t {
		c.at[trace] = []cut{{0, len(contexts)}}
	}
	for entry, places := range contexts {
		for _, p := range places {
			c.at[p.trace] = append(c.at[p.trace], cut{int(p.step), entry})
		}
	}
	for _, cuts := range c.at {
		slices.SortStableFunc(cuts, func(a, b cut) int { return a.step - b.step })
	}
	return c
}

// piece returns the walk from a cut up to a step.
func (c cuts) piece(trace int, from cut, to int) []step {
	steps := c.traces[trace][from.step:min(to, len(c.traces[trace]))]
	if from.entry == 0 {
		return steps
	}
	return append([]step{{input: automaton.Symbol(c.inputs + from.entry - 1)}}, steps...)
}

// state returns the state of an entry in a complete machine.
func (c cuts) state(a *automaton.Automaton, entry int) automaton.State {
	if entry == 0 {
		return 0
	}
	return a.Step(0, automaton.Symbol(c.inputs+entry-1))
}

// pieces returns a walk of at most so many steps from each cut.
func (c cuts) pieces(length int) (pieces traces) {
	for trace, cuts := range c.at {
		for _, from := range cuts {
			pieces = append(pieces, c.piece(trace, from, from.step+length))
		}
	}
	return pieces
}

// purify drops the cuts at which a complete machine, as it reads the traces, is not
// in the state that it is in at most cuts of that context. Such a context only
// seemed to be a reset. It returns the places that are left, and counts the others.
func (c cuts) purify(a *automaton.Automaton) (contexts [][]place, dropped int) {
	byState := make([][][]place, c.entries-1)
	for entry := range byState {
		byState[entry] = make([][]place, a.States())
	}
	for trace, cuts := range c.at {
		q := c.state(a, cuts[0].entry)
		cuts = cuts[1:]
		for i, s := range c.traces[trace] {
			if len(cuts) > 0 && cuts[0].step == i {
				places := &byState[cuts[0].entry][q]
				*places = append(*places, place{int32(trace), int32(i)})
				cuts = cuts[1:]
				dropped++
			}
			q = a.Step(q, s.input)
		}
	}
	for _, groups := range byState {
		most := slices.MaxFunc(groups, func(a, b []place) int { return len(a) - len(b) })
		contexts = append(contexts, most)
		dropped -= len(most)
	}
	return contexts, dropped
}

// counterexamples returns walks that a complete machine has wrong, each from the
// last cut at which it was in the right state. After each it goes on from the next
// cut. There are none if the machine has all the traces right.
func (c cuts) counterexamples(a *automaton.Automaton) (pieces traces) {
	for trace, cuts := range c.at {
		var from cut
		q := automaton.State(unknown) // after a wrong output
		for i, s := range c.traces[trace] {
			if len(cuts) > 0 && cuts[0].step == i {
				if entered := c.state(a, cuts[0].entry); q == entered || q == unknown {
					from = cuts[0]
					q = entered
				}
				cuts = cuts[1:]
			}
			if q == unknown {
				continue
			}
			e := a.Out(q)[s.input]
			q = e.To
			if e.Output != s.output {
				pieces = append(pieces, c.piece(trace, from, i+1+sequel))
				q = unknown
			}
		}
	}
	return pieces
}
