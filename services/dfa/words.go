package dfa

import (
	"iter"
	"strconv"
	"unicode/utf8"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// speller turns a batch's words, in any form, into the symbols of a sample or
// of a model. It looks each name up once for a packed batch.
type speller struct {
	symbol  func(name string) automaton.Symbol
	numbers map[uint32]automaton.Symbol // of symbols that are named by their numbers
	word    []automaton.Symbol
}

// spellerFor spells with a model's symbols, and with None for any other.
func spellerFor(model *automaton.Automaton) *speller {
	return &speller{symbol: func(name string) automaton.Symbol { return automaton.Lookup(model.Alphabet, name) }}
}

// words yields each word of a well-formed batch with its index. The slice is reused.
func (s *speller) words(batch *dfav1.Examples) iter.Seq2[int, []automaton.Symbol] {
	return func(yield func(int, []automaton.Symbol) bool) {
		for i, example := range batch.GetList() {
			if !yield(i, s.spell(example)) {
				return
			}
		}
		packed := batch.GetPacked()
		table, at := s.table(packed), 0
		for i, length := range packed.GetLengths() {
			s.word = s.word[:0]
			for end := at + int(length); at < end; at++ {
				if number := packed.Symbol(at); int(number) < len(table) {
					s.word = append(s.word, table[number])
				} else {
					s.word = append(s.word, s.number(number))
				}
			}
			if !yield(i, s.word) {
				return
			}
		}
	}
}

// table returns the symbols of a packed batch's numbers: of all, if the batch
// has an alphabet or uses bytes.
func (s *speller) table(packed *dfav1.PackedExamples) []automaton.Symbol {
	var table []automaton.Symbol
	for _, name := range packed.GetAlphabet() {
		table = append(table, s.symbol(name))
	}
	if len(table) > 0 || len(packed.GetSymbolBytes()) == 0 {
		return table
	}
	var used [256]bool
	for _, number := range packed.SymbolBytes {
		used[number] = true
	}
	table = make([]automaton.Symbol, len(used))
	for number := range table {
		if used[number] {
			table[number] = s.number(uint32(number))
		}
	}
	return table
}

func (s *speller) spell(example *dfav1.Example) []automaton.Symbol {
	s.word = s.word[:0]
	for text := example.GetText(); text != ""; {
		_, size := utf8.DecodeRuneInString(text)
		s.word = append(s.word, s.symbol(text[:size]))
		text = text[size:]
	}
	for _, name := range example.GetSymbols() {
		s.word = append(s.word, s.symbol(name))
	}
	for _, number := range example.GetNumbers() {
		s.word = append(s.word, s.number(number))
	}
	return s.word
}

func (s *speller) number(number uint32) automaton.Symbol {
	symbol, known := s.numbers[number]
	if !known {
		if s.numbers == nil {
			s.numbers = map[uint32]automaton.Symbol{}
		}
		symbol = s.symbol(strconv.FormatUint(uint64(number), 10))
		s.numbers[number] = symbol
	}
	return symbol
}
