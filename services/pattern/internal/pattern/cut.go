// Cutting a line by types. The pattern's regular expression (GapRE2) defines the
// result. Nearly always the first choice at every step leads to a match, which
// is then the one that the expression prefers, so that is tried first, by hand.
// Both ways take linear time.

package pattern

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// cut sets the values and the fields of a line that the pattern's text matches,
// and reports whether the strict variables allow it. Fields may be nil.
func (p *Pattern) cut(text string, values, fields []Span) bool {
	if p.unit == Token {
		for i := range fields {
			fields[i] = values[p.annotation.fields[i].Gap]
		}
		return true
	}
	return p.cutByFirstChoices(text, values, fields) || p.mayStart(text) && p.cutByRegexp(text, values, fields)
}

func (p *Pattern) cutByFirstChoices(text string, values, fields []Span) bool {
	limit := len(text) - len(p.constants[len(p.gaps)].text)
	at := len(p.constants[0].text)
	for i := range p.annotation.gaps {
		g, next := &p.annotation.gaps[i], &p.constants[i+1]
		start, end := at, -1
		if g.padsBefore {
			at = PaddingEnd(text, at)
		}
		for n := range g.parts {
			each, isLast := &g.parts[n], n == len(g.parts)-1
			valueEnd := -1
			// If only the answer is wanted, any way to cut the line will do.
			if each.recogniser != nil && (each.Strict || values != nil) {
				valueEnd = each.recogniser.End(text, at)
			}
			if isLast {
				end = p.gapEnd(text, valueEnd, i)
			}
			if isLast && end < 0 && !each.Strict && at <= limit {
				// Text is the next choice if every value of the type is too short to reach the constant.
				isTyped := valueEnd >= 0
				valueEnd = p.textEnd(text[:limit], at, i)
				if isTyped && longestRecognisers[each.Type]().End(text, at) >= valueEnd {
					return false
				}
				end = p.gapEnd(text, valueEnd, i)
			}
			if valueEnd < 0 {
				return false
			}
			if each.Name != "" && len(fields) > 0 {
				fields[0] = Span{at, valueEnd}
				fields = fields[1:]
			}
			at = valueEnd
		}
		if end < 0 || next.search != nil { // or the constant's bytes may be part of a character
			return false
		}
		if values != nil {
			values[i] = Span{start, end}
		}
		at = end + len(next.text)
	}
	return true
}

// gapEnd returns where the constant after a gap starts if the gap's last value ends at an offset, or -1.
func (p *Pattern) gapEnd(text string, valueEnd, gap int) int {
	if valueEnd < 0 {
		return -1
	}
	end, next := valueEnd, p.constants[gap+1].text
	if p.annotation.gaps[gap].padsAfter {
		end = PaddingEnd(text, end)
	}
	// Padding gives back as few spaces as the constant needs.
	for !strings.HasPrefix(text[end:], next) || gap+1 == len(p.gaps) && end+len(next) != len(text) {
		if end == valueEnd || text[end-1] > ' ' {
			return -1
		}
		end--
	}
	return end
}

// textEnd returns the end of the shortest text that can be a gap's last part,
// or -1 if there is none or a colour code makes it hard to tell.
func (p *Pattern) textEnd(text string, start, gap int) int {
	g := &p.annotation.gaps[gap]
	from, lacking := Char.skip(text, start, g.parts[len(g.parts)-1].least)
	end := len(text)
	if gap+1 < len(p.gaps) {
		end, _ = p.constants[gap+1].find(text, from)
	}
	if lacking > 0 || end < 0 || strings.IndexByte(text[start:end], '\x1b') >= 0 {
		return -1
	}
	for g.padsAfter && end > from && (text[end-1] == ' ' || text[end-1] == '\t') {
		end--
	}
	return end
}

// mayStart quickly rules out a line whose first value lacks its strict type.
func (p *Pattern) mayStart(text string) bool {
	first := &p.annotation.gaps[0].parts[0]
	return !first.Strict || first.recogniser.End(text, PaddingEnd(text, len(p.constants[0].text))) >= 0
}

func (p *Pattern) cutByRegexp(text string, values, fields []Span) bool {
	var groups []int
	if utf8.ValidString(text) {
		groups = p.annotation.regexp().FindStringSubmatchIndex(text)
	} else {
		groups = p.annotation.regexp().FindReaderSubmatchIndex(&symbolReader{text})
	}
	if groups == nil || values == nil {
		return groups != nil
	}
	field := 0
	for gap := range values {
		groups = groups[2:]
		values[gap] = Span{groups[0], groups[1]}
		for ; field < len(fields) && p.annotation.fields[field].Gap == gap; field++ {
			groups = groups[2:]
			fields[field] = Span{groups[0], groups[1]}
		}
	}
	return true
}

func (p Pattern) compile() *regexp.Regexp {
	var out strings.Builder
	out.WriteString("(?s)^")
	for i, c := range p.constants {
		for symbols := (symbolReader{c.text}); symbols.rest != ""; {
			r, _, _ := symbols.ReadRune()
			fmt.Fprintf(&out, `\x{%X}`, r)
		}
		if i < len(p.gaps) {
			out.WriteString("(" + p.GapRE2(i, func(_ Variable, expression string) string { return "(" + expression + ")" }) + ")")
		}
	}
	return regexp.MustCompile(out.String() + "$")
}

// symbolReader reads a byte that is not UTF-8 as a private character of its
// own, where package regexp would take all such bytes for the same.
type symbolReader struct{ rest string }

func (s *symbolReader) ReadRune() (r rune, size int, err error) {
	const privateUse = 0x10fe00
	r, size = utf8.DecodeRuneInString(s.rest)
	if size == 0 {
		return 0, 0, io.EOF
	}
	if r == utf8.RuneError && size == 1 {
		r = privateUse + rune(s.rest[0])
	}
	s.rest = s.rest[size:]
	return r, size, nil
}
