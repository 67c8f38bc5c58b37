// A template is the tokens of a whole line: a layout, then a message. This file
// makes it a pattern of the wanted unit and class, with named variables.

package miner

import (
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// template has a variable wherever padding may stand, and so no token has a flag for it.
type template []token

// template puts a message behind a header. If the message has too few constants
// to be told by, its variables are strict, so that it is no catch-all.
func (l *learner) template(layout int32, m *message) (t template) {
	header := l.layouts.list[layout].tokens
	isBare := l.frame(m, nil) < 1 || len(header) > 0 && !l.has(m.tokens, wordKind) && !l.has(m.tokens, letterKind)
	for i, each := range slices.Concat(header, m.tokens) {
		padding := each.flags
		each.flags &^= paddedBefore | paddedAfter
		at := i - len(header)
		if at >= 0 && each.isVariable() && each.fillings == 0 && !each.is(optional) && (isBare || l.isWholeMessage(m, at)) {
			each.flags |= strict
			// These types could take some codes of a slot, and not others. So could Values, in a coarse summary.
			if each.typ == pattern.Text || each.typ == pattern.ID || each.typ == pattern.Address {
				each.typ = pattern.Word
				if l.isFine {
					each.typ = pattern.Values
				}
			}
		}
		if padding&paddedBefore != 0 {
			t = push(t, blank)
		}
		t = push(t, each)
		if padding&paddedAfter != 0 {
			t = push(t, blank)
		}
	}
	return t
}

// isWholeMessage reports whether a token is all that msg="…" holds.
func (l *learner) isWholeMessage(m *message, at int) bool {
	return l.closing(m.tokens, at-1) == at+1 && l.placeOf(m, span{at, at + 1}) == messagePlace
}

// loosened returns the template without strict variables, whose language is that of its text.
func (t template) loosened() (out template) {
	for _, each := range t {
		each.flags &^= strict
		if each.typ == pattern.Blank || each.typ == pattern.Word || each.typ == pattern.Values {
			each.typ = pattern.Text
		}
		out = push(out, each)
	}
	return out
}

// fit widens a template's variables as far as the wanted unit and class need.
func (x *lexicon) fit(t template, o *Options) template {
	if o.NonErasing {
		t = x.withoutOptional(t)
	}
	t = x.clearOfMarks(t)
	if o.Unit == pattern.Token {
		t = x.wholeFields(t)
	}
	return t
}

// render makes a template a pattern of the wanted unit and class that matches at least as much.
func (x *lexicon) render(t template, o *Options) pattern.Pattern {
	t = x.fit(t, o)
	b := pattern.Builder{Unit: o.Unit}
	var (
		text      []byte // since the last variable
		variables []pattern.Variable
		gap       = -1
	)
	for i, each := range t {
		text = append(text, x.entries[each.id].text...)
		if !each.isVariable() {
			continue
		}
		if gap < 0 || len(text) > 0 {
			gap++
		}
		b.Constant(string(text))
		text = text[:0]
		if each.is(optional) || o.Erasing {
			b.Gap(0)
		} else {
			b.Gap(1)
		}
		variables = append(variables, pattern.Variable{Gap: gap, Name: x.nameOf(t, i), Type: each.typ, Strict: each.is(strict)})
	}
	b.Constant(string(text))
	p := b.Pattern()
	if o.Unit == pattern.Token {
		return p // its gaps take in their neighbours, and each other
	}
	// A pattern that is too large to have variables does without.
	p, _ = p.WithVariables(withDistinctNames(variables))
	return p
}

// clearOfMarks makes each variable take in the tokens beside it that could match part of a witness's mark.
func (x *lexicon) clearOfMarks(t template) template {
	out := make(template, 0, len(t))
	for _, each := range t {
		text := x.entries[each.id].text
		isInMark := text == "\x1b" || strings.Contains(text, privateUse)
		if isInMark || x.at(out, len(out)-1).kind == variableKind && classAt(text, 0) == digit {
			each = anyText
		}
		for each.isVariable() {
			before := x.at(out, len(out)-1).text
			if classAt(before, len(before)-1) != digit {
				break
			}
			out = out[:len(out)-1]
			each = anyText
		}
		out = push(out, each)
	}
	return out
}

// withoutOptional makes each optional variable take in the nearest token that is not a space.
func (x *lexicon) withoutOptional(t template) (out template) {
	for i := 0; i < len(t); i++ {
		if !t[i].is(optional) {
			out = push(out, t[i])
			continue
		}
		before := len(out)
		for before > 0 && x.at(out, before-1).kind == spaceKind {
			before--
		}
		if before > 0 {
			out = push(out[:before-1], anyText)
			continue
		}
		for i < len(t) && (t[i].is(optional) || x.at(t, i).kind == spaceKind) {
			i++
		}
		out = push(out, anyText)
	}
	return out
}

// wholeFields widens each variable to the spaces around it.
func (x *lexicon) wholeFields(t template) (out template) {
	for start := 0; start < len(t); {
		end := start + 1
		for x.at(t, start).kind != spaceKind && x.at(t, end).kind != spaceKind {
			end++
		}
		if field := t[start:end]; len(field) > 1 && x.has(field, variableKind) {
			out = append(out, x.variableFor(field))
		} else {
			out = append(out, field...)
		}
		start = end
	}
	return out
}
