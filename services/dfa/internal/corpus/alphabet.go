package corpus

import (
	"cmp"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// MaxSymbols is the most symbols that an Alphabet tells apart.
const MaxSymbols = 255

// Kind is what a symbol's name suggests of it. Kinds make some sets of symbols
// cheap to describe, and forbid none.
type Kind uint8

// The kinds of symbol.
const (
	Other Kind = iota
	Digit
	Lower
	Upper
	kinds
)

func kindOf(name string) Kind {
	r, size := utf8.DecodeRuneInString(name)
	switch {
	case size != len(name):
		return Other
	case unicode.IsDigit(r):
		return Digit
	case unicode.IsUpper(r):
		return Upper
	case unicode.IsLetter(r):
		return Lower
	}
	return Other
}

// Alphabet numbers a sample's symbols with bytes, in their order. If there are
// more than MaxSymbols, the rarest ones of each kind share a number.
type Alphabet struct {
	Names []string // the sample's alphabet
	Byte  []uint8  // by symbol of the sample
	Kinds []Kind   // by byte
}

// NewAlphabet numbers the symbols of a sample.
func NewAlphabet(examples *sample.Snapshot) Alphabet {
	a := Alphabet{Names: examples.Alphabet()}
	rare := rareSymbols(examples)
	shared := map[Kind]uint8{}
	for symbol, name := range a.Names {
		kind := kindOf(name)
		number, known := shared[kind]
		if !known || !rare[symbol] {
			number = uint8(len(a.Kinds))
			a.Kinds = append(a.Kinds, kind)
		}
		if rare[symbol] {
			shared[kind] = number
		}
		a.Byte = append(a.Byte, number)
	}
	return a
}

// rareSymbols marks the symbols that get no number of their own.
func rareSymbols(examples *sample.Snapshot) []bool {
	rare := make([]bool, len(examples.Alphabet()))
	if len(rare) <= MaxSymbols {
		return rare
	}
	counts := make([]int, len(rare))
	for example := range examples.All() {
		for _, symbol := range example.Word {
			counts[symbol]++
		}
	}
	order := Indices(len(rare))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	for _, symbol := range order[MaxSymbols-int(kinds):] {
		rare[symbol] = true
	}
	return rare
}

// Indices returns the numbers below n.
func Indices(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// Symbols counts the bytes in use.
func (a *Alphabet) Symbols() int { return len(a.Kinds) }

// Spell returns the bytes of a word of the sample.
func (a *Alphabet) Spell(word []automaton.Symbol) []uint8 {
	spelt := make([]uint8, len(word))
	for i, symbol := range word {
		spelt[i] = a.Byte[symbol]
	}
	return spelt
}

// Unions returns the distinct unions of kinds, but for the empty one.
func (a *Alphabet) Unions() (unions []Set) {
	for chosen := 1; chosen < 1<<kinds; chosen++ {
		var union Set
		for symbol, kind := range a.Kinds {
			if chosen>>kind&1 == 1 {
				union = union.Or(Single(symbol))
			}
		}
		if union != (Set{}) && !slices.Contains(unions, union) {
			unions = append(unions, union)
		}
	}
	return unions
}

// PartitionBits is the cost of giving each symbol one of so many classes. It is
// the shorter of two codes: one takes the symbols as independent, and the other
// expects runs, such as 1 to 9, that end where the kind changes.
func (a *Alphabet) PartitionBits(class []uint8, classes int) float64 {
	var sizes [MaxSymbols]int
	var continued, broken, starts int
	for symbol, c := range class {
		sizes[c]++
		switch {
		case symbol == 0:
		case a.Kinds[symbol] != a.Kinds[symbol-1] || a.Kinds[symbol] == Other:
			starts++
		case c == class[symbol-1]:
			continued++
		default:
			broken++
		}
	}
	independent := score.Information(sizes[:classes])
	runs := score.Information([]int{continued, broken}) + float64(starts+broken)*math.Log2(float64(classes))
	return 2*float64(classes) + min(independent, runs)
}
