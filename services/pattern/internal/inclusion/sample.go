package inclusion

import (
	"context"
	"math"
	"slices"
	"strconv"
	"unicode"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// Substitution says how many symbols stand for a variable in a characteristic set.
type Substitution uint8

const (
	// NoneOrOne puts one symbol for each <+>, and none or one for each <*>,
	// independently. The paper erases all <*> together, which is too few.
	NoneOrOne Substitution = iota
	// One puts one symbol for each variable.
	One
	// OneOrTwo puts one or two symbols for each variable.
	OneOrTwo
)

// lengths is the range of the lengths of what stands for a gap.
func (s Substitution) lengths(gap int) (least, most int) {
	variables := max(gap, 1)
	switch s {
	case One:
		return variables, variables
	case OneOrTwo:
		return variables, 2 * variables
	}
	return gap, variables
}

// MaxSampleBytes bounds the memory of one characteristic set.
const MaxSampleBytes = 1 << 28

// Sample returns a characteristic set of a union of k patterns, without repeats:
// every substitution of the alphabet's symbols.
//
// Without an alphabet it takes k + 2 symbols that no pattern has, and puts only
// one of them in each line. That is far fewer lines, and enough: a union of k
// patterns that covers them does so for one symbol without naming it.
func Sample(ctx context.Context, union []pattern.Pattern, s Substitution, alphabet []string, limit uint64) ([]string, error) {
	alphabets := [][]string{alphabet}
	if len(alphabet) == 0 && len(union) > 0 {
		alphabets = slices.Collect(slices.Chunk(freshSymbols(union[0].Unit(), Symbols(union), len(union)+2), 1))
	}
	if err := s.checkSize(ctx, union, alphabets, limit); err != nil {
		return nil, err
	}
	var lines []string
	seen := map[string]bool{}
	for _, p := range union {
		for _, alphabet := range alphabets {
			for values := s.first(p); values != nil; values = s.next(p, values, len(alphabet)) {
				if err := work.Yield(ctx); err != nil {
					return nil, err
				}
				line := fill(p, func(gap int) []string { return spell(values[gap], alphabet) })
				if !seen[line] {
					seen[line], lines = true, append(lines, line)
				}
			}
		}
	}
	return lines, nil
}

func (s Substitution) checkSize(ctx context.Context, union []pattern.Pattern, alphabets [][]string, limit uint64) error {
	const lineOverhead = 64
	widest := 0
	for _, symbol := range slices.Concat(alphabets...) {
		widest = max(widest, len(symbol))
	}
	var lines, bytes float64
	for _, p := range union {
		count := float64(len(alphabets))
		length := lineOverhead + len(p.String())
		for gap := range p.Gaps() {
			least, most := s.lengths(p.Gap(gap))
			count *= wordsBetween(least, most, float64(len(alphabets[0])))
			length += most * (widest + 1)
		}
		lines, bytes = lines+count, bytes+count*float64(length)
	}
	switch {
	case lines > float64(limit):
		return fault.Limitf("the characteristic set takes %.3g substitutions, past the limit of %d (--limit); it grows exponentially with a pattern's variables", lines, limit)
	case bytes > MaxSampleBytes:
		return fault.Limitf("the characteristic set takes about %.3g bytes, past the limit of %d", bytes, MaxSampleBytes)
	}
	return budget.Need(ctx, int64(bytes))
}

// wordsBetween counts the words whose length is in a range.
func wordsBetween(least, most int, symbols float64) float64 {
	lengths := float64(most - least + 1)
	if symbols == 1 {
		return lengths
	}
	return math.Pow(symbols, float64(least)) * (math.Pow(symbols, lengths) - 1) / (symbols - 1)
}

// first returns the first substitution: for each gap, indexes into the alphabet.
func (s Substitution) first(p pattern.Pattern) [][]int {
	values := make([][]int, p.Gaps())
	for gap := range values {
		least, _ := s.lengths(p.Gap(gap))
		values[gap] = make([]int, least)
	}
	return values
}

// next counts on like an odometer, and returns nil after the last substitution.
func (s Substitution) next(p pattern.Pattern, values [][]int, symbols int) [][]int {
	for gap, value := range slices.Backward(values) {
		for i := range slices.Backward(value) {
			value[i] = (value[i] + 1) % symbols
			if value[i] > 0 {
				return values
			}
		}
		least, most := s.lengths(p.Gap(gap))
		if len(value) < most {
			values[gap] = append(value, 0)
			return values
		}
		values[gap] = value[:least]
	}
	return nil
}

func spell(indexes []int, alphabet []string) []string {
	symbols := make([]string, len(indexes))
	for i, index := range indexes {
		symbols[i] = alphabet[index]
	}
	return symbols
}

// fill returns the line that has the given symbols in each gap.
func fill(p pattern.Pattern, value func(gap int) []string) string {
	parts := []string{p.Constant(0)}
	for gap := range p.Gaps() {
		parts = append(append(parts, value(gap)...), p.Constant(gap+1))
	}
	return p.Unit().Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }))
}

// Symbols is the set of the symbols in the patterns' constants.
func Symbols(patterns []pattern.Pattern) map[string]bool {
	used := map[string]bool{}
	for _, p := range patterns {
		for i := range p.Gaps() + 1 {
			for symbol := range p.Unit().Symbols(p.Constant(i)) {
				used[symbol] = true
			}
		}
	}
	return used
}

// freshSymbols returns n symbols that are not in use, the most legible first.
func freshSymbols(unit pattern.Unit, used map[string]bool, n int) []string {
	const legible = "#@%xyzXYZ0123456789ABCDEFGHIJKLMNOPQRSTUVWabcdefghijklmnopqrstuvw"
	var fresh []string
	for i := 0; len(fresh) < n; i++ {
		var symbol string
		switch r := rune(i - len(legible) + 'À'); {
		case unit == pattern.Token:
			symbol = "#" + strconv.Itoa(i+1)
		case i < len(legible):
			symbol = legible[i : i+1]
		case r > unicode.MaxRune: // every character is in use
			return append(fresh, legible[:1])
		case unicode.IsLetter(r) || unicode.Is(unicode.Co, r):
			symbol = string(r)
		}
		if symbol != "" && !used[symbol] {
			fresh = append(fresh, symbol)
		}
	}
	return fresh
}
