package miner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// learner is one run of learning.
type learner struct {
	*lexicon
	meter     *work.Meter
	options   *Options
	weights   *Weights
	exemplars []exemplar // sorted, so that nothing depends on arrival
	isFine    bool       // no summary is coarse
	negatives []string   // those that can be kept apart

	layouts     messageSet // the first is empty
	messages    []*message
	isSoleEvent bool           // there are too few messages to show what tells events apart
	keys        map[int32]bool // the words after which a variable has been made
	templates   []template
	table       []int // scratch for commonTokens
}

// Learn chooses the patterns. It fails only if ctx ends, memory is refused or the cap cannot be met.
func (s *Snapshot) Learn(ctx context.Context) (*Result, error) {
	l := &learner{lexicon: newLexicon(), meter: work.NewMeter(ctx), options: &s.options, weights: cmp.Or(s.options.Weights, &Fitted)}
	l.keys = map[int32]bool{}
	l.exemplars = s.exemplars()
	if err := budget.Need(ctx, learningBytes(l.exemplars)); err != nil {
		return nil, err
	}
	l.isFine = !slices.ContainsFunc(l.exemplars, func(each exemplar) bool { return each.grain != fine })
	l.layouts.add(message{})
	l.sortOut(s.negatives)
	l.lexExemplars()
	l.join()
	l.reuseVariables()
	l.reuseVariables() // for the words that have only now become values
	l.join()
	for _, m := range l.messages {
		for _, layout := range m.layouts {
			l.templates = append(l.templates, l.template(layout, m))
		}
	}
	if limit := s.options.Cap; limit > 0 {
		if err := l.limitTo(limit - len(s.options.Pinned)); err != nil {
			return nil, err
		}
	}
	r := l.assign(s.exact)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.changes = s.changes
	r.negatives = len(s.negatives)
	r.refuse(s.negatives)
	return r, nil
}

// learningBytes is the memory of a run in which no two exemplars are joined.
func learningBytes(exemplars []exemplar) (bytes int64) {
	const bytesPerExemplar, bytesPerByte = 1500, 24
	for _, each := range exemplars {
		bytes += bytesPerExemplar + bytesPerByte*int64(len(each.line))
	}
	return bytes
}

func (s *Snapshot) exemplars() []exemplar {
	var scratch skeleton
	exemplars := make([]exemplar, len(s.summaries))
	for i := range s.summaries {
		exemplars[i] = s.summaries[i].exemplar(&scratch)
	}
	slices.SortFunc(exemplars, func(a, b exemplar) int { return strings.Compare(a.line, b.line) })
	return exemplars
}

// refuse records those of some negative examples that a pattern matches.
func (r *Result) refuse(negatives []negative) {
	if len(negatives) == 0 {
		return
	}
	patterns := index.New(r.Patterns)
	for _, n := range negatives {
		if winner := patterns.Winner(n.line); winner >= 0 {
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

// sortOut keeps the negatives that some choice of patterns avoids.
func (l *learner) sortOut(negatives []negative) {
	if len(negatives) == 0 {
		return
	}
	lexer := lexer{lexicon: l.lexicon, literal: l.options.NonErasing}
	tightest := slices.Clone(l.options.Pinned)
	for i := range l.exemplars {
		if s := &l.exemplars[i]; s.pin == notPinned && l.meter.Spend(len(s.line)) {
			m := lexer.tightMessage(s)
			tightest = append(tightest, l.render(l.template(0, &m), l.options))
		}
	}
	unavoidable := index.New(tightest)
	for _, n := range negatives {
		if unavoidable.Winner(n.line) < 0 {
			l.negatives = append(l.negatives, n.line)
		}
	}
}

func (l *lexer) tightMessage(s *exemplar) message {
	if s.grain == everything {
		return message{tokens: []token{{typ: pattern.Text, fillings: 1}}, layouts: []int32{0}}
	}
	return message{tokens: l.lex(s, 0, l.tightly), layouts: []int32{0}}
}

// allows reports whether a template matches no negative example.
func (l *learner) allows(t template) bool {
	return len(l.negatives) == 0 || !slices.ContainsFunc(l.negatives, l.render(t, l.options).Matches)
}

// isWidened reports whether the wanted unit or class makes patterns wider than their templates.
func (l *learner) isWidened() bool { return l.options.Unit == pattern.Token || l.options.NonErasing }

// allowsMessage reports whether a message matches no negative example, and whether the wanted unit and class can keep it apart.
func (l *learner) allowsMessage(m *message) bool {
	if l.options.NonErasing && slices.ContainsFunc(m.tokens, func(t token) bool { return t.is(optional) }) {
		return false
	}
	return len(l.negatives) == 0 && !l.isWidened() || !slices.ContainsFunc(m.layouts, func(layout int32) bool {
		t := l.template(layout, m)
		return !l.allows(t) || l.options.Unit == pattern.Token && l.constantBytes(l.fit(t, l.options)) == 0
	})
}

// lexExemplars finds the layouts and the first messages. Where these are not allowed, it keeps to the lines.
func (l *learner) lexExemplars() {
	var heads []head
	for i := range l.exemplars {
		if s := &l.exemplars[i]; s.pin == notPinned {
			heads = append(heads, head{exemplar: s, ended: s.grain == everything, isWhole: s.grain == everything})
		}
	}
	findHeaders(heads, l.meter)
	var (
		set    messageSet
		header []token
	)
	lexer, places := lexer{lexicon: l.lexicon, literal: l.options.NonErasing}, make([]int, len(heads))
	for i := range heads {
		if !l.meter.Spend(len(heads[i].line)) {
			return
		}
		var start int
		header, start = l.header(&heads[i], header[:0])
		m := lexer.message(heads[i].exemplar, start)
		m.layouts = []int32{int32(l.layouts.add(message{tokens: header}))}
		places[i] = set.add(m)
	}
	l.messages = set.list
	if len(l.negatives) == 0 && !l.isWidened() {
		return
	}
	var allowed messageSet
	barred := make([]bool, len(set.list))
	for i, m := range set.list {
		barred[i] = l.meter.Spend(len(l.negatives)) && !l.allowsMessage(m)
	}
	for i, place := range places {
		if barred[place] {
			allowed.add(lexer.tightMessage(heads[i].exemplar))
		} else {
			allowed.add(*set.list[place])
		}
	}
	l.messages = allowed.list
}

// message lexes what follows a header. A whole line is a name if it has nothing that parts words, or no word.
func (l *lexer) message(s *exemplar, start int) message {
	if s.grain == everything {
		return l.tightMessage(s)
	}
	if tokens := l.firstLine(s, start); tokens != nil {
		return message{tokens: tokens}
	}
	isName := start == 0 && !strings.ContainsAny(s.line, " \t=,;:|，。：")
	if !isName {
		tokens := l.lex(s, start, l.word)
		if start > 0 || l.has(tokens, wordKind) || l.has(tokens, letterKind) || l.has(tokens, spaceKind) {
			return message{tokens: tokens}
		}
	}
	return message{tokens: l.lex(s, start, l.part), isName: true}
}

// firstLine lexes the message of a record that has a header and further lines,
// such as a stack trace, and makes one variable of those. Otherwise it returns nil.
func (l *lexer) firstLine(s *exemplar, start int) []token {
	end := start + strings.IndexByte(s.line[start:], '\n')
	if start == 0 || end < start || only(s.line[end:], space) {
		return nil
	}
	tokens := l.lex(&exemplar{line: s.line[:end], varying: s.varying}, start, l.word)
	if !l.has(tokens, wordKind) {
		return nil
	}
	return append(tokens, l.constant("\n", spaceKind), anyText)
}

func (l *learner) patterns(templates []template) []pattern.Pattern {
	patterns := make([]pattern.Pattern, 0, len(templates))
	for _, t := range templates {
		patterns = append(patterns, l.render(t, l.options))
	}
	return patterns
}
