package patterns

// Patterns are matched on 64 words at once. A block of words has a row for each
// position, and a set of symbols has a column: the bit of a word in a row says
// whether its symbol at that position is in the set. An element then costs two or
// three instructions a row, however long the words are.

import (
	"math/bits"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
)

// cachedRows bounds the memory of the columns that a matcher keeps.
const cachedRows = 1 << 21

// bitset has a bit for each word of a matcher.
type bitset []uint64

func (b bitset) add(i int) { b[i/64] |= 1 << (i % 64) }

// common counts the words in both sets.
func (b bitset) common(c bitset) (n int) {
	c = c[:len(b)]
	for i, x := range b {
		n += bits.OnesCount64(x & c[i])
	}
	return n
}

// split returns the words of b that are not in c, and those that are.
func (b bitset) split(c bitset) (out, in bitset) {
	both := make(bitset, 2*len(b))
	for i, x := range b {
		both[i] = x &^ c[i]
		both[len(b)+i] = x & c[i]
	}
	return both[:len(b):len(b)], both[len(b):]
}

// matcher matches patterns on some words, which should be sorted by length.
type matcher struct {
	first   []int      // by block: its first row
	symbols [][]uint64 // the column of each symbol
	present []uint64   // the column of all symbols
	columns map[corpus.Set][]uint64
	ends    []uint64
	levels  []bitset
	work    *int64
}

func newMatcher(words [][]uint8, symbols int, work *int64) *matcher {
	m := &matcher{first: []int{0}, columns: map[corpus.Set][]uint64{}, work: work}
	for block := 0; block < len(words); block += 64 {
		longest := 0
		for _, word := range words[block:min(block+64, len(words))] {
			longest = max(longest, len(word))
		}
		m.first = append(m.first, m.first[block/64]+longest)
	}
	rows := m.first[m.blocks()]
	cells := make([]uint64, symbols*rows)
	for symbol := range symbols {
		m.symbols = append(m.symbols, cells[symbol*rows:][:rows])
	}
	m.present = make([]uint64, rows)
	m.ends = make([]uint64, rows)
	for i, word := range words {
		row := m.first[i/64]
		for j, symbol := range word {
			cells[int(symbol)*rows+row+j] |= 1 << (i % 64)
			m.present[row+j] |= 1 << (i % 64)
		}
		*work += 2 * int64(len(word))
	}
	*work += int64(len(cells))
	return m
}

func (m *matcher) blocks() int { return len(m.first) - 1 }

func (m *matcher) column(s corpus.Set) []uint64 {
	size := s.Size()
	if size == 1 {
		return m.symbols[s.First()]
	}
	if column, known := m.columns[s]; known {
		return column
	}
	if len(m.columns)*len(m.present) > cachedRows {
		clear(m.columns)
	}
	column := make([]uint64, len(m.present))
	m.columns[s] = column
	if 2*size > len(m.symbols) {
		copy(column, m.present)
		s = s.Xor(corpus.Below(len(m.symbols)))
	}
	for symbol := range s.All() {
		for row, x := range m.symbols[symbol] {
			column[row] ^= x
		}
	}
	*m.work += int64((2 + s.Size()) * len(column))
	return column
}

// findEnds sets ends to the places where the pattern's last element can match.
func (m *matcher) findEnds(p pattern) {
	skip := m.column(p.skip)
	for i, e := range p.elements {
		column := m.column(e.set)
		if i == 0 && e.gap {
			copy(m.ends, column)
			continue
		}
		var start uint64
		if i == 0 {
			clear(m.ends)
			start = ^start
		}
		for block := range m.blocks() {
			ends := m.ends[m.first[block]:m.first[block+1]]
			in := column[m.first[block]:][:len(ends)]
			ready := start // the words in which the element may match at this row
			if e.gap {
				for row, before := range ends {
					ends[row] = ready & in[row]
					ready |= before
				}
				continue
			}
			skipped := skip[m.first[block]:][:len(ends)]
			for row, before := range ends {
				ends[row] = ready & in[row]
				ready = ready&skipped[row] | before
			}
		}
	}
	*m.work += int64(100 + (1+len(p.elements))*len(m.ends))
}

// match returns the words of which a pattern holds. Like atLeast, it may set bits
// past the last word, and the next call overwrites its result.
func (m *matcher) match(p pattern) bitset {
	if p.open && p.modulus == 0 {
		if !p.exactly {
			return m.atLeast(p, p.times)[p.times-1]
		}
		levels := m.atLeast(p, p.times+1)
		for block, more := range levels[p.times] {
			levels[p.times-1][block] &^= more
		}
		return levels[p.times-1]
	}
	m.findEnds(p)
	result := m.room(1)[0]
	skip := m.column(p.skip)
	for block := range result {
		from := m.first[block]
		ends := m.ends[from:m.first[block+1]]
		if p.modulus > 0 {
			result[block] = remainder(ends, p.times, p.modulus)
			*m.work += int64(p.modulus * len(ends))
			continue
		}
		var atEnd uint64
		for row, x := range ends {
			atEnd = atEnd&(skip[from+row]|^m.present[from+row]) | x
		}
		result[block] = atEnd
	}
	return result
}

// atLeast returns the words in which a match ends at least once, twice, and so on.
func (m *matcher) atLeast(p pattern, most int) []bitset {
	m.findEnds(p)
	levels := m.room(most)
	for block := range m.blocks() {
		ends := m.ends[m.first[block]:m.first[block+1]]
		if most == 1 {
			var once uint64
			for _, x := range ends {
				once |= x
			}
			levels[0][block] = once
			continue
		}
		var reached [maxTimes + 1]uint64
		for _, x := range ends {
			for level := 0; level < most && x != 0; level++ {
				reached[level], x = reached[level]|x, reached[level]&x
				*m.work++
			}
		}
		for level := range levels {
			levels[level][block] = reached[level]
		}
	}
	return levels
}

// remainder returns the words whose bits in the rows add up to a remainder.
func remainder(rows []uint64, wanted, modulus int) uint64 {
	at := [maxModulus]uint64{^uint64(0)}
	for _, x := range rows {
		carry := at[modulus-1] & x
		for r := range modulus {
			at[r], carry = at[r]&^x|carry, at[r]&x
		}
	}
	return at[wanted]
}

func (m *matcher) room(levels int) []bitset {
	for len(m.levels) < levels {
		m.levels = append(m.levels, make(bitset, m.blocks()))
	}
	return m.levels[:levels]
}
