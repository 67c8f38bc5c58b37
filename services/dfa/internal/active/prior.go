package active

// The weights of the prior, beside 1 for all states together.
var (
	selfLoopWeight   = 0.5
	sameInputWeight  = 1.3
	sameSourceWeight = 1.0
	sameOutputWeight = 0.07
	loopTargetShare  = 0.2
)

// prior says where a transition probably leads, from where the hypothesis's
// other transitions with its output do. In protocols the output tells much: an
// error leads to the same state from anywhere, and an ignored input nowhere.
type prior struct {
	h       *hypothesis
	targets map[label][]float64 // by output and state: the transitions that enter it
	loops   map[label]float64   // by output: the self-loops
	scratch []float64
}

func newPrior(h *hypothesis) *prior {
	p := &prior{h: h, targets: map[label][]float64{}, loops: map[label]float64{}}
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

// weights returns a weight for each of so many states as the target of a
// transition with an output. The slice is reused by the next call.
func (p *prior) weights(t transition, output label, states int) []float64 {
	h := p.h
	q, a := h.source(t), h.input(t)
	weights := p.scratch[:0]
	for range states {
		weights = append(weights, 1/float64(states))
	}
	p.scratch = weights
	weights[q] += selfLoopWeight + sameOutputWeight*p.loops[output]
	for r, count := range p.targets[output] {
		weights[r] += sameOutputWeight * count
	}
	add := func(u transition, source state, weight float64) {
		if h.next[u] == source {
			weights[q] += weight
			weights[source] += weight * loopTargetShare
		} else {
			weights[h.next[u]] += weight
		}
	}
	known := int(q) < h.states()
	for r := range state(h.states()) {
		if u := h.at(r, a); h.output[u] == output && r != q {
			add(u, r, sameInputWeight)
		}
	}
	if known {
		for b := range h.inputs {
			if u := h.at(q, b); h.output[u] == output && b != a {
				add(u, q, sameSourceWeight)
			}
		}
		if h.output[t] == output {
			if h.next[t] == q {
				weights[q] -= sameOutputWeight
			} else {
				weights[h.next[t]] -= sameOutputWeight
			}
		}
	}
	return weights
}
