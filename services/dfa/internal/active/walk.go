package active

// walk follows the hypothesis, and scores each step by the faults that it would
// find. It changes coverage and rivals as it goes, and logs how to take that back.
type walk struct {
	*faults
	state    state // none after a transition that is not known yet
	node     node  // none once the walk has left the tree
	trail    []mark
	threads  []thread
	followed int // rivals of each transition
	undo     []change[float32]
}

// mark is a recent transition, with the chance that a difference behind it has lasted.
type mark struct {
	transition transition
	strength   float32
	input      symbol
}

// thread follows where the system would be if a rival were right.
type thread struct {
	transition transition
	rival      *rival
	state      state
}

func (w *walk) reset() {
	w.state = 0
	w.node = root
	w.trail = w.trail[:0]
	w.threads = w.threads[:0]
}

func (w *walk) copy(from *walk) {
	w.state = from.state
	w.node = from.node
	w.trail = append(w.trail[:0], from.trail...)
	w.threads = append(w.threads[:0], from.threads...)
}

func (w *walk) set(place *float32, value float32) {
	w.undo = append(w.undo, change[float32]{place, *place})
	*place = value
}

// probe counts a probe of the present state, and returns the gain before its visibility.
func (w *walk) probe(probe int32) (gain float32) {
	for _, m := range w.trail {
		cell := &w.cells(m.transition, w.state)[probe]
		left := covered(*cell, m.strength)
		g := w.suspicion[m.transition] * (left - *cell)
		if m.input == probe && m.strength == 1 {
			g += float32(repeatBonus) * (w.suspicion[m.transition] + float32(repeatFloor)) * (left - *cell)
		}
		gain += g
		w.set(cell, left)
	}
	return gain
}

// step takes an input and returns its gain, which is 0 if the tree has the answer.
func (w *walk) step(a symbol) (gain float32) {
	h := w.h
	t := h.at(w.state, a)
	w.node = w.tree.child(w.node, a)
	if h.next[t] == none {
		w.state = none
		return w.novelty(t)
	}
	if w.node == none {
		gain = w.visibility[t] * w.probe(a)
	}
	return gain + w.move(t)
}

// novelty is the gain of an unknown transition, which another system may be about to take.
func (f *faults) novelty(t transition) float32 { return float32(unknownGain) / float32(1+4*f.uses[t]) }

// move takes a known transition, and returns the gain from the rivals that it rules out.
func (w *walk) move(t transition) (gain float32) {
	h := w.h
	a := t - h.at(w.state, 0)
	w.state = h.next[t]
	threads := w.threads[:0]
	for _, th := range w.threads {
		u := h.at(th.state, a)
		switch th.state = h.next[u]; {
		case th.state == none || th.rival.chance == 0:
		case h.output[u] != h.output[t]:
			gain += th.rival.chance
			w.set(&th.rival.chance, 0)
		case th.state != w.state:
			threads = append(threads, th)
		}
	}
	threads = threads[max(len(threads)-4*w.followed, 0):]
	started := 0
	for i := 0; i < len(w.rivals[t]) && started < w.followed; i++ {
		if r := &w.rivals[t][i]; r.chance > 0 {
			threads = append(threads, thread{t, r, r.target})
			started++
		}
	}
	w.threads = append(w.threads[:0], threads...)

	trail := w.trail[:0]
	for _, m := range w.trail[max(len(w.trail)+1-int(longestTrail), 0):] {
		m.strength *= w.persistence[t]
		if m.strength > float32(faintest) {
			trail = append(trail, m)
		}
	}
	w.trail = append(trail, mark{t, 1, a})
	return float32(rivalWeight) * gain
}

// estimate fills in what each probe of the present state would gain for each of its inputs.
func (w *walk) estimate(gains []float32) {
	h := w.h
	s := float32(saturation)
	clear(gains)
	for _, m := range w.trail {
		share := s * m.strength / (1 + s*m.strength/2)
		weight := w.suspicion[m.transition] * share
		cells := w.cells(m.transition, w.state)[:len(gains)]
		for probe, c := range cells {
			left := 1 - c
			gains[probe] += weight * left * left
		}
		if m.strength == 1 {
			gains[m.input] += float32(repeatBonus) * (w.suspicion[m.transition] + float32(repeatFloor)) * share * (1 - cells[m.input]) * (1 - cells[m.input])
		}
	}
	first := h.at(w.state, 0)
	outputs := h.row(h.output, w.state)
	for a, output := range outputs {
		gains[a] *= w.visibility[first+int32(a)]
		if output == none {
			gains[a] = w.novelty(first + int32(a))
		}
	}
	for i, word := range w.separators[w.state] {
		gains[len(outputs)+i] *= float32(separatorVisibility) / float32(len(word))
	}
	for _, th := range w.threads {
		chance := float32(rivalWeight) * th.rival.chance
		for a, output := range h.row(h.output, th.state) {
			if output != outputs[a] && output != none && outputs[a] != none {
				gains[a] += chance
			}
		}
	}
	if w.node != none {
		for c := w.tree.first[w.node]; c != none; c = w.tree.sibling[c] {
			gains[w.tree.input[c]] *= 0.1
		}
	}
}

var repeatFloor = 0.05
