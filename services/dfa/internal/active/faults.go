package active

// Tests look for two kinds of fault in the hypothesis.
//
// A transition may lead to another known state than was guessed: a rival. A walk
// rules a rival out when it would have given another output.
//
// Or it may lead to an unknown state that looks like its target. The difference
// then shows at some later probe, an input or a separator of look-alike states,
// if the steps between have preserved it. Coverage counts, for each transition
// and probe, how often the one has followed the other, weighted by the chance
// that a difference would have lasted. A walk gains what it adds to
//
//	sum of suspicion(transition) * visibility(probe) * coverage / (1 + saturation*coverage)

import (
	"cmp"
	"math"
	"slices"
)

var (
	loopPersistence, movePersistence                                                                            = 0.8, 0.35
	faintest                                                                                                    = 0.03
	saturation                                                                                                  = 2.5
	treeSuspicion, loopSuspicion, sinkSuspicion, inSinkSuspicion                                                = 0.1, 0.4, 0.1, 0.01
	rarity, entrySuspicion                                                                                      = 0.9, 1.0
	loopVisibility, sinkVisibility, separatorVisibility                                                         = 0.7, 0.3, 2.5
	rivalWeight, unknownGain                                                                                    = 13.0, 4.0
	refreshFree, refreshRate                                                                                    = 30000.0, 15.0
	longestTrail                                                                                                = 10.0
	repeatBonus, twinSuspicion, learnedVisibility, learnedPersistence, twinDecay, twinSmooth, silentPersistence = 4.0, 1.0, 2.0, 1.0, 0.3, 1.0, 0.6
	sepCount                                                                                                    = 8.0
	alikeDistance                                                                                               = 0.0
)

const (
	// separators is how many probes a state has beside its inputs.
	separators = 12
	// coverageCells bounds the table. In a larger hypothesis, pairs share cells.
	coverageCells = 1 << 22
)

// rival is another target that a transition may have.
type rival struct {
	target state
	chance float32
}

// faults is what may be wrong with a hypothesis, and how well tests have looked for it.
type faults struct {
	tree  *tree
	basis *basis
	h     *hypothesis

	// By transition.
	assumed     []state // the targets that all else here was made for
	suspicion   []float32
	visibility  []float32
	persistence []float32
	uses        []int32
	rivals      [][]rival

	separators [][][]symbol // by state
	twins      []float64
	effects    map[[2]int32]effect
	coverage   []float32
	refreshed  int // the tree's size when all was last made anew

	taken          []transition // by node: the transition that enters it
	newest, before []node       // the nodes of each transition, as linked lists
}

// update catches up with a hypothesis, and reports whether that has changed.
func (f *faults) update(h *hypothesis, p *prior) bool {
	if h == f.h && slices.Equal(h.next, f.assumed) {
		return false
	}
	folded := h != f.h
	f.h = h
	work := f.tree.size() + len(h.next)*h.states()
	refresh := len(h.next) != len(f.assumed) || folded && float64(work) < refreshFree+refreshRate*float64(f.tree.size()-f.refreshed)
	if refresh {
		f.compareTwins()
	}
	f.weigh()
	if folded {
		f.locate()
	}
	if refresh {
		f.refreshed = f.tree.size()
		f.assumed = slices.Repeat([]state{none}, len(h.next))
		f.rivals = make([][]rival, len(h.next))
		f.findSeparators()
		f.cover()
	}
	for t, q := range h.next {
		if q != f.assumed[t] {
			f.assumed[t] = q
			f.findRivals(transition(t), p)
		}
	}
	return true
}

// weigh sets the suspicion, visibility and persistence of each transition.
func (f *faults) weigh() {
	h := f.h
	sink := make([]bool, h.states())
	for q := state(1); int(q) < h.states(); q++ {
		row := h.row(h.next, q)
		sink[q] = slices.Contains(row, q) && !slices.ContainsFunc(row, func(r state) bool { return r != q && r != none })
	}
	outputs := slices.Max(h.output) + 1
	alike := map[[2]int32]float64{}
	class := func(t transition) [2]int32 {
		if h.next[t] == h.source(t) {
			return [2]int32{h.output[t], none}
		}
		return [2]int32{h.output[t], h.next[t]}
	}
	all := make([]float64, h.inputs*outputs)
	entering := make([]float64, h.inputs*outputs)
	for t := range transition(len(h.next)) {
		if h.next[t] != none {
			alike[class(t)]++
			if !sink[h.source(t)] {
				all[h.input(t)*outputs+h.output[t]]++
				if f.basis.via[h.next[t]] == t {
					entering[h.input(t)*outputs+h.output[t]]++
				}
			}
		}
	}
	f.suspicion = make([]float32, len(h.next))
	f.visibility = make([]float32, len(h.next))
	f.persistence = make([]float32, len(h.next))
	for t := range transition(len(h.next)) {
		q := h.next[t]
		if q == none {
			continue
		}
		suspicion, visibility, persistence := 1.0, 1.0, movePersistence
		switch loop := q == h.source(t); {
		case loop && sink[q]:
			suspicion, visibility, persistence = inSinkSuspicion, loopVisibility, loopPersistence
		case loop:
			suspicion, visibility, persistence = loopSuspicion, loopVisibility, loopPersistence
		case sink[q]:
			suspicion, visibility = sinkSuspicion, sinkVisibility
		}
		suspicion *= math.Pow(alike[class(t)], -rarity)
		if f.basis.via[q] == t {
			suspicion = treeSuspicion
		} else if i := h.input(t)*outputs + h.output[t]; !sink[h.source(t)] {
			suspicion += entrySuspicion * entering[i] / (all[i] + 1)
		}
		e := f.effects[[2]int32{h.input(t), h.output[t]}]
		if q != h.source(t) && f.twins[q] > 0 && h.distance(q, h.source(t)) == 0 {
			persistence = silentPersistence
		}
		n := learnedPersistence * (e.kept + e.lost)
		persistence = min((persistence*twinSmooth+learnedPersistence*e.kept)/(twinSmooth+n), 0.95)
		visibility *= 1 + learnedVisibility*e.shown/(e.shown+e.kept+e.lost+twinSmooth)*float64(h.inputs)/4
		f.suspicion[t], f.visibility[t], f.persistence[t] = float32(suspicion), float32(visibility), float32(persistence)
	}
}

type effect struct{ shown, kept, lost float64 }

func (f *faults) compareTwins() {
	h := f.h
	f.effects = map[[2]int32]effect{}
	f.twins = make([]float64, h.states())
	row := make([]effect, h.inputs)
	for p := range state(h.states()) {
		clear(row)
		total := 0.0
		for q := range state(h.states()) {
			d := h.distance(p, q)
			if p == q || d > 2 || h.labels[p] != h.labels[q] {
				continue
			}
			if d == 0 {
				f.twins[p]++
			}
			weight := math.Pow(twinDecay, float64(d))
			total += weight
			for a := range h.inputs {
				switch t, u := h.at(p, a), h.at(q, a); {
				case h.next[t] == none || h.next[u] == none:
				case h.output[t] != h.output[u]:
					row[a].shown += weight
				case h.next[t] != h.next[u]:
					row[a].kept += weight
				default:
					row[a].lost += weight
				}
			}
		}
		for a, r := range row {
			key := [2]int32{int32(a), h.output[h.at(p, int32(a))]}
			e := f.effects[key]
			e.shown += r.shown / max(total, 1)
			e.kept += r.kept / max(total, 1)
			e.lost += r.lost / max(total, 1)
			f.effects[key] = e
		}
	}
}

// locate runs the hypothesis on the whole tree.
func (f *faults) locate() {
	h, tree := f.h, f.tree
	f.taken = slices.Grow(f.taken[:0], tree.size())[:tree.size()]
	f.before = slices.Grow(f.before[:0], tree.size())[:tree.size()]
	f.newest = slices.Repeat([]node{none}, len(h.next))
	f.uses = make([]int32, len(h.next))
	for x := node(1); int(x) < tree.size(); x++ {
		f.taken[x] = none
		q := state(0)
		if parent := tree.parent[x]; parent != root {
			if f.taken[parent] == none {
				continue
			}
			q = h.next[f.taken[parent]]
		}
		if t := h.at(q, tree.input[x]); h.next[t] != none {
			f.taken[x] = t
			f.before[x] = f.newest[t]
			f.newest[t] = x
			f.uses[t]++
		}
	}
}

// findSeparators gives each state the shortest words that tell it from those with the same outputs.
func (f *faults) findSeparators() {
	h := f.h
	f.separators = make([][][]symbol, h.states())
	for p := range state(h.states()) {
		for q := range p {
			if h.labels[p] != h.labels[q] || h.distance(p, q) > 0 {
				continue
			}
			word := h.separator(p, q)
			for _, r := range []state{p, q} {
				if word != nil && !slices.ContainsFunc(f.separators[r], func(other []symbol) bool { return slices.Equal(word, other) }) {
					f.separators[r] = append(f.separators[r], word)
				}
			}
		}
	}
	for q, words := range f.separators {
		f.separators[q] = words[max(len(words)-min(int(sepCount+.5), separators), 0):]
	}
}

// cells returns the coverage of a state's probes after a transition.
func (f *faults) cells(t transition, q state) []float32 {
	width := int(f.h.inputs) + separators
	row := int(t)*f.h.states() + int(q)
	if row*width >= len(f.coverage) {
		row %= len(f.coverage) / width
	}
	return f.coverage[row*width:][:width]
}

func covered(before, strength float32) float32 {
	left := 1 - before
	return 1 - left/(1+float32(saturation)*strength*left)
}

// cover counts what the tree has covered.
func (f *faults) cover() {
	h, tree := f.h, f.tree
	width := int(h.inputs) + separators
	rows := max(min(len(h.next)*h.states(), coverageCells/width), 1)
	f.coverage = slices.Grow(f.coverage[:0], rows*width)[:rows*width]
	clear(f.coverage)
	var probes []int32
	for x := node(1); int(x) < tree.size(); x++ {
		if f.taken[x] == none || tree.first[x] == none {
			continue
		}
		q := h.next[f.taken[x]]
		probes = probes[:0]
		for c := tree.first[x]; c != none; c = tree.sibling[c] {
			probes = append(probes, tree.input[c])
		}
		for i, word := range f.separators[q] {
			if tree.find(x, word) != none {
				probes = append(probes, h.inputs+int32(i))
			}
		}
		strength := float32(1)
		for y, depth := x, 0; y != root && strength > float32(faintest) && depth < int(longestTrail); y, depth = tree.parent[y], depth+1 {
			cells := f.cells(f.taken[y], q)
			for _, probe := range probes {
				cells[probe] = covered(cells[probe], strength)
			}
			strength *= f.persistence[f.taken[y]]
		}
	}
}

// findRivals lists the targets that the tree leaves a transition, the most probable first.
func (f *faults) findRivals(t transition, p *prior) {
	h := f.h
	f.rivals[t] = nil
	target := h.next[t]
	if target == none || f.basis.via[target] == t {
		return
	}
	weights := p.weights(t, h.output[t], h.states())
	sum := weights[target]
	for q := range state(h.states()) {
		if q == target || !h.admits(h.output[t], q) {
			continue
		}
		x := f.newest[t]
		for x != none && !f.refutes(x, q, target) {
			x = f.before[x]
		}
		if x == none {
			f.rivals[t] = append(f.rivals[t], rival{q, float32(weights[q])})
			sum += weights[q]
		}
	}
	for i := range f.rivals[t] {
		f.rivals[t][i].chance /= float32(sum)
	}
	slices.SortStableFunc(f.rivals[t], func(a, b rival) int { return cmp.Compare(b.chance, a.chance) })
}

// refutes reports whether the outputs below a node, which is taken for the state q, rule out the state r.
func (f *faults) refutes(x node, r, q state) bool {
	h, tree := f.h, f.tree
	if r == q || q == none {
		return false
	}
	for c := tree.first[x]; c != none; c = tree.sibling[c] {
		u := h.at(r, tree.input[c])
		if h.next[u] != none && (h.output[u] != tree.output[c] || f.refutes(c, h.next[u], h.next[h.at(q, tree.input[c])])) {
			return true
		}
	}
	return false
}

// dropRefuted takes out a transition's rivals whose chance is 0, and shares that among the rest.
func (f *faults) dropRefuted(t transition, lost float32) {
	f.rivals[t] = slices.DeleteFunc(f.rivals[t], func(r rival) bool { return r.chance == 0 })
	for i := range f.rivals[t] {
		f.rivals[t][i].chance = min(f.rivals[t][i].chance/max(1-lost, 1e-3), 1)
	}
}

func (f *faults) bytes() int64 {
	return 4*int64(cap(f.coverage)) + 8*int64(len(f.assumed))*int64(len(f.separators))
}
