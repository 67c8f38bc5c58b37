// Package merge is the state-merging engine, and the learners RPNI and EDSM.
//
// A Hypothesis starts as the prefix tree of a sample. Its red nodes are the
// states decided so far; a blue node is a successor of a red one that is not
// red, and is always the root of a tree. Merging a blue node into a red one
// redirects its transition and folds its tree into what lies beyond, in place.
// Every write is logged, so a merge is tried and taken back in time proportional
// to the nodes that meet.
package merge

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Node is a prefix of the sample, below Hypothesis.Nodes. Zero is no node.
type Node = int32

// Root is the empty word, and red number 0.
const Root Node = 1

// Red is a red node's place in the order of promotion.
type Red = int32

// Blue is a blue node, reached from a red one by a symbol.
type Blue struct {
	Node   Node
	Parent Red
	Symbol automaton.Symbol
	ID     int32 // counts the nodes that turned blue before it
}

// Decision is a merge of a blue node into a red one or, if Into is None, its promotion.
type Decision struct {
	Blue Blue
	Into Red
}

// Evidence is what a merge would bring together.
type Evidence struct {
	Labels  int32 // labelled nodes that meet an equal label: EDSM's score
	Accepts int32 // those of them that accept, in an acceptor
}

// Hypothesis is a prefix tree in the course of being merged. It is not safe for
// concurrent use, even by Try: give each goroutine a Clone.
type Hypothesis struct {
	sample *sample.Snapshot
	table
	labels  int
	maxReds *atomic.Int32

	reds       []red
	blues      []Blue
	places     []int32 // by ID: the index in blues, now or when it was decided
	decisions  []Decision
	blueCounts []int32 // by decision: how many IDs had been given before it
}

type red struct {
	node   Node
	parent Red
	symbol automaton.Symbol
	depth  int32
}

// Mark is a moment to which a hypothesis can return.
type Mark struct{ writes, decisions int }

// Sample returns the examples that the hypothesis accounts for.
func (h *Hypothesis) Sample() *sample.Snapshot { return h.sample }

// Labels counts the labels of the prefix tree, if it has Options.Weights.
func (h *Hypothesis) Labels() int { return h.labels }

// Reds counts the red nodes.
func (h *Hypothesis) Reds() int { return len(h.reds) }

// ErrTooLarge says that a learner has stopped at the limit of LimitReds.
var ErrTooLarge = errors.New("the hypothesis has too many red nodes")

// LimitReds makes RPNI and EDSM stop once there are more red nodes than a limit,
// which another goroutine may lower while they run.
func (h *Hypothesis) LimitReds(limit *atomic.Int32) { h.maxReds = limit }

func (h *Hypothesis) checkSize() error {
	if h.maxReds != nil && h.Reds() > int(h.maxReds.Load()) {
		return ErrTooLarge
	}
	return nil
}

// Node returns a red node.
func (h *Hypothesis) Node(r Red) Node { return h.reds[r].node }

// Depth returns the length of a red node's access word.
func (h *Hypothesis) Depth(r Red) int { return int(h.reds[r].depth) }

// Blues returns the blue nodes, none once the hypothesis is finished. Their
// order depends only on the decisions made. The next change overwrites them.
func (h *Hypothesis) Blues() []Blue { return h.blues }

// Decisions returns the decisions made, oldest first.
func (h *Hypothesis) Decisions() []Decision { return h.decisions }

// Access appends a red node's access word to a buffer.
func (h *Hypothesis) Access(word []automaton.Symbol, r Red) []automaton.Symbol {
	end := len(word) + h.Depth(r)
	word = slices.Grow(word, h.Depth(r)+1)[:end]
	for ; r != 0; r = h.reds[r].parent {
		end--
		word[end] = h.reds[r].symbol
	}
	return word
}

// Try reports whether a blue node can be merged into a red one, and on what
// evidence. It leaves the hypothesis as it was.
func (h *Hypothesis) Try(r Red, b Blue) (Evidence, bool) {
	writes := len(h.log)
	evidence, ok := h.fold(h.reds[r].node, h.reds[b.Parent].node, b)
	h.rollBack(writes)
	return evidence, ok
}

// Merge merges a blue node into a red one, or changes nothing if labels clash.
func (h *Hypothesis) Merge(r Red, b Blue) (Evidence, bool) {
	writes := len(h.log)
	evidence, ok := h.fold(h.reds[r].node, h.reds[b.Parent].node, b)
	if !ok {
		h.rollBack(writes)
		return evidence, false
	}
	h.keep(r, b)
	return evidence, true
}

// keep makes a decision of the last fold.
func (h *Hypothesis) keep(r Red, b Blue) {
	h.decide(b, r)
	for _, g := range h.grafted {
		if parent := h.Red(g.parent); parent != automaton.None {
			h.addBlue(parent, g.Child)
		}
	}
	if h.weights {
		h.reweigh()
	}
}

// Promote makes a blue node red, and its children blue.
func (h *Hypothesis) Promote(b Blue) Red {
	h.decide(b, automaton.None)
	return h.addRed(red{b.Node, b.Parent, b.Symbol, h.reds[b.Parent].depth + 1})
}

// Apply makes a decision that a clone, or the hypothesis before an Undo, made in
// the same state.
func (h *Hypothesis) Apply(d Decision) {
	if d.Into == automaton.None {
		h.Promote(d.Blue)
	} else {
		h.Merge(d.Into, d.Blue)
	}
}

func (h *Hypothesis) addRed(node red) Red {
	r := Red(len(h.reds))
	h.reds = append(h.reds, node)
	h.setRed(node.node, r)
	for child := range h.Children(node.node) {
		h.addBlue(r, child)
	}
	return r
}

func (h *Hypothesis) addBlue(parent Red, child Child) {
	if parent < h.rows {
		h.write(h.rowCell(parent, child.Symbol), child.Edge)
	}
	h.places = append(h.places, int32(len(h.blues)))
	h.blues = append(h.blues, Blue{child.Node, parent, child.Symbol, int32(len(h.places) - 1)})
}

// decide records a decision, and moves the last blue node into the place it frees.
func (h *Hypothesis) decide(b Blue, into Red) {
	h.decisions = append(h.decisions, Decision{b, into})
	last := h.blues[len(h.blues)-1]
	h.blues[h.places[b.ID]] = last
	h.places[last.ID] = h.places[b.ID]
	h.blues = h.blues[:len(h.blues)-1]
	h.blueCounts = append(h.blueCounts, int32(len(h.places)))
}

// Mark returns the present moment.
func (h *Hypothesis) Mark() Mark { return Mark{len(h.log), len(h.decisions)} }

// Undo takes back all decisions since a mark.
func (h *Hypothesis) Undo(to Mark) {
	h.rollBack(to.writes)
	for i := len(h.decisions) - 1; i >= to.decisions; i-- {
		d := h.decisions[i]
		if d.Into == automaton.None {
			h.reds = h.reds[:len(h.reds)-1]
		}
		added := len(h.places) - int(h.blueCounts[i])
		h.places = h.places[:h.blueCounts[i]]
		h.blues = append(h.blues[:len(h.blues)-added], d.Blue)
		place, last := h.places[d.Blue.ID], len(h.blues)-1
		h.blues[place], h.blues[last] = d.Blue, h.blues[place]
		h.places[h.blues[last].ID] = int32(last)
	}
	h.decisions = h.decisions[:to.decisions]
	h.blueCounts = h.blueCounts[:to.decisions]
}

// Commit forgets how to undo, which frees memory and voids all marks.
func (h *Hypothesis) Commit() { h.log = h.log[:0] }

// Clone returns an independent copy, for which the same marks hold.
func (h *Hypothesis) Clone() *Hypothesis {
	c := *h
	c.table = h.clone()
	c.reds = slices.Clone(h.reds)
	c.blues = slices.Clone(h.blues)
	c.places = slices.Clone(h.places)
	c.decisions = slices.Clone(h.decisions)
	c.blueCounts = slices.Clone(h.blueCounts)
	return &c
}
