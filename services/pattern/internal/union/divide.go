// To divide a member is to cover its private lines with a few of its
// refinements. That is a set cover: it is tried greedily, and then by branch and
// bound for as long as the work allows. Both see only a core of the lines, which
// grows by those that a cover misses; if the core has no cover, neither has the whole.

package union

import (
	"cmp"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	// divisionWork, some seconds, bounds all the divisions of a run.
	divisionWork = 1 << 31
	// listingWork bounds listing one member's refinements and choosing greedily.
	listingWork = 1 << 26
	// exactWork is shared evenly among the members for branch and bound.
	exactWork = 1 << 26

	firstCore = 64
	// fewValues is the most that a variable takes if it may be a choice among constants.
	fewValues = 16
	// worthSample is how many lines a division is judged on.
	worthSample = 32
)

// division is the outcome of looking for one.
type division struct {
	pieces     []pattern.Pattern // nil if none was found
	worth      float64
	impossible bool // the search was complete
}

// divide looks for at most room proper instances of p that cover the lines.
func (s *search) divide(p pattern.Pattern, lines []string, room int, steps int64) *division {
	if p.Gaps() == 0 {
		return &division{impossible: true}
	}
	best := s.divideByRefinements(p, lines, room, steps)
	if pieces := s.divideByValue(p, lines, min(room, fewValues)); pieces != nil {
		if worth := s.worth(p, lines, pieces); best.pieces == nil || worth >= best.worth {
			return &division{pieces: pieces, worth: worth}
		}
	}
	return best
}

// divideByValue spells out the gap that takes the fewest values, if those are few enough.
func (s *search) divideByValue(p pattern.Pattern, lines []string, most int) (pieces []pattern.Pattern) {
	values := make([][]string, p.Gaps())
	var spans []pattern.Span
	for open := p.Gaps(); len(lines) > 0 && open > 0 && s.meter.Spend(lookUpCost(lines[0])); lines = lines[1:] {
		spans, _ = p.Match(lines[0], spans[:0])
		for gap, span := range spans {
			if value := lines[0][span.Start:span.End]; len(values[gap]) <= most && !slices.Contains(values[gap], value) {
				values[gap] = append(values[gap], value)
				if len(values[gap]) > most {
					open--
				}
			}
		}
	}
	chosen := 0
	for gap := range values {
		if len(values[gap]) < len(values[chosen]) {
			chosen = gap
		}
	}
	if len(values[chosen]) > most {
		return nil
	}
	for _, value := range values[chosen] {
		b := pattern.Builder{Unit: s.Unit}
		for gap := range p.Gaps() {
			b.Constant(p.Constant(gap))
			if gap == chosen {
				b.Constant(value)
			} else {
				b.Gap(p.Gap(gap))
			}
		}
		b.Constant(p.Constant(p.Gaps()))
		pieces = append(pieces, b.Pattern())
	}
	return pieces
}

func (s *search) divideByRefinements(p pattern.Pattern, lines []string, room int, steps int64) *division {
	var core []string
	var pieces []pattern.Pattern
	for missed := lines; missed != nil; missed = s.unmatched(lines, pieces) {
		core = append(core, minl.Spread(missed, max(firstCore, len(core)))...)
		listing := s.meter.Allow(listingWork)
		candidates := s.minl.Refinements(p, core, listing)
		s.shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
		all := minl.NewSet(len(core))
		for i := range core {
			all.Add(i)
		}
		chosen := s.coverGreedily(candidates, all, room, listing)
		if !listing.Left() {
			return &division{}
		}
		if chosen == nil {
			exact := s.meter.Allow(steps)
			chosen = s.coverExactly(candidates, all, room, exact)
			if chosen == nil {
				return &division{impossible: exact.Left()}
			}
		}
		pieces = nil
		for _, r := range chosen {
			pieces = append(pieces, s.minl.Pattern(r))
		}
	}
	return &division{pieces: pieces, worth: s.worth(p, lines, pieces)}
}

func (s *search) coverGreedily(candidates []*minl.Refinement, open minl.Set, room int, allowance work.Allowance) (chosen []*minl.Refinement) {
	for open.Len() > 0 {
		s.meter.Spend(len(candidates) * len(open))
		if len(chosen) == room || !allowance.Left() {
			return nil
		}
		best, most := candidates[0], 0
		for _, r := range candidates {
			if n := r.Covers.Shared(open); n > most {
				best, most = r, n
			}
		}
		chosen, open = append(chosen, best), open.Without(best.Covers)
	}
	return chosen
}

// coverExactly covers a non-empty set, or returns nil. It branches on the line
// that the fewest candidates cover.
func (s *search) coverExactly(candidates []*minl.Refinement, open minl.Set, room int, allowance work.Allowance) []*minl.Refinement {
	useful := s.useful(candidates, open, room, allowance)
	if useful == nil {
		return nil
	}
	if useful[0].Covers.Shared(open) == open.Len() {
		return useful[:1]
	}
	line := s.rarest(useful, open)
	for _, r := range slices.Clone(useful) {
		if !r.Covers.Has(line) {
			continue
		}
		// Every cover with r is found now, so the later branches do without it.
		useful = slices.DeleteFunc(useful, func(other *minl.Refinement) bool { return other == r })
		if rest := s.coverExactly(useful, open.Without(r.Covers), room-1, allowance); rest != nil {
			return append(rest, r)
		}
		if !allowance.Left() {
			break
		}
	}
	return nil
}

// useful returns, largest first, the candidates whose open lines no other one
// covers all of. It returns nil if the largest cannot add up to the open lines.
func (s *search) useful(candidates []*minl.Refinement, open minl.Set, room int, allowance work.Allowance) (useful []*minl.Refinement) {
	const sortCost = 16
	type sized struct {
		*minl.Refinement
		size int
	}
	var all []sized
	for _, r := range candidates {
		if size := r.Covers.Shared(open); size > 0 {
			all = append(all, sized{r, size})
		}
	}
	s.meter.Spend(len(candidates) * (len(open) + sortCost))
	slices.SortStableFunc(all, func(a, b sized) int { return cmp.Compare(b.size, a.size) })
	reach := 0
	for _, r := range all[:min(room, len(all))] {
		reach += r.size
	}
	if reach < open.Len() {
		return nil
	}
	for _, r := range all {
		s.meter.Spend(len(useful) * len(open))
		if !allowance.Left() {
			return nil
		}
		own := open.Without(open.Without(r.Covers))
		if !slices.ContainsFunc(useful, func(larger *minl.Refinement) bool { return own.Shared(larger.Covers) == r.size }) {
			useful = append(useful, r.Refinement)
		}
	}
	return useful
}

func (s *search) rarest(candidates []*minl.Refinement, open minl.Set) (rarest int) {
	fewest := math.MaxInt
	for line := range 64 * len(open) {
		if !open.Has(line) {
			continue
		}
		n := 0
		for _, r := range candidates {
			if r.Covers.Has(line) {
				n++
			}
		}
		s.meter.Spend(len(candidates))
		if n < fewest {
			rarest, fewest = line, n
		}
	}
	return rarest
}

// worth ranks a division by the meaning that a line gains, for each member
// that it adds. Dividing a member that matches a negative comes first.
func (s *search) worth(p pattern.Pattern, lines []string, pieces []pattern.Pattern) float64 {
	switch {
	case s.offences(p) > 0:
		return math.Inf(1)
	case s.minl.Random != nil:
		return s.minl.Random.Float64()
	}
	sample := minl.Spread(lines, worthSample)
	gained := 0.0
	size := len(sample)
	before := s.profileOf(p)
	for _, piece := range pieces {
		own := slices.DeleteFunc(slices.Clone(sample), func(line string) bool { return !piece.Matches(line) })
		// A piece's first line hardly counts: alone, it would gain all its values.
		if len(own) > 0 {
			q, _ := s.minl.Tighten(piece, own)
			after := s.profileOf(q)
			gained += (float64(len(own)) - 0.9) * (after.meaning() - before.meaning())
		}
		sample = slices.DeleteFunc(sample, piece.Matches)
	}
	return weight(len(lines)) * gained / float64(size*max(len(pieces)-1, 1))
}

// weight is how much a pattern of so many lines matters to a reader.
func weight(lines int) float64 { return math.Log2(float64(1 + lines)) }
