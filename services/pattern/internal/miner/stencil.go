// Most lines of a log differ from an earlier one only in some digits. A stencil
// of that line counts them eight bytes at a time, with no branch for each number.
// Stencils only save time: a line that fits one, and does not sort before it,
// would change nothing in its summary but the count.
//
// Intake waits for memory more than it computes, so all that a stencil needs lies
// together in one array, and its count reaches the summary only when that is read.

package miner

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	mostStencils   = 1 << 14
	longestStencil = 512
	// linesBeforeStencils spares short inputs the tables.
	linesBeforeStencils = 4096
)

// A stencil's bytes are its hash, its count and its line's length, in eight bytes
// each; then the line; and then a bit for each byte of that which may be any digit.
const (
	countAt  = 8
	lengthAt = 16
	lineAt   = 24
)

// stencils is a hash table with open addressing, which is emptied when a quarter full.
type stencils struct {
	table [4 * mostStencils]uint32 // the offset of a stencil, plus 1
	// seen has part of the hash of recent lines. Only one that comes again gets a stencil.
	seen   [mostStencils]uint16
	data   []byte
	owners []owner
}

// owner is the summary of the stencil at an offset.
type owner struct {
	offset  uint32
	summary *summary
}

var littleEndian = binary.LittleEndian

// hashWithoutDigits is the same for lines that differ only in their digits. It is 0 for one that can have no stencil.
func hashWithoutDigits(line string) uint64 {
	if len(line) < 8 || len(line) > longestStencil {
		return 0
	}
	hash := uint64(len(line))
	mix := func(eight uint64) {
		// Digits lose their low four bits, and so do the few marks that also have bit 4 but not bit 6.
		const odd = 0x9e3779b97f4a7c15
		lowBits := (eight &^ (eight >> 2) >> 4 & ones) * 0x0f
		hash = (bits.RotateLeft64(hash, 29) ^ eight&^lowBits) * odd
	}
	for rest := line; len(rest) > 8; rest = rest[8:] {
		mix(eightAt(rest, 0))
	}
	mix(eightAt(line, len(line)-8))
	return hash ^ hash>>32 | 1<<63
}

// place returns the entry of the table for a hash, which is 0 if it has no stencil.
func (t *stencils) place(hash uint64) *uint32 {
	for i := hash; ; i++ {
		if entry := &t.table[i%uint64(len(t.table))]; *entry == 0 || littleEndian.Uint64(t.data[*entry-1:]) == hash {
			return entry
		}
	}
}

// highBits has, for each set of eight bytes, the high bit of each of them.
var highBits = func() (table [256]uint64) {
	for set := range table {
		for i := range 8 {
			table[set] |= uint64(set>>i&1) << (8*i + 7)
		}
	}
	return table
}()

// count counts copies of a line if it fits its stencil, and reports whether it does.
func (t *stencils) count(hash uint64, line string, copies uint64) bool {
	entry := *t.place(hash)
	if entry == 0 {
		return false
	}
	stencil := t.data[entry-1:]
	if littleEndian.Uint64(stencil[lengthAt:]) != uint64(len(line)) {
		return false
	}
	model := stencil[lineAt:][:len(line)]
	var wrong uint64
	for i, set := range stencil[lineAt+len(line):][:(len(line)+7)/8] {
		at := min(8*i, len(line)-8)
		eight, free := eightAt(line, at), highBits[set]
		// A free byte has the high four bits of a digit, and its low four are no more than 9.
		wrong |= (eight^littleEndian.Uint64(model[at:]))&^(free>>3-free>>7) | (eight&(0x0f*ones)+(0x80-10)*ones)&free
	}
	if wrong != 0 || line < string(model) {
		return false
	}
	littleEndian.PutUint64(stencil[countAt:], littleEndian.Uint64(stencil[countAt:])+copies)
	return true
}

// note makes a stencil of a line that has come before, given its summary and its slots.
func (t *stencils) note(hash uint64, line string, of *summary, slots []slot) {
	if seen := &t.seen[hash%mostStencils]; *seen != uint16(hash>>40) {
		*seen = uint16(hash >> 40)
		return
	}
	if len(t.owners) == mostStencils {
		t.flush()
		*t = stencils{data: t.data[:0]}
	}
	entry := t.place(hash)
	if *entry == 0 {
		*entry = uint32(len(t.data)) + 1
		t.owners = append(t.owners, owner{*entry - 1, of})
		t.data = append(t.data, make([]byte, lineAt+len(line)+(len(line)+7)/8)...)
		littleEndian.PutUint64(t.data[*entry-1:], hash)
		littleEndian.PutUint64(t.data[*entry-1+lengthAt:], uint64(len(line)))
	}
	i, _ := slices.BinarySearchFunc(t.owners, *entry-1, func(o owner, offset uint32) int { return cmp.Compare(o.offset, offset) })
	stencil := t.data[*entry-1:]
	if t.owners[i].summary != of || littleEndian.Uint64(stencil[lengthAt:]) != uint64(len(line)) {
		return // another line has the same hash
	}
	copy(stencil[lineAt:], line)
	free := stencil[lineAt+len(line):][:(len(line)+7)/8]
	clear(free)
	for n, each := range slots {
		for at := each.start; at < each.end && of.steady>>n&1 == 0; at++ {
			isDigit := classes[line[at]] & digit
			if at/8 < len(free)-1 {
				free[at/8] |= isDigit << (at % 8)
			}
			if last := len(line) - 8; at >= last { // the last eight overlap the ones before
				free[len(free)-1] |= isDigit << (at - last)
			}
		}
	}
}

// flush moves the stencils' counts to their summaries.
func (t *stencils) flush() {
	if t == nil {
		return
	}
	for _, o := range t.owners {
		count := t.data[o.offset+countAt:]
		o.summary.count += littleEndian.Uint64(count)
		littleEndian.PutUint64(count, 0)
	}
}

// bytes estimates the memory held.
func (t *stencils) bytes() int64 {
	const ownerBytes = 16
	if t == nil {
		return 0
	}
	return int64(4*len(t.table) + 2*len(t.seen) + cap(t.data) + ownerBytes*cap(t.owners))
}
