package active

// hintWeight makes the hint's target the first guess for a transition.
const hintWeight = 30

// prior says where a transition probably leads, from where the hypothesis's
// other transitions with its output do. In protocols the output tells much: an
// error leads to the same state from anywhere, and an ignored input nowhere.
type prior struct {
	h       *hypothesis
	guide   *guide
	scratch []float64
}

// weights returns a weight for each state as the target of a transition with an
// output. All states share a weight of 1. Each other transition with that output, and
// the same source or input, adds 1 to its target; a self-loop speaks for a self-loop.
//
// There may be more states than the hypothesis has. The slice is reused.
func (p *prior) weights(t transition, output label, states int) []float64 {
	h := p.h
	q, a := h.source(t), h.input(t)
	weights := p.scratch[:0]
	for range states {
		weights = append(weights, 1/float64(states))
	}
	p.scratch = weights
	if r := p.guide.target(t); r != none && int(r) < states {
		weights[r] += hintWeight
	}
	add := func(source state, input symbol) {
		switch u := h.at(source, input); {
		case h.output[u] != output || u == t:
		case h.next[u] == source:
			weights[q]++
		default:
			weights[h.next[u]]++
		}
	}
	for r := range state(h.states()) {
		add(r, a)
	}
	if int(q) < h.states() {
		for b := range h.inputs {
			add(q, b)
		}
	}
	return weights
}
