package patternv1

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Len returns the number of lines.
func (x *Examples) Len() int { return len(x.GetLines()) + len(x.GetPacked().GetLengths()) }

// Check says why the batch is malformed, if it is. The other methods need a well-formed one.
func (x *Examples) Check() error {
	switch p := x.GetPacked(); {
	case len(x.GetLines()) > 0 && p != nil:
		return errors.New("a batch has lines or packed, not both")
	case sum(p.GetLengths()) != len(p.GetData()):
		return fmt.Errorf("packed: lengths add up to %d, but data has %d bytes", sum(p.Lengths), len(p.Data))
	case len(x.GetNegative()) > 0 && len(x.Negative) != x.Len():
		return fmt.Errorf("%d lines but %d labels in negative", x.Len(), len(x.Negative))
	}
	return nil
}

// Slice returns the lines from one index up to another. It shares memory with x.
func (x *Examples) Slice(from, to int) *Examples {
	part := &Examples{}
	if len(x.GetNegative()) > 0 {
		part.Negative = x.Negative[from:to]
	}
	p := x.GetPacked()
	if p == nil {
		part.Lines = x.GetLines()[from:to]
		return part
	}
	start := sum(p.Lengths[:from])
	part.Packed = &PackedLines{Data: p.Data[start : start+sum(p.Lengths[from:to])], Lengths: p.Lengths[from:to]}
	return part
}

// All yields each line with its index. It copies the data of a packed batch, once.
func (x *Examples) All() iter.Seq2[int, string] {
	p := x.GetPacked()
	if p == nil {
		return slices.All(x.GetLines())
	}
	return func(yield func(int, string) bool) {
		rest := string(p.Data)
		for i, length := range p.Lengths {
			if !yield(i, rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

// IsNegative reports whether no pattern may match the i-th line.
func (x *Examples) IsNegative(i int) bool { return len(x.GetNegative()) > 0 && x.Negative[i] }

// Append adds a line, which may hold any bytes.
func (x *PackedLines) Append(line string) {
	x.Data = append(x.Data, line...)
	x.Lengths = append(x.Lengths, uint32(len(line)))
}

func sum(numbers []uint32) (total int) {
	for _, n := range numbers {
		total += int(n)
	}
	return total
}
