package miner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// sample is a summary as learning reads it.
type sample struct {
	witness string
	count   uint64
	pin     int
}

// learner is one run of learning.
type learner struct {
	*lexicon
	ctx       context.Context
	options   *Options
	samples   []sample // sorted, so that nothing depends on arrival
	negatives []string // those that can be kept apart
	templates []template
	names     map[usage]bool
	steps     int
	stopped   bool
	table     []int // scratch for commonTokens
}

// cancelled reports whether the context has ended. It is cheap enough for inner loops.
func (l *learner) cancelled() bool {
	l.steps++
	if l.steps%64 == 0 && !l.stopped {
		l.stopped = l.ctx.Err() != nil
	}
	return l.stopped
}

// Learn chooses the patterns. It fails only if ctx ends or the cap cannot be met.
func (s *Snapshot) Learn(ctx context.Context) (*Result, error) {
	l := &learner{lexicon: newLexicon(), ctx: ctx, options: &s.options, names: map[usage]bool{}}
	l.samples = make([]sample, len(s.summaries))
	for i := range s.summaries {
		each := &s.summaries[i]
		l.samples[i] = sample{each.witness(), each.count, each.pin}
	}
	slices.SortFunc(l.samples, func(a, b sample) int { return strings.Compare(a.witness, b.witness) })
	refused := l.sortOut(s.negatives)
	l.lexSamples()
	l.merge()
	if limit := s.options.Cap; limit > 0 {
		if err := l.limitTo(limit - len(s.options.Pinned)); err != nil {
			return nil, err
		}
	}
	r := l.assign(s.exact)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.changes, r.negatives = s.changes, len(s.negatives)
	r.refuse(refused)
	return r, nil
}

// refuse records those of some negative examples that a pattern matches.
func (r *Result) refuse(negatives []negative) {
	if len(negatives) == 0 {
		return
	}
	patterns := index.New(r.Patterns)
	for _, n := range negatives {
		if winner, _ := patterns.Match(n.line, nil); winner >= 0 {
			r.Refused = append(r.Refused, Refusal{n.position, r.reason(winner)})
		}
	}
	slices.SortFunc(r.Refused, func(a, b Refusal) int { return cmp.Compare(a.Position, b.Position) })
}

func (r *Result) reason(winner int) string {
	const longest = 200
	if r.Pinned[winner] {
		return fmt.Sprintf("the pinned pattern %.*q matches this negative example", longest, r.Patterns[winner])
	}
	return fmt.Sprintf("this negative example cannot be kept apart from the lines of %.*q: "+
		"it is one of them, or differs only where they differ from each other", longest, r.Patterns[winner])
}

// sortOut keeps the negatives that some choice of patterns avoids, and returns the others.
func (l *learner) sortOut(negatives []negative) (refused []negative) {
	if len(negatives) == 0 {
		return nil
	}
	lexer := lexer{lexicon: l.lexicon}
	tightest := slices.Clone(l.options.Pinned)
	for _, s := range l.samples {
		if s.pin == notPinned && !l.cancelled() {
			tightest = append(tightest, l.render(lexer.lexTightly(s.witness), l.options))
		}
	}
	unavoidable := index.New(tightest)
	for _, n := range negatives {
		if winner, _ := unavoidable.Match(n.line, nil); winner >= 0 {
			refused = append(refused, n)
		} else {
			l.negatives = append(l.negatives, n.line)
		}
	}
	return refused
}

// allows reports whether a template matches no negative example.
func (l *learner) allows(t template) bool {
	return len(l.negatives) == 0 || !slices.ContainsFunc(l.negatives, l.render(t, l.options).Matches)
}

// lexSamples makes the first templates. Where the prior would match a negative example, it is set aside.
func (l *learner) lexSamples() {
	lexer := lexer{lexicon: l.lexicon, fileNames: l.mostlyFileNames()}
	var set templateSet
	places := make([]int, len(l.samples))
	for i, s := range l.samples {
		if s.pin == notPinned && !l.cancelled() {
			places[i] = set.add(lexer.lex(s.witness))
		}
	}
	l.templates = set.list
	if len(l.negatives) == 0 || l.stopped {
		return
	}
	barred := make([]bool, len(set.list))
	loosest := index.New(l.patterns(set.list))
	for _, line := range l.negatives {
		for i := range loosest.All(line) {
			barred[i] = true
		}
	}
	var allowed templateSet
	for i, s := range l.samples {
		switch {
		case s.pin != notPinned:
		case barred[places[i]]:
			allowed.add(lexer.lexTightly(s.witness))
		default:
			allowed.add(set.list[places[i]])
		}
	}
	l.templates = allowed.list
}

// mostlyFileNames reports whether nine in ten skeletons end with an extension.
func (l *learner) mostlyFileNames() bool {
	files := 0
	for _, s := range l.samples {
		if hasExtension(s.witness) {
			files++
		}
	}
	return 10*files >= 9*len(l.samples)
}

func (l *learner) patterns(templates []template) []pattern.Pattern {
	patterns := make([]pattern.Pattern, 0, len(templates))
	for _, t := range templates {
		patterns = append(patterns, l.render(t, l.options))
	}
	return patterns
}
