// The repair is a heuristic. Mixed unions are never compact, so a cover that is
// minimal in the instance order can have a needlessly large language: the lines
// of {aa, <*>b} can stick at {b, <+2>}. The repair proposes other covers, and
// switches to one that is strictly smaller by exact inclusion. In any class, it
// also switches to one that matches fewer negatives.

package union

import (
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/effort"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/inclusion"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	// DefaultRounds is the usual number of proposals.
	DefaultRounds = 128
	// roundWork, about a millisecond, is a proposal's share of the work. Large
	// problems therefore get fewer proposals, or none.
	roundWork = 1 << 17
	// offenceWork is added if a negative is at stake.
	offenceWork = 1 << 28
	// widened is the most lines that one proposal generalises.
	widened = 3
)

// repair returns the best cover that it finds, and how many it has tried.
func (s *search) repair(best *cover) (_ *cover, rounds int) {
	work, offences := int64(s.Rounds)*roundWork, s.offences(best.patterns()...)
	if offences > 0 {
		work += offenceWork
	} else if work < s.meter.Spent() {
		return best, 0
	}
	allowance := s.meter.Allow(work)
	s.minl.Random = rand.New(rand.NewPCG(s.Seed, uint64(len(s.lines))))
	shrinks := s.Class == minl.Mixed && s.K > 1
	for ; rounds < s.Rounds && allowance.Left() && (offences > 0 || shrinks && !best.finite()); rounds++ {
		var c *cover
		switch {
		case rounds%2 == 1:
			c = s.newCover([]pattern.Pattern{s.Class.Root(s.Unit)})
		case offences > 0:
			c = best.withoutOffenders()
		default:
			c = best.widened(allowance)
		}
		if len(c.members) > s.K {
			continue
		}
		c.minimise(allowance)
		n := s.offences(c.patterns()...)
		if allowance.Left() && (n < offences || n == offences && shrinks && s.smaller(c, best, allowance)) {
			best, offences = c, n
		}
	}
	return best, rounds
}

// smaller reports whether one cover's language is proven to be a proper subset of another's.
func (s *search) smaller(c, than *cover, allowance effort.Allowance) bool {
	inside, err := than.outer().Includes(c.patterns(), allowance)
	if err != nil || !inside.Included {
		return false
	}
	around, err := c.outer().Includes(than.patterns(), allowance)
	return err == nil && !around.Included
}

func (c *cover) outer() *inclusion.Outer {
	return inclusion.NewOuter(c.Unit, c.patterns(), c.alphabet, c.meter)
}

// withoutOffenders learns the members that match a negative again.
func (c *cover) withoutOffenders() *cover {
	patterns := c.patterns()
	for i, m := range c.members {
		if c.offences(m.pattern) > 0 {
			others := slices.Concat(patterns[:i], patterns[i+1:])
			var lines []string
			for _, line := range m.lines {
				lines = append(lines, c.lines[line])
			}
			if lines = c.unmatched(lines, others); len(lines) > 0 {
				patterns[i], _ = c.minl.Tighten(c.Class.Root(c.Unit), lines)
			}
		}
	}
	return c.newCover(patterns)
}

// widened adds generalisations of a few lines that stay inside the union, and
// then drops members, the old ones first.
func (c *cover) widened(allowance effort.Allowance) *cover {
	random, outer, patterns := c.minl.Random, c.outer(), c.patterns()
	c.shuffle(len(patterns), func(i, j int) { patterns[i], patterns[j] = patterns[j], patterns[i] })
	for range 1 + random.IntN(widened) {
		m := c.members[random.IntN(len(c.members))]
		p := pattern.Literal(c.Unit, c.lines[m.lines[random.IntN(len(m.lines))]])
		for steps := 4 * (p.MinLength() + 1); steps > 0 && allowance.Left(); steps-- {
			q := loosen(p, random)
			c.meter.Spend(lookUpCost(q.String()))
			if answer, err := outer.Includes([]pattern.Pattern{q}, allowance); err == nil && answer.Included {
				p = q
			}
		}
		patterns = append(patterns, p)
	}
	wide := c.newCover(patterns)
	wide.reduce()
	return wide
}

// loosen makes a random step up from a pattern: it turns a constant symbol into
// <+>, or <+> into <*>, or inserts <*>.
func loosen(p pattern.Pattern, random *rand.Rand) pattern.Pattern {
	b := pattern.Builder{Unit: p.Unit()}
	// Even places lie between symbols, and odd ones on them.
	place := random.IntN(2*p.MinLength() + 1)
	put := func(symbol string) {
		switch {
		case place == 0:
			b.Gap(0)
			fallthrough
		case place != 1:
			if b.Constant(symbol); symbol == "" {
				b.Gap(1)
			}
		case symbol == "":
			b.Gap(0)
		default:
			b.Gap(1)
		}
		place -= 2
	}
	for i := range p.Gaps() + 1 {
		for symbol := range p.Unit().Symbols(p.Constant(i)) {
			put(symbol)
		}
		if i < p.Gaps() {
			b.Gap(0)
			for range p.Gap(i) {
				put("")
			}
		}
	}
	if place == 0 {
		b.Gap(0)
	}
	return b.Pattern()
}
