package active

// The states that are yet to be found look like known ones, or tests would have
// shown them at once. So the look-alikes among the known states say best what
// tells such states apart.

import "slices"

// maxSeparators is how many probes a state may have beside its inputs.
const maxSeparators = 8

type lookAlikes struct {
	// separators tell a state from the newest states with all the same outputs.
	separators [][][]symbol
	// By transition: the likeness of the other states that have it too, and of
	// those in which it has another output. Each state's sum is at most 1.
	compared, shown []float32
}

func findLookAlikes(h *hypothesis, ratio float32) lookAlikes {
	// The likeness of two states, by the number of inputs on which their outputs differ.
	likeness := [...]float32{1, ratio, ratio * ratio}
	l := lookAlikes{
		separators: make([][][]symbol, h.states()),
		compared:   make([]float32, len(h.next)),
		shown:      make([]float32, len(h.next)),
	}
	sums := make([]float32, h.states())
	for p := state(h.states()) - 1; p > 0; p-- {
		for q := p - 1; q >= 0; q-- {
			distance := h.distance(p, q)
			if distance >= len(likeness) || h.labels[p] != h.labels[q] {
				continue
			}
			sums[p] += likeness[distance]
			sums[q] += likeness[distance]
			l.compare(h, p, q, likeness[distance])
			if distance == 0 && min(len(l.separators[p]), len(l.separators[q])) < maxSeparators {
				word := h.separator(p, q)
				l.add(p, word)
				l.add(q, word)
			}
		}
	}
	for t := range transition(len(h.next)) {
		l.compared[t] /= max(sums[h.source(t)], 1)
		l.shown[t] /= max(sums[h.source(t)], 1)
	}
	return l
}

func (l *lookAlikes) compare(h *hypothesis, p, q state, weight float32) {
	for a := range h.inputs {
		t, u := h.at(p, a), h.at(q, a)
		if h.next[t] == none || h.next[u] == none {
			continue
		}
		l.compared[t] += weight
		l.compared[u] += weight
		if h.output[t] != h.output[u] {
			l.shown[t] += weight
			l.shown[u] += weight
		}
	}
}

func (l *lookAlikes) add(q state, word []symbol) {
	known := slices.ContainsFunc(l.separators[q], func(other []symbol) bool { return slices.Equal(word, other) })
	if word != nil && !known && len(l.separators[q]) < maxSeparators {
		l.separators[q] = append(l.separators[q], word)
	}
}
