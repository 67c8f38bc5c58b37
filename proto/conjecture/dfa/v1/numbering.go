package dfav1

import (
	"encoding/binary"
	"math/bits"
)

const (
	cacheBits  = 14                 // so that thousands of names seldom share a slot
	shortBytes = 8                  // a name with fewer bytes is all in its key
	golden     = 0x9e3779b97f4a7c15 // for Fibonacci hashing
)

// numbering numbers the symbols, or the outputs, of a batch as they arrive.
type numbering struct {
	names   []string
	keys    []uint64 // of the names
	numbers map[string]uint32
	bytes   int // of the names on the wire
	// cache stands in front of the map, which takes several times as long. It holds
	// numbers by the hash of a key. They are checked, so it can outlive a batch.
	cache *[1 << cacheBits]uint32
}

// intern returns a name's number, which is the next one if the name is new.
func (n *numbering) intern(name string) uint32 {
	number, known := n.numbers[name]
	if !known {
		if n.numbers == nil {
			n.numbers = map[string]uint32{}
		}
		number = uint32(len(n.names))
		n.numbers[name] = number
		n.names = append(n.names, name)
		n.keys = append(n.keys, keyOf([]byte(name)))
		n.bytes += len(name) + 2
		n.remember(number)
	}
	return number
}

// keyOf returns a short name's bytes below a bit that marks their end, and for
// a longer name a hash with its highest bit set. No key is 0.
func keyOf(name []byte) uint64 {
	size, le := len(name), binary.LittleEndian
	switch {
	case size >= shortBytes:
		return (le.Uint64(name)*golden+le.Uint64(name[size/2-4:]))*golden + le.Uint64(name[size-8:]) | 1<<63
	case size >= 4:
		return uint64(le.Uint32(name)) | uint64(le.Uint32(name[size-4:]))<<(8*(size-4)) | 1<<(8*size)
	case size >= 1:
		return uint64(name[0]) | uint64(name[size/2])<<(8*(size/2)) | uint64(name[size-1])<<(8*(size-1)) | 1<<(8*size)
	}
	return 1
}

func (n *numbering) remember(number uint32) {
	if n.cache != nil {
		n.cache[n.keys[number]*golden>>(64-cacheBits)] = number
	}
}

func (n *numbering) cached(key uint64) (number uint32, known bool) {
	if n.cache == nil {
		return 0, false
	}
	number = n.cache[key*golden>>(64-cacheBits)]
	return number, int(number) < len(n.keys) && n.keys[number] == key
}

func (n *numbering) lookup(name []byte) (number uint32, known bool) {
	key := keyOf(name)
	number, known = n.cached(key)
	if known && (len(name) < shortBytes || n.names[number] == string(name)) {
		return number, true
	}
	if n.cache == nil {
		n.cache = new([1 << cacheBits]uint32)
	}
	number, known = n.numbers[string(name)]
	if known {
		n.remember(number)
	}
	return number, known
}

// KnownSymbols appends the symbols that start a word such as "go 17 on", as long
// as they are short, are in the cache that Lookup starts, and have no leading quote. It
// returns their count and the rest. It looks past the word's end, within its capacity.
func (p *Packer) KnownSymbols(word []byte) (count int, rest []byte) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	at := 0
	for ; at < len(word) && at+shortBytes <= cap(word); count++ {
		x := binary.LittleEndian.Uint64(word[at : at+shortBytes])
		blanks := (x - ones*(' '+1)) &^ x & highs // its lowest bit is in the first byte up to ' '
		size := min(bits.TrailingZeros64(blanks)/8, len(word)-at)
		if size == 0 || size == shortBytes || byte(x) == '"' || at+size < len(word) && word[at+size] != ' ' {
			break
		}
		end := uint64(1) << (8 * size & 63)
		number, known := p.symbols.cached(x&(end-1) | end)
		if !known {
			break
		}
		p.Symbol(number)
		at += size + 1
	}
	return count, word[min(at, len(word)):]
}
