package gibbs

import (
	"math/bits"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

type word = []automaton.Symbol

// machine is a complete transition table. A transition is its state times the size
// of the alphabet, plus its symbol.
type machine struct {
	symbols int32
	next    []automaton.State
	steps   uint64 // symbols read
}

// newMachine copies an automaton into a table of more states than it has. Its missing
// transitions, and those of the other states, go to the first of those.
func newMachine(a *automaton.Automaton, states int) *machine {
	m := &machine{symbols: int32(len(a.Alphabet)), next: make([]automaton.State, states*len(a.Alphabet))}
	for t := range m.next {
		m.next[t] = automaton.State(a.States())
	}
	for q := range automaton.State(a.States()) {
		for _, e := range a.Out(q) {
			m.next[q*m.symbols+e.Symbol] = e.To
		}
	}
	return m
}

func (m *machine) run(q automaton.State, w word) automaton.State {
	for _, symbol := range w {
		q = m.next[q*m.symbols+symbol]
	}
	m.steps += uint64(len(w))
	return q
}

// traffic says which of some words take each transition of a machine.
type traffic struct {
	machine *machine
	words   []word
	ends    []automaton.State // by word
	counts  []int32           // by transition: the words that take it
	takers  []uint64          // by transition: the set of those words
	stride  int
	visits  []visit
}

// visit is a word, and what is left of it after it first takes some transition.
type visit struct {
	word int
	rest word
}

const setBits = 64

func newTraffic(m *machine, words []word) *traffic {
	t := &traffic{machine: m, words: words, ends: make([]automaton.State, len(words)), stride: len(words)/setBits + 1}
	t.counts = make([]int32, len(m.next))
	t.takers = make([]uint64, len(m.next)*t.stride)
	for i := range words {
		t.trace(i, 1)
	}
	return t
}

// trace enters a word on its transitions if taken is 1, and takes it off them if 0.
func (t *traffic) trace(i int, taken uint64) {
	m, place := t.machine, i%setBits
	var q automaton.State
	for _, symbol := range t.words[i] {
		transition := q*m.symbols + symbol
		set := &t.takers[int(transition)*t.stride+i/setBits]
		t.counts[transition] += int32(taken) - int32(*set>>place&1)
		*set = *set&^(1<<place) | taken<<place
		q = m.next[transition]
	}
	t.ends[i] = q
	m.steps += uint64(len(t.words[i]))
}

// through returns the visits to a transition. The next call overwrites them.
func (t *traffic) through(transition int32) []visit {
	m := t.machine
	t.visits = t.visits[:0]
	for block, set := range t.takers[int(transition)*t.stride:][:t.stride] {
		for ; set != 0; set &= set - 1 {
			i := block*setBits + bits.TrailingZeros64(set)
			rest := t.words[i]
			for at := rest[0]; at != transition; at = m.next[at]*m.symbols + rest[0] {
				rest = rest[1:]
			}
			t.visits = append(t.visits, visit{i, rest[1:]})
			m.steps += uint64(len(t.words[i]) - len(rest))
		}
	}
	m.steps += uint64(t.stride)
	return t.visits
}

// redirect changes a transition, which must be the last one that each traffic was asked about.
func (m *machine) redirect(transition int32, to automaton.State, all ...*traffic) {
	if m.next[transition] == to {
		return
	}
	retrace := func(taken uint64) {
		for _, t := range all {
			for _, v := range t.visits {
				t.trace(v.word, taken)
			}
		}
	}
	retrace(0)
	m.next[transition] = to
	retrace(1)
}
