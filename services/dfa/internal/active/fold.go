package active

// A hypothesis is made by folding the observation tree into the basis, as
// red/blue state merging does. The transition with the most nodes behind it is
// decided first, so an answer serves every transition that it passed, however
// it came there. A fold takes time in proportion to the tree.

import (
	"math"
	"slices"
)

// A transition with more nodes than this behind it keeps its last target, if
// that still fits. This spares trying all states.
const lightSubtree = 5

// folder keeps its slices from one fold to the next.
type folder struct {
	tree  *tree
	h     *hypothesis // the transitions decided so far
	prior *prior      // from the last hypothesis

	first, sibling, size []int32 // the tree, as folding changes it
	child                []node  // by transition: the subtree behind it

	// Of the last merge.
	queue    []pair // q is folded into p, which is a node or a complemented state
	undo     []change[int32]
	agreeing int // outputs
	clash    clash
}

// clash is why a merge failed: it would join two nodes with different outputs.
type clash struct {
	x, y  node
	entry int // of the queue, which leads to x's parent
}

// change lets an assignment be taken back.
type change[T any] struct {
	place *T
	old   T
}

func rollBack[T any](changes []change[T]) []change[T] {
	for _, c := range slices.Backward(changes) {
		*c.place = c.old
	}
	return changes[:0]
}

func (f *folder) set(place *int32, value int32) {
	f.undo = append(f.undo, change[int32]{place, *place})
	*place = value
}

// fold decides all transitions that the tree takes, or else returns one that
// fits no state. Each round decides those that are nearly the heaviest.
func (f *folder) fold(b *basis, last *prior) (stuck transition) {
	f.start(b, last)
	for least := int32(f.tree.size()); least > 0; {
		heaviest := int32(0)
		for t, c := range f.child {
			if c == none || f.h.next[t] != none {
				continue
			}
			heaviest = max(heaviest, f.size[c])
			if f.size[c] >= least && !f.decide(transition(t)) {
				return transition(t)
			}
		}
		least = min(least, (3*heaviest+3)/4)
	}
	for t, c := range f.child {
		if c != none {
			f.h.output[t] = f.tree.output[c]
		}
	}
	return none
}

func (f *folder) start(b *basis, last *prior) {
	tree := f.tree
	f.prior = last
	f.h = newHypothesis(len(b.nodes), last.h.inputs)
	f.first = append(f.first[:0], tree.first...)
	f.sibling = append(f.sibling[:0], tree.sibling...)
	f.size = resized(f.size, tree.size())
	for x := tree.size() - 1; x > 0; x-- {
		f.size[x]++
		f.size[tree.parent[x]] += f.size[x]
	}
	f.child = slices.Clone(f.h.next)
	for q, x := range b.nodes {
		f.h.labels[q] = b.label(state(q))
		for c := tree.first[x]; c != none; c = tree.sibling[c] {
			f.child[f.h.at(state(q), tree.input[c])] = c
		}
		if q > 0 {
			f.h.next[b.via[q]] = state(q)
		}
	}
}

// decide merges a transition's subtree into the state with the best
// score = log(prior) + (outputs that agree).
func (f *folder) decide(t transition) bool {
	last := f.prior.h
	if int(t) < len(last.next) && last.next[t] != none && f.size[f.child[t]] > lightSubtree && f.commit(t, last.next[t]) {
		return true
	}
	best, bestScore := state(none), math.Inf(-1)
	for q, weight := range f.prior.weights(t, f.tree.output[f.child[t]], f.h.states()) {
		if f.merge(t, state(q)) {
			if score := math.Log(weight) + float64(f.agreeing); score > bestScore {
				best, bestScore = state(q), score
			}
		}
		f.undo = rollBack(f.undo)
	}
	return best != none && f.commit(t, best)
}

// commit merges for good, if it can.
func (f *folder) commit(t transition, q state) bool {
	fits := f.merge(t, q)
	if !fits {
		rollBack(f.undo)
	}
	f.undo = f.undo[:0]
	return fits
}

// merge leads a transition to a state, and folds its subtree in, breadth first.
// The caller keeps the changes or rolls them back.
func (f *folder) merge(t transition, q state) bool {
	input, output := f.tree.input, f.tree.output
	f.agreeing = 0
	if !f.h.admits(output[f.child[t]], q) {
		f.clash = clash{x: none, y: none}
		return false
	}
	f.set(&f.h.next[t], q)
	f.queue = append(f.queue[:0], pair{p: ^q, q: f.child[t]})
	for i := 0; i < len(f.queue); i++ {
		into := f.queue[i].p
		for following := f.first[f.queue[i].q]; following != none; {
			x := following
			following = f.sibling[x] // before place changes it
			y, target := f.place(x, into)
			if y == none {
				continue
			}
			if output[x] != output[y] {
				f.clash = clash{x, y, i}
				return false
			}
			f.agreeing++
			if target >= 0 {
				f.set(&f.size[y], f.size[y]+f.size[x])
			}
			if f.first[x] != none {
				f.queue = append(f.queue, pair{target, x, int32(i), input[x]})
			}
		}
	}
	return true
}

// place makes x a child of a node or a complemented state, unless that has one
// for x's input. Then it returns this child, and what x is to be folded into.
func (f *folder) place(x node, into int32) (y node, target int32) {
	a := f.tree.input[x]
	if into < 0 {
		t := f.h.at(^into, a)
		y = f.child[t]
		if y == none {
			f.set(&f.child[t], x)
		} else if q := f.h.next[t]; q != none {
			return y, ^q
		}
		return y, y
	}
	y = f.first[into]
	for y != none && f.tree.input[y] != a {
		y = f.sibling[y]
	}
	if y == none {
		f.set(&f.sibling[x], f.first[into])
		f.set(&f.first[into], x)
	}
	return y, y
}

// object says why the transition at which the fold stuck does not fit a state.
func (f *folder) object(t transition, q state) objection {
	f.merge(t, q)
	f.undo = rollBack(f.undo)
	o := objection{target: q, x: f.clash.x, y: f.clash.y}
	if o.x != none {
		o.witness = wordTo(f.queue, f.clash.entry, f.tree.input[o.x])
	}
	return o
}
