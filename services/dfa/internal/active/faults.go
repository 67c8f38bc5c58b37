package active

// Tests look for two kinds of fault in the hypothesis.
//
// A transition may lead to another known state than was guessed: a rival
// (rivals.go). A walk rules a rival out when that would have given another output.
//
// Or it may lead to an unknown state that looks like its target. The difference
// then shows at some later probe, an input or a separator of look-alike states,
// if the steps between have preserved it. Coverage says, for each transition and
// probe, how surely such a fault would have been found by now (coverage.go). A
// walk gains what it adds to
//
//	sum of suspicion(transition) * visibility(probe) * coverage(transition, probe)

import "slices"

// All is made anew for a new state. After other changes it is as soon as that
// takes less than freeWork, and workPerNode for each node that has come since.
const (
	freeWork    = 30_000
	workPerNode = 7
)

// faults is what may be wrong with a hypothesis, and how well tests have looked for it.
type faults struct {
	tree    *tree
	basis   *basis
	h       *hypothesis
	weights *Weights

	// By transition.
	assumed     []state // the targets that all else here was made for
	suspicion   []float32
	visibility  []float32
	persistence []float32
	onward      []bool // its target is known, and no sink
	uses        []int32
	rivals      []rivals

	lookAlikes lookAlikes
	coverage   []float32
	outdated   bool // the hypothesis has changed since all was last made anew
	refreshed  int  // the tree's size then

	taken          []transition // by node: the transition that enters it, or none
	newest, before []node       // the nodes of each transition, as linked lists
}

// update catches up with a hypothesis, and reports whether anything has changed.
func (f *faults) update(h *hypothesis, p *prior) bool {
	folded := h != f.h
	changed := folded || !slices.Equal(h.next, f.assumed)
	f.h = h
	f.outdated = f.outdated || changed
	work := f.tree.size() + len(h.next)*h.states()
	refresh := len(h.next) != len(f.assumed) || f.outdated && work < freeWork+workPerNode*(f.tree.size()-f.refreshed)
	if !changed && !refresh {
		return false
	}
	if folded || refresh {
		f.locate()
	}
	if refresh {
		f.outdated = false
		f.refreshed = f.tree.size()
		f.assumed = slices.Repeat([]state{none}, len(h.next))
		f.rivals = make([]rivals, len(h.next))
		f.lookAlikes = findLookAlikes(h, f.weights.Likeness)
	}
	f.weigh()
	if refresh {
		f.cover()
	}
	for t, q := range h.next {
		if q != f.assumed[t] {
			f.assumed[t] = q
			f.rivals[t] = f.findRivals(transition(t), p)
		}
	}
	return true
}

// locate runs the hypothesis on the whole tree.
func (f *faults) locate() {
	h, tree := f.h, f.tree
	f.taken = resized(f.taken, tree.size())
	f.before = resized(f.before, tree.size())
	f.newest = slices.Repeat([]node{none}, len(h.next))
	f.uses = make([]int32, len(h.next))
	for x := node(1); int(x) < tree.size(); x++ {
		f.taken[x] = none
		q := state(0)
		if parent := tree.parent[x]; parent != root {
			if f.taken[parent] == none {
				continue
			}
			q = h.next[f.taken[parent]]
		}
		if t := h.at(q, tree.input[x]); h.next[t] != none {
			f.taken[x] = t
			f.before[x] = f.newest[t]
			f.newest[t] = x
			f.uses[t]++
		}
	}
}

// resized returns so many zeros, in the same memory if it can.
func resized[T any](list []T, length int) []T {
	list = slices.Grow(list[:0], length)[:length]
	clear(list)
	return list
}

// bytes counts the coverage, and a rival for each transition and state.
func (f *faults) bytes() int64 {
	return 4*int64(cap(f.coverage)) + 8*int64(len(f.assumed))*int64(len(f.assumed))/int64(f.basis.inputs)
}
