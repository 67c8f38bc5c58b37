// The notation: <*> is any string, <+> a non-empty one, <+3> one of at least
// three symbols, and <xE9> a byte. A literal < is written <<> where it would
// otherwise begin one of these forms. All else stands for itself.

package pattern

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxGap bounds the length that the notation may ask of a gap. No line is longer.
const MaxGap = 1 << 28

// form returns the special form that a text begins with, or "".
func form(text string) string {
	if len(text) < 3 || text[0] != '<' {
		return ""
	}
	end := 2
	switch text[1] {
	case '*', '<':
	case '+':
		for end < len(text) && '0' <= text[end] && text[end] <= '9' {
			end++
		}
	case 'x':
		end = 4
		if len(text) < end || strings.Trim(text[2:end], "0123456789ABCDEFabcdef") != "" {
			return ""
		}
	default:
		return ""
	}
	if end == len(text) || text[end] != '>' {
		return ""
	}
	return text[:end+1]
}

// Parse reads the notation. Over tokens, white space must set gaps off from constants.
func Parse(unit Unit, notation string) (Pattern, error) {
	b := Builder{Unit: unit}
	var text []byte // since the last gap
	for at := 0; at < len(notation); {
		f := form(notation[at:])
		switch {
		case f == "":
			f = notation[at : at+1]
			text = append(text, f...)
		case f == "<<>":
			text = append(text, '<')
		case f[1] == 'x':
			code, _ := strconv.ParseUint(f[2:4], 16, 8) // form has checked the digits
			text = append(text, byte(code))
		default:
			if unit == Token && insideToken(text, notation[at+len(f):]) {
				return Pattern{}, fmt.Errorf("the %s at byte %d lies inside a token; set it off with spaces", f, at+1)
			}
			b.Constant(string(text))
			b.Gap(gapLength(f))
			if b.gaps[len(b.gaps)-1] > MaxGap {
				return Pattern{}, fmt.Errorf("the gap at byte %d asks for more than %d symbols", at+1, MaxGap)
			}
			text = text[:0]
		}
		at += len(f)
	}
	b.Constant(string(text))
	return b.Pattern(), nil
}

func insideToken(before []byte, after string) bool {
	gapFollows := form(after) != "" && (after[1] == '*' || after[1] == '+')
	return len(before) > 0 && !isSpace(before[len(before)-1]) || after != "" && !isSpace(after[0]) && !gapFollows
}

// gapLength reads a gap's form. One that is too long comes out just above MaxGap.
func gapLength(form string) int {
	switch form {
	case "<*>":
		return 0
	case "<+>":
		return 1
	}
	least, err := strconv.Atoi(form[2 : len(form)-1])
	if err != nil {
		return MaxGap + 1
	}
	return min(least, MaxGap+1)
}

// MustParse is Parse for notation that is known to be right.
func MustParse(unit Unit, notation string) Pattern {
	p, err := Parse(unit, notation)
	if err != nil {
		panic(err)
	}
	return p
}

// String is the notation of the pattern. It is valid UTF-8.
func (p Pattern) String() string {
	var out []byte
	separate := func() {
		if p.unit == Token && len(out) > 0 {
			out = append(out, ' ')
		}
	}
	for i, c := range p.constants {
		if c.text != "" {
			separate()
			out = appendConstant(out, c.text)
		}
		if i < len(p.gaps) {
			separate()
			out = appendGap(out, p.gaps[i])
		}
	}
	return string(out)
}

func appendConstant(out []byte, text string) []byte {
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case r == unicode.ReplacementChar && size == 1:
			out = fmt.Appendf(out, "<x%02X>", text[at])
		case r == '<' && form(text[at:]) != "":
			out = append(out, "<<>"...)
		default:
			out = append(out, text[at:at+size]...)
		}
		at += size
	}
	return out
}

func appendGap(out []byte, least int) []byte {
	switch least {
	case 0:
		return append(out, "<*>"...)
	case 1:
		return append(out, "<+>"...)
	}
	return fmt.Appendf(out, "<+%d>", least)
}
