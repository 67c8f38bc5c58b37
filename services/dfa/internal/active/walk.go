package active

// walk follows the hypothesis, and scores each step by the faults that it would
// find. It changes coverage and rivals as it goes, and logs how to take that back.
type walk struct {
	*faults
	followed int // rivals of each transition

	state   state // none after a transition that is not known yet
	node    node  // none once the walk has left the tree
	trail   []mark
	threads []thread
	undo    []change[float32]
}

// mark is a recent transition, with the chance that a difference behind it has lasted.
type mark struct {
	transition transition
	strength   float32
}

// thread follows where the system would be if a rival were right.
type thread struct {
	rival *rival
	state state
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

// repeated returns the input of the last step, and the suspicion that it adds as the next.
func (w *walk) repeated() (symbol, float32) {
	last := w.trail[len(w.trail)-1].transition
	return w.h.input(last), w.weights.Repeat * w.suspicion[last]
}

// probe covers a probe of the present state, and returns the gain before its visibility.
func (w *walk) probe(probe int32) (gain float32) {
	var added float32
	for _, m := range w.trail {
		cell := &w.cells(m.transition, w.state)[probe]
		added = w.covered(*cell, m.strength) - *cell
		gain += w.suspicion[m.transition] * added
		w.set(cell, *cell+added)
	}
	if len(w.trail) > 0 {
		if a, suspicion := w.repeated(); a == probe {
			gain += suspicion * added
		}
	}
	return gain
}

// step takes an input and returns its gain. One that the tree has covers nothing more.
func (w *walk) step(a symbol) (gain float32) {
	t := w.h.at(w.state, a)
	w.node = w.tree.child(w.node, a)
	if w.h.next[t] == none {
		w.state = none
		return w.novelty(t)
	}
	if w.node == none {
		gain = w.visibility[t] * w.probe(a)
	}
	return gain + w.move(a)
}

// move takes a known transition, and returns the gain from the rivals that it rules out.
func (w *walk) move(a symbol) (gain float32) {
	h := w.h
	t := h.at(w.state, a)
	w.state = h.next[t]

	threads := w.threads[:0]
	for _, th := range w.threads[max(len(w.threads)-threadSteps*w.followed, 0):] {
		u := h.at(th.state, a)
		switch {
		case h.next[u] == none || th.rival.chance == 0:
		case h.output[u] != h.output[t]:
			gain += w.weights.RivalGain * th.rival.chance
			w.set(&th.rival.chance, 0)
		case h.next[u] != w.state:
			threads = append(threads, thread{th.rival, h.next[u]})
		}
	}
	most := len(threads) + w.followed
	for i := 0; i < len(w.rivals[t].list) && len(threads) < most; i++ {
		if r := &w.rivals[t].list[i]; r.chance > 0 {
			threads = append(threads, thread{r, r.target})
		}
	}
	w.threads = threads

	trail := w.trail[:0]
	for _, m := range w.trail[max(len(w.trail)+1-longestTrail, 0):] {
		m.strength *= w.persistence[t]
		if m.strength > faintest {
			trail = append(trail, m)
		}
	}
	trail = append(trail, mark{t, 1})
	w.trail = trail
	return gain
}

// estimate says quickly what each probe of the present state would gain for each of its inputs.
func (w *walk) estimate(gains []float32) []float32 {
	h := w.h
	separators := w.lookAlikes.separators[w.state]
	gains = resized(gains, int(h.inputs)+len(separators))
	for i, m := range w.trail {
		// Without a division for each probe: covered adds about share * left^2.
		share := w.weights.Saturation * m.strength / (1 + w.weights.Saturation*m.strength/2)
		weight := w.suspicion[m.transition] * share
		cells := w.cells(m.transition, w.state)[:len(gains)]
		for probe, coverage := range cells {
			left := 1 - coverage
			gains[probe] += weight * left * left
		}
		if i == len(w.trail)-1 {
			a, suspicion := w.repeated()
			left := 1 - cells[a]
			gains[a] += suspicion * share * left * left
		}
	}
	outputs := h.row(h.output, w.state)
	for a, output := range outputs {
		t := h.at(w.state, symbol(a))
		gains[a] *= w.visibility[t]
		if output == none {
			gains[a] = w.novelty(t)
		}
	}
	for i, word := range separators {
		gains[len(outputs)+i] *= w.weights.SeparatorVisibility / float32(len(word))
	}
	for _, th := range w.threads {
		for a, output := range h.row(h.output, th.state) {
			if output != outputs[a] && output != none && outputs[a] != none {
				gains[a] += w.weights.RivalGain * th.rival.chance
			}
		}
	}
	if w.node != none {
		for c := w.tree.first[w.node]; c != none; c = w.tree.sibling[c] {
			gains[w.tree.input[c]] *= w.weights.KnownShare
		}
	}
	return gains
}

// A walk keeps the threads of about so many steps.
const threadSteps = 5
