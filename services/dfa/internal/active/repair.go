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

// foresight is how many questions a repair names at most. The first is needed.
// The others probably will be, and are for further systems.
const foresight = 6

// repair is the attempt to make a state of one transition's frontier node.
type repair struct {
	tree       *tree
	basis      *basis
	stuck      transition
	objections []objection // to the targets that are not apart yet
	partial    *hypothesis // the transitions that the fold had decided
	searching  bool
}

// objection is what speaks against one target for a transition.
type objection struct {
	target  state
	witness []symbol // is thought to give other outputs after the transition than after the target
	x, y    node     // where these outputs were observed, or none
}

func newRepair(f *folder, b *basis, stuck transition) *repair {
	r := &repair{tree: f.tree, basis: b, partial: f.h, stuck: stuck}
	for q, y := range b.nodes {
		if !f.tree.apart(b.frontier(stuck), y) {
			r.objections = append(r.objections, f.object(stuck, state(q)))
		}
	}
	weights := f.prior.weights(stuck, f.tree.output[f.child[stuck]], len(b.nodes))
	slices.SortStableFunc(r.objections, func(a, b objection) int { return cmp.Compare(weights[b.target], weights[a.target]) })
	return r
}

// questions returns the next words to ask, or none if it is time to fold again.
func (r *repair) questions() (words [][]symbol) {
	if r.searching {
		return r.search(r.objections[0].x, r.objections[0].y)
	}
	r.objections = slices.DeleteFunc(r.objections, func(o objection) bool {
		return r.tree.apart(r.basis.frontier(r.stuck), r.basis.nodes[o.target])
	})
	if len(r.objections) == 0 {
		r.basis.promote(r.stuck)
		return nil
	}
	for _, o := range r.objections[:min(len(r.objections), foresight/2)] {
		words = append(words, r.unknown(r.basis.through(r.stuck, o.witness), r.basis.from(o.target, o.witness))...)
		if len(words) == 0 {
			break
		}
	}
	if first := r.objections[0]; len(words) == 0 && first.x != none {
		r.searching = true
		r.partial.next[r.stuck] = first.target
		return r.search(first.x, first.y)
	}
	return words
}

func (r *repair) unknown(words ...[]symbol) [][]symbol { return slices.DeleteFunc(words, r.tree.knows) }

// search takes two nodes with different outputs that the guesses join. It
// returns the next words to ask until one guess is apart from its frontier node.
func (r *repair) search(x, y node) [][]symbol {
	if words := r.unknown(r.tree.word(x), r.tree.word(y)); len(words) > 0 || !r.tree.differ(x, y) {
		return words // a wrong answer is being outvoted, or has been
	}
	// Both words have the same last variant, so one of them differs from it.
	variant, high := r.variants(x)
	other, otherHigh := r.variants(y)
	if !r.tree.knows(variant(high)) {
		return r.unknown(variant(high), variant(max(high-1, 0)), other(max(otherHigh-1, 0)))
	}
	end := r.tree.find(root, variant(high))
	if !r.tree.differ(x, end) {
		variant, high = other, otherHigh
	}
	// The wrong guess is mostly near the end, so the steps start small.
	low := 0
	for step := 1; high-low > 1; step *= 2 {
		middle := max(high-step, (low+high)/2)
		if !r.tree.knows(variant(middle)) {
			earlier := max(middle-2*step, (low+middle)/2)
			return r.unknown(variant(middle), variant(earlier), variant((middle+high)/2))
		}
		if r.tree.differ(r.tree.find(root, variant(middle)), end) {
			low = middle
		} else {
			high = middle
		}
	}
	return nil
}

// variants returns what replaces the first i inputs of a node's word by the access
// word of the state that the guesses lead to, and the greatest i. The last input stays.
func (r *repair) variants(x node) (variant func(i int) []symbol, last int) {
	word := r.tree.word(x)
	var path []state
	for i, q := 0, state(0); i < len(word) && q != none; i++ {
		path = append(path, q)
		q = r.partial.next[r.partial.at(q, word[i])]
	}
	return func(i int) []symbol { return r.basis.from(path[i], word[i:]) }, len(path) - 1
}
