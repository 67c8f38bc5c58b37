// Package safe shows users' text so that it cannot pass for anything else: not
// for a terminal's escape sequence, a second line, or two symbols.
package safe

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns text with each control character, invisible character and byte
// that is not UTF-8 written as a Go escape. Tabs stay.
func Line(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == '\t' || strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(text[:size])
		} else {
			quoted := strconv.Quote(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return b.String()
}

// Symbol returns a name as it is if it reads as one word, and otherwise quoted.
func Symbol(name string) string {
	odd := func(r rune) bool { return r == '"' || r == utf8.RuneError || r == ' ' || !unicode.IsPrint(r) }
	if name == "" || strings.ContainsFunc(name, odd) {
		return strconv.Quote(name)
	}
	return name
}

// Word returns a word's symbols with spaces between them.
func Word(symbols []string) string {
	if len(symbols) == 0 {
		return "(the empty word)"
	}
	shown := make([]string, len(symbols))
	for i, s := range symbols {
		shown[i] = Symbol(s)
	}
	return strings.Join(shown, " ")
}

// Short cuts text to at most n characters, the last of them an ellipsis.
func Short(text string, n int) string {
	if utf8.RuneCountInString(text) <= n {
		return text
	}
	end := 0
	for range n - 1 {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	return text[:end] + "…"
}
