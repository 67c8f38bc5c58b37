package pattern

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Unit says how a text is cut into symbols.
type Unit uint8

const (
	// Char makes a symbol of each UTF-8 character, and of each byte that is part of none.
	Char Unit = iota
	// Token makes a symbol of each run of bytes between white space, which only separates.
	Token
)

// isSpace is RE2's \s.
func isSpace(b byte) bool {
	return b <= ' ' && (b == ' ' || b == '\t' || b == '\n' || b == '\f' || b == '\r')
}

// next finds the first symbol at or after an offset. If there is none, start equals end.
func (u Unit) next(text string, from int) (start, end int) {
	if u == Char {
		_, size := utf8.DecodeRuneInString(text[from:])
		return from, from + size
	}
	start = from
	for start < len(text) && isSpace(text[start]) {
		start++
	}
	end = start
	for end < len(text) && !isSpace(text[end]) {
		end++
	}
	return start, end
}

// previous finds the last symbol that ends at or before an offset.
func (u Unit) previous(text string, to int) (start, end int) {
	if u == Char {
		_, size := utf8.DecodeLastRuneInString(text[:to])
		return to - size, to
	}
	end = to
	for end > 0 && isSpace(text[end-1]) {
		end--
	}
	start = end
	for start > 0 && !isSpace(text[start-1]) {
		start--
	}
	return start, end
}

// skip passes over n symbols, or as many as there are, and returns how many were lacking.
func (u Unit) skip(text string, from, n int) (to, lacking int) {
	for ; u == Char && n >= 8 && from+8 <= len(text) && isASCII(text[from:from+8]); n -= 8 {
		from += 8
	}
	for ; n > 0 && from < len(text); n-- {
		if u == Char && text[from] < utf8.RuneSelf {
			from++
			continue
		}
		start, end := u.next(text, from)
		from = end
		if start == end {
			break
		}
	}
	return from, n
}

// isASCII tests eight bytes at once.
func isASCII(text string) bool {
	return (text[0]|text[1]|text[2]|text[3]|text[4]|text[5]|text[6]|text[7])&utf8.RuneSelf == 0
}

// Symbols yields the symbols of a text.
func (u Unit) Symbols(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, end := u.next(text, 0); start < end; start, end = u.next(text, end) {
			if !yield(text[start:end]) {
				return
			}
		}
	}
}

// Count is the number of symbols in a text.
func (u Unit) Count(text string) int {
	if u == Char {
		return utf8.RuneCountInString(text)
	}
	n := 0
	for range u.Symbols(text) {
		n++
	}
	return n
}

// Join is the text made of the given symbols.
func (u Unit) Join(symbols []string) string {
	if u == Char {
		return strings.Join(symbols, "")
	}
	return strings.Join(symbols, " ")
}

// Normal is the one text among those that have the same symbols. Over tokens, it is single-spaced.
func (u Unit) Normal(text string) string {
	if u == Char {
		return text
	}
	for i := range len(text) {
		if isSpace(text[i]) && (text[i] != ' ' || i == 0 || i+1 == len(text) || text[i-1] == ' ') {
			return u.Join(slices.Collect(u.Symbols(text)))
		}
	}
	return text
}

// trim drops the white space at the ends of a span of tokens.
func (u Unit) trim(text string, s Span) Span {
	if u == Token {
		for s.Start < s.End && isSpace(text[s.Start]) {
			s.Start++
		}
		for s.Start < s.End && isSpace(text[s.End-1]) {
			s.End--
		}
	}
	return s
}
