package minl

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// symbol is a character's code point, rawByte plus a byte that is not UTF-8, or
// a token's number. Negative symbols occur in no line.
type symbol = int32

const rawByte = utf8.MaxRune + 1

// alphabet turns text into symbols and back.
type alphabet struct {
	unit    pattern.Unit
	numbers map[string]symbol
	tokens  []string
}

func (a *alphabet) encode(word []symbol, text string) []symbol {
	if a.unit == pattern.Token {
		for token := range a.unit.Symbols(text) {
			word = append(word, a.number(token))
		}
		return word
	}
	word = slices.Grow(word, len(text))
	for i, r := range text {
		if r == utf8.RuneError {
			if _, size := utf8.DecodeRuneInString(text[i:]); size == 1 {
				r = rawByte + symbol(text[i])
			}
		}
		word = append(word, r)
	}
	return word
}

func (a *alphabet) number(token string) symbol {
	number, known := a.numbers[token]
	if !known {
		number = symbol(len(a.tokens))
		a.numbers[token], a.tokens = number, append(a.tokens, token)
	}
	return number
}

func (a *alphabet) decode(word []symbol) string {
	text := make([]byte, 0, len(word))
	for _, s := range word {
		switch {
		case a.unit == pattern.Token:
			text = append(append(text, a.tokens[s]...), ' ')
		case s >= rawByte:
			text = append(text, byte(s-rawByte))
		default:
			text = utf8.AppendRune(text, s)
		}
	}
	return string(text)
}

// standsAlone reports whether a symbol means something to a reader by itself,
// as a token or a punctuation mark does, and an ASCII letter or digit does not.
func (a *alphabet) standsAlone(s symbol) bool {
	return a.unit == pattern.Token || s >= utf8.RuneSelf || !unicode.IsLetter(s) && !unicode.IsDigit(s)
}

// shape is a pattern in symbols. It has one more constant than gaps.
type shape struct {
	constants [][]symbol
	gaps      []int
}

func (a *alphabet) shapeOf(p pattern.Pattern) shape {
	s := shape{constants: [][]symbol{a.encode(nil, p.Constant(0))}}
	for i := range p.Gaps() {
		s.gaps = append(s.gaps, p.Gap(i))
		s.constants = append(s.constants, a.encode(nil, p.Constant(i+1)))
	}
	return s
}

func (a *alphabet) patternOf(s shape) pattern.Pattern {
	b := pattern.Builder{Unit: a.unit}
	for i, constant := range s.constants {
		b.Constant(a.decode(constant))
		if i < len(s.gaps) {
			b.Gap(s.gaps[i])
		}
	}
	return b.Pattern()
}
