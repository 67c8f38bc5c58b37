package search

// The beam keeps the likeliest hypotheses that have made the same number of
// decisions. Each decides its heaviest blue node in every way, and the best of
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
	// A hypothesis this many bits behind the best is dropped, however wide the beam.
	marginBits = 16
	// Hypotheses are expanded in waves of this many. Between waves the budget is
	// checked and the children are thinned out, which bounds their memory.
	waveSize = 2048
	// A worker takes at most this many neighbours at a time.
	chunkSize = 64
	// A beam that narrows keeps this many hypotheses.
	minWidth = 2
	// An expansion costs about as much, beyond its folds, as this many steps.
	expansionSteps = 100
	// redoFactor is about how many decisions a walker makes to reach a choice.
	redoFactor = 6
)

// choice is a hypothesis: the decisions of its parent, and one more.
type choice struct {
	parent   *choice
	decision merge.Decision
	bits     float32 // the log posterior; estimated until the choice is expanded
}

// walker moves a hypothesis around the tree of choices.
type walker struct {
	Evidence
	path   []*choice // by level
	marks  []Mark    // by level: the moment after the choice
	ahead  []*choice
	weight float32 // bits that the last decision gained
	work   int64   // that it took
}

// begin makes the present state the root of a tree.
func (w *walker) begin(root *choice) {
	w.path, w.marks = append(w.path[:0], root), append(w.marks[:0], w.Mark())
}

// reach moves to a choice of a level, and reports whether its merge is possible.
func (w *walker) reach(c *choice, level int) bool {
	w.ahead = w.ahead[:0]
	for ; level >= len(w.path) || w.path[level] != c; level-- {
		w.ahead, c = append(w.ahead, c), c.parent
	}
	w.Undo(w.marks[level])
	w.path, w.marks = w.path[:level+1], w.marks[:level+1]
	w.weight, w.work = 0, 0
	for _, c := range slices.Backward(w.ahead) {
		before, ok := w.Steps(), true
		if d := c.decision; d.Into == automaton.None {
			w.Hypothesis().Promote(d.Blue)
		} else {
			w.weight, ok = w.Merge(d.Into, d.Blue)
		}
		if w.work = w.Steps() - before; !ok {
			return false
		}
		w.path, w.marks = append(w.path, c), append(w.marks, w.Mark())
	}
	return true
}

// beam is one search from the state that its walkers are in.
type beam struct {
	walkers []*walker
	prior   Prior
	width   int
	maxReds int // the search is given up when its leader has more
	// spend is told of the steps taken, between waves, and says whether to go on.
	spend func(steps uint64) bool
	// cancelled is asked before each expansion, by any worker.
	cancelled func() bool

	level    int
	next     harvest
	chunks   []harvest
	scratch  []float32
	finished *choice // the best with nothing left to decide
	depth    int     // its level
	crowded  bool    // some child was dropped for lack of width
}

// harvest is what the expansion of some hypotheses yields.
type harvest struct {
	children []choice
	floor    float32 // no child below this can be kept
	leader   leader
	finished *choice
	steps    uint64
}

// leader describes the parent of the best child.
type leader struct {
	bits      float32 // of that child
	promotion choice  // its sibling that cannot fail
	reds      int
	mass      int32
}

var lowest = float32(math.Inf(-1))

// run returns the best automaton found, or nil if the search was given up. It
// leaves the walkers as it found them.
func (b *beam) run() *automaton.Automaton {
	root := &choice{}
	for _, w := range b.walkers {
		w.begin(root)
		defer w.Undo(w.marks[0])
	}
	for choices := []*choice{root}; ; b.level++ {
		promotion := b.next.leader.promotion
		if !b.expandAll(choices) {
			return nil
		}
		if len(b.next.children) == 0 && b.finished == nil {
			// Every merge that was estimated to be possible failed.
			if !b.expandAll([]*choice{&promotion}) {
				return nil
			}
		}
		lead := b.next.leader
		if b.finished != nil && (b.finished.bits >= lead.bits || lead.reds > b.maxReds) {
			b.walkers[0].reach(b.finished, b.depth)
			return b.walkers[0].Automaton()
		}
		if lead.reds > b.maxReds {
			return nil
		}
		if lead.reds >= b.prior.LateReds || lead.mass < b.prior.LightMass && lead.reds > fewReds {
			b.width = min(b.width, max(b.width*3/4, minWidth))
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
	b.next = harvest{children: b.next.children[:0], floor: lowest, leader: leader{bits: lowest}}
	for wave := range slices.Chunk(choices, waveSize) {
		size := min(chunkSize, (len(wave)-1)/len(b.walkers)+1)
		chunks := (len(wave)-1)/size + 1
		for len(b.chunks) < chunks {
			b.chunks = append(b.chunks, harvest{})
		}
		parallel.For(len(b.walkers), chunks, func(worker, i int) {
			into := harvest{children: b.chunks[i].children[:0], floor: b.next.floor, leader: leader{bits: lowest}}
			for _, c := range wave[i*size : min((i+1)*size, len(wave))] {
				if !b.cancelled() {
					b.expand(b.walkers[worker], c, &into)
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

// expand makes a choice's decision, and adds its children to a harvest.
func (b *beam) expand(w *walker, c *choice, into *harvest) {
	possible := w.reach(c, b.level)
	into.steps += uint64(w.work)*redoFactor + expansionSteps
	if !possible {
		return
	}
	if c.parent != nil && c.decision.Into != automaton.None {
		c.bits = c.parent.bits - b.prior.decision() + w.weight
	}
	blue, mass := heaviest(w.Evidence, nil)
	if mass == 0 {
		if into.finished == nil || c.bits > into.finished.bits {
			into.finished = c
		}
		return
	}
	before, base := w.Steps(), c.bits-b.prior.decision()
	gains := w.Weigh(blue)
	into.steps += uint64(w.Steps()-before) + uint64(len(gains)+len(w.Hypothesis().Blues()))
	promotion := choice{c, merge.Decision{Blue: blue, Into: automaton.None}, base + b.prior.promotion(len(gains), mass)}
	if best := max(promotion.bits, base+slices.Max(gains)); best > into.leader.bits {
		into.leader = leader{best, promotion, len(gains), mass}
		into.floor = max(into.floor, best-marginBits)
	}
	for r, gain := range gains {
		if base+gain >= into.floor {
			into.children = append(into.children, choice{c, merge.Decision{Blue: blue, Into: merge.Red(r)}, base + gain})
		}
	}
	if promotion.bits >= into.floor {
		into.children = append(into.children, promotion)
	}
}

// gather adds the harvests of a wave to the level's, in order, and returns their steps.
func (b *beam) gather(chunks []harvest) (steps uint64) {
	for _, chunk := range chunks {
		steps += chunk.steps
		b.next.floor = max(b.next.floor, chunk.floor)
		if chunk.leader.bits > b.next.leader.bits {
			b.next.leader = chunk.leader
		}
		if c := chunk.finished; c != nil && (b.finished == nil || c.bits > b.finished.bits) {
			b.finished, b.depth = c, b.level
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
	b.crowded, b.scratch = true, b.scratch[:0]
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
				i, j = i+1, j-1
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
