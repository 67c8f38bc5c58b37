package dfav1

import (
	"encoding/binary"
	"iter"
)

// Keys yields bytes for each example that are equal exactly if the examples
// are, whatever their form and batch. A key is valid until the next.
func (x *Examples) Keys() iter.Seq[[]byte] {
	if p := x.GetPacked(); p != nil {
		return p.keys
	}
	return func(yield func([]byte) bool) {
		var key []byte
		for _, example := range x.GetList() {
			key = key[:0]
			for _, symbol := range example.Word() {
				key = appendName(key, symbol)
			}
			key = appendLabel(key, example.Accept)
			for _, output := range example.Outputs {
				key = appendName(key, output)
			}
			if !yield(key) {
				return
			}
		}
	}
}

func (x *PackedExamples) keys(yield func([]byte) bool) {
	var key []byte
	symbol, output := 0, 0
	for i, length := range x.Lengths {
		key = key[:0]
		for end := symbol + int(length); symbol < end; symbol++ {
			key = appendName(key, x.Name(x.Symbol(symbol)))
		}
		var accept *bool
		if len(x.Accept) > 0 {
			accept = &x.Accept[i]
		}
		key = appendLabel(key, accept)
		for end := output + sum(part(x.OutputLengths, i, i+1)); output < end; output++ {
			key = appendName(key, x.OutputAlphabet[x.Outputs[output]])
		}
		if !yield(key) {
			return
		}
	}
}

// appendName never starts with a zero, which ends the word.
func appendName(key []byte, name string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(name))+1), name...)
}

func appendLabel(key []byte, accept *bool) []byte {
	switch {
	case accept == nil:
		return append(key, 0, '?')
	case *accept:
		return append(key, 0, '+')
	}
	return append(key, 0, '-')
}
