// Lexing is the prior: it makes a gap of whatever looks like a value, even if
// only one such value was seen. A message is cut at spaces and delimiters into
// fields, and a field is a word or a value as a whole. A line that is one name,
// such as a file's, is cut at every mark instead, so that its parts can stay.

package miner

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// piece is a part of a witness.
type piece struct {
	span
	sort sort
}

type lexer struct {
	*lexicon
	fileNames bool // the lines are names, even those that have spaces
	line      string
	pieces    []piece
	symbols   []symbol
}

// lex returns a witness's template, which is valid until the next call.
func (l *lexer) lex(witness string) template {
	l.line = witness
	split := l.fileNames || !strings.ContainsAny(witness, " \t=,;:|")
	if !split {
		l.cut(l.field)
		l.findValuesBeside()
		l.joinTimes()
		l.joinQuoted()
		l.joinPaths()
		split = !slices.ContainsFunc(l.pieces, func(p piece) bool { return p.sort == wordSort || p.sort == letterSort })
	}
	if split {
		l.cut(l.part)
		l.joinWhere(func(_, between, _ piece) bool { return l.text(between) == "." })
	}
	return l.template(split)
}

// lexTightly returns the most specific template that covers all lines of a witness.
func (l *lexer) lexTightly(witness string) template {
	l.line = witness
	l.cut(func(start int) int {
		end, _ := skip(l.line, start, alnum)
		if end == start {
			return l.part(start)
		}
		l.addAround(span{start, end}, markIn(l.line[start:end]))
		return end
	})
	return l.template(false)
}

func (l *lexer) template(split bool) template {
	l.symbols = l.symbols[:0]
	for _, p := range l.pieces {
		s := gap
		if p.sort != gapSort {
			s = l.intern(l.text(p), p.sort)
		}
		l.symbols = push(l.symbols, s)
	}
	return template{l.symbols, split}
}

func (l *lexer) text(p piece) string { return l.line[p.start:p.end] }

func (l *lexer) add(start, end int, s sort) {
	if start < end {
		l.pieces = append(l.pieces, piece{span{start, end}, s})
	}
}

// addMarks adds each of some ASCII bytes as a mark.
func (l *lexer) addMarks(start, end int) {
	for at := start; at < end; at++ {
		l.add(at, at+1, markSort)
	}
}

// addAround adds a word with a gap for the value in it, if that is not empty.
func (l *lexer) addAround(word, value span) {
	if value.start == value.end {
		l.add(word.start, word.end, wordSort)
		return
	}
	l.add(word.start, word.start+value.start, wordSort)
	l.add(word.start+value.start, word.start+value.end, gapSort)
	l.add(word.start+value.end, word.end, wordSort)
}

// cut divides the line into pieces. At anything but a space, a delimiter or a
// letter that stands alone, it calls read, which returns where to go on.
func (l *lexer) cut(read func(start int) (end int)) {
	l.pieces = l.pieces[:0]
	for at := 0; at < len(l.line); {
		s, size := l.sortAt(at)
		switch s {
		case wordSort:
			at = read(at)
			continue
		case spaceSort:
			end, _ := skip(l.line, at, space)
			size = end - at
		}
		l.add(at, at+size, s)
		at += size
	}
}

// sortAt classifies the character at an offset. Whatever can be part of a field counts as a word's.
func (l *lexer) sortAt(at int) (s sort, size int) {
	switch class := classes[l.line[at]]; {
	case class == space:
		return spaceSort, 1
	case class&delimiter != 0:
		if l.line[at] == '\'' && classAt(l.line, at-1)&letter != 0 && classAt(l.line, at+1)&letter != 0 {
			return wordSort, 1 // an apostrophe
		}
		return markSort, 1
	case class != high:
		return wordSort, 1
	}
	r, size := utf8.DecodeRuneInString(l.line[at:])
	switch {
	case isUnspaced(r):
		return letterSort, size
	case unicode.IsPunct(r) || unicode.IsSpace(r):
		return markSort, size
	}
	return wordSort, size
}

// wordEnd returns the end of the run of characters, from an offset on, that can be part of a field and whose first byte passes a test.
func (l *lexer) wordEnd(at int, wanted func(class uint8) bool) int {
	for at < len(l.line) && wanted(classes[l.line[at]]) {
		s, size := l.sortAt(at)
		if s != wordSort {
			break
		}
		at += size
	}
	return at
}

// part reads a mark, or a run of letters and digits, of a name.
func (l *lexer) part(start int) (end int) {
	end, _ = skip(l.line, start, alnum)
	if end == start || classAt(l.line, end) == high && !hasDigit(l.line[start:end]) {
		end = l.wordEnd(start, func(class uint8) bool { return class&(letter|high) != 0 })
	}
	if end == start {
		l.addMarks(start, start+1)
		return start + 1
	}
	word := l.line[start:end]
	value := markIn(word)
	switch {
	case roleOf(word)&calendar != 0 && isCapitalised(word) && hasDigit(l.line[max(start-len(numberMark), 0):min(end+2, len(l.line))]),
		looksRandom(word), len(word) > 2 && only(word, hexLetter) && followsValue(l.pieces) && l.line[start-1] == '-':
		value = span{0, len(word)}
	case value.start == value.end && hasDigit(word) && !isName(word):
		value, _ = slotAt(word, nextDigit(word, 0))
	}
	l.addAround(span{start, end}, value)
	return end
}

func followsValue(pieces []piece) bool {
	return len(pieces) > 1 && pieces[len(pieces)-2].sort == gapSort
}

// markIn returns the least part of a word that holds its mark, if it has one.
func markIn(word string) span {
	if !hasMark(word) {
		return span{}
	}
	return span{nextDigit(word, 0), strings.LastIndexFunc(word, unicode.IsDigit) + 1}
}

// field reads a field of a message.
func (l *lexer) field(start int) (end int) {
	anyByte := func(uint8) bool { return true }
	end = l.wordEnd(start, anyByte)
	for s := separatorIn(l.line[start:end]); s.end > 0; s = separatorIn(l.line[start:end]) {
		l.trimmed(start, start+s.start)
		l.addMarks(start+s.start, start+s.end)
		start += s.end
	}
	if text := l.line[start:end]; strings.Contains(text, "?") && strings.Contains(text, "/") {
		for end < len(l.line) && strings.IndexByte("=,;|", l.line[end]) >= 0 && classAt(l.line, end+1) != space {
			end = l.wordEnd(end+1, anyByte) // a URL's query
		}
	} else if link := linkIn(text, l.line[end:]); link >= 0 {
		l.trimmed(start, start+link)
		l.addMarks(start+link, start+link+1)
		start += link + 1
	}
	l.trimmed(start, end)
	return end
}

// linkIn returns the offset of the mark that ties a field to what follows it, as in 1->2 and a=1&b=2, or -1.
func linkIn(field, rest string) int {
	switch {
	case strings.HasPrefix(rest, ">") && strings.HasSuffix(field, "-"):
		return len(field) - 1
	case strings.HasPrefix(rest, "="):
		return strings.LastIndexByte(field, '&')
	}
	return -1
}

// trimmed reads a field that may begin and end with punctuation.
func (l *lexer) trimmed(start, end int) {
	from, to := start, start+len(strings.TrimRight(l.line[start:end], ".:!?*"))
	if !strings.ContainsFunc(l.line[start:to], isWordRune) {
		l.addMarks(start, end)
		return
	}
	for strings.IndexByte(":*#@", l.line[from]) >= 0 {
		from++
	}
	l.addMarks(start, from)
	l.segments(from, to)
	l.addMarks(to, end)
}

func isWordRune(r rune) bool { return r >= utf8.RuneSelf || classes[r]&alnum != 0 }

// segments reads the parts of a field between its colons. Values that only colons part are one value.
func (l *lexer) segments(start, end int) {
	field := l.line[start:end]
	address := strings.Count(field, ":") > 1 && hasDigit(field)
	valueEnd := -1
	for at := start; at < end; {
		stop := end
		if i := strings.IndexByte(l.line[at:end], ':'); i >= 0 && !startsLocation(l.line[at:end], i) {
			stop = at + i
		}
		text := l.line[at:stop]
		switch kept, isValue := l.valueIn(text, stop); {
		case text == "":
		case valueEnd >= 0 && (isValue && kept == 0 || address && only(text, digit|hexLetter)):
			for l.pieces[len(l.pieces)-1].sort != gapSort {
				l.pieces = l.pieces[:len(l.pieces)-1]
			}
			l.pieces[len(l.pieces)-1].end, valueEnd = stop, stop
		case isValue || address && only(text, digit|hexLetter):
			l.add(at, at+max(kept-1, 0), wordSort)
			l.addMarks(at+max(kept-1, 0), at+kept)
			l.add(at+kept, stop, gapSort)
			valueEnd = stop
		case !strings.ContainsFunc(text, isWordRune):
			l.addMarks(at, stop)
			valueEnd = -1
		default:
			l.add(at, stop, wordSort)
			valueEnd = -1
		}
		l.addMarks(stop, min(stop+1, end))
		at = stop + 1
	}
}

// valueIn reports whether a text that ends at an offset is a value, and how many of its bytes are a label before that.
func (l *lexer) valueIn(text string, end int) (kept int, isValue bool) {
	called := end < len(l.line) && (l.line[end] == '(' || l.line[end] == '=')
	switch {
	case hasDigit(text):
		return labelLength(text), !isName(text) || isLocation(text) && !called
	case called:
		return 0, false
	}
	start := end - len(text)
	switch role := roleOf(text); {
	case role&absence != 0: // not in "null pointer" or "the cursor is null"
		return 0, start > 0 && (l.line[start-1] != ' ' || classAt(l.line, start-2)&letter == 0)
	case isLocation(text):
		return 0, true
	case isQualifiedClass(text): // unless it is the part that reports, or the exception
		return 0, start > 0 && !strings.HasPrefix(l.line[end:], ":")
	default:
		return 0, role&literal != 0 || only(text, letter) && looksRandom(text)
	}
}

// joinWhere joins two values, and the piece between them, wherever a test passes.
func (l *lexer) joinWhere(test func(left, between, right piece) bool) {
	out := l.pieces[:0]
	for _, p := range l.pieces {
		if n := len(out); n > 1 && p.sort == gapSort && out[n-2].sort == gapSort && test(out[n-2], out[n-1], p) {
			out[n-2].end, out = p.end, out[:n-1]
		} else {
			out = append(out, p)
		}
	}
	l.pieces = out
}

// joinQuoted makes one value of adjacent ones within double quotes.
func (l *lexer) joinQuoted() {
	quotes, counted := 0, 0
	l.joinWhere(func(_, between, _ piece) bool {
		quotes += strings.Count(l.line[counted:between.start], `"`)
		counted = between.start
		return between.sort == spaceSort && quotes%2 == 1
	})
}

// joinPaths makes one value of a path that has spaces or braces in it.
func (l *lexer) joinPaths() {
	l.joinWhere(func(left, between, right piece) bool {
		return l.text(between) == " " && isAbsolute(l.text(left)) && continuesPath(l.text(right))
	})
	for i := 1; i+1 < len(l.pieces); i++ {
		if l.pieces[i].sort != gapSort || l.text(l.pieces[i-1]) != "{" || l.text(l.pieces[i+1]) != "}" {
			continue
		}
		if i > 1 && l.pieces[i-2].sort == gapSort || i+2 < len(l.pieces) && l.pieces[i+2].sort == gapSort {
			l.pieces[i-1].sort, l.pieces[i+1].sort = gapSort, gapSort
		}
	}
}

// joinTimes makes one value of a date and the time that goes with it.
func (l *lexer) joinTimes() {
	out := l.pieces[:0]
	for i := 0; i < len(l.pieces); i++ {
		p := l.pieces[i]
		if last := l.timeEnd(i); last > i {
			p, i = piece{span{p.start, l.pieces[last].end}, gapSort}, last
		}
		out = append(out, p)
	}
	l.pieces = out
}

// timeEnd returns the last piece of the date or time that starts at a piece, or that piece.
func (l *lexer) timeEnd(first int) (last int) {
	const mostParts = 8 // Sat , 18 Jun 2005 02:23:10 AM UTC
	var seen timePart
	last = first
	for i, n := first, 0; i < len(l.pieces) && n < mostParts; n++ {
		part := timePartOf(l.text(l.pieces[i]), l.pieces[i].sort)
		if !part.mayFollow(seen) {
			break
		}
		seen |= part
		if seen.isTime() {
			last = i
		}
		next := i + 1
		for next < len(l.pieces) && next <= i+2 && (l.pieces[next].sort == spaceSort || next == i+1 && l.text(l.pieces[next]) == ",") {
			next++
		}
		if next == i+1 {
			break
		}
		if seen&clockPart != 0 && next == i+2 && l.pieces[i+1].sort == markSort && next < len(l.pieces) && only(l.text(l.pieces[next]), digit) {
			last, next = next, next+2 // a decimal comma
		}
		i = next
	}
	return last
}

// findValuesBeside makes gaps of the fields that only their neighbours show to be
// values: the groups of a hexadecimal dump, and a slash that is the root path.
func (l *lexer) findValuesBeside() {
	const leastGroups = 4
	for i := 0; i < len(l.pieces); i++ {
		if l.isRoot(i) {
			l.pieces[i].sort = gapSort
		}
		run := l.pieces[i : l.lastGroup(i)+1] // with the spaces between the groups
		if len(run) >= 2*leastGroups-1 && slices.ContainsFunc(run, func(p piece) bool { return p.sort == gapSort }) {
			for n := 0; n < len(run); n += 2 {
				run[n].sort = gapSort
			}
		}
		i += len(run) - 1
	}
}

// lastGroup returns the last of the hexadecimal groups that start at a piece, or
// that piece. A group is whole bytes, unless it varied and so has lost its width.
func (l *lexer) lastGroup(first int) (last int) {
	isGroup := func(i int) bool {
		text := l.text(l.pieces[i])
		return only(text, digit|hexLetter) && (len(text)%2 == 0 || hasMark(text))
	}
	last = first
	for last+2 < len(l.pieces) && isGroup(last) && l.pieces[last+1].sort == spaceSort && isGroup(last+2) {
		last += 2
	}
	return last
}

// isRoot reports whether a piece is a slash between a word and a value. Between two of a sort it means "or" or "of".
func (l *lexer) isRoot(i int) bool {
	if i < 2 || i+2 >= len(l.pieces) || l.text(l.pieces[i]) != "/" || l.pieces[i-1].sort != spaceSort || l.pieces[i+1].sort != spaceSort {
		return false
	}
	return l.pieces[i-2].sort == wordSort && roleOf(l.text(l.pieces[i-2]))&unit == 0 && l.pieces[i+2].sort == gapSort
}
