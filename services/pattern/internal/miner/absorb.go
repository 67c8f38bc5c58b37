// Absorbing the stragglers. A template that differs from all others in several
// places is in no family, yet it can be an instance of one that is already
// general there. It is dropped if all that fills the gaps looks like a value.

package miner

import (
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// absorb drops the templates that another stands for.
func (l *learner) absorb() {
	var general []pattern.Pattern
	for _, t := range l.templates {
		if l.has(t.symbols, gapSort) && !l.cancelled() {
			general = append(general, l.render(t, &Options{}))
		}
	}
	if len(general) == 0 {
		return
	}
	covers := index.New(general)
	l.templates = slices.DeleteFunc(l.templates, func(t template) bool {
		if l.cancelled() || slices.Contains(t.symbols, optional) {
			return false
		}
		text, offsets := l.spell(t)
		for i := range covers.All(text) {
			if values, _ := general[i].Match(text, nil); l.areValues(t, offsets, values) {
				return true
			}
		}
		return false
	})
}

// spell returns a witness of a template, and the offset of each symbol and of the end.
func (x *lexicon) spell(t template) (text string, offsets []int) {
	var out strings.Builder
	offsets = make([]int, 0, len(t.symbols)+1)
	for _, s := range t.symbols {
		offsets = append(offsets, out.Len())
		if s.isGap() {
			out.WriteString(numberMark)
		}
		out.WriteString(x.tokens[s].text)
	}
	return out.String(), append(offsets, out.Len())
}

// areValues reports whether the values that a pattern finds in a template are whole tokens that it may stand for in several places.
func (l *learner) areValues(t template, offsets []int, values []pattern.Span) bool {
	var holes []span
	for _, value := range values {
		start, startsToken := slices.BinarySearch(offsets, value.Start)
		end, endsToken := slices.BinarySearch(offsets, value.End)
		if !startsToken || !endsToken || end-start > longestHole {
			return false
		}
		if end != start+1 || !t.symbols[start].isGap() {
			holes = append(holes, span{start, end})
		}
	}
	context := l.context(t, holes)
	return len(holes) > 1 && context >= float64(len(holes)) && !slices.ContainsFunc(holes, func(hole span) bool {
		weight, leaning := l.weight(t, hole), l.leaning(t, hole)
		return !l.admits(t.symbols[hole.start:hole.end], weight, leaning, context) || leaning < leastLeaning
	})
}
