// Loki's pattern syntax has literals, <name> and <_>. A capture runs up to the
// first occurrence of the literal after it, and there is no way to escape.

package pattern

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

var lokiCapture = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[A-Za-z_]\w*>`) })

// inTime has the marks that can stand inside a time.
const inTime = " \t,.:/+-_"

// Loki is the pattern for Loki's pattern parser, or an error that says why there is none.
//
// A time can hold the mark that follows it, and Loki would then cut it short and
// shift all later fields. So a time is skipped, with whatever follows it up to
// a constant that no time holds. Loki keeps each line's time anyway.
func (p Pattern) Loki() (string, error) {
	if p.unit == Token {
		return "", errors.New("it is a pattern over tokens")
	}
	for _, c := range p.constants {
		if !utf8.ValidString(c.text) || lokiCapture().MatchString(c.text) {
			return "", errors.New("its text looks like a capture, or is not UTF-8")
		}
	}
	variables := make([][]Variable, len(p.gaps))
	for _, v := range p.AllVariables() {
		variables[v.Gap] = append(variables[v.Gap], v)
	}
	var out strings.Builder
	out.WriteString(p.constants[0].text)
	captures := false
	skipping := false
	for gap, parts := range variables {
		next := p.constants[gap+1].text
		ambiguous := gap+1 < len(p.gaps) && strings.Trim(next, inTime) == ""
		for _, v := range parts {
			skipping = skipping || ambiguous && (v.Type == Time || v.Type == CompactTime)
		}
		if skipping && ambiguous {
			continue
		}
		name := parts[0].Name
		if skipping || len(parts) > 1 || name == "" {
			name = "_"
		}
		out.WriteString("<" + name + ">" + next)
		captures = captures || name != "_"
		skipping = false
	}
	if !captures {
		return "", errors.New("it has no field that Loki could capture")
	}
	return out.String(), nil
}
