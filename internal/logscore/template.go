// Labellers disagree on punctuation: is 10.0.0.1:80 one variable or two? So two
// templates count as equal if they have the same words, and variables between the same words.

package logscore

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// hole stands for each byte of a value.
const hole = "\x00"

// form is what a pattern's notation gives a meaning, but for the bytes that are not UTF-8.
var form = regexp.MustCompile(`<\*>|<\+\d*>|<<>`)

// mask returns a line with holes for its values, and whether its match spells it.
func mask(m Match, line string) (masked string, ok bool) {
	if m.Pattern == nil {
		return "", false
	}
	var rebuilt, out strings.Builder
	text, values, done := *m.Pattern, m.Values, 0
	for _, place := range form.FindAllStringIndex(text, -1) {
		constant, value := text[done:place[0]], ""
		if text[place[0]:place[1]] == "<<>" {
			constant += "<"
		} else if len(values) > 0 {
			value = values[0]
			values = values[1:]
		}
		rebuilt.WriteString(constant + value)
		out.WriteString(constant + strings.Repeat(hole, len(value)))
		done = place[1]
	}
	return out.String() + text[done:], rebuilt.String()+text[done:] == line
}

// words returns the words of a masked line, and one hole for each run of holes, each followed by a space.
func words(masked string) string {
	var out []byte
	inWord, afterHole := false, false
	for _, r := range masked + " " {
		isWord := unicode.IsLetter(r) || unicode.IsNumber(r)
		if inWord && !isWord {
			out = append(out, ' ')
		}
		if isWord {
			out = utf8.AppendRune(out, r)
			afterHole = false
		} else if r == 0 && !afterHole {
			out = append(out, hole+" "...)
			afterHole = true
		}
		inWord = isWord
	}
	return string(out)
}
