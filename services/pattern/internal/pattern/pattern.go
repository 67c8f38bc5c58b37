// Package pattern is the algebra of regular patterns (Uemura and Sato): strings
// of constants and variables in which no variable occurs twice.
//
// A run of variables is a gap G(n), which stands for any n or more symbols. A
// Pattern is always canonical: constants and gaps alternate, and only the
// first and the last constant may be empty. Over three or more symbols, equal
// languages have equal canonical forms.
package pattern

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"unicode/utf8"
)

// Pattern is an immutable regular pattern. A Builder or Parse makes one.
type Pattern struct {
	constants []constant // one more than gaps
	gaps      []int      // the least number of symbols in each
	symbols   int        // in all constants
	unit      Unit

	annotation *annotation // or nil
}

// constant is a run of constant symbols.
type constant struct {
	text string // tokens are joined by single spaces
	// search is set where an occurrence of the bytes need not be one of the
	// symbols, or the other way round: for tokens, and for invalid UTF-8.
	search *search
}

// Builder makes a canonical pattern from constants and gaps in any sequence.
// Its zero value builds a pattern over characters.
type Builder struct {
	Unit      Unit
	constants []string
	gaps      []int
	open      []byte // the constant after the last gap
}

// Constant appends the symbols of a text.
func (b *Builder) Constant(text string) {
	if b.Unit == Char {
		b.open = append(b.open, text...)
		return
	}
	for token := range Token.Symbols(text) {
		if len(b.open) > 0 {
			b.open = append(b.open, ' ')
		}
		b.open = append(b.open, token...)
	}
}

// Gap appends a gap of at least so many symbols. Adjacent gaps become one.
func (b *Builder) Gap(least int) {
	if len(b.gaps) > 0 && len(b.open) == 0 {
		b.gaps[len(b.gaps)-1] += least
		return
	}
	b.constants = append(b.constants, string(b.open))
	b.gaps = append(b.gaps, least)
	b.open = b.open[:0]
}

// Pattern returns what was built and empties the Builder.
func (b *Builder) Pattern() Pattern {
	texts := append(b.constants, string(b.open))
	p := Pattern{constants: make([]constant, len(texts)), gaps: b.gaps, unit: b.Unit}
	for i, text := range texts {
		p.constants[i].text = text
		if b.Unit == Token || !utf8.ValidString(text) {
			p.constants[i].search = newSearch(b.Unit, text)
		}
		p.symbols += b.Unit.Count(text)
	}
	b.constants = texts[:0]
	b.gaps = nil
	b.open = b.open[:0]
	return p
}

// Literal is the pattern that matches one text.
func Literal(unit Unit, text string) Pattern {
	b := Builder{Unit: unit}
	b.Constant(text)
	return b.Pattern()
}

// Unit says what the pattern's symbols are.
func (p Pattern) Unit() Unit { return p.unit }

// Gaps is the number of gaps.
func (p Pattern) Gaps() int { return len(p.gaps) }

// Gap is the least number of symbols in the gap that follows Constant(i).
func (p Pattern) Gap(i int) int { return p.gaps[i] }

// Constant is the text before gap i or, for i = Gaps(), after the last gap.
func (p Pattern) Constant(i int) string { return p.constants[i].text }

// ConstantSymbols is the number of symbols in all constants.
func (p Pattern) ConstantSymbols() int { return p.symbols }

// MinLength is the number of symbols in a shortest text that matches.
func (p Pattern) MinLength() int {
	n := p.symbols
	for _, least := range p.gaps {
		n += least
	}
	return n
}

// Compare orders patterns of one unit from the most specific: more constant
// symbols first, then the greater MinLength, then fewer gaps. Ties go to the
// pattern whose constants, and then whose gaps, sort first. A proper instance
// of a pattern comes before it, and only equal patterns compare as 0.
func Compare(p, q Pattern) int {
	if p.symbols != q.symbols {
		return cmp.Compare(q.symbols, p.symbols)
	}
	return cmp.Or(
		cmp.Compare(q.MinLength(), p.MinLength()),
		cmp.Compare(len(p.gaps), len(q.gaps)),
		slices.CompareFunc(p.constants, q.constants, func(a, b constant) int { return cmp.Compare(a.text, b.text) }),
		slices.Compare(p.gaps, q.gaps),
	)
}

// Equal reports whether two patterns are the same.
func (p Pattern) Equal(q Pattern) bool { return p.unit == q.unit && Compare(p, q) == 0 }

// ID names a pattern in every stream, run and release: it is the first 16
// hexadecimal digits of the SHA-256 of its notation.
func (p Pattern) ID() string {
	sum := sha256.Sum256([]byte(p.String()))
	return hex.EncodeToString(sum[:8])
}
