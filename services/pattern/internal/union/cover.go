// A member's private lines are those that no other member matches. As members
// only shrink, private lines only grow: so a member that is tight for them stays
// so, and one that cannot be divided need never be tried again.

package union

import (
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// cover is a union that matches all lines.
type cover struct {
	*search
	members []*member
	matches []int32 // for each line, how many members match it
	// exhausted says that no member can be divided within the room that is left.
	exhausted bool
}

type member struct {
	pattern  pattern.Pattern
	lines    []int32 // all that it matches
	tight    bool
	division *division // nil until one has been looked for
}

func (s *search) newCover(patterns []pattern.Pattern) *cover {
	c := &cover{search: s, matches: make([]int32, len(s.lines))}
	for _, p := range patterns {
		c.members = append(c.members, &member{pattern: p})
	}
	all := index.New(patterns)
	for i, line := range s.lines {
		if !s.meter.Spend(lookUpCost(line)) {
			break
		}
		for m := range all.All(line) {
			c.members[m].lines = append(c.members[m].lines, int32(i))
			c.matches[i]++
		}
	}
	return c
}

func (c *cover) patterns() []pattern.Pattern {
	patterns := make([]pattern.Pattern, len(c.members))
	for i, m := range c.members {
		patterns[i] = m.pattern
	}
	return patterns
}

// finite reports whether the union matches nothing but the lines.
func (c *cover) finite() bool {
	return !slices.ContainsFunc(c.members, func(m *member) bool { return m.pattern.Gaps() > 0 })
}

func (c *cover) private(m *member) (lines []string) {
	c.meter.Spend(len(m.lines))
	for _, i := range m.lines {
		if c.matches[i] == 1 {
			lines = append(lines, c.lines[i])
		}
	}
	return lines
}

// add makes a member of an instance of another's pattern.
func (c *cover) add(p pattern.Pattern, within *member) *member {
	m := &member{pattern: p}
	for _, i := range within.lines {
		if line := c.lines[i]; c.meter.Spend(minl.MatchCost(line)) && p.Matches(line) {
			m.lines = append(m.lines, i)
			c.matches[i]++
		}
	}
	c.members = append(c.members, m)
	return m
}

func (c *cover) remove(m *member) {
	for _, i := range m.lines {
		c.matches[i]--
	}
	c.members = slices.DeleteFunc(c.members, func(other *member) bool { return other == m })
}

// reduced drops from a cover, in its order, each member that has no private line.
func (s *search) reduced(patterns []pattern.Pattern) *cover {
	c := s.newCover(patterns)
	for _, m := range slices.Clone(c.members) {
		if len(c.private(m)) == 0 {
			c.remove(m)
		}
	}
	return c
}

// settle drops or tightens the members in turn. The most general goes first: it
// may hide the others, which are the better ones to keep.
func (c *cover) settle(members []*member) {
	members = slices.Clone(members)
	slices.SortFunc(members, func(a, b *member) int { return pattern.Compare(b.pattern, a.pattern) })
	c.shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	for _, m := range members {
		private := c.private(m)
		if len(private) == 0 || c.meter.Err() != nil {
			c.remove(m)
			continue
		}
		p, tight := c.minl.Tighten(m.pattern, private)
		m.tight = tight
		if !p.Equal(m.pattern) {
			c.add(p, m).tight = tight
			c.remove(m)
		}
	}
}

// shuffle breaks ties at random, in a run that does so.
func (s *search) shuffle(n int, swap func(i, j int)) {
	if s.minl.Random != nil {
		s.minl.Random.Shuffle(n, swap)
	}
}

// minimise settles the cover, and then carries out the best division for as
// long as there is one.
func (c *cover) minimise(allowance work.Allowance) {
	c.settle(c.members)
	for len(c.members) < c.K {
		m := c.bestToDivide(allowance)
		if m == nil {
			c.exhausted = !slices.ContainsFunc(c.members, func(m *member) bool { return m.division == nil || !m.division.impossible })
			return
		}
		var pieces []*member
		for _, p := range m.division.pieces {
			pieces = append(pieces, c.add(p, m))
		}
		c.remove(m)
		c.settle(pieces)
	}
	c.exhausted = true
}

// bestToDivide returns the member with the best division, or nil. Divisions that
// were found earlier may have ceased to fit or to cover.
func (c *cover) bestToDivide(allowance work.Allowance) *member {
	room := c.K - len(c.members) + 1
	for allowance.Left() {
		var best *member
		for _, m := range c.members {
			if m.division == nil && allowance.Left() {
				m.division = c.divide(m.pattern, c.private(m), room, exactWork/int64(len(c.members)))
			}
			if d := m.division; d != nil && d.pieces != nil && (best == nil || d.worth > best.division.worth) {
				best = m
			}
		}
		c.meter.Spend(len(c.members))
		if best == nil || len(best.division.pieces) <= room && c.unmatched(c.private(best), best.division.pieces) == nil {
			return best
		}
		best.division = nil
	}
	return nil
}
