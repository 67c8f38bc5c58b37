package patternv1

import "iter"

// Keys yields bytes for each example that are equal exactly if the examples
// are, whatever their form and batch. A key is valid until the next.
func (x *Examples) Keys() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var key []byte
		for i, line := range x.All() {
			sign := byte('+')
			if x.IsNegative(i) {
				sign = '-'
			}
			key = append(append(key[:0], sign), line...)
			if !yield(key) {
				return
			}
		}
	}
}
