package active

// The weights of the prior, beside 1 that all states share. The "same" ones
// are for each other transition that also has the same output.
const (
	selfLoopWeight   = 0.5
	sameInputWeight  = 1.3
	sameSourceWeight = 1
	sameOutputWeight = 0.07
	hintWeight       = 30 // for the hint's target
	// A self-loop speaks for another self-loop, and by this share for its own state.
	loopTargetShare = 0.2
)

// prior says where a transition probably leads, from where the hypothesis's
// other transitions with its output do. In protocols the output tells much: an
// error leads to the same state from anywhere, and an ignored input nowhere.
type prior struct {
	h       *hypothesis
	guide   *guide
	targets map[label][]float64 // by output and state: the transitions that enter it from another
	loops   map[label]float64   // by output
	scratch []float64
}

func newPrior(h *hypothesis, g *guide) *prior {
	p := &prior{h: h, guide: g, targets: map[label][]float64{}, loops: map[label]float64{}}
	for t, q := range h.next {
		if q != none {
			p.count(transition(t))
		}
	}
	return p
}

// count takes note of a transition that has become known.
func (p *prior) count(t transition) {
	h := p.h
	output := h.output[t]
	if h.next[t] == h.source(t) {
		p.loops[output]++
		return
	}
	if p.targets[output] == nil {
		p.targets[output] = make([]float64, h.states())
	}
	p.targets[output][h.next[t]]++
}

// weights returns a weight for each state as the target of a transition with an
// output. There may be more states than the hypothesis has. The slice is reused.
func (p *prior) weights(t transition, output label, states int) []float64 {
	h := p.h
	q, a := h.source(t), h.input(t)
	weights := p.scratch[:0]
	for range states {
		weights = append(weights, 1/float64(states))
	}
	p.scratch = weights
	weights[q] += selfLoopWeight + sameOutputWeight*p.loops[output]
	if r := p.guide.target(t); r != none && int(r) < states {
		weights[r] += hintWeight
	}
	for r, count := range p.targets[output] {
		weights[r] += sameOutputWeight * count
	}
	add := func(source state, input symbol, weight float64) {
		switch u := h.at(source, input); {
		case h.output[u] != output || u == t:
		case h.next[u] == source:
			weights[q] += weight
			weights[source] += weight * loopTargetShare
		default:
			weights[h.next[u]] += weight
		}
	}
	for r := range state(h.states()) {
		add(r, a, sameInputWeight)
	}
	if int(q) < h.states() {
		for b := range h.inputs {
			add(q, b, sameSourceWeight)
		}
		if h.output[t] == output { // it was counted above, but must not speak for itself
			weights[h.next[t]] -= sameOutputWeight
		}
	}
	return weights
}
