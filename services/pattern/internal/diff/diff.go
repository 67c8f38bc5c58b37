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
// Two sides with counts are taken to share one model, in which each pattern is an event of its own.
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
	patterns  []pattern.Pattern
	places    map[string]int
	index     *index.Index
	hasCounts bool
}

func newSide(events []Event) *side {
	s := &side{places: map[string]int{}}
	for i, e := range events {
		s.patterns = append(s.patterns, e.Pattern)
		s.places[e.Pattern.String()] = i
		s.hasCounts = s.hasCounts || e.Lines > 0
	}
	s.index = index.New(pattern.Texts(s.patterns))
	return s
}

func (s *side) has(p pattern.Pattern) bool {
	_, found := s.places[p.String()]
	return found
}

// generalisation returns the most specific pattern of which p is an instance, or -1.
// A pattern that p's own side has too is another event, and so does not count.
func (s *side) generalisation(p pattern.Pattern, own *side) int {
	if s.hasCounts && own.hasCounts {
		return -1
	}
	best := -1
	for i := range s.index.All(shortestLine(p)) {
		q := s.patterns[i]
		if !own.has(q) && p.InstanceOf(q) && typesAgree(p, q) && (best < 0 || pattern.Compare(q, s.patterns[best]) < 0) {
			best = i
		}
	}
	return best
}

// examples has a value of each type but Text and Blank.
var examples = map[pattern.Type]string{
	pattern.Word: "x", pattern.Number: "1", pattern.Time: "2001-02-03 04:05:06", pattern.CompactTime: "010203 040506",
	pattern.Level: "INFO", pattern.Address: "10.0.0.1", pattern.Path: "/x", pattern.ID: "x1", pattern.Boolean: "true", pattern.Values: "1",
}

// typesAgree reports whether q, with its strict variables, matches a line of p
// whose values have their types. Gaps without any variable may stand for anything.
func typesAgree(p, q pattern.Pattern) bool {
	if p.Unit() == pattern.Token || p.Gaps() > 0 && p.Variables() == nil {
		return true
	}
	values := make([]string, p.Gaps())
	for _, v := range p.Variables() {
		values[v.Gap] += examples[v.Type]
	}
	var line strings.Builder
	for gap, value := range values {
		line.WriteString(p.Constant(gap) + value + strings.Repeat("x", max(p.Gap(gap)-len(value), 0)))
	}
	return q.Matches(line.String() + p.Constant(p.Gaps()))
}

func shortestLine(p pattern.Pattern) string {
	parts := []string{p.Constant(0)}
	for gap := range p.Gaps() {
		parts = append(parts, p.Unit().Join(strings.Split(strings.Repeat("x", p.Gap(gap)), "")), p.Constant(gap+1))
	}
	return p.Unit().Join(parts)
}
