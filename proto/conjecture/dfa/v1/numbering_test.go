package dfav1

import (
	"bytes"
	"testing"
)

func TestNamesThatDifferInOneByteHaveTheirOwnNumbers(t *testing.T) {
	var n numbering
	for size := range 6 * shortBytes {
		plain := bytes.Repeat([]byte{0}, size)
		if _, known := n.lookup(plain); known {
			t.Fatalf("%q is known too early", plain)
		}
		first := n.intern(string(plain))
		for i := range size {
			if got, known := n.lookup(plain); !known || got != first {
				t.Fatalf("%q has number %d, %t; want %d", plain, got, known, first)
			}
			other := bytes.Clone(plain)
			other[i]++
			if _, known := n.lookup(other); known {
				t.Fatalf("%q is taken for another name", other)
			}
			want := n.intern(string(other))
			if got, known := n.lookup(other); !known || got != want {
				t.Fatalf("%q has number %d, %t; want %d", other, got, known, want)
			}
		}
	}
}
