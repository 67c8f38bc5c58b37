// Package inclusion decides whether one union of patterns lies within another,
// and builds the samples that force a union.
//
// The instance order proves an inclusion quickly, but can miss one: for unions,
// and over two symbols. The exact answer comes from a search for a witness, in
// the product of an inner pattern's automaton with the subset automaton of the
// outer union. If a symbol # is in no outer pattern, it is enough to try # for
// each <+> and nothing or # for each <*>.
package inclusion

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// ErrTooHard says that the search for a witness used up its allowance.
var ErrTooHard = errors.New("the search for a witness is past its limit")

// Answer says whether an inclusion holds.
type Answer struct {
	Included  bool
	Syntactic bool   // each inner pattern is an instance of an outer one
	Witness   string // unless Included, a line that only the inner union matches
}

// Outer is a union that others are tested against.
type Outer struct {
	patterns  []pattern.Pattern
	unit      pattern.Unit
	fillers   []string // what a witness has in gaps
	fresh     bool     // the only filler is in no outer pattern
	automaton *automaton
	meter     *work.Meter
}

// NewOuter prepares a union. Lines are made of the alphabet's symbols or, if
// that is empty, of any.
func NewOuter(unit pattern.Unit, outer []pattern.Pattern, alphabet []string, meter *work.Meter) *Outer {
	o := &Outer{patterns: outer, unit: unit, fillers: alphabet, meter: meter}
	used := Symbols(outer)
	if len(alphabet) == 0 {
		alphabet = freshSymbols(unit, used, 1)
	}
	if i := slices.IndexFunc(alphabet, func(s string) bool { return !used[s] }); i >= 0 {
		o.fillers, o.fresh = alphabet[i:i+1], true
	}
	return o
}

// Includes decides whether the union matches every line that inner does.
func (o *Outer) Includes(inner []pattern.Pattern, allowance work.Allowance) (Answer, error) {
	const instanceCost = 8
	answer := Answer{Included: true, Syntactic: true}
	for _, p := range o.unproven(inner) {
		if !o.meter.Spend(instanceCost * len(o.patterns)) {
			return Answer{}, o.meter.Err()
		}
		allowance = allowance.Plus(instanceCost * len(o.patterns)) // it is for searches alone
		if slices.ContainsFunc(o.patterns, p.InstanceOf) {
			continue
		}
		answer.Syntactic = false
		witness, found, err := o.witness(p, allowance)
		if err != nil || found {
			return Answer{Witness: witness}, err
		}
	}
	return answer, nil
}

// unproven leaves out, between large unions, the inner patterns that an index
// shows to be instances: whatever generalises a pattern matches a line of it.
func (o *Outer) unproven(inner []pattern.Pattern) []pattern.Pattern {
	const manyPatterns = 64 // below it, trying all pairs costs less than the index
	if min(len(inner), len(o.patterns)) < manyPatterns {
		return inner
	}
	outer := index.New(o.patterns)
	return slices.DeleteFunc(slices.Clone(inner), func(p pattern.Pattern) bool {
		if !o.meter.Spend(p.MinLength()) {
			return false
		}
		for i := range outer.All(o.shortLine(p, 1)) {
			if p.InstanceOf(o.patterns[i]) {
				return true
			}
		}
		return false
	})
}

// shortLine fills each gap of a pattern with as few symbols as it takes, and at least so many.
func (o *Outer) shortLine(p pattern.Pattern, least int) string {
	return fill(p, func(gap int) []string { return slices.Repeat(o.fillers[:1], max(p.Gap(gap), least)) })
}

func (o *Outer) matches(line string) bool {
	return slices.ContainsFunc(o.patterns, func(q pattern.Pattern) bool { return q.Matches(line) })
}

// witness looks for a line of p that the union does not match.
func (o *Outer) witness(p pattern.Pattern, allowance work.Allowance) (line string, found bool, err error) {
	if !o.afford([]pattern.Pattern{p}, allowance) {
		return "", false, o.failure()
	}
	for _, least := range []int{0, 1} { // one of these two usually is one
		if line := o.shortLine(p, least); p.Matches(line) && !o.matches(line) {
			return line, true, nil
		}
	}
	if o.automaton == nil {
		if !o.afford(o.patterns, allowance) {
			return "", false, o.failure()
		}
		o.automaton = newAutomaton(o.patterns)
	}
	return o.search(p, allowance)
}

// afford charges for spelling out patterns, before their memory is taken.
func (o *Outer) afford(patterns []pattern.Pattern, allowance work.Allowance) bool {
	const stateCost = 16
	for _, p := range patterns {
		o.meter.Spend(stateCost * p.MinLength())
	}
	return allowance.Left()
}

func (o *Outer) failure() error {
	if err := o.meter.Err(); err != nil {
		return err
	}
	return ErrTooHard
}

// node is a state of the product, and how the search first came to it.
type node struct {
	inner  int32
	filled bool // the gap at this state has had its one fresh symbol
	outer  []int32
	parent *node
	symbol string
}

func (n *node) key() string {
	key := binary.AppendUvarint(nil, uint64(n.inner))
	for _, state := range n.outer {
		key = binary.AppendUvarint(key, uint64(state))
	}
	return string(key)
}

func (n *node) line(unit pattern.Unit) string {
	var symbols []string
	for ; n.parent != nil; n = n.parent {
		symbols = append(symbols, n.symbol)
	}
	slices.Reverse(symbols)
	return unit.Join(symbols)
}

// search goes through the product breadth first.
func (o *Outer) search(p pattern.Pattern, allowance work.Allowance) (line string, found bool, err error) {
	const nodeCost, nodeBytes = 64, 150
	inner := newAutomaton([]pattern.Pattern{p}).states
	queue := []*node{{outer: o.automaton.initial}}
	seen := map[string]bool{}
	var growth budget.Growth
	bytes := 0
	visit := func(from *node, to int32, symbols []string) {
		for _, symbol := range symbols {
			o.meter.Spend(nodeCost + 4*len(from.outer))
			if !allowance.Left() {
				return
			}
			n := &node{inner: to, filled: o.fresh && to == from.inner, outer: o.automaton.step(from.outer, symbol), parent: from, symbol: symbol}
			// A filled node has fewer ways on, so it does not stand in for one that is not.
			if key := n.key(); !seen[key] {
				seen[key], queue = !n.filled, append(queue, n)
				bytes += nodeBytes + 4*cap(n.outer) + len(key)
			}
		}
	}
	for ; len(queue) > 0 && allowance.Left(); queue = queue[1:] {
		if err := growth.To(o.meter.Context(), int64(bytes)); err != nil {
			return "", false, err
		}
		n := queue[0]
		state := inner[n.inner]
		if state.loops && !n.filled {
			visit(n, n.inner, o.fillers)
		}
		switch {
		case !state.final && state.symbol == "":
			visit(n, n.inner+1, o.fillers)
		case !state.final:
			visit(n, n.inner+1, []string{state.symbol})
		case !o.automaton.accepts(n.outer):
			// Bytes that are not UTF-8 can fuse into a character, and the line is then another.
			if line := n.line(o.unit); p.Matches(line) && !o.matches(line) {
				return line, true, nil
			}
		}
	}
	if !allowance.Left() {
		return "", false, o.failure()
	}
	return "", false, nil
}
