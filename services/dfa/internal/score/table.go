package score

// An automaton is written down as a table with a row for each state. Symbols whose
// columns are equal can share one, at the price of saying which they are. The rows are
// written in breadth-first order, so a new state needs no name, and each target is
// predicted from those before it: loops and popular targets are cheap.

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// classes is a partition of the alphabet.
type classes struct {
	of    []int32            // by symbol
	first []automaton.Symbol // by class
}

// singletons returns the partition in which each symbol is alone.
func singletons(symbols int) classes {
	all := make([]int32, symbols)
	for s := range all {
		all[s] = int32(s)
	}
	return classes{all, all}
}

// equalColumns joins the symbols that have the same transitions in every state.
func equalColumns(a *automaton.Automaton) classes {
	const multiplier = 0x9E3779B97F4A7C15
	hashes := make([]uint64, len(a.Alphabet))
	for q := range automaton.State(a.States()) {
		for _, e := range a.Out(q) {
			for _, value := range [...]int32{q, e.To, e.Output} {
				h := (hashes[e.Symbol] + uint64(value) + 2) * multiplier
				hashes[e.Symbol] = h ^ h>>32
			}
		}
	}
	c := classes{of: make([]int32, len(hashes))}
	known := map[uint64]int32{}
	for s, hash := range hashes {
		class, ok := known[hash]
		if !ok {
			class = int32(len(c.first))
			known[hash] = class
			c.first = append(c.first, automaton.Symbol(s))
		}
		c.of[s] = class
	}
	return c
}

func (c classes) sizes() []int {
	sizes := make([]int, len(c.first))
	for _, class := range c.of {
		sizes[class]++
	}
	return sizes
}

// bits returns the cost of a partition: symbol by symbol or, as suits letters and
// digits, by runs of the sorted alphabet.
func (c classes) bits() float64 {
	symbols, count := len(c.of), len(c.first)
	if count == symbols {
		return 0
	}
	runs := 1
	for s := 1; s < symbols; s++ {
		if c.of[s] != c.of[s-1] {
			runs++
		}
	}
	byRuns := adaptive([]int{runs - 1, symbols - runs}) + float64(runs-1)*math.Log2(float64(max(count-1, 1)))
	numberings := Log2Rising(1, int64(count-1))
	return 1 + math.Log2(float64(count)) + min(byRuns, adaptive(c.sizes())) - numberings
}

// table is the cost of an automaton, with a column for each class.
type table struct {
	classes
	// shape is the bits that say which states of an acceptor accept, and which
	// transitions it has. The walk model says that in its own way.
	shape float64
	rest  float64
}

func (t table) bits() float64 { return t.shape + t.rest }

// Table returns the bits that describe a deterministic automaton.
func Table(a *automaton.Automaton) float64 { return shortestTable(a, nil).bits() }

// shortestTable tries the table with and without classes. Steps, which may be nil,
// counts the examples on each edge. A machine with outputs is not charged for a
// transition that no example takes, for the reader of the sample never needs it.
func shortestTable(a *automaton.Automaton, steps []uint64) table {
	if a.Kind == automaton.Acceptor {
		steps = nil
	}
	best := newTable(a, singletons(len(a.Alphabet)), steps)
	if c := equalColumns(a); len(c.first) < len(a.Alphabet) {
		if t := newTable(a, c, steps); t.bits() < best.bits() {
			best = t
		}
	}
	return best
}

// cells returns, by edge, the edge of the same state on the first symbol of its class.
func (c classes) cells(a *automaton.Automaton) []int32 {
	cells := make([]int32, len(a.Edges))
	byClass := make([]int32, len(c.first))
	for i, e := range a.Edges {
		class := c.of[e.Symbol]
		if c.first[class] == e.Symbol {
			byClass[class] = int32(i)
		}
		cells[i] = byClass[class]
	}
	return cells
}

func newTable(a *automaton.Automaton, c classes, steps []uint64) table {
	written := make([]bool, len(a.Edges))
	for i, cell := range c.cells(a) {
		written[cell] = written[cell] || steps == nil || steps[i] > 0
	}
	var (
		targets    = newTargetCode(a.States())
		outputs    = newPredictor()
		allOutputs = make([]int, len(a.Outputs)+1)
		labels     = make([]int, max(len(a.Outputs), 2)+1)
		cells      int
		outputBits float64
	)
	for q := range automaton.State(a.States()) {
		labels[a.Labels[q]+1]++
		for i := a.First[q]; i < a.First[q+1]; i++ {
			if !written[i] {
				continue
			}
			e := a.Edges[i]
			context := c.of[e.Symbol]
			if a.Kind == automaton.Mealy {
				outputBits += outputs.bits(context, e.Output, estimate(allOutputs[e.Output+1], cells, len(allOutputs)))
				allOutputs[e.Output+1]++
				context = e.Output
			}
			targets.add(q, context, e.To)
			cells++
		}
	}
	t := table{classes: c, rest: c.bits() + outputBits + min(targets.bits, max(Wiring(a.States(), cells), 0))}
	if a.Kind == automaton.Acceptor {
		t.shape = Information(labels) + Information([]int{cells, a.States()*len(c.first) - cells})
	} else {
		t.rest += Information(labels)
	}
	return t
}

// estimate is Krichevsky and Trofimov's probability of one of so many values, given
// how often it came among so many.
func estimate(count, total, values int) float64 {
	return (float64(count) + 0.5) / (float64(total) + 0.5*float64(values))
}

// predictor codes outcomes by how often each came in the same context.
type predictor struct {
	counts map[[2]int32]int32
	totals map[int32]int32
	// priorWeight is the weight, in observations, of an outcome's probability out of context.
	priorWeight float64
}

func newPredictor() predictor { return predictor{map[[2]int32]int32{}, map[int32]int32{}, 4} }

// bits returns the cost of an outcome that has a probability out of context, and counts it.
func (p predictor) bits(context, outcome int32, probability float64) float64 {
	key := [2]int32{context, outcome}
	bits := -math.Log2((float64(p.counts[key]) + p.priorWeight*probability) / (float64(p.totals[context]) + p.priorWeight))
	p.counts[key]++
	p.totals[context]++
	return bits
}

// The ways to give a transition's target. The first that applies is used.
const (
	selfLoop = iota
	newState
	asBefore // the target of the cell before, in the same row
	byName
	ways
)

// targetCode adds up the cost of targets, row by row.
type targetCode struct {
	bits      float64
	predictor predictor
	ways      [ways]int
	total     int
	named     []int // by state
	seen      []bool
	states    int // that have been seen
	from, to  automaton.State
}

func newTargetCode(states int) *targetCode {
	c := &targetCode{predictor: newPredictor(), named: make([]int, states), seen: make([]bool, states), states: 1, from: automaton.None}
	c.seen[0] = true
	return c
}

func (c *targetCode) add(from automaton.State, context int32, to automaton.State) {
	way := byName
	switch {
	case to == from:
		way = selfLoop
	case !c.seen[to]:
		way = newState
		c.seen[to] = true
		c.states++
	case from == c.from && to == c.to:
		way = asBefore
	}
	outcome := int32(way)
	probability := estimate(c.ways[way], c.total, ways)
	if way == byName {
		outcome += to
		probability *= estimate(c.named[to], c.ways[byName], c.states)
		c.named[to]++
	}
	c.bits += c.predictor.bits(context, outcome, probability)
	c.ways[way]++
	c.total++
	c.from = from
	c.to = to
}
