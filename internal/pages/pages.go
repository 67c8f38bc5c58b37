// Package pages allocates large tables that are read at random.
package pages

import "unsafe"

// hugePage is the size of a huge page on common processors.
const hugePage = 2 << 20

// Make returns a zeroed slice, on huge pages where the system gives them on
// request. They spare a large table most of its page faults and TLB misses.
func Make[T any](n int) []T {
	table := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), size))
	}
	return table
}

// Clone copies a slice into one from Make.
func Clone[T any](table []T) []T {
	clone := Make[T](len(table))
	copy(clone, table)
	return clone
}
