package active

import "slices"

// weigh sets the suspicion, visibility and persistence of each transition.
func (f *faults) weigh() {
	h := f.h
	sink := make([]bool, h.states())
	for q := state(1); int(q) < h.states(); q++ {
		row := h.row(h.next, q)
		sink[q] = slices.Contains(row, q) && !slices.ContainsFunc(row, func(r state) bool { return r != q && r != none })
	}
	// Transitions are peers if they have one output and one target, or are loops.
	// They are of one kind if they have one output and one input.
	outputs := int(slices.Max(h.output)) + 1
	peerOf := func(t transition) int {
		if h.next[t] == h.source(t) {
			return h.states()*outputs + int(h.output[t])
		}
		return int(h.next[t])*outputs + int(h.output[t])
	}
	kindOf := func(t transition) int { return int(h.input(t))*outputs + int(h.output[t]) }
	peers := make([]float32, (h.states()+1)*outputs)
	kinds := make([]struct{ all, inBasis, shown, compared float32 }, int(h.inputs)*outputs)
	for t := range transition(len(h.next)) {
		if h.next[t] == none {
			continue
		}
		peers[peerOf(t)]++
		kind := &kinds[kindOf(t)]
		kind.shown += f.lookAlikes.shown[t]
		kind.compared += f.lookAlikes.compared[t]
		if !sink[h.source(t)] {
			kind.all++
		}
		if f.basis.via[h.next[t]] == t {
			kind.inBasis++
		}
	}

	f.onward = resized(f.onward, len(h.next))
	f.suspicion = resized(f.suspicion, len(h.next))
	f.visibility = resized(f.visibility, len(h.next))
	f.persistence = resized(f.persistence, len(h.next))
	for t := range transition(len(h.next)) {
		source, target := h.source(t), h.next[t]
		if target == none {
			continue
		}
		suspicion := 1 / peers[peerOf(t)]
		if sink[target] {
			suspicion *= f.weights.SinkSuspicion
		}
		kind := kinds[kindOf(t)]
		if f.basis.via[target] == t {
			suspicion = f.weights.BasisSuspicion
		} else if !sink[source] { // what has led to new states may do so again
			suspicion += kind.inBasis / (kind.all + 1)
		}
		f.onward[t] = !sink[target]
		f.suspicion[t] = suspicion
		f.visibility[t] = 1 + f.weights.TellingVisibility*float32(h.inputs)*kind.shown/(kind.compared+1)
		f.persistence[t] = f.weights.MovePersistence
		if target == source {
			f.visibility[t] *= f.weights.LoopVisibility
			f.persistence[t] = f.weights.LoopPersistence
		} else if sink[target] {
			f.visibility[t] *= f.weights.SinkVisibility
		}
	}
}

// novelty is the gain of an unknown transition, which another system may be about to take.
func (f *faults) novelty(t transition) float32 {
	return f.weights.UnknownGain / (1 + f.weights.UnknownGain*float32(f.uses[t]))
}
