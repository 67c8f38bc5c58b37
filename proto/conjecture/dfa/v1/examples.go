package dfav1

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
)

// Word returns the names of the example's symbols, whatever its form.
func (x *Example) Word() []string {
	word := slices.Clip(x.GetSymbols())
	for _, character := range x.GetText() {
		word = append(word, string(character))
	}
	for _, number := range x.GetNumbers() {
		word = append(word, strconv.FormatUint(uint64(number), 10))
	}
	return word
}

// Check says why the example is malformed, if it is.
func (x *Example) Check() error {
	if min(len(x.GetText()), 1)+min(len(x.GetSymbols()), 1)+min(len(x.GetNumbers()), 1) > 1 {
		return errors.New("a word has only one of text, symbols and numbers")
	}
	return nil
}

// Len returns the number of examples.
func (x *Examples) Len() int { return len(x.GetList()) + len(x.GetPacked().GetLengths()) }

// Check says why the batch is malformed, if it is. The other methods need a well-formed one.
func (x *Examples) Check() error {
	if len(x.GetList()) > 0 && x.GetPacked() != nil {
		return errors.New("a batch is a list or packed, not both")
	}
	for i, example := range x.GetList() {
		if err := example.Check(); err != nil {
			return fmt.Errorf("list[%d]: %w", i, err)
		}
	}
	if x.GetPacked() == nil {
		return nil
	}
	if err := x.Packed.check(); err != nil {
		return fmt.Errorf("packed: %w", err)
	}
	return nil
}

func (x *PackedExamples) check() error {
	words := len(x.Lengths)
	switch symbols := len(x.Symbols) + len(x.SymbolBytes); {
	case len(x.Symbols) > 0 && len(x.SymbolBytes) > 0:
		return errors.New("give symbols or symbol_bytes, not both")
	case sum(x.Lengths) != symbols:
		return fmt.Errorf("lengths add up to %d, but there are %d symbols", sum(x.Lengths), symbols)
	case len(x.Accept) > 0 && len(x.Accept) != words:
		return fmt.Errorf("%d words but %d labels in accept", words, len(x.Accept))
	case len(x.OutputLengths) > 0 && len(x.OutputLengths) != words:
		return fmt.Errorf("%d words but %d output_lengths", words, len(x.OutputLengths))
	case sum(x.OutputLengths) != len(x.Outputs):
		return fmt.Errorf("output_lengths add up to %d, but there are %d outputs", sum(x.OutputLengths), len(x.Outputs))
	case len(x.Alphabet) > 0 && (!below(x.Symbols, len(x.Alphabet)) || !below(x.SymbolBytes, len(x.Alphabet))):
		return fmt.Errorf("a symbol number is outside the alphabet of %d", len(x.Alphabet))
	case !below(x.Outputs, len(x.OutputAlphabet)):
		return fmt.Errorf("an output number is outside the output_alphabet of %d", len(x.OutputAlphabet))
	}
	return nil
}

// Slice returns the examples from one index up to another. It shares memory with x.
func (x *Examples) Slice(from, to int) *Examples {
	p := x.GetPacked()
	if p == nil {
		return &Examples{List: x.GetList()[from:to]}
	}
	start := sum(p.Lengths[:from])
	end := start + sum(p.Lengths[from:to])
	firstOutput := sum(part(p.OutputLengths, 0, from))
	return &Examples{Packed: &PackedExamples{
		Alphabet:       p.Alphabet,
		Lengths:        p.Lengths[from:to],
		Symbols:        part(p.Symbols, start, end),
		SymbolBytes:    part(p.SymbolBytes, start, end),
		Accept:         part(p.Accept, from, to),
		OutputAlphabet: p.OutputAlphabet,
		OutputLengths:  part(p.OutputLengths, from, to),
		Outputs:        part(p.Outputs, firstOutput, firstOutput+sum(part(p.OutputLengths, from, to))),
	}}
}

// All yields each example with its index. It allocates for a packed batch, so
// a loop that must be fast reads the packed lists instead.
func (x *Examples) All() iter.Seq2[int, *Example] { return x.all(false) }

// Scan is a quicker All for a caller that keeps no example past its turn.
func (x *Examples) Scan() iter.Seq2[int, *Example] { return x.all(true) }

func (x *Examples) all(reuse bool) iter.Seq2[int, *Example] {
	p := x.GetPacked()
	if p == nil {
		return slices.All(x.GetList())
	}
	return func(yield func(int, *Example) bool) {
		symbol, output := 0, 0
		var example *Example
		for i, length := range p.Lengths {
			if example == nil || !reuse {
				example = &Example{Symbols: make([]string, length)}
			}
			example.Symbols = slices.Grow(example.Symbols[:0], int(length))[:length]
			example.Outputs = example.Outputs[:0]
			for j := range example.Symbols {
				example.Symbols[j] = p.Name(p.Symbol(symbol))
				symbol++
			}
			if len(p.Accept) > 0 {
				example.Accept = new(p.Accept[i])
			}
			for end := output + sum(part(p.OutputLengths, i, i+1)); output < end; output++ {
				example.Outputs = append(example.Outputs, p.OutputAlphabet[p.Outputs[output]])
			}
			if !yield(i, example) {
				return
			}
		}
	}
}

// Symbol returns the number of the batch's i-th symbol, from whichever list holds it.
func (x *PackedExamples) Symbol(i int) uint32 {
	if len(x.SymbolBytes) > 0 {
		return uint32(x.SymbolBytes[i])
	}
	return x.Symbols[i]
}

// Name returns the name of a symbol number.
func (x *PackedExamples) Name(number uint32) string {
	if len(x.Alphabet) == 0 {
		return strconv.FormatUint(uint64(number), 10)
	}
	return x.Alphabet[number]
}

// part slices a list that may be left out.
func part[T any](list []T, from, to int) []T {
	if len(list) == 0 {
		return nil
	}
	return list[from:to]
}

func sum(numbers []uint32) (total int) {
	for _, n := range numbers {
		total += int(n)
	}
	return total
}

func below[T byte | uint32](numbers []T, limit int) bool {
	for _, n := range numbers {
		if int(n) >= limit {
			return false
		}
	}
	return true
}
