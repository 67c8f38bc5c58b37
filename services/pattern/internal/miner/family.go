// A family is templates that are the same but for some places, its holes. There
// are three ways to find families, each by hashing what the members share:
//
//   - alike: the holes are the places that hold a value by their form alone;
//   - around: there is one hole, of a few tokens, anywhere;
//   - anchored: the holes are a template's rarest words.

package miner

import (
	"cmp"
	"slices"
)

// member is a template with its holes, in order.
type member struct {
	template int
	holes    []span
}

type family struct {
	members []member
	shared  int // the number of symbols outside the holes
}

// sighting proposes a template for the family that has a hash.
type sighting struct {
	hash uint64
	member
}

func mix(hash uint64, s symbol) uint64 {
	hash = (hash ^ uint64(s+2)) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

const holeSymbol symbol = -1

// hashWithout hashes symbols with a hole in some places.
func hashWithout(symbols []symbol, holes []span) (hash uint64) {
	at := 0
	for _, hole := range holes {
		for _, s := range symbols[at:hole.start] {
			hash = mix(hash, s)
		}
		hash, at = mix(hash, holeSymbol), hole.end
	}
	for _, s := range symbols[at:] {
		hash = mix(hash, s)
	}
	return hash
}

// families groups sightings, those that share most first.
func (l *learner) families(sightings []sighting) []family {
	slices.SortFunc(sightings, func(a, b sighting) int {
		return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.template, b.template))
	})
	var families []family
	for start, end := 0, 0; start < len(sightings); start = end {
		for end < len(sightings) && sightings[end].hash == sightings[start].hash {
			end++
		}
		if end-start < 2 {
			continue
		}
		first := sightings[start].member
		f := family{shared: len(l.templates[first.template].symbols)}
		for _, hole := range first.holes {
			f.shared -= hole.end - hole.start
		}
		for _, s := range sightings[start:end] {
			if l.sameOutsideHoles(first, s.member) {
				f.members = append(f.members, s.member)
			}
		}
		families = append(families, f)
	}
	slices.SortFunc(families, func(a, b family) int {
		x, y := a.members[0], b.members[0]
		return cmp.Or(cmp.Compare(b.shared, a.shared), cmp.Compare(len(b.members), len(a.members)), cmp.Compare(x.template, y.template),
			slices.CompareFunc(x.holes, y.holes, func(p, q span) int { return cmp.Or(p.start-q.start, p.end-q.end) }))
	})
	return families
}

func (l *learner) sameOutsideHoles(a, b member) bool {
	if len(a.holes) != len(b.holes) {
		return false
	}
	x, y := l.templates[a.template].symbols, l.templates[b.template].symbols
	i, j := 0, 0
	for n := range a.holes {
		if !slices.Equal(x[i:a.holes[n].start], y[j:b.holes[n].start]) {
			return false
		}
		i, j = a.holes[n].end, b.holes[n].end
	}
	return slices.Equal(x[i:], y[j:])
}

// filling returns what a member has in one of its holes.
func (l *learner) filling(m member, hole int) []symbol {
	return l.templates[m.template].symbols[m.holes[hole].start:m.holes[hole].end]
}

// alike finds the templates that differ only in quantities, settings and quotations.
func (l *learner) alike() []family {
	var sightings []sighting
	for i, t := range l.templates {
		if holes := l.valuePlaces(t); len(holes) > 0 {
			sightings = append(sightings, sighting{hashWithout(t.symbols, holes), member{i, holes}})
		}
	}
	return l.families(sightings)
}

// longestHole is the most symbols in a hole that is not in brackets: five words and their spaces, or a name of nine letters.
const longestHole = 9

// around finds the templates that differ in one place, where each has a filling that passes a test.
func (l *learner) around(fits func(t template, hole span) bool) []family {
	const mostStarts = 256 // reached only by very long lines that repeat themselves
	heads, tails := l.sharedEnds()
	var (
		sightings []sighting
		suffixes  []uint64 // the hash of the symbols from each place on
		ends      []int
	)
	for i, t := range l.templates {
		// Another template must have all that precedes a hole, and one all that follows it.
		n, leastEnd := len(t.symbols), len(t.symbols)-tails[i]
		leastStart := max(leastEnd-longestEnclosed, heads[i]-mostStarts, 0)
		if leastStart > heads[i] || l.cancelled() {
			continue
		}
		suffixes = slices.Grow(suffixes[:0], n+1)[:n+1]
		suffixes[n] = 1
		for end := n - 1; end >= leastEnd; end-- {
			suffixes[end] = mix(suffixes[end+1], t.symbols[end])
		}
		prefix := hashWithout(t.symbols[:leastStart], nil)
		for start := leastStart; start <= heads[i]; start++ {
			ends = l.holeEnds(ends[:0], t.symbols, start)
			for _, end := range ends {
				if hole := (span{start, end}); end >= leastEnd && fits(t, hole) {
					sightings = append(sightings, sighting{mix(prefix, holeSymbol) + suffixes[end], member{i, []span{hole}}})
				}
			}
			if start < n {
				prefix = mix(prefix, t.symbols[start])
			}
		}
	}
	return l.families(sightings)
}

// holeEnds appends the places at which a hole may end. A long one is what
// brackets hold, or the brackets themselves with any space before them.
func (x *lexicon) holeEnds(ends []int, symbols []symbol, start int) []int {
	for end := start; end <= min(start+longestHole, len(symbols)); end++ {
		ends = append(ends, end)
	}
	long := [...]int{x.closing(symbols, start-1), x.closing(symbols, start) + 1, 0}
	if x.at(symbols, start).isSpace() {
		long[2] = x.closing(symbols, start+1) + 1
	}
	for _, end := range long {
		if end > start+longestHole {
			ends = append(ends, end)
		}
	}
	return ends
}

// sharedEnds returns how many of each template's first symbols, and how many of its last, some other template has too.
func (l *learner) sharedEnds() (heads, tails []int) {
	return l.sharedRuns(func(symbols []symbol, i int) symbol { return symbols[i] }),
		l.sharedRuns(func(symbols []symbol, i int) symbol { return symbols[len(symbols)-1-i] })
}

// sharedRuns splits the templates by their symbols, read in some order, until each is alone.
func (l *learner) sharedRuns(read func(symbols []symbol, i int) symbol) []int {
	type part struct{ start, end, depth int }
	lengths := make([]int, len(l.templates))
	order := make([]uint64, len(l.templates)) // a symbol, then a template
	for i := range order {
		order[i] = uint64(i)
	}
	for parts := []part{{0, len(order), 0}}; len(parts) > 0; {
		p := parts[len(parts)-1]
		parts = parts[:len(parts)-1]
		group := order[p.start:p.end]
		for n, each := range group {
			i := uint32(each)
			lengths[i], group[n] = p.depth, uint64(i)
			if symbols := l.templates[i].symbols; p.depth < len(symbols) {
				group[n] |= uint64(read(symbols, p.depth)+1) << 32
			}
		}
		slices.Sort(group)
		for start, end := 0, 0; start < len(group); start = end {
			for end < len(group) && group[end]>>32 == group[start]>>32 {
				end++
			}
			if end-start > 1 && group[start]>>32 != 0 {
				parts = append(parts, part{p.start + start, p.start + end, p.depth + 1})
			}
		}
	}
	return lengths
}

// anchored finds the templates that differ in several places. A word of a
// family's frame is in every member, so it is in more templates than most values are.
func (l *learner) anchored() []family {
	const mostCuts = 6 // the rarest so many frequencies of a template are tried as values
	frequency, lastSeen := make([]int, len(l.tokens)), make([]int, len(l.tokens))
	for i, t := range l.templates {
		for _, s := range t.symbols {
			if lastSeen[s] != i+1 {
				frequency[s], lastSeen[s] = frequency[s]+1, i+1
			}
		}
	}
	var (
		sightings []sighting
		levels    []int
	)
	for i, t := range l.templates {
		levels = levels[:0]
		for _, s := range t.symbols {
			if l.mayBeValue(t, s) {
				levels = append(levels, frequency[s])
			}
		}
		slices.Sort(levels)
		levels = slices.Compact(levels)
		for _, level := range levels[:min(len(levels), mostCuts)] {
			holes := l.runs(t, func(s symbol) bool { return frequency[s] <= level && l.mayBeValue(t, s) })
			if holes == nil || l.cancelled() {
				break
			}
			if words, marks := l.frame(t, holes); len(holes) > 1 && words+marks >= float64(len(holes)) {
				sightings = append(sightings, sighting{hashWithout(t.symbols, holes), member{i, holes}})
			}
		}
	}
	return l.families(sightings)
}

func (l *learner) mayBeValue(t template, s symbol) bool {
	each := &l.tokens[s]
	return each.sort == letterSort || each.sort == wordSort && (t.split || each.weight > ordinaryWeight || isCapitalised(each.text))
}

// runs returns the runs of chosen symbols, with the spaces inside them, or nil if one is too long for a hole.
func (l *learner) runs(t template, chosen func(symbol) bool) (runs []span) {
	for i, s := range t.symbols {
		switch last := len(runs) - 1; {
		case !chosen(s):
		case last < 0 || runs[last].end != i && (runs[last].end != i-1 || l.tokens[t.symbols[i-1]].sort != spaceSort):
			runs = append(runs, span{i, i + 1})
		case i-runs[last].start >= longestHole:
			return nil
		default:
			runs[last].end = i + 1
		}
	}
	return runs
}
