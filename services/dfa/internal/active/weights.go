package active

import "slices"

// The weights are round guesses, adjusted by trying half and twice each value on
// nine protocol models. The cost that bench/query prints judges a change.
const (
	// Suspicion is the chance that a transition hides a state, where one that is
	// alone in its output and target has 1.
	basisSuspicion    = 0.1 // it is how its target was found
	loopSuspicion     = 0.4
	intoSinkSuspicion = 0.1
	inSinkSuspicion   = 0.01

	// Visibility is the chance that a probe shows a difference.
	loopVisibility      = 0.7
	intoSinkVisibility  = 0.3
	separatorVisibility = 3.5
	tellingVisibility   = 0.75 // for each input, if its kind tells all look-alikes apart

	// Persistence is the chance that a difference outlasts a step.
	loopPersistence      = 0.8
	lookAlikePersistence = 0.6
	movePersistence      = 0.4

	// Systems often treat a repeated input in another way than the first, however
	// harmless that looked. This multiplies the suspicion, with its least value.
	repeatWeight    = 4
	repeatSuspicion = 0.05

	rivalWeight = 13 // what it gains to rule out a rival that was sure
	unknownGain = 4  // and to take a transition for the first time
)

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
		var suspicion, visibility, persistence float32 = 1, 1, movePersistence
		switch {
		case sink[source]:
			suspicion, visibility, persistence = inSinkSuspicion, loopVisibility, loopPersistence
		case target == source:
			suspicion, visibility, persistence = loopSuspicion, loopVisibility, loopPersistence
		case sink[target]:
			suspicion, visibility = intoSinkSuspicion, intoSinkVisibility
		case h.distance(source, target) == 0:
			persistence = lookAlikePersistence
		}
		kind := kinds[kindOf(t)]
		suspicion /= peers[peerOf(t)]
		if f.basis.via[target] == t {
			suspicion = basisSuspicion
		} else if !sink[source] { // what has led to new states may do so again
			suspicion += kind.inBasis / (kind.all + 1)
		}
		f.onward[t] = !sink[target]
		f.suspicion[t] = suspicion
		f.visibility[t] = visibility * (1 + tellingVisibility*float32(h.inputs)*kind.shown/(kind.compared+1))
		f.persistence[t] = persistence
	}
}

// novelty is the gain of an unknown transition, which another system may be about to take.
func (f *faults) novelty(t transition) float32 { return unknownGain / float32(1+unknownGain*f.uses[t]) }
