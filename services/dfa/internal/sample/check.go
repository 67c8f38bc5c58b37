package sample

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// A checker's table may have this many cells for each transition and state, so
// that it stays in proportion to the automaton when the alphabet is large.
const cellsPerEdge = 16

// Checker tests an automaton on a store's examples, those yet to come included.
// It belongs to the goroutine that adds to the store.
type Checker struct {
	store   *Store
	model   *automaton.Automaton
	symbols []automaton.Symbol // by the store's number: the model's, or None
	outputs []automaton.Label  // likewise
	// table, if not nil, has a row for each state and then one for the sink, and
	// a column for each of the model's symbols after one for unknown symbols.
	// A cell is the offset of the successor's row.
	table     []int32
	branching bool // the model is non-deterministic
}

// Checker prepares the test, in time proportional to the automaton's size.
func (s *Store) Checker(model *automaton.Automaton) *Checker {
	c := &Checker{store: s, model: model}
	for q := range automaton.State(model.States()) {
		out := model.Out(q)
		for i := 1; i < len(out); i++ {
			c.branching = c.branching || out[i].Symbol == out[i-1].Symbol
		}
	}
	columns, sink := len(model.Alphabet)+1, model.States()
	if model.Kind != automaton.Acceptor || c.branching || columns*sink > cellsPerEdge*(len(model.Edges)+sink) {
		return c
	}
	c.table = slices.Repeat([]int32{int32(sink * columns)}, (sink+1)*columns)
	for q := range sink {
		for _, edge := range model.Out(automaton.State(q)) {
			c.table[q*columns+int(edge.Symbol)+1] = edge.To * int32(columns)
		}
	}
	return c
}

// Refuting returns the index of the first distinct example, from an index on,
// with which the automaton disagrees, or None. To test a batch, pass what the
// store's Len was before it.
func (c *Checker) Refuting(from int) int {
	c.symbols = translate(c.symbols, c.store.symbols.all, c.model.Alphabet)
	c.outputs = translate(c.outputs, c.store.outputs.all, c.model.Outputs)
	for i := from; i < c.store.Len(); i++ {
		if !c.agrees(c.store.records.at(i)) {
			return i
		}
	}
	return automaton.None
}

// translate extends a table from the store's names to indices into sorted ones.
func translate(table []int32, names, sorted []string) []int32 {
	for _, name := range names[len(table):] {
		i, found := slices.BinarySearchFunc(sorted, name, automaton.CompareNames)
		if !found {
			i = automaton.None
		}
		table = append(table, int32(i))
	}
	return table
}

func (c *Checker) agrees(example *record) bool {
	word, outputs := c.store.records.split(example, c.store.kind)
	switch {
	case c.store.kind != automaton.Acceptor:
		return c.produces(word, outputs)
	case c.branching:
		return c.somePathAccepts(word) == (example.label == automaton.Accept)
	}
	q := c.run(word)
	return (q != automaton.None && c.model.Labels[q] == automaton.Accept) == (example.label == automaton.Accept)
}

// run returns the state that a word reaches, or None.
func (c *Checker) run(word []byte) automaton.State {
	var q automaton.State
	if c.table == nil || len(c.symbols) > oneByteSymbols {
		for len(word) > 0 && q != automaton.None {
			var symbol automaton.Symbol
			symbol, word = nextNumber(word)
			q = c.model.Step(q, c.symbols[symbol])
		}
		return q
	}
	table := c.table
	symbols := c.symbols
	row := int32(0)
	for _, symbol := range word {
		row = table[row+(symbols[symbol]+1)]
	}
	q = row / int32(len(c.model.Alphabet)+1)
	if int(q) == c.model.States() {
		return automaton.None
	}
	return q
}

// produces reports whether the run on a word ends with the given outputs.
func (c *Checker) produces(word, outputs []byte) bool {
	silent := countSymbols(word) + 1 - countSymbols(outputs) // prefixes before the first output
	q, produced := automaton.State(0), c.model.Labels[0]
	for ; len(outputs) > 0; silent-- {
		if silent <= 0 {
			var output automaton.Label
			output, outputs = nextNumber(outputs)
			output--
			if output != automaton.None && (produced == automaton.None || produced != c.outputs[output]) {
				return false
			}
		}
		if len(word) > 0 {
			var symbol automaton.Symbol
			symbol, word = nextNumber(word)
			q, produced = c.step(q, c.symbols[symbol])
		}
	}
	return true
}

// step returns a Moore or Mealy machine's next state and output.
func (c *Checker) step(q automaton.State, symbol automaton.Symbol) (automaton.State, automaton.Label) {
	if q == automaton.None {
		return automaton.None, automaton.None
	}
	i := c.model.Find(q, symbol)
	if i == automaton.None {
		return automaton.None, automaton.None
	}
	edge := c.model.Edges[i]
	if c.model.Kind == automaton.Moore {
		return edge.To, c.model.Labels[edge.To]
	}
	return edge.To, edge.Output
}

func (c *Checker) somePathAccepts(word []byte) bool {
	states, next := []automaton.State{0}, []automaton.State(nil)
	for len(word) > 0 && len(states) > 0 {
		var symbol automaton.Symbol
		symbol, word = nextNumber(word)
		next = next[:0]
		for _, q := range states {
			i := c.model.Find(q, c.symbols[symbol])
			for ; i != automaton.None && i < c.model.First[q+1] && c.model.Edges[i].Symbol == c.symbols[symbol]; i++ {
				next = append(next, c.model.Edges[i].To)
			}
		}
		slices.Sort(next)
		states, next = slices.Compact(next), states
	}
	return slices.ContainsFunc(states, func(q automaton.State) bool { return c.model.Labels[q] == automaton.Accept })
}
