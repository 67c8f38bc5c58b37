package sample

// Nearly all the time of reading goes into numbering symbols, so words of single
// characters have paths of their own. They give up on anything unusual, and leave
// it to reader.symbol, which also fills their table.

import "encoding/binary"

const (
	ones  = 0x0101010101010101 // a 1 in each byte
	highs = 0x80 * ones
)

func isASCII(s []byte) bool {
	var all uint64
	for ; len(s) >= 8; s = s[8:] {
		all |= binary.LittleEndian.Uint64(s)
	}
	for _, c := range s {
		all |= uint64(c)
	}
	return all&highs == 0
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
		number := r.ascii[c]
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
	ascii, all := &r.ascii, r.room(len(word)/2+1)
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
