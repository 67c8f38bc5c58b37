package active

import (
	"cmp"
	"slices"
)

// rivals are the other targets that the tree leaves a transition.
type rivals struct {
	list []rival // the most probable first
	own  float32 // the chance of the guessed target
}

type rival struct {
	target state
	chance float32 // 0 once it is ruled out
}

func (f *faults) findRivals(t transition, p *prior) rivals {
	h := f.h
	target := h.next[t]
	if target == none || f.basis.via[target] == t {
		return rivals{own: 1}
	}
	weights := p.weights(t, h.output[t], h.states())
	r := rivals{own: float32(weights[target])}
	for q := range state(h.states()) {
		if q == target || !h.admits(h.output[t], q) {
			continue
		}
		x := f.newest[t]
		for x != none && !f.refutes(x, q, target) {
			x = f.before[x]
		}
		if x == none {
			r.list = append(r.list, rival{q, float32(weights[q])})
		}
	}
	slices.SortStableFunc(r.list, func(a, b rival) int { return cmp.Compare(b.chance, a.chance) })
	r.normalise()
	return r
}

// refutes reports whether the outputs below a node, which is taken for the state q, rule out the state r.
func (f *faults) refutes(x node, r, q state) bool {
	h, tree := f.h, f.tree
	if r == q || q == none {
		return false
	}
	for c := tree.first[x]; c != none; c = tree.sibling[c] {
		t, u := h.at(q, tree.input[c]), h.at(r, tree.input[c])
		if h.next[u] != none && (h.output[u] != tree.output[c] || f.refutes(c, h.next[u], h.next[t])) {
			return true
		}
	}
	return false
}

// normalise drops those that are ruled out, and makes all chances sum to 1.
func (r *rivals) normalise() {
	r.list = slices.DeleteFunc(r.list, func(r rival) bool { return r.chance == 0 })
	sum := r.own
	for _, other := range r.list {
		sum += other.chance
	}
	r.own /= sum
	for i := range r.list {
		r.list[i].chance /= sum
	}
}
