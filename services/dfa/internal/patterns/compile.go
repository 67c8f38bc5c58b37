package patterns

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

// maxStates bounds the products that compiling explores.
const maxStates = 20_000

// Tree is a decision tree over patterns, and the minimal table of its language.
type Tree struct {
	Table *table.Table
	Bits  float64 // of the patterns and the tree
	rule  *rule
}

// rule is a decision tree without its words. A leaf has only a label.
type rule struct {
	pattern
	no, yes *rule
	label   uint8
}

func (r *rule) isLeaf() bool { return r.no == nil }

// rule gives each leaf the label that most of its words have.
func (s *Search) rule(m model, n *node) *rule {
	if n.no == nil {
		labels := n.counts[:s.data.outputs]
		if slices.Max(labels) == 0 {
			return &rule{label: (s.data.rare + 1) % uint8(len(labels))} // it has only decoys
		}
		return &rule{label: corpus.Commonest(labels)}
	}
	return branch(m.tests[n.test].pattern, s.rule(m, n.no), s.rule(m, n.yes))
}

// branch returns the rule that tests a pattern, unless that would decide nothing.
func branch(p pattern, no, yes *rule) *rule {
	if no.equal(yes) {
		return no
	}
	return &rule{pattern: p, no: no, yes: yes}
}

func (r *rule) equal(o *rule) bool {
	if r.isLeaf() || o.isLeaf() {
		return r.isLeaf() && o.isLeaf() && r.label == o.label
	}
	return r.pattern.equal(o.pattern) && r.no.equal(o.no) && r.yes.equal(o.yes)
}

// tests returns the pattern of each inner node.
func (r *rule) tests() []pattern {
	if r.isLeaf() {
		return nil
	}
	return slices.Concat([]pattern{r.pattern}, r.no.tests(), r.yes.tests())
}

// Tree returns the best tree so far. If its table would be too large, it goes
// without the patterns that explain least.
func (s *Search) Tree() *Tree {
	m := s.model
	for {
		if tree := s.compile(m); tree != nil {
			return tree
		}
		best := model{bits: math.Inf(1)}
		for i := range m.tests {
			if less := s.without(m, i); less.bits < best.bits {
				best = less
			}
		}
		m = best
	}
}

// compile returns nil if the table would be too large.
func (s *Search) compile(m model) *Tree {
	r := s.rule(m, m.root)
	t := s.table(r)
	if t == nil {
		return nil
	}
	inner := r.tests()
	var distinct []test
	for _, p := range inner {
		if !slices.ContainsFunc(distinct, func(t test) bool { return t.equal(p) }) {
			distinct = append(distinct, test{pattern: p})
		}
	}
	shape := 2 + float64(len(inner))*(3+math.Log2(float64(max(len(distinct), 1))))
	return &Tree{Table: t, Bits: shape + s.code.listBits(distinct), rule: r}
}

func (s *Search) table(r *rule) *table.Table {
	if r.isLeaf() {
		return table.Constant(s.corpus.Symbols(), r.label)
	}
	test := r.table(s.corpus.Symbols())
	if test == nil {
		return nil
	}
	no := s.table(r.no)
	if no == nil {
		return nil
	}
	yes := s.table(r.yes)
	if yes == nil {
		return nil
	}
	class := partition(s.corpus.Symbols(), func(symbol int) [3]uint8 {
		return [3]uint8{test.Class[symbol], no.Class[symbol], yes.Class[symbol]}
	})
	type state struct{ test, no, yes int32 }
	step := func(q state, symbol int) state {
		s.work += 300
		return state{test.Step(q.test, symbol), no.Step(q.no, symbol), yes.Step(q.yes, symbol)}
	}
	label := func(q state) uint8 {
		if test.Labels[q.test] == 1 {
			return yes.Labels[q.yes]
		}
		return no.Labels[q.no]
	}
	return table.Explore(class, state{}, step, label, maxStates)
}

// partition puts the symbols with equal keys in one class.
func partition[K comparable](symbols int, key func(symbol int) K) []uint8 {
	class := make([]uint8, symbols)
	numbers := map[K]uint8{}
	for symbol := range class {
		k := key(symbol)
		if _, known := numbers[k]; !known {
			numbers[k] = uint8(len(numbers))
		}
		class[symbol] = numbers[k]
	}
	return class
}

// table returns the table that gives label 1 to the words of which p holds.
func (p pattern) table(symbols int) *table.Table {
	// Bit i of a mask stands for element i, and for having matched those before it.
	last := uint32(1) << len(p.elements)
	var gaps uint32
	matches := make([]uint32, symbols)
	for i, e := range p.elements {
		if e.gap {
			gaps |= 1 << i
		}
		for symbol := range e.set.All() {
			matches[symbol] |= 1 << i
		}
	}
	for symbol := range p.skip.All() {
		matches[symbol] = last
	}
	top := p.times
	if p.exactly {
		top++
	}
	type state struct {
		matched uint32
		count   int
	}
	step := func(q state, symbol int) state {
		if p.skip.Has(symbol) {
			return q
		}
		q.matched = q.matched&gaps | (q.matched&matches[symbol])<<1
		if p.open && q.matched&last != 0 {
			q.matched &^= last
			q.count++
			if p.modulus > 0 {
				q.count %= p.modulus
			} else {
				q.count = min(q.count, top)
			}
		}
		return q
	}
	label := func(q state) uint8 {
		if p.open && q.count == p.times || q.matched&last != 0 {
			return 1
		}
		return 0
	}
	class := partition(symbols, func(symbol int) uint32 { return matches[symbol] })
	return table.Explore(class, state{matched: 1}, step, label, maxStates)
}
