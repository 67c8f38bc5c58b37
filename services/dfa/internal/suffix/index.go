// Package suffix scores every merge of a red/blue hypothesis at once.
//
// Two nodes meet where one suffix leads both to a label. In a sparse sample that
// is rare: a fold walks dozens of nodes for each label that meets another. An
// Index lists, for each suffix of the sample, the red nodes that have a label on
// it. It scores a blue node against all red ones with one look-up for each of its
// words, so all blue nodes together cost one look-up for each word of the sample.
//
// The lists grow as the red nodes come to explain the sample, until a fold is the
// cheaper way. So an Index only chooses the first decisions, which package merge
// then makes. Both number the red nodes alike.
package suffix

import (
	"context"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Unit is the score of one bit of evidence.
const Unit = 16

const (
	// An index is full when its lists have this many members on average. A merge that
	// would take them to overLoad is refused, which bounds time and memory.
	fullLoad, overLoad = 10, 30
	// A suffix and a member of a list take about this many bytes, with room to grow.
	suffixBytes, memberBytes = 32, 24
	// Reading a block of a list is a step of work, and adding a member is this many.
	memberSteps = 3
	// mostBits caps the worth of one label.
	mostBits = 32
)

// Slot is a transition of a red node: the node times the size of the alphabet,
// plus the symbol. Until it is decided, the words that take it are a blue node.
type Slot = int32

// Index is a hypothesis about an acceptor's sample. It is not safe for concurrent use.
type Index struct {
	*trie
	holders holders
	reds    []red
	slots   []slot
	live    int32 // red nodes; those after them only keep their memory
	// ahead counts, by suffix, the words that have not yet been led past it. A suffix
	// without any is never looked up again, so its list is not kept up.
	ahead []int32
	work  int64

	// What Undo takes back.
	decisions []decision
	listed    []listing
	parked    []Slot
	passed    []suffix

	counts  laneCounts
	pending []listing
}

type red struct {
	facts []fact
	entry []edge // the transitions into it
}

type edge struct {
	from   merge.Red
	symbol automaton.Symbol
}

type slot struct {
	to    merge.Red // None until it is decided
	words []fact    // what is left of those that have come here
}

type listing struct {
	red merge.Red
	fact
}

type decision struct {
	slot                   Slot
	live                   int32
	listed, parked, passed int
}

// New returns the prefix tree of an acceptor's consistent sample, with a red root. It
// returns nil if the sample is too large, or the context ends. A label that meets its
// equal is worth its surprise, if the target has about so many states.
func New(ctx context.Context, examples *sample.Snapshot, states float64) *Index {
	t := newTrie(ctx, examples)
	if t == nil {
		return nil
	}
	x := &Index{trie: t, holders: make(holders, len(t.splits)), ahead: make([]int32, len(t.splits)), pending: make([]listing, 1)}
	for s, bits := range t.surprises(states) {
		x.holders[s].lanes = noLanes
		x.ahead[s] = t.counts[s][0] + t.counts[s][1]
		for label, b := range bits {
			x.holders[s].worth[label] = uint16(max(math.Round(min(b, mostBits)*Unit), 1))
		}
	}
	root := x.addRed()
	for _, f := range t.words {
		x.enter(root, f)
	}
	return x
}

// Reds counts the red nodes.
func (x *Index) Reds() int { return int(x.live) }

// Decisions counts the decisions in force.
func (x *Index) Decisions() int { return len(x.decisions) }

// Slots is above every slot of a red node.
func (x *Index) Slots() Slot { return x.live * x.symbols }

// Transition returns the red node and the symbol of a slot.
func (x *Index) Transition(s Slot) (merge.Red, automaton.Symbol) { return s / x.symbols, s % x.symbols }

// Mass counts the labels in the tree of a slot's blue node, and is zero if it has none.
func (x *Index) Mass(s Slot) int32 {
	if x.slots[s].to != automaton.None {
		return 0
	}
	return int32(len(x.slots[s].words))
}

// Full reports whether folds would be cheaper from here on. A full index takes no more decisions.
func (x *Index) Full() bool { return x.live == maxReds || len(x.listed) > fullLoad*len(x.splits) }

func (x *Index) overloaded() bool { return len(x.listed) > overLoad*len(x.splits) }

// Bytes is the memory that a full clone takes, roughly.
func (x *Index) Bytes() int64 { return int64(len(x.splits)) * (suffixBytes + fullLoad*memberBytes) }

// Work is a clock that does not depend on the machine, in the steps of package work.
func (x *Index) Work() int64 { return x.work }

// Score returns two cells for each red node. The first is the score of merging a
// slot's blue node into it, and the second is zero unless labels would clash. The next
// call overwrites them. Like a sweep, it does not see the blue node's tree meet itself.
func (x *Index) Score(s Slot) []uint32 {
	cells := x.counts[2*fillers : 2*(fillers+x.live)]
	clear(cells)
	x.work += int64(x.holders.meet(x.slots[s].words, &x.counts))
	return cells
}

// Promote makes a slot's blue node red.
func (x *Index) Promote(s Slot) {
	x.decide(s, x.live)
	for _, w := range x.slots[s].words {
		x.enter(x.live-1, w)
	}
}

// Merge merges a slot's blue node into a red one and returns its score, or changes
// nothing if labels clash or the lists would grow too long.
func (x *Index) Merge(r merge.Red, s Slot) (score uint32, ok bool) {
	before := x.decide(s, r)
	// The slot's own red node now has r's labels, one symbol further on.
	parent, symbol := x.Transition(s)
	for _, f := range x.reds[r].facts {
		if longer := x.longer[f.suffix()*x.symbols+symbol]; x.ahead[longer] > 0 {
			x.spread(parent, f.of(longer), parent)
		}
	}
	for _, w := range x.slots[s].words {
		switch found, same := x.holders.find(r, w); {
		case !found:
			if last, rest := x.route(r, w); x.ahead[rest.suffix()] > 0 {
				x.spread(last, rest, parent)
			}
		case same:
			score += uint32(x.holders[w.suffix()].worth[w.label()])
		default:
			x.Undo(before)
			return 0, false
		}
	}
	if x.overloaded() {
		x.Undo(before)
		return 0, false
	}
	return score, true
}

// decide points a slot at a red node, which may be a new one. It returns the number of earlier decisions.
func (x *Index) decide(s Slot, to merge.Red) int {
	x.decisions = append(x.decisions, decision{s, x.live, len(x.listed), len(x.parked), len(x.passed)})
	if to == x.live {
		x.addRed()
	}
	parent, symbol := x.Transition(s)
	x.slots[s].to = to
	x.reds[to].entry = append(x.reds[to].entry, edge{parent, symbol})
	return len(x.decisions) - 1
}

func (x *Index) addRed() merge.Red {
	if int(x.live) == len(x.reds) {
		x.reds = append(x.reds, red{})
		x.slots = append(x.slots, slices.Repeat([]slot{{to: automaton.None}}, int(x.symbols))...)
	}
	x.live++
	return x.live - 1
}

// enter gives a new red node one of its words.
func (x *Index) enter(r merge.Red, f fact) {
	x.route(r, f)
	if x.ahead[f.suffix()] > 0 {
		x.list(r, f)
	}
}

// route follows a word from a red node, and leaves it at the blue node that it comes
// to, if any. It returns the last red node on the way, and what was left of the word there.
func (x *Index) route(r merge.Red, f fact) (merge.Red, fact) {
	for f.suffix() != empty {
		split := x.splits[f.suffix()]
		s, rest := r*x.symbols+split.first, f.of(split.rest)
		next := &x.slots[s]
		x.ahead[f.suffix()]--
		x.passed = append(x.passed, f.suffix())
		if next.to == automaton.None {
			next.words = append(next.words, rest)
			x.parked = append(x.parked, s)
			break
		}
		r = next.to
		f = rest
	}
	return r, f
}

// spread lists a fact of a red node, and what follows for the nodes before it. Only
// the parent of the blue node being merged can have such a fact already.
func (x *Index) spread(r merge.Red, f fact, parent merge.Red) {
	pending := x.pending
	ahead := x.ahead
	longer := x.longer
	symbols := x.symbols
	pending[0] = listing{r, f}
	for n := 1; n > 0 && !x.overloaded(); {
		n--
		l := pending[n]
		if l.red == parent {
			if found, _ := x.holders.find(l.red, l.fact); found {
				continue
			}
		}
		x.list(l.red, l.fact)
		entry := x.reds[l.red].entry
		if n+len(entry) > len(pending) {
			pending = append(pending, make([]listing, len(entry))...)
			x.pending = pending
		}
		for _, e := range entry {
			s := longer[l.suffix()*symbols+e.symbol]
			pending[n] = listing{e.from, l.of(s)}
			n += int(min(ahead[s], 1))
		}
	}
}

func (x *Index) list(r merge.Red, f fact) {
	x.holders.push(r, f)
	x.reds[r].facts = append(x.reds[r].facts, f)
	x.listed = append(x.listed, listing{r, f})
	x.work += memberSteps
}

// Undo takes back all but a number of decisions.
func (x *Index) Undo(decisions int) {
	if decisions == len(x.decisions) {
		return
	}
	first := x.decisions[decisions]
	for _, l := range slices.Backward(x.listed[first.listed:]) {
		x.holders.pop(l.suffix())
		dropLast(&x.reds[l.red].facts)
	}
	for _, s := range x.parked[first.parked:] {
		dropLast(&x.slots[s].words)
	}
	for _, s := range x.passed[first.passed:] {
		x.ahead[s]++
	}
	x.passed = x.passed[:first.passed]
	for _, d := range x.decisions[decisions:] {
		dropLast(&x.reds[x.slots[d.slot].to].entry)
		x.slots[d.slot].to = automaton.None
	}
	x.decisions = x.decisions[:decisions]
	x.listed = x.listed[:first.listed]
	x.parked = x.parked[:first.parked]
	x.live = first.live
}

func dropLast[T any](s *[]T) { *s = (*s)[:len(*s)-1] }

// Clone returns an independent copy.
func (x *Index) Clone() *Index {
	c := *x
	c.holders = slices.Clone(x.holders)
	c.reds = slices.Clone(x.reds)
	c.slots = slices.Clone(x.slots)
	c.pending = slices.Clone(x.pending)
	c.ahead = slices.Clone(x.ahead)
	c.passed = slices.Clone(x.passed)
	c.decisions = slices.Clone(x.decisions)
	c.listed = slices.Clone(x.listed)
	c.parked = slices.Clone(x.parked)
	for i, r := range c.reds {
		c.reds[i] = red{slices.Clone(r.facts), slices.Clone(r.entry)}
	}
	for i, s := range c.slots {
		c.slots[i].words = slices.Clone(s.words)
	}
	return &c
}
