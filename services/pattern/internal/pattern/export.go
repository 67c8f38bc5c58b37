package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// maxRepeat is the largest count that RE2 allows in x{n}.
const maxRepeat = 1000

// RE2 is an anchored regular expression for the pattern, with a named group for
// each field that captures what matching gives. RE2 cannot name a byte that is
// not UTF-8, so U+FFFD stands for one, as it does in Go's regexp.
func (p Pattern) RE2() string {
	capture := func(field Variable, expression string) string { return "(?P<" + field.Name + ">" + expression + ")" }
	if p.unit == Token {
		return p.tokenExpression(capture)
	}
	return "(?s)" + p.charExpression(capture)
}

// Grok is RE2 in the syntax that the grok libraries share. Of their named
// patterns it uses DATA alone, since the others cut values elsewhere than our types do.
func (p Pattern) Grok() string {
	capture := func(field Variable, expression string) string {
		if expression == ".*?" {
			return "%{DATA:" + field.Name + "}"
		}
		return "(?<" + field.Name + ">" + expression + ")"
	}
	if p.unit == Token {
		return p.tokenExpression(capture)
	}
	return p.charExpression(capture)
}

func (p Pattern) charExpression(capture func(Variable, string) string) string {
	var out strings.Builder
	out.WriteString("^")
	for i := range p.gaps {
		out.WriteString(quoteRE2(p.constants[i].text) + p.GapRE2(i, capture))
	}
	return out.String() + quoteRE2(p.constants[len(p.gaps)].text) + "$"
}

func (p Pattern) tokenExpression(capture func(Variable, string) string) string {
	fields := p.Fields()
	var out strings.Builder
	out.WriteString(`^\s*`)
	separator := "" // none before the first token
	for i, c := range p.constants {
		for _, token := range c.search.symbols {
			out.WriteString(separator + quoteRE2(token))
			separator = `\s+`
		}
		if i == len(p.gaps) {
			break
		}
		value := `\S+` + atLeast(`(?:\s+\S+)`, max(p.gaps[i]-1, 0))
		for ; len(fields) > 0 && fields[0].Gap == i; fields = fields[1:] {
			value = capture(fields[0], value)
		}
		switch {
		case p.gaps[i] > 0:
			out.WriteString(separator + value)
			separator = `\s+`
		case separator == "" && p.symbols > 0:
			out.WriteString(`(?:` + value + `\s+)??`)
		default:
			out.WriteString(`(?:` + separator + value + `)??`)
		}
	}
	return out.String() + `\s*$`
}

// atLeast repeats an atom n or more times, as few as possible.
func atLeast(atom string, n int) string {
	whole := strings.Repeat(fmt.Sprintf("%s{%d}", atom, maxRepeat), n/maxRepeat)
	n %= maxRepeat
	switch n {
	case 0:
		return whole + atom + "*?"
	case 1:
		return whole + atom + "+?"
	}
	return fmt.Sprintf("%s%s{%d,}?", whole, atom, n)
}

func quoteRE2(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || r == unicode.ReplacementChar {
			fmt.Fprintf(&out, `\x{%X}`, r)
		} else {
			out.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return out.String()
}

// Glob is the pattern as fnmatch(3) without flags and the shell's case read it.
// Special characters are quoted by brackets, which all dialects understand. An
// opening parenthesis is special under bash's extglob.
func (p Pattern) Glob() (string, error) {
	if p.unit == Token {
		return "", errors.New("a glob cannot count tokens; export a pattern over tokens as RE2")
	}
	quote := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "(", "[(]", `\`, `[\\]`)
	var out strings.Builder
	for i, least := range p.gaps {
		out.WriteString(quote.Replace(p.constants[i].text) + strings.Repeat("?", least) + "*")
	}
	return out.String() + quote.Replace(p.constants[len(p.gaps)].text), nil
}
