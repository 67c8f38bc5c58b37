// Package table holds complete machines over classes of symbols, in the dense
// form that searches change and run, and says what they cost to describe.
package table

import (
	"math"
	"slices"
	"strconv"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// Table is a complete machine that gives each word a label. State 0 is initial.
type Table struct {
	Class  []uint8   // by byte of a corpus.Alphabet
	Next   [][]int32 // by class, then state
	Labels []uint8   // by state
}

// Constant returns the table of one state.
func Constant(symbols int, label uint8) *Table {
	return &Table{Class: make([]uint8, symbols), Next: [][]int32{{0}}, Labels: []uint8{label}}
}

// States returns the number of states.
func (t *Table) States() int { return len(t.Labels) }

// Run returns the label of a word.
func (t *Table) Run(word []uint8) uint8 { return t.Labels[t.End(word)] }

// End returns the state in which a word ends.
func (t *Table) End(word []uint8) (q int32) {
	for _, symbol := range word {
		q = t.Next[t.Class[symbol]][q]
	}
	return q
}

// Errors counts the words of a corpus whose label the table has wrong.
func (t *Table) Errors(c *corpus.Corpus) (errors int) {
	for i, word := range c.Words {
		if t.Run(word) != c.Labels[i] {
			errors++
		}
	}
	return errors
}

// Counts counts the words of a corpus by their last state and their label.
func (t *Table) Counts(c *corpus.Corpus) [][corpus.MaxLabels]int {
	counts := make([][corpus.MaxLabels]int, t.States())
	for i, word := range c.Words {
		counts[t.End(word)][c.Labels[i]]++
	}
	return counts
}

// LabelBits is the cost of a corpus's labels, given the states in which its words end.
func (t *Table) LabelBits(c *corpus.Corpus) (bits float64) {
	for _, counts := range t.Counts(c) {
		bits += StateBits(counts[:])
	}
	return bits
}

// StateBits is the cost of the labels of the words that end in one state.
func StateBits(counts []int) float64 { return score.Information(counts) + 0.7 }

// Set makes t a copy of another table, in the memory that t has.
func (t *Table) Set(from *Table) *Table {
	t.Class = append(t.Class[:0], from.Class...)
	t.Labels = append(t.Labels[:0], from.Labels...)
	t.Next = t.Next[:0]
	for _, column := range from.Next {
		t.AddClass(column)
	}
	return t
}

// AddClass adds a class without symbols, with a copy of a column of Next.
func (t *Table) AddClass(column []int32) int {
	class := len(t.Next)
	t.Next = slices.Grow(t.Next, 1)[:class+1]
	t.Next[class] = append(t.Next[class][:0], column...)
	return class
}

// JoinClasses drops the classes without symbols, joins those that lead every
// state alike, and numbers the rest by their first symbols.
func (t *Table) JoinClasses() {
	var number [corpus.MaxSymbols + 1]int // by old class: the new one, plus 1
	var place, holder [corpus.MaxSymbols + 1]uint8
	for class := range t.Next {
		place[class] = uint8(class)  // where an old class's column is now
		holder[class] = uint8(class) // the inverse
	}
	classes := 0
	for symbol, old := range t.Class {
		if number[old] == 0 {
			at := place[old]
			number[old] = 1 + slices.IndexFunc(t.Next[:classes], func(kept []int32) bool { return slices.Equal(kept, t.Next[at]) })
			if number[old] == 0 {
				t.Next[classes], t.Next[at] = t.Next[at], t.Next[classes]
				holder[at] = holder[classes]
				place[holder[at]] = at
				classes++
				number[old] = classes
			}
		}
		t.Class[symbol] = uint8(number[old] - 1)
	}
	t.Next = t.Next[:classes]
}

// Bits is the length of the table's description: the classes, and for each state
// its label, its usual target and the classes that lead elsewhere. The usual
// target is cheap if it is the state itself or a sink.
func (t *Table) Bits(alphabet *corpus.Alphabet) float64 {
	classes := len(t.Next)
	target := math.Log2(float64(t.States()))
	exception := 1 + target + math.Log2(float64(classes))/2
	bits := alphabet.PartitionBits(t.Class, classes)
	var few [64]uint8
	uses := few[:]
	if t.States() > len(few) {
		uses = make([]uint8, t.States())
	}
	sink := t.sink()
	for q := range t.States() {
		var most uint8
		for _, column := range t.Next {
			uses[column[q]]++
			most = max(most, uses[column[q]])
		}
		cheap := uses[q]
		if sink >= 0 {
			cheap = max(cheap, uses[sink])
		}
		bits += 3 + min(float64(classes-int(cheap))*exception, target+float64(classes-int(most))*exception)
		for _, column := range t.Next {
			uses[column[q]] = 0
		}
	}
	return bits
}

// sink returns the first state that no symbol leaves, or -1.
func (t *Table) sink() int {
	for q := range t.States() {
		if !slices.ContainsFunc(t.Next, func(column []int32) bool { return int(column[q]) != q }) {
			return q
		}
	}
	return -1
}

// Explore returns the minimal table of the states that step reaches from a start,
// or nil if it reaches more than limit. It calls step with one symbol of each class.
func Explore[S comparable](class []uint8, start S, step func(S, int) S, label func(S) uint8, limit int) *Table {
	draft := automaton.Draft{Kind: automaton.Moore, Alphabet: numerals(int(slices.Max(class)) + 1), Outputs: numerals(corpus.MaxLabels)}
	members := make([]int, len(draft.Alphabet))
	for symbol, c := range class {
		members[c] = symbol
	}
	states := []S{start}
	numbers := map[S]int32{start: 0}
	for q := 0; q < len(states); q++ {
		if len(states) > limit {
			return nil
		}
		draft.Labels = append(draft.Labels, automaton.Label(label(states[q])))
		for c, symbol := range members {
			next := step(states[q], symbol)
			number, known := numbers[next]
			if !known {
				number = int32(len(states))
				numbers[next] = number
				states = append(states, next)
			}
			draft.Transitions = append(draft.Transitions, automaton.Transition{From: int32(q), Symbol: int32(c), To: number})
		}
	}
	minimal := draft.Build().Minimise()
	t := &Table{Class: slices.Clone(class), Next: make([][]int32, len(members))}
	for q, label := range minimal.Labels {
		t.Labels = append(t.Labels, uint8(label))
		for c, edge := range minimal.Out(int32(q)) {
			t.Next[c] = append(t.Next[c], edge.To)
		}
	}
	t.JoinClasses()
	return t
}

// numerals returns n names that are in order already.
func numerals(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(1000 + i)
	}
	return names
}

// Step returns the successor of a state on a symbol.
func (t *Table) Step(q int32, symbol int) int32 { return t.Next[t.Class[symbol]][q] }

// Minimal returns the smallest table that gives every word the same label.
func (t *Table) Minimal() *Table {
	return Explore(t.Class, 0, t.Step, func(q int32) uint8 { return t.Labels[q] }, t.States())
}

// From returns the table of a deterministic acceptor or Moore machine over the
// alphabet's names, or nil if it has more states than limit. Where the machine
// has no label, the table has label 0.
func From(a *automaton.Automaton, alphabet *corpus.Alphabet, limit int) *Table {
	members := make([]automaton.Symbol, alphabet.Symbols())
	class := make([]uint8, len(members))
	for symbol, b := range alphabet.Byte {
		members[b] = automaton.Symbol(symbol)
		class[b] = b
	}
	step := func(q automaton.State, b int) automaton.State {
		if q == automaton.None {
			return q
		}
		return a.Step(q, members[b])
	}
	label := func(q automaton.State) uint8 {
		if q == automaton.None {
			return 0
		}
		return uint8(max(a.Labels[q], 0))
	}
	return Explore(class, 0, step, label, limit)
}

// Automaton returns the table as a minimal machine of a sample's kind.
func (t *Table) Automaton(examples *sample.Snapshot, alphabet *corpus.Alphabet) *automaton.Automaton {
	draft := automaton.Draft{Kind: examples.Kind(), Alphabet: examples.Alphabet(), Outputs: examples.Outputs()}
	for q, label := range t.Labels {
		draft.Labels = append(draft.Labels, automaton.Label(label))
		for symbol, b := range alphabet.Byte {
			draft.Transitions = append(draft.Transitions, automaton.Transition{From: int32(q), Symbol: int32(symbol), To: t.Step(int32(q), int(b))})
		}
	}
	return draft.Build().Minimise()
}
