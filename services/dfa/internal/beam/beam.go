// Package beam searches for the likeliest way to merge states, on evidence from the
// labels (labels.go), from the positive words as walks (walks.go), or from the caller.
package beam

// The beam keeps the likeliest hypotheses that have made the same number of
// decisions. Each decides one of its blue nodes in every way, and the best of
// all those children go on.
//
// A hypothesis is stored as its last decision and its parent. The beam lists
// them in the order of a depth-first walk of that tree, so that a worker gets
// from one to the next by undoing and redoing a few decisions, and nothing is
// copied. Children are ranked on an estimate; a merge is really made, and its
// weight corrected, only if the child is kept.
//
// The result and the work counted do not depend on the number of workers.

import (
	"math"
	"runtime"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

const (
	// Hypotheses are expanded in waves of this many. Between waves the budget is
	// checked and the children are thinned out, which bounds their memory.
	waveSize = 2048
	// A worker takes at most this many neighbours at a time.
	chunkSize = 64
	// An expansion costs about as much, beyond its replayer's work, as this many steps.
	expansionSteps = 100
	// redoFactor is about how many decisions a replayer makes to reach a choice.
	redoFactor = 6
)

// beam is one search from the state that its replayers are in.
type beam struct {
	replayers []*replayer
	width     int
	narrowest int     // the width that it narrows to, once its leader is decided
	margin    float32 // a hypothesis this many bits behind the best is dropped, however wide the beam
	maxReds   int     // the search is given up when its leader has more
	// spend is told of the steps taken, between waves, and says whether to go on.
	spend func(steps int64) bool
	// cancelled is asked before each expansion, by any worker.
	cancelled func() bool

	level    int
	next     expansion
	chunks   []expansion
	scratch  []float32
	finished *choice // the best with nothing left to decide
	crowded  bool    // some child was dropped for lack of width
}

// expansion is what the expansion of some hypotheses yields.
type expansion struct {
	children []choice
	floor    float32 // no child below this can be kept
	leader   leader
	finished *choice
	steps    int64
}

// leader describes the parent of the best child.
type leader struct {
	bits      float32 // of that child
	promotion choice  // its sibling that cannot fail
	reds      int
	decided   bool
}

var lowest = float32(math.Inf(-1))

// run returns the moves to the best hypothesis that has nothing left to decide. It
// fails if the search was given up. It leaves the replayers as it found them.
func (b *beam) run() (moves []move, ok bool) {
	root := &choice{}
	for _, w := range b.replayers {
		w.path = append(w.path[:0], root)
		defer w.back(0)
	}
	for choices := []*choice{root}; ; b.level++ {
		promotion := b.next.leader.promotion
		if !b.expandAll(choices) {
			return nil, false
		}
		if len(b.next.children) == 0 && b.finished == nil {
			// Every merge that was estimated to be possible failed.
			if !b.expandAll([]*choice{&promotion}) {
				return nil, false
			}
		}
		lead := b.next.leader
		if b.finished != nil && (b.finished.bits >= lead.bits || lead.reds > b.maxReds) {
			return b.finished.moves(), true
		}
		if lead.reds > b.maxReds {
			return nil, false
		}
		if lead.decided {
			b.width = min(b.width, max(b.width*3/4, b.narrowest))
		}
		b.thin()
		choices = choices[:0]
		for _, child := range b.next.children {
			choices = append(choices, new(child))
		}
	}
}

// expandAll gathers the children of a level, and reports whether to go on.
func (b *beam) expandAll(choices []*choice) bool {
	b.next = expansion{children: b.next.children[:0], floor: lowest, leader: leader{bits: lowest}}
	for wave := range slices.Chunk(choices, waveSize) {
		size := min(chunkSize, (len(wave)-1)/len(b.replayers)+1)
		chunks := (len(wave)-1)/size + 1
		for len(b.chunks) < chunks {
			b.chunks = append(b.chunks, expansion{})
		}
		parallel.For(len(b.replayers), chunks, func(worker, i int) {
			into := expansion{children: b.chunks[i].children[:0], floor: b.next.floor, leader: leader{bits: lowest}}
			for _, c := range wave[i*size : min((i+1)*size, len(wave))] {
				if !b.cancelled() {
					b.expand(b.replayers[worker], c, &into)
				}
			}
			b.chunks[i] = into
			runtime.Gosched() // or each worker of each search would make other streams wait its 10 ms
		})
		if !b.spend(b.gather(b.chunks[:chunks])) || b.cancelled() {
			return false
		}
		if len(b.next.children) > 2*b.width {
			b.thin()
		}
	}
	return true
}

// expand makes a choice's move, and adds its children to an expansion.
func (b *beam) expand(w *replayer, c *choice, into *expansion) {
	possible := w.reach(c, b.level)
	into.steps += w.work*redoFactor + expansionSteps
	if !possible {
		return
	}
	if c.parent != nil {
		c.bits = c.parent.bits + w.gain
	}
	before := w.steps()
	f, open := w.fork()
	into.steps += w.steps() - before
	if !open {
		if into.finished == nil || c.bits > into.finished.bits {
			into.finished = c
		}
		return
	}
	base := c.bits + f.base
	promotion := choice{c, move{f.blue, automaton.None}, base + f.promotion}
	if best := max(promotion.bits, base+slices.Max(f.merges)); best > into.leader.bits {
		into.leader = leader{best, promotion, len(f.merges), f.decided}
		into.floor = max(into.floor, best-b.margin)
	}
	for r, gain := range f.merges {
		if base+gain >= into.floor {
			into.children = append(into.children, choice{c, move{f.blue, merge.Red(r)}, base + gain})
		}
	}
	if promotion.bits >= into.floor {
		into.children = append(into.children, promotion)
	}
}

// gather adds the expansions of a wave to the level's, in order, and returns their steps.
func (b *beam) gather(chunks []expansion) (steps int64) {
	for _, chunk := range chunks {
		steps += chunk.steps
		b.next.floor = max(b.next.floor, chunk.floor)
		if chunk.leader.bits > b.next.leader.bits {
			b.next.leader = chunk.leader
		}
		if c := chunk.finished; c != nil && (b.finished == nil || c.bits > b.finished.bits) {
			b.finished = c
		}
	}
	b.next.children = slices.DeleteFunc(b.next.children, func(c choice) bool { return c.bits < b.next.floor })
	for _, chunk := range chunks {
		for _, child := range chunk.children {
			if child.bits >= b.next.floor {
				b.next.children = append(b.next.children, child)
			}
		}
	}
	return steps
}

// thin keeps the best children that fit the width, the first of equals, in order.
func (b *beam) thin() {
	children := b.next.children
	if len(children) <= b.width {
		return
	}
	b.crowded = true
	b.scratch = b.scratch[:0]
	for _, child := range children {
		b.scratch = append(b.scratch, child.bits)
	}
	floor, ties := selectRank(b.scratch, len(children)-b.width), b.width
	for _, bits := range b.scratch {
		if bits > floor {
			ties--
		}
	}
	b.next.floor = floor
	b.next.children = slices.DeleteFunc(children, func(c choice) bool {
		if c.bits == floor {
			ties--
			return ties < 0
		}
		return c.bits < floor
	})
}

// selectRank returns the value that sorting would put at an index, by Hoare's
// method. It reorders the values.
func selectRank(values []float32, rank int) float32 {
	for lo, hi := 0, len(values)-1; lo < hi; {
		pivot, i, j := values[rank], lo, hi
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i++
				j--
			}
		}
		if j < rank {
			lo = i
		}
		if rank < i {
			hi = j
		}
	}
	return values[rank]
}
