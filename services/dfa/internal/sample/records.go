package sample

// Records and their texts lie in pages that are never moved or rewritten, so a
// copy of the records value is a snapshot, and growth leaves no garbage.

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	pageRecords    = 512
	minChunkBytes  = 4 << 10
	maxChunkBytes  = 1 << 20
	oneByteSymbols = 0x80 // numbers below this are varints of one byte
	goldenRatio    = 0x9E3779B9
)

// record is a distinct example. Its text is the word's symbols as varints. In a
// Moore or Mealy sample the run's last outputs follow, each plus one, and label
// is where they start.
type record struct {
	position            uint64
	chunk, offset, size uint32
	label               automaton.Label
}

type records struct {
	pages  []*[pageRecords]record
	chunks [][]byte
	free   int // bytes at the end of the last chunk
	len    int
	bytes  int64
}

func (r *records) at(i int) *record { return &r.pages[uint(i)/pageRecords][uint(i)%pageRecords] }

func (r *records) text(of *record) []byte { return r.chunks[of.chunk][of.offset:][:of.size] }

// split returns a record's word and its outputs.
func (r *records) split(of *record, kind automaton.Kind) (word, outputs []byte) {
	text := r.text(of)
	if kind != automaton.Acceptor {
		return text[:of.label], text[of.label:]
	}
	return text, nil
}

func (r *records) add(text []byte, label automaton.Label, position uint64) {
	if r.len%pageRecords == 0 {
		r.pages = append(r.pages, new([pageRecords]record))
		r.bytes += int64(unsafe.Sizeof(*r.pages[0]))
	}
	if len(text) >= r.free {
		r.free = max(len(text), int(min(max(r.bytes/2, minChunkBytes), maxChunkBytes)))
		r.chunks = append(r.chunks, make([]byte, r.free))
		r.bytes += int64(r.free)
	}
	last := len(r.chunks) - 1
	offset := len(r.chunks[last]) - r.free
	r.free -= copy(r.chunks[last][offset:], text)
	*r.at(r.len) = record{position, uint32(last), uint32(offset), uint32(len(text)), label}
	r.len++
}

// appendNumbers appends numbers, each plus an offset, to a text.
func appendNumbers(text []byte, numbers []int32, offset int32) []byte {
	for _, number := range numbers {
		text = binary.AppendUvarint(text, uint64(number+offset))
	}
	return text
}

// nextNumber takes the first varint off a text.
func nextNumber(text []byte) (int32, []byte) {
	if text[0] < oneByteSymbols {
		return int32(text[0]), text[1:]
	}
	number, size := binary.Uvarint(text)
	return int32(number), text[size:]
}

func countSymbols(text []byte) int {
	const continued = 0x8080808080808080 // the bit of each byte that does not end a varint
	n := len(text)
	for ; len(text) >= 8; text = text[8:] {
		n -= bits.OnesCount64(binary.LittleEndian.Uint64(text) & continued)
	}
	for _, b := range text {
		n -= int(b / oneByteSymbols)
	}
	return n
}

// index finds records by hash, with linear probing. The high bits of a hash
// choose its slot, so that growing reads and writes the tables in order.
type index struct {
	slots []indexEntry
	shift int
}

type indexEntry struct {
	hash   uint32
	record uint32 // plus one; zero in an empty slot
}

func (x *index) home(hash uint32) int { return int(hash >> x.shift) }
func (x *index) next(slot int) int    { return (slot + 1) & (len(x.slots) - 1) }

// reserve keeps the table at most half full with n entries.
func (x *index) reserve(n int) {
	if 2*n > len(x.slots) {
		x.grow(bits.Len(uint(2 * n)))
	}
}

func (x *index) grow(sizeBits int) {
	old := x.slots
	x.slots = make([]indexEntry, 1<<sizeBits)
	x.shift = 32 - sizeBits
	clear(x.slots) // a fresh page that is read before it is written faults twice
	for _, entry := range old {
		if entry.record != 0 {
			slot := x.home(entry.hash)
			for x.slots[slot].record != 0 {
				slot = x.next(slot)
			}
			x.slots[slot] = entry
		}
	}
}
