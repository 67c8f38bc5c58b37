// Searches in strings of symbols, all by rolling hashes (Karp and Rabin), and so
// in linear time. The hash of one symbol is the symbol.

package minl

import (
	"math/bits"
	"slices"
)

const (
	hashBase = 0x9E3779B97F4A7C15
	// A table of more than cachedGrams outgrows the cache, and a step then costs more.
	cachedGrams, uncachedCost = 1 << 17, 4
)

// index returns where a word first occurs in a text, or -1.
func index(text, word []symbol) int {
	if len(word) > len(text) {
		return -1
	}
	if slices.Equal(text[:len(word)], word) {
		return 0
	}
	var want, have, power uint64 = 0, 0, 1
	for i, s := range word {
		want = want*hashBase + uint64(s)
		have = have*hashBase + uint64(text[i])
		power = power * hashBase
	}
	for i, s := range text[len(word):] {
		have = have*hashBase + uint64(s) - power*uint64(text[i])
		if have == want && slices.Equal(text[i+1:i+1+len(word)], word) {
			return i + 1
		}
	}
	return -1
}

// lastIndex returns where a word last occurs in a text, or -1.
func lastIndex(text, word []symbol) int {
	last := len(text) - len(word)
	if last < 0 {
		return -1
	}
	if slices.Equal(text[last:], word) {
		return last
	}
	var want, have, power uint64 = 0, 0, 1
	for i, s := range slices.Backward(word) {
		want = want*hashBase + uint64(s)
		have = have*hashBase + uint64(text[last+i])
		power = power * hashBase
	}
	for i := last - 1; i >= 0; i-- {
		have = have*hashBase + uint64(text[i]) - power*uint64(text[i+len(word)])
		if have == want && slices.Equal(text[i:i+len(word)], word) {
			return i
		}
	}
	return -1
}

// gram is an entry of a hash table of the substrings of one length.
type gram struct {
	hash  uint64
	start int32 // in the first text
	texts int32 // it occurs in this many first texts; 0 marks a free entry
}

// common returns a substring of the given length that occurs in all texts, the
// one nearest to the middle of the first, or nil. If the length is 1 the answer is
// certain; otherwise hashes may have collided. keep, if not nil, filters by the first symbol.
func (l *Learner) common(texts [][]symbol, length int, keep func(symbol) bool) []symbol {
	first := texts[0]
	if length > len(first) {
		return nil
	}
	shift := bits.LeadingZeros64(uint64(2 * (len(first) - length + 1)))
	l.grams = append(l.grams[:0], make([]gram, 1<<(64-shift))...)
	cost := 1
	if len(l.grams) > cachedGrams {
		cost = uncachedCost
	}
	for n, text := range texts {
		if !l.meter.Spend(cost*len(text)) || !countGrams(l.grams, shift, text, length, int32(n)) {
			return nil
		}
	}
	best, middle := -1, (len(first)-length)/2
	distance := func(start int) int { return max(2*(start-middle), 2*(middle-start)-1) }
	for _, g := range l.grams {
		start := int(g.start)
		if int(g.texts) == len(texts) && (keep == nil || keep(first[start])) && (best < 0 || distance(start) < distance(best)) {
			best = start
		}
	}
	if best < 0 {
		return nil
	}
	return first[best : best+length]
}

// countGrams credits the n-th text to its substrings that are in all earlier
// ones, and reports whether there is any.
func countGrams(table []gram, shift int, text []symbol, length int, n int32) (found bool) {
	var hash, power uint64 = 0, 1
	for _, s := range text[:length-1] {
		hash, power = hash*hashBase+uint64(s), power*hashBase
	}
	for start, s := range text[length-1:] {
		hash = hash*hashBase + uint64(s)
		slot := int(hash * hashBase >> shift)
		for table[slot].texts != 0 && table[slot].hash != hash {
			slot = (slot + 1) & (len(table) - 1)
		}
		if g := &table[slot]; g.texts == n {
			if n == 0 {
				g.hash, g.start = hash, int32(start)
			}
			g.texts++
			found = true
		}
		hash -= power * uint64(text[start])
	}
	return found
}

// longestCommon returns a longest common substring of the texts, the first of
// which is a shortest, or nil if it would have fewer symbols than least. In
// long texts it settles for half the length; the steps that follow add the rest.
func (l *Learner) longestCommon(texts [][]symbol, least int) []symbol {
	best := l.common(texts, least, nil)
	for tooLong := len(texts[0]) + 1; best != nil && len(best)+1 < tooLong; {
		length := min(2*len(best)+1, (len(best)+tooLong)/2)
		if word := l.common(texts, length, nil); word != nil {
			best = word
		} else if len(texts[0]) >= longWindow {
			break
		} else {
			tooLong = length
		}
	}
	return best
}

func commonPrefix(texts [][]symbol) []symbol {
	prefix := texts[0]
	for _, text := range texts[1:] {
		n := 0
		for n < len(prefix) && prefix[n] == text[n] {
			n++
		}
		prefix = prefix[:n]
	}
	return prefix
}

func commonSuffix(texts [][]symbol) []symbol {
	suffix := texts[0]
	for _, text := range texts[1:] {
		n := 0
		for n < len(suffix) && suffix[len(suffix)-1-n] == text[len(text)-1-n] {
			n++
		}
		suffix = suffix[len(suffix)-n:]
	}
	return suffix
}
