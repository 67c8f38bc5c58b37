// The repair is a heuristic. Mixed unions are never compact, so a cover that is
// minimal in the instance order can have a needlessly large language: the lines
// of {aa, <*>b} can stick at {b, <+2>}. The repair proposes other covers, and
// switches to one that is strictly smaller by exact inclusion. In any class, it
// also switches to one that matches fewer negatives.

package union

import (
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/inclusion"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	// DefaultRounds is the usual number of proposals.
	DefaultRounds = 128
	// A proposal's share of the work is that of looking every line up roundPasses
	// times, between minRoundWork and maxRoundWork, which keeps the default rounds
	// to some ten milliseconds. Past hopelessRoundWork, too few of them would end.
	roundPasses                = 16
	minRoundWork, maxRoundWork = 1 << 14, 1 << 17
	hopelessRoundWork          = 1 << 21
	// Chance finds no smaller cover with more members than this.
	maxRepairedK = 16
	// offenceWork is added if a negative is at stake.
	offenceWork = 1 << 28
	// widenedLines is the most lines that one proposal generalises.
	widenedLines = 3
)

// repair returns the best cover that it finds, and how many it has tried.
func (s *search) repair(best *cover) (_ *cover, rounds int) {
	roundWork := int64(minRoundWork)
	for _, line := range s.lines {
		roundWork += roundPasses * int64(lookUpCost(line))
	}
	steps := int64(s.Rounds) * min(roundWork, maxRoundWork)
	offences := s.offences(best.patterns()...)
	if offences > 0 {
		steps += offenceWork
	} else if roundWork > hopelessRoundWork || len(best.members) > maxRepairedK {
		return best, 0
	}
	allowance := s.meter.Allow(steps)
	s.minl.Random = rand.New(rand.NewPCG(s.Seed, uint64(len(s.lines))))
	shrinks := s.Class == minl.Mixed && s.K > 1
	for ; rounds < s.Rounds && allowance.Left() && (offences > 0 || shrinks && !best.finite()); rounds++ {
		var c *cover
		switch {
		case rounds%4 == 1, rounds%4 == 3 && offences == 0:
			c = s.newCover([]pattern.Pattern{s.Class.Root(s.Unit)})
		case offences == 0:
			c = best.widened(allowance)
		case rounds%4 == 0:
			c = best.withoutOffenders()
		default:
			c = best.aroundNegatives(allowance)
		}
		if c == nil || len(c.members) > s.K {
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
func (s *search) smaller(c, than *cover, allowance work.Allowance) bool {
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
			lines = c.unmatched(lines, others)
			if len(lines) > 0 {
				patterns[i], _ = c.minl.Tighten(c.Class.Root(c.Unit), lines)
			}
		}
	}
	return c.newCover(patterns)
}

// aroundNegatives keeps some members that match no negative, and covers the other
// lines by generalising them as far as the negatives allow. It may return nil.
func (c *cover) aroundNegatives(allowance work.Allowance) *cover {
	const drafts = 8
	random := c.minl.Random
	clean := func(p pattern.Pattern) bool { return c.offences(p) == 0 }
	patterns := slices.DeleteFunc(c.patterns(), func(p pattern.Pattern) bool { return !clean(p) || random.IntN(len(c.members)) == 0 })
	for open := c.unmatched(c.lines, patterns); open != nil; open = c.unmatched(open, patterns[len(patterns)-1:]) {
		if len(patterns) > c.K || !allowance.Left() {
			return nil
		}
		line, fewest := open[random.IntN(len(open))], len(open)
		var best pattern.Pattern
		for range drafts {
			p := c.widen(line, clean, allowance)
			if left := len(c.unmatched(open, []pattern.Pattern{p})); left < fewest {
				best, fewest = p, left
			}
		}
		patterns = append(patterns, best)
	}
	return c.reduced(patterns)
}

// widened adds generalisations of a few lines that stay inside the union, and
// then drops members, the old ones first.
func (c *cover) widened(allowance work.Allowance) *cover {
	random := c.minl.Random
	outer := c.outer()
	patterns := c.patterns()
	inside := func(p pattern.Pattern) bool {
		answer, err := outer.Includes([]pattern.Pattern{p}, allowance)
		return err == nil && answer.Included
	}
	c.shuffle(len(patterns), func(i, j int) { patterns[i], patterns[j] = patterns[j], patterns[i] })
	for range 1 + random.IntN(widenedLines) {
		m := c.members[random.IntN(len(c.members))]
		patterns = append(patterns, c.widen(c.lines[m.lines[random.IntN(len(m.lines))]], inside, allowance))
	}
	return c.reduced(patterns)
}

// widen generalises a line by random steps, each of which must be allowed.
func (s *search) widen(line string, allowed func(pattern.Pattern) bool, allowance work.Allowance) pattern.Pattern {
	const stepsPerSymbol = 4
	p := pattern.Literal(s.Unit, line)
	for steps := stepsPerSymbol * (p.MinLength() + 1); steps > 0 && allowance.Left(); steps-- {
		s.meter.Spend(2 * lookUpCost(line))
		if q := s.loosen(p); allowed(q) {
			p = q
		}
	}
	return p
}

// loosen makes a random step up from a pattern, within its class: it turns a
// symbol into a variable, shortens a gap, or inserts <*>.
func (s *search) loosen(p pattern.Pattern) pattern.Pattern {
	b := pattern.Builder{Unit: s.Unit}
	// Even places lie between the symbols of a shortest word, and odd ones on them.
	place := s.minl.Random.IntN(2*p.MinLength() + 1)
	floor := s.Class.Floor()
	pass := func(symbols int) (hit bool) {
		if place == 0 && floor == 0 {
			b.Gap(0)
		}
		hit, place = 0 < place && place < 2*symbols, place-2*symbols
		return hit
	}
	for i := range p.Gaps() + 1 {
		for symbol := range s.Unit.Symbols(p.Constant(i)) {
			switch hit := pass(1); {
			case hit && s.Class == minl.Erasing:
				b.Gap(0)
			case hit:
				b.Gap(1)
			default:
				b.Constant(symbol)
			}
		}
		if i < p.Gaps() {
			least := p.Gap(i)
			if pass(least) {
				least = max(least-1, floor)
			}
			b.Gap(least)
		}
	}
	pass(0)
	return b.Pattern()
}
