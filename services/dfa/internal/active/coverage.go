package active

// A probe that follows a transition adds to their coverage by its strength: the
// product of the persistence of the steps between. With strengths s1, s2, ...,
//
//	coverage = 1 - 1/(1 + Saturation*(s1 + s2 + ...))
//
// This nears 1 slowly, because a fault may need one particular path.

const (
	// A transition is forgotten when its strength is below faintest, or after longestTrail steps.
	faintest     = 0.03
	longestTrail = 10
	// coverageCells bounds the table. In a larger hypothesis, pairs share cells.
	coverageCells = 1 << 22
)

// covered adds one probe to a coverage.
func (f *faults) covered(coverage, strength float32) float32 {
	left := 1 - coverage
	return 1 - left/(1+f.weights.Saturation*strength*left)
}

// probes is the most that a state has: its inputs, and then its separators.
func (f *faults) probes() int { return int(f.basis.inputs) + maxSeparators }

// cells returns the coverage of a state's probes after a transition.
func (f *faults) cells(t transition, q state) []float32 {
	row := int(t)*f.h.states() + int(q)
	if row*f.probes() >= len(f.coverage) {
		row %= len(f.coverage) / f.probes()
	}
	return f.coverage[row*f.probes():][:f.probes()]
}

// cover works out what the tree has covered.
func (f *faults) cover() {
	h, tree := f.h, f.tree
	rows := min(len(h.next)*h.states(), coverageCells/f.probes())
	f.coverage = resized(f.coverage, rows*f.probes())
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
		for i, word := range f.lookAlikes.separators[q] {
			if tree.find(x, word) != none {
				probes = append(probes, h.inputs+int32(i))
			}
		}
		y, strength := x, float32(1)
		for range longestTrail {
			cells := f.cells(f.taken[y], q)
			for _, probe := range probes {
				cells[probe] = f.covered(cells[probe], strength)
			}
			strength *= f.persistence[f.taken[y]]
			y = tree.parent[y]
			if y == root || strength <= faintest {
				break
			}
		}
	}
}
