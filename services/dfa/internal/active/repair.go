package active

// When the fold sticks at a transition, either that leads to a new state, or an
// earlier guess was wrong. The objections to its targets rest on guesses, so the
// learner asks their witnesses from the basis. If all hold, the transition's node
// is promoted. If one fails, the binary search of Rivest and Schapire finds the
// wrong guess. Each step works out from the tree what to ask next, so it does not
// matter when, or for what reason, an answer came.

import (
	"cmp"
	"slices"
)

// repair is the work on one fold that stuck.
type repair struct {
	tree       *tree
	basis      *basis
	partial    *hypothesis // the transitions that the fold had decided
	stuck      transition
	objections []objection // to the targets that are not apart yet
	searching  bool
}

func newRepair(f *folder, b *basis, stuck transition) *repair {
	r := &repair{tree: f.tree, basis: b, partial: f.h, stuck: stuck}
	for q, y := range b.nodes {
		if !f.tree.apart(b.frontier(stuck), y) {
			r.objections = append(r.objections, f.object(stuck, state(q)))
		}
	}
	weights := f.prior.weights(stuck, f.tree.output[f.child[stuck]], len(b.nodes))
	slices.SortStableFunc(r.objections, func(a, b objection) int {
		return cmp.Compare(weights[b.target], weights[a.target])
	})
	return r
}

// question returns the next word to ask, or false if it is time to fold again.
func (r *repair) question() ([]symbol, bool) {
	for ; len(r.objections) > 0 && !r.searching; r.objections = r.objections[1:] {
		o := r.objections[0]
		if r.tree.apart(r.basis.frontier(r.stuck), r.basis.nodes[o.target]) {
			continue
		}
		for _, word := range [][]symbol{r.basis.through(r.stuck, o.witness), r.basis.from(o.target, o.witness)} {
			if !r.tree.knows(word) {
				return word, true
			}
		}
		if o.x == none {
			return nil, false
		}
		r.searching = true
		r.partial.next[r.stuck] = o.target
		break
	}
	if r.searching {
		return r.search(r.objections[0].x, r.objections[0].y)
	}
	r.basis.promote(r.stuck)
	return nil, false
}

// search takes two nodes with different outputs that the guesses join. It
// returns the next word to ask until one guess is apart from its frontier node.
func (r *repair) search(x, y node) ([]symbol, bool) {
	for _, z := range []node{x, y} {
		if word := r.tree.word(z); !r.tree.knows(word) {
			return word, true
		}
	}
	if !r.tree.differ(x, y) { // a wrong answer was outvoted
		return nil, false
	}
	// Both words have the same last variant, so one of them differs from it.
	word := r.tree.word(x)
	path := r.path(word)
	last := r.variant(word, path, len(path)-1)
	if !r.tree.knows(last) {
		return last, true
	}
	end := r.tree.find(root, last)
	if !r.tree.differ(x, end) {
		word = r.tree.word(y)
		path = r.path(word)
	}
	// The wrong guess is mostly near the end, so the steps start small.
	low, high := 0, len(path)-1
	for step := 1; high-low > 1; step *= 2 {
		middle := max(high-step, (low+high)/2)
		probe := r.variant(word, path, middle)
		if !r.tree.knows(probe) {
			return probe, true
		}
		if r.tree.differ(r.tree.find(root, probe), end) {
			low = middle
		} else {
			high = middle
		}
	}
	return nil, false
}

// path returns the states that the guesses pass before a word's last input, as far as they go.
func (r *repair) path(word []symbol) []state {
	path := []state{0}
	for i, a := range word[:len(word)-1] {
		q := r.partial.next[r.partial.at(path[i], a)]
		if q == none {
			break
		}
		path = append(path, q)
	}
	return path
}

// variant replaces a word's first i inputs by the access word of the state that they reach.
func (r *repair) variant(word []symbol, path []state, i int) []symbol {
	return r.basis.from(path[i], word[i:])
}
