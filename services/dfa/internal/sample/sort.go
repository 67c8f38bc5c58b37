package sample

// Words are sorted by a key of 64 bits: as many leading symbols as fit, padded
// with zeros, then the length. A radix sort on keys touches no word twice, and
// a word that fits its key is read back from it, so walking the sorted sample
// does not jump around in memory. Only words with equal keys are compared.

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	lengthBits = 6
	lengthMask = 1<<lengthBits - 1 // also the length of any word that does not fit
	digitBits  = 8
	digits     = 1 << digitBits
	// Fewer items than this are sorted by insertion.
	radixItems = 24
	// One task packs this many keys; a smaller sample is sorted on one core.
	taskItems = 8192
	// A part has at least this many prefixes, unless it is the last.
	partPrefixes = 8192
)

type sortItem struct {
	key   uint64
	index int32
	label automaton.Label // in an acceptor's sample
}

type sorted struct {
	sample   *Snapshot
	rank     []int32
	width    int // bits of a symbol
	capacity int // symbols of a key
	items    []sortItem
	parts    []Part
	prefixes int
}

func (s *Snapshot) sort(ctx context.Context) (*sorted, error) {
	width := max(1, bits.Len(uint(max(1, len(s.Alphabet()))-1)))
	o := &sorted{sample: s, rank: s.symbols().rank, width: width, capacity: (64 - lengthBits) / width}
	o.items = make([]sortItem, s.Len())
	tasks := (s.Len() + taskItems - 1) / taskItems
	workers := min(parallel.Workers(), max(1, tasks))
	parallel.For(workers, tasks, func(_, task int) {
		if work.Yield(ctx) != nil {
			return
		}
		for i := task * taskItems; i < min((task+1)*taskItems, s.Len()); i++ {
			o.items[i] = sortItem{o.pack(o.word(int32(i))), int32(i), s.records.at(i).label}
		}
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	ends := partition(o.items, 64-digitBits)
	parallel.For(workers, digits, func(_, digit int) {
		if ends[digit+1]-ends[digit] > 1 && work.Yield(ctx) == nil {
			o.radixSort(o.items[ends[digit]:ends[digit+1]], 64-2*digitBits)
		}
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	o.divide()
	return o, nil
}

// divide counts the prefixes, and cuts the items into parts. A Moore sample stays
// whole, since any of its runs may label the empty word.
func (o *sorted) divide() {
	o.prefixes = 1
	part := Part{order: o, Before: 1, After: 1}
	previous := sortItem{index: automaton.None}
	for i, item := range o.items {
		length, shared := o.length(item), o.shared(previous, item)
		if shared == 0 && o.prefixes-part.Before >= partPrefixes && o.sample.kind != automaton.Moore {
			o.parts = append(o.parts, part)
			part = Part{order: o, from: i, Before: o.prefixes}
		}
		o.prefixes += length - shared
		part.to = i + 1
		part.After = o.prefixes
		previous = item
	}
	o.parts = append(o.parts, part)
}

func (o *sorted) word(index int32) []byte {
	word, _ := o.sample.records.split(o.sample.records.at(int(index)), o.sample.kind)
	return word
}

func (o *sorted) pack(word []byte) uint64 {
	var key uint64
	length, width, rank := 0, o.width&63, o.rank
	if len(rank) <= oneByteSymbols {
		length = min(len(word), o.capacity)
		for _, symbol := range word[:length] {
			key = key<<width | uint64(rank[symbol])
		}
		word = word[length:]
	}
	for ; len(word) > 0 && length < o.capacity; length++ {
		var symbol automaton.Symbol
		symbol, word = nextNumber(word)
		key = key<<width | uint64(rank[symbol])
	}
	key <<= 64 - length*width
	if len(word) > 0 {
		return key | lengthMask
	}
	return key | uint64(length)
}

func (o *sorted) fits(key uint64) bool { return key&lengthMask != lengthMask }

// unpack returns the word of a key, given a buffer that has its first symbols.
func (o *sorted) unpack(key uint64, word []automaton.Symbol, known int) []automaton.Symbol {
	word = slices.Grow(word[:known], o.capacity-known)[:key&lengthMask]
	key <<= known * o.width
	for i := known; i < len(word); i++ {
		word[i] = automaton.Symbol(key >> ((64 - o.width) & 63))
		key <<= o.width & 63
	}
	return word
}

func (o *sorted) length(item sortItem) int {
	if o.fits(item.key) {
		return int(item.key & lengthMask)
	}
	return countSymbols(o.word(item.index))
}

// shared returns the length of two words' common prefix.
func (o *sorted) shared(a, b sortItem) int {
	if a.key == b.key && !o.fits(a.key) {
		word := o.word(a.index)
		return countSymbols(word[:commonPrefix(word, o.word(b.index))])
	}
	equal := int(uint32(bits.LeadingZeros64(a.key^b.key)) / uint32(o.width))
	return min(equal, o.capacity, int(a.key&lengthMask), int(b.key&lengthMask))
}

// commonPrefix returns the size in bytes of the varints that two texts share.
func commonPrefix(a, b []byte) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	for n > 0 && a[n-1] >= oneByteSymbols {
		n--
	}
	return n
}

// partition groups items in place by one digit of their keys, and returns the
// bounds of the groups.
func partition(items []sortItem, shift int) (bounds [digits + 1]int32) {
	shift &= 63
	for i := range items {
		bounds[int(uint8(items[i].key>>shift))+1]++
	}
	for digit := range digits {
		bounds[digit+1] += bounds[digit]
	}
	// Each swap settles one item. Sweeping a group again, instead of following
	// a cycle, keeps the swaps independent so that the processor overlaps them.
	next := bounds
	for unsettled := true; unsettled; {
		unsettled = false
		for digit := range digits {
			end := bounds[digit+1]
			for i := next[digit]; i < end; i++ {
				home := &next[uint8(items[i].key>>shift)]
				items[i], items[*home] = items[*home], items[i]
				*home++
			}
			unsettled = unsettled || next[digit] < end
		}
	}
	return bounds
}

// radixSort sorts items whose keys agree above the digit at shift.
func (o *sorted) radixSort(items []sortItem, shift int) {
	switch {
	case len(items) < radixItems:
		for i := 1; i < len(items); i++ {
			item, j := items[i], i
			for ; j > 0 && items[j-1].key >= item.key && (items[j-1].key > item.key || o.compareTies(items[j-1], item) > 0); j-- {
				items[j] = items[j-1]
			}
			items[j] = item
		}
	case shift < 0:
		slices.SortFunc(items, o.compareTies)
	default:
		bounds := partition(items, shift)
		for digit := range digits {
			if bounds[digit+1]-bounds[digit] > 1 {
				o.radixSort(items[bounds[digit]:bounds[digit+1]], shift-digitBits)
			}
		}
	}
}

// compareTies orders examples with equal keys.
func (o *sorted) compareTies(a, b sortItem) int {
	u, v := o.word(a.index), o.word(b.index)
	n := commonPrefix(u, v)
	switch {
	case n < len(u) && n < len(v):
		x, _ := nextNumber(u[n:])
		y, _ := nextNumber(v[n:])
		return cmp.Compare(o.rank[x], o.rank[y])
	case len(u) != len(v):
		return cmp.Compare(len(u), len(v))
	case o.sample.kind != automaton.Acceptor:
		x, y := o.sample.At(int(a.index)), o.sample.At(int(b.index))
		return cmp.Or(cmp.Compare(x.Label, y.Label), slices.Compare(x.Outputs, y.Outputs))
	}
	return cmp.Compare(a.label, b.label)
}
