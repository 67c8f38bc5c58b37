// The lexer is the first part of the miner. It makes a variable of whatever a
// table of typed recognisers takes for a value, even if only one such value was
// seen, and cuts the rest into words, spaces and marks. A line that is one name,
// such as a file's, is cut at every mark and digit instead, so that its parts stay.

package miner

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// longestValue bounds what a recogniser reads, which keeps lexing linear.
const longestValue = 2048

// lexer cuts one exemplar at a time.
type lexer struct {
	*lexicon
	line    string
	varying []slot // those not passed yet
	foreign int    // the next character outside ASCII that no value holds
	tokens  []token
	padded  bool // a colour code, or a message's indentation, has come since the last token
	literal bool // padding is a constant like any other, as the class has no variable for it
}

// lex returns the tokens of an exemplar from an offset on, which are valid until the
// next call. At each character that is no space, it calls read, which returns where to go on.
func (l *lexer) lex(s *exemplar, from int, read func(at int) int) []token {
	*l = lexer{lexicon: l.lexicon, literal: l.literal, line: s.line, varying: s.varying, foreign: -1, tokens: l.tokens[:0]}
	for at := from; at < len(l.line); {
		end, _ := skip(l.line, at, space)
		colour := pattern.ColourEnd(l.line, at)
		isColour := colour >= 0 && !l.varies(span{at, colour})
		switch {
		case isColour && l.literal:
			end = colour
			l.add(span{at, end}, markKind)
		case isColour:
			end = colour
			l.padded = true
		case end == at:
			end = read(at)
		case at == from && from > 0 && end < len(l.line) && end == pattern.PaddingEnd(l.line, at) && !l.literal:
			l.padded = true
		default:
			l.add(span{at, end}, spaceKind)
		}
		at = end
	}
	if !only(l.line[from:], space) && !slices.ContainsFunc(l.tokens, func(t token) bool { return l.entries[t.id].kind != spaceKind }) {
		return append(l.tokens[:0], blank) // there is nothing but colour
	}
	if l.padded {
		l.tokens[len(l.tokens)-1].flags |= paddedAfter
	}
	return l.tokens
}

// varies reports whether a span holds part of a slot that varies. Spans must come in order.
func (l *lexer) varies(s span) bool {
	for len(l.varying) > 0 && l.varying[0].end <= s.start {
		l.varying = l.varying[1:]
	}
	return len(l.varying) > 0 && l.varying[0].start < s.end
}

// add appends a constant, or a variable if its text varies.
func (l *lexer) add(s span, k kind) {
	if s.start == s.end {
		return
	}
	if l.varies(s) {
		l.addVariable(s, pattern.Text)
		return
	}
	t := l.constant(l.line[s.start:s.end], k)
	if k == spaceKind && l.at(l.tokens, len(l.tokens)-1).kind == variableKind {
		t = l.constant(l.line[s.end-1:s.end], k) // padding belongs to the value that it aligns
	}
	if l.padded {
		t.flags |= paddedBefore
		l.padded = false
	}
	l.tokens = append(l.tokens, t)
}

// addVariable appends a variable. It has the given type, or else a number's or an id's, if matching would cut it there.
func (l *lexer) addVariable(s span, typ pattern.Type) {
	// Padding belongs to the value that it aligns.
	last := len(l.tokens) - 1
	switch before := l.at(l.tokens, last); {
	case before.kind != spaceKind:
	case isOneOf(l.at(l.tokens, last-1), "[", "(") && strings.Trim(before.text, " ") == "" && classAt(l.line, s.end) != space:
		l.tokens = l.tokens[:last]
	case len(before.text) > 1:
		l.tokens[last].id = l.constant(before.text[:1], spaceKind).id
	}
	t := anyText
	for _, each := range [...]pattern.Type{typ, pattern.Number, pattern.ID} {
		if t.typ == pattern.Text && each.End(l.line[:min(s.end+longestValue, len(l.line))], s.start) == s.end {
			t.typ = each
		}
	}
	if t.typ == pattern.Number && l.varies(s) && l.varying[0].isCode {
		t.typ = pattern.ID
	}
	if name := nameInID(l.line[s.start:s.end]); name != "" && t.typ != pattern.Path {
		t.name = l.constant(name, wordKind).id
	}
	l.tokens = push(l.tokens, t)
	l.padded = false
}

// nameInID returns what an id tells of itself: the blk of blk_17, or that 35ms is a duration.
func nameInID(id string) string {
	stem, _ := skip(id, 0, letter)
	unit := strings.TrimLeft(id, "0123456789.")
	switch {
	case stem > 1 && stem < len(id) && id[stem] == '_':
		return id[:stem]
	case unit == id || english.RoleOf(unit)&english.Unit == 0:
	case len(unit) <= len("µs") && strings.HasSuffix(unit, "s"):
		return "duration"
	case strings.HasSuffix(unit, "B"):
		return "size"
	}
	return ""
}

// kindAt classifies the character at an offset.
func kindAt(line string, at int) (k kind, size int) {
	if at >= len(line) {
		return spaceKind, 0
	}
	if line[at] < utf8.RuneSelf {
		if classes[line[at]]&alnum != 0 || line[at] == '_' {
			return wordKind, 1
		}
		return markKind, 1
	}
	r, size := utf8.DecodeRuneInString(line[at:])
	switch {
	case isUnspaced(r):
		return letterKind, size
	case unicode.IsPunct(r) || unicode.IsSpace(r):
		return markKind, size
	}
	return wordKind, size
}

// wordEnd returns the end of the letters and digits from an offset on, and of those that single marks tie to them.
func wordEnd(line string, start int) int {
	for at := start; ; {
		k, size := kindAt(line, at)
		if at > start && strings.HasPrefix(line[at:], "++") {
			size = len("++")
		} else if k != wordKind {
			if at == start || size != 1 || strings.IndexByte("-./@$+'", line[at]) < 0 {
				return at
			}
			if next, _ := kindAt(line, at+1); next != wordKind || line[at] == '\'' && classAt(line, at+1)&letter == 0 {
				return at
			}
		}
		at += size
	}
}

// word reads a value, a word or a mark of a sentence.
func (l *lexer) word(start int) (end int) {
	end = wordEnd(l.line, start)
	mayStart := end > start || classAt(l.line, start-1)&alnum == 0 && strings.IndexByte(`-+/\.~:[`, l.line[start]) >= 0
	value, typ := span{}, pattern.Text
	if mayStart {
		value, typ = l.value(start)
	}
	if value.end < end && (l.varies(span{start, end}) || classAt(l.line, start) == digit) {
		value = span{start, end}
		typ = pattern.ID
	}
	switch {
	case value.end < max(end, start+1) && end == start:
		return l.mark(start)
	case value.end < end:
		l.add(span{start, end}, wordKind)
		return end
	case typ == pattern.ID:
		value.end -= extensionLength(l.line[start:value.end])
		if label := start + labelLength(l.line[start:value.end]); label > start && !l.varies(span{start, label}) {
			l.add(span{start, label - 1}, wordKind)
			l.add(span{label - 1, label}, markKind)
			value.start = label
		}
	}
	l.addVariable(value, typ)
	return value.end
}

// value returns the longest value that starts at an offset, or an empty span.
func (l *lexer) value(start int) (longest span, typ pattern.Type) {
	if l.foreign < start {
		l.foreign = start
		for l.foreign < len(l.line) {
			k, size := kindAt(l.line, l.foreign)
			if k != wordKind && size > 1 {
				break
			}
			l.foreign += size
		}
	}
	text := l.line[:min(l.foreign, start+longestValue)]
	longest = span{start, start}
	for _, r := range recognisers {
		match := span{start, r.end(text, start)}
		if match.end > longest.end && classAt(l.line, match.end)&alnum == 0 && (r.isValue == nil || r.isValue(l.line, match)) {
			longest = match
			typ = r.typ
		}
	}
	return longest, typ
}

// labelLength is the length of the word and mark that label a number, as in node-17, CPU#0 and core.1234, or 0.
func labelLength(text string) int {
	end, seen := skip(text, 0, letter)
	if seen&nonHex == 0 || end < 2 || end+1 >= len(text) || text[end] != '-' && text[end] != '#' && (text[end] != '.' || !only(text[end+1:], digit)) {
		return 0
	}
	word, inWord := skip(text, end+1, alnum)
	if inWord&digit == 0 || strings.ContainsAny(text[word:], "./") {
		return 0
	}
	return end + 1
}

// mark reads one character that is no part of a word, or a row of dots or the like.
func (l *lexer) mark(start int) (end int) {
	k, size := kindAt(l.line, start)
	end = start + size
	for strings.IndexByte(".-*#:", l.line[start]) >= 0 && end < len(l.line) && l.line[end] == l.line[start] {
		end++
	}
	if size == 1 {
		k = markKind
	}
	l.add(span{start, end}, k)
	return end
}

// part reads a number, a code, a run of letters or a mark of a name.
func (l *lexer) part(start int) (end int) {
	end, seen := skip(l.line, start, alnum)
	if seen&digit == 0 {
		for k, size := kindAt(l.line, end); k == wordKind && l.line[end] != '_' && classes[l.line[end]] != digit; k, size = kindAt(l.line, end) {
			end += size
		}
		if end == start {
			return l.mark(start)
		}
		l.add(span{start, end}, wordKind)
		return end
	}
	first, _ := skip(l.line, start, letter)
	number := slotAt(l.line, start, first).span
	if !l.varies(span{start, end}) && !isNoName(l.line, span{start, end}) {
		number = span{first, first} // it stays, but apart from its letters
	}
	l.add(span{start, number.start}, wordKind)
	if number.start == number.end {
		l.add(span{first, end}, wordKind)
		return end
	}
	if n := len(l.tokens); l.at(l.tokens, n-1).text == "." && l.at(l.tokens, n-2).kind == variableKind {
		l.tokens = l.tokens[:n-1] // a version, or a decimal fraction
	}
	l.addVariable(number, pattern.Number)
	return number.end
}

// tightly reads so that only the slots that vary become variables.
func (l *lexer) tightly(start int) (end int) {
	end, _ = skip(l.line, start, alnum)
	if end == start {
		return l.mark(start)
	}
	if l.varies(span{start, end}) {
		value := span{max(start, l.varying[0].start), min(end, l.varying[0].end)}
		l.add(span{start, value.start}, wordKind)
		l.addVariable(value, pattern.Text)
		return value.end
	}
	l.add(span{start, end}, wordKind)
	return end
}

// extensionLength is the length of the dot and the letters that follow a number in a file's name, as in 12.png, or 0.
func extensionLength(text string) int {
	const longest = len(".xlsx")
	dot := strings.LastIndexByte(text, '.')
	if dot < 0 || len(text)-dot > longest || !only(text[:dot], digit|joiner) || classAt(text, dot+1)&letter == 0 {
		return 0
	}
	return len(text) - dot
}
