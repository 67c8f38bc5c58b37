// Package diff lists the events that two logs or models do not share, and those whose rate has changed.
package diff

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// Kind is how an event differs. The schema describes the kinds, under the same numbers.
type Kind uint8

// The kinds.
const (
	New Kind = iota + 1
	Gone
	Wider
	More
	Fewer
)

// Event is a pattern, and the lines that it wins. Their number is 0 if it is unknown.
type Event struct {
	Pattern pattern.Pattern
	Lines   uint64
}

// Difference is one event that differs.
type Difference struct {
	Kind               Kind
	Pattern            pattern.Pattern
	OldLines, NewLines uint64
	Factor             float64
}

// Between returns the differences by kind, and within a kind those of more lines first.
func Between(ctx context.Context, before, after []Event) ([]Difference, error) {
	old := newSide(before)
	now := newSide(after)
	var differences []Difference
	var shared []Difference
	widens := map[int]bool{}  // of the new side's events
	narrows := map[int]bool{} // of the old side's events
	var unknown []int         // new events that are no instances of old ones
	for i, e := range after {
		if j, found := old.places[e.Pattern.String()]; found {
			shared = append(shared, Difference{Pattern: e.Pattern, OldLines: before[j].Lines, NewLines: e.Lines})
			continue
		}
		if j := old.generalisation(e.Pattern, now); j >= 0 {
			narrows[j] = true
		} else {
			unknown = append(unknown, i)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	for j, e := range before {
		if _, found := now.places[e.Pattern.String()]; found || narrows[j] {
			continue
		}
		if i := now.generalisation(e.Pattern, old); i >= 0 {
			widens[i] = true
		} else {
			differences = append(differences, Difference{Kind: Gone, Pattern: e.Pattern, OldLines: e.Lines})
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	for _, i := range unknown {
		d := Difference{Kind: New, Pattern: after[i].Pattern, NewLines: after[i].Lines}
		if widens[i] {
			d.Kind = Wider
		}
		differences = append(differences, d)
	}
	differences = append(differences, changedRates(shared)...)
	slices.SortFunc(differences, func(a, b Difference) int {
		return cmp.Or(
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(b.OldLines+b.NewLines, a.OldLines+a.NewLines),
			pattern.Compare(a.Pattern, b.Pattern),
		)
	})
	return differences, nil
}

// side finds patterns by their text alone.
type side struct {
	patterns []pattern.Pattern
	places   map[string]int
	index    *index.Index
}

func newSide(events []Event) *side {
	s := &side{places: map[string]int{}}
	for i, e := range events {
		s.patterns = append(s.patterns, e.Pattern.Bare())
		s.places[e.Pattern.String()] = i
	}
	s.index = index.New(s.patterns)
	return s
}

func (s *side) has(p pattern.Pattern) bool {
	_, found := s.places[p.String()]
	return found
}

// generalisation returns the most specific pattern of which p is an instance, or -1.
// A pattern that p's own side has too is another event, and so does not count.
func (s *side) generalisation(p pattern.Pattern, own *side) int {
	best := -1
	for i := range s.index.All(shortestLine(p)) {
		if !own.has(s.patterns[i]) && p.InstanceOf(s.patterns[i]) && (best < 0 || pattern.Compare(s.patterns[i], s.patterns[best]) < 0) {
			best = i
		}
	}
	return best
}

func shortestLine(p pattern.Pattern) string {
	parts := []string{p.Constant(0)}
	for gap := range p.Gaps() {
		parts = append(parts, p.Unit().Join(strings.Split(strings.Repeat("x", p.Gap(gap)), "")), p.Constant(gap+1))
	}
	return p.Unit().Join(parts)
}
