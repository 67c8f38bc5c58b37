package sample

// Nearly all the time of reading goes into numbering symbols, so the two usual
// kinds of word have paths that take eight bytes at a step. Both give up on
// anything unusual, and leave it to reader.symbol, which also fills their tables.

import (
	"encoding/binary"
	"math/bits"
)

const (
	ones  = 0x0101010101010101 // a 1 in each byte
	highs = 0x80 * ones

	shortBytes = 8  // a short name has fewer
	shortBits  = 14 // so that thousands of symbols seldom share a slot
)

// numbers holds the numbers that symbols have in the present batch.
type numbers struct {
	// ascii has 1 + the number of each symbol that is one plain character.
	ascii [256]uint8
	// short is a cache of the short names.
	short [1 << shortBits]shortName
	batch uint32 // entries of short with another batch are stale
}

type shortName struct {
	key           uint64 // the name's bytes
	number, batch uint32
}

func (n *numbers) slot(key uint64) *shortName {
	const golden = 0x9e3779b97f4a7c15 // Fibonacci hashing
	return &n.short[key*golden>>(64-shortBits)]
}

func (n *numbers) reset() {
	n.ascii = [256]uint8{}
	n.batch++
}

// remember notes a short name, unless it would have to be quoted between spaces.
func (n *numbers) remember(name []byte, number uint32) {
	if name[0] == '"' {
		return
	}
	var key uint64
	for i, c := range name {
		if c <= ' ' {
			return
		}
		key |= uint64(c) << (8 * i)
	}
	*n.slot(key) = shortName{key, number, n.batch}
	if len(name) == 1 && number < 0xff {
		n.ascii[name[0]] = uint8(number + 1)
	}
}

func (r *reader) room(n int) []byte {
	if cap(r.scratch) < n {
		r.scratch = make([]byte, 2*n)
	}
	return r.scratch[:n]
}

// knownCharacters appends a word such as "abba", if it can.
func (r *reader) knownCharacters(word []byte) bool {
	out := r.room(len(word))
	for i, c := range word {
		number := r.known.ascii[c]
		if number == 0 {
			return false
		}
		out[i] = number - 1
	}
	r.packer.Symbols(out)
	r.length += len(out)
	return true
}

// knownSpacedCharacters appends a word such as "0 1 1", if it can.
func (r *reader) knownSpacedCharacters(word []byte) bool {
	const gaps, spaces = 0xff00ff00ff00ff00, 0x2000200020002000
	if len(word)%2 == 0 {
		return false
	}
	ascii, all := &r.known.ascii, r.room(len(word)/2+1)
	out := all
	for ; len(word) >= 8 && len(out) >= 4; word, out = word[8:], out[4:] {
		x := binary.LittleEndian.Uint64(word)
		four := uint32(ascii[byte(x)]) | uint32(ascii[byte(x>>16)])<<8 | uint32(ascii[byte(x>>32)])<<16 | uint32(ascii[byte(x>>48)])<<24
		less := four - ones>>32
		if hasZero := less&^four&(highs>>32) != 0; hasZero || x&gaps != spaces {
			return false
		}
		binary.LittleEndian.PutUint32(out, less)
	}
	for i := range out {
		number := ascii[word[2*i]]
		if number == 0 || i > 0 && word[2*i-1] != ' ' {
			return false
		}
		out[i] = number - 1
	}
	r.packer.Symbols(all)
	r.length += len(all)
	return true
}

// knownNames appends the short names that start a word such as "go 17 on", and
// returns the rest. It looks past the word's end, but within its capacity.
func (r *reader) knownNames(word []byte) (rest []byte) {
	at := 0
	for at < len(word) && at+8 <= cap(word) {
		x := binary.LittleEndian.Uint64(word[at : at+8])
		blanks := (x - ones*(' '+1)) &^ x & highs // its lowest bit is in the first byte up to ' '
		n := min(bits.TrailingZeros64(blanks)/8, len(word)-at)
		key := x & (1<<(8*n) - 1)
		slot := r.known.slot(key)
		if slot.key != key || slot.batch != r.known.batch || n == 0 || at+n < len(word) && word[at+n] != ' ' {
			break
		}
		r.packer.Symbol(slot.number)
		r.length++
		at += n + 1
	}
	return trimLeft(word[min(at, len(word)):])
}
