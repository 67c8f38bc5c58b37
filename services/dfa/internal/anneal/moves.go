package anneal

import (
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

// mover changes a table at random.
type mover struct {
	*table.Table
	rng    *rand.Rand
	corpus *corpus.Corpus
}

// moves lists each move as often as it is to be made.
var moves = slices.Concat(
	slices.Repeat([]func(*mover){(*mover).redirect}, 7),
	slices.Repeat([]func(*mover){(*mover).splitState}, 4),
	slices.Repeat([]func(*mover){(*mover).changeClass}, 2),
	[]func(*mover){
		(*mover).neutralise, (*mover).mergeStates, (*mover).redirectParallel, (*mover).relabel,
		(*mover).redirectLoops, (*mover).addSink, (*mover).splitStart, (*mover).addCounter,
	},
)

// moveRandomly makes one move, or sometimes several.
func (m *mover) moveRandomly() {
	for again := true; again; again = m.rng.IntN(4) == 0 {
		moves[m.rng.IntN(len(moves))](m)
	}
}

// follow makes an advised move, unless the table has lost its states or class since.
func (m *mover) follow(r redirection) {
	if r.class < len(m.Next) && int(max(r.from, r.to)) < m.States() {
		m.Next[r.class][r.from] = r.to
	}
}

func (m *mover) state() int32 { return m.rng.Int32N(int32(m.States())) }
func (m *mover) label() uint8 { return uint8(m.rng.IntN(m.corpus.Outputs)) }
func (m *mover) full() bool   { return m.States() == MaxStates }

// column returns the column of a random class.
func (m *mover) column() []int32 { return m.Next[m.rng.IntN(len(m.Next))] }

// class returns a class to change: an old one, or a new one that is parted from an
// old one. That has one symbol, those of one kind, or a run up to some symbol.
func (m *mover) class() int {
	choice := m.rng.IntN(20)
	if choice < 10 || len(m.Next) == corpus.MaxSymbols {
		return m.rng.IntN(len(m.Next))
	}
	symbol := m.rng.IntN(len(m.Class))
	if choice < 13 { // so that the symbols of small classes are drawn more often
		class := uint8(m.rng.IntN(len(m.Next)))
		for tries := 0; m.Class[symbol] != class && tries < len(m.Class); tries++ {
			symbol = (symbol + 1) % len(m.Class)
		}
	}
	old := m.Class[symbol]
	parted := m.AddClass(m.Next[old])
	m.Class[symbol] = uint8(parted)
	if choice < 17 {
		return parted
	}
	kinds := m.corpus.Kinds
	for other, class := range m.Class {
		if class == old && kinds[other] == kinds[symbol] && (choice < 19 || other < symbol) {
			m.Class[other] = uint8(parted)
		}
	}
	return parted
}

// copyState adds a state like another.
func (m *mover) copyState(q int32) int32 {
	for class, column := range m.Next {
		m.Next[class] = append(column, column[q])
	}
	m.Labels = append(m.Labels, m.Labels[q])
	return int32(m.States() - 1)
}

// retarget sends a state's transitions into one state to another.
func (m *mover) retarget(q, from, to int32) {
	for _, column := range m.Next {
		if column[q] == from {
			column[q] = to
		}
	}
}

func (m *mover) redirect() {
	class := m.class()
	m.Next[class][m.state()] = m.state()
}

// redirectParallel redirects all transitions from one state to another.
func (m *mover) redirectParallel() {
	q := m.state()
	m.retarget(q, m.column()[q], m.state())
}

// redirectLoops sends all the loops of a class to one state.
func (m *mover) redirectLoops() {
	class := m.class()
	to := m.state()
	for q, next := range m.Next[class] {
		if int(next) == q {
			m.Next[class][q] = to
		}
	}
}

// changeClass makes some symbols act like others.
func (m *mover) changeClass() {
	class := m.class()
	copy(m.Next[class], m.column())
}

// neutralise makes some symbols change nothing.
func (m *mover) neutralise() {
	class := m.class()
	for q := range m.Next[class] {
		m.Next[class][q] = int32(q)
	}
}

func (m *mover) relabel() { m.Labels[m.state()] = m.label() }

func (m *mover) mergeStates() {
	from := m.state()
	to := m.state()
	for q := range int32(m.States()) {
		m.retarget(q, from, to)
	}
}

// splitState gives a transition a target of its own. That is a copy of the old
// one or of another state, and may differ in its loops, an exit or its label.
func (m *mover) splitState() {
	if m.full() {
		return
	}
	class := m.class()
	q := m.state()
	original := m.Next[class][q]
	if m.rng.IntN(3) == 0 {
		original = m.state()
	}
	added := m.copyState(original)
	if m.rng.IntN(2) == 0 {
		m.retarget(added, original, added)
	}
	m.Next[class][q] = added
	if m.rng.IntN(2) == 0 {
		m.column()[added] = m.state()
	}
	if m.rng.IntN(2) == 0 {
		m.Labels[added] = m.label()
	}
}

func (m *mover) addSink() {
	if m.full() {
		return
	}
	class := m.class()
	q := m.state()
	sink := m.copyState(q)
	for _, column := range m.Next {
		column[sink] = sink
	}
	m.Next[class][q] = sink
	m.Labels[sink] = m.label()
}

// splitStart makes the initial state one to which no word returns.
func (m *mover) splitStart() {
	if m.full() {
		return
	}
	added := m.copyState(0)
	for q := range int32(m.States()) {
		m.retarget(q, 0, added)
	}
	class := m.class()
	m.Next[class][0] = m.state()
}

// addCounter takes the product with a counter of some symbols, which wraps around
// or stops at its top. Each count keeps the labels, or has one for all states.
func (m *mover) addCounter() {
	size := 2 + m.rng.IntN(4)*m.rng.IntN(2)
	states := m.States()
	if size*states > MaxStates {
		return
	}
	counted := m.class()
	wraps := m.rng.IntN(2) == 0
	for q := range (size - 1) * states {
		m.copyState(int32(q % states))
	}
	for count := range size {
		for class, column := range m.Next {
			after := count
			if class == counted && (wraps || count+1 < size) {
				after = (count + 1) % size
			}
			for q := range states {
				column[count*states+q] += int32(after * states)
			}
		}
		if label := m.label(); m.rng.IntN(2) == 0 {
			for q := range states {
				m.Labels[count*states+q] = label
			}
		}
	}
}

// tidy drops the classes and states that moves have left without a use.
func (m *mover) tidy() {
	m.JoinClasses()
	if m.dropUnreachable() {
		m.JoinClasses()
	}
}

// dropUnreachable reports whether there was a state to drop.
func (m *mover) dropUnreachable() bool {
	var number [MaxStates]int32 // the new number, plus 1
	var room [MaxStates]int32
	order := room[:1]
	number[0] = 1
	for i := 0; i < len(order); i++ {
		for _, column := range m.Next {
			if next := column[order[i]]; number[next] == 0 {
				order = append(order, next)
				number[next] = int32(len(order))
			}
		}
	}
	if len(order) == m.States() {
		return false
	}
	var old [MaxStates]int32
	for class, column := range m.Next {
		copy(old[:], column)
		for i, q := range order {
			column[i] = number[old[q]] - 1
		}
		m.Next[class] = column[:len(order)]
	}
	var labels [MaxStates]uint8
	copy(labels[:], m.Labels)
	for i, q := range order {
		m.Labels[i] = labels[q]
	}
	m.Labels = m.Labels[:len(order)]
	return true
}
