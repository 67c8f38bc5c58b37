// Strays are lines that are left uncovered. One of them can cost a pattern all
// its constants. Which lines they are is a guess, made in two ways, and a guess
// stands only if the cover without them saves more bits than that of all lines.

package union

import (
	"cmp"
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
)

// withStrays returns the best among a cover of all lines and those that leave some out.
func (s *search) withStrays(ctx context.Context) *cover {
	best, withoutMotif := s.bestCover(ctx)
	if s.Strays == 0 {
		return best
	}
	for _, strays := range [][]string{s.outsideClusters(), withoutMotif} {
		if len(strays) == 0 || len(strays) == len(s.lines) || s.count(strays) > s.Strays {
			continue
		}
		isStray := map[string]bool{}
		for _, line := range strays {
			isStray[line] = true
		}
		rest := *s
		rest.lines = slices.DeleteFunc(slices.Clone(s.lines), func(line string) bool { return isStray[line] })
		rest.Strays = 0
		other, _ := rest.bestCover(ctx)
		best = better(best, other)
	}
	return best
}

// count counts lines with their repeats.
func (s *search) count(lines []string) uint64 {
	n := uint64(0)
	for _, line := range lines {
		n += max(s.Repeats[line], 1)
	}
	return n
}

// outsideClusters merges clusters until the K largest leave few enough lines out, and returns those lines.
func (s *search) outsideClusters() []string {
	p := &pool{search: s, merger: minl.New(minl.Erasing, s.Unit, s.meter)}
	allowance := s.meter.Allow(mergeWork)
	open := s.lines
	for round := 0; round < patientRounds && len(open) > 0; round++ {
		p.addSample(open)
		p.mergeDown(minSample, allowance)
		open = p.take(open)
	}
	for allowance.Left() {
		groups, outside := p.groups(s.lines)
		slices.SortStableFunc(groups, func(a, b []string) int { return cmp.Compare(s.count(b), s.count(a)) })
		outside = append(outside, slices.Concat(groups[min(s.K, len(groups)):]...)...)
		if s.count(outside) <= s.Strays || len(p.clusters) <= s.K {
			return outside
		}
		surplus := len(p.clusters) - s.K
		p.mergeDown(s.K+surplus*3/4, allowance)
	}
	return nil
}
