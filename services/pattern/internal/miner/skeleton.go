// A line's skeleton is the line with a 0 in place of each slot. At the finest
// grain a slot is a run of digits, or a whole word that is a code, such as a
// hash. A skeleton has no other digit, so patterns that keep clear of digits and
// codes match either all lines of a skeleton or none. Each coarser grain makes
// slots of more words, and is a function of the one before.

package miner

import (
	"math/bits"
	"strings"
)

// The classes of a byte.
const (
	digit     = 1 << iota
	hexLetter // a to f, in either case
	nonHex    // any other ASCII letter
	high      // not ASCII
	space
	delimiter // never part of a value
	joiner    // ties a word to a path, an address or a key

	letter = hexLetter | nonHex
	alnum  = digit | letter
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		digit:     "0123456789",
		hexLetter: "abcdefABCDEF",
		nonHex:    "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ",
		space:     " \t\n\f\r",
		delimiter: "()[]{}<>\"',;=|`",
		joiner:    "/\\.-_@+%:=\"'",
	} {
		for i := range len(members) {
			table[members[i]] |= class
		}
	}
	for b := 0x80; b < len(table); b++ {
		table[b] = high
	}
	return table
}()

// skip returns the end of the run of bytes in some classes from an offset on, and the classes in it.
func skip(text string, at int, wanted uint8) (end int, seen uint8) {
	for ; at < len(text) && classes[text[at]]&wanted != 0; at++ {
		seen |= classes[text[at]]
	}
	return at, seen
}

// only reports whether all bytes of a text are in some classes.
func only(text string, wanted uint8) bool {
	end, _ := skip(text, 0, wanted)
	return end == len(text)
}

// classAt is the class of a text's byte, or none outside the text.
func classAt(text string, at int) uint8 {
	if uint(at) >= uint(len(text)) {
		return 0
	}
	return classes[text[at]]
}

// ones has the low bit of each of eight bytes, which is how they are tested at once.
const ones = 0x0101010101010101

func eightAt(text string, at int) uint64 {
	s := text[at : at+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// digitsIn sets the high bit of each byte that is a digit.
func digitsIn(eight uint64) uint64 {
	x := eight ^ '0'*ones
	return ^(x&(0x7f*ones) + (0x80-10)*ones | x) & (0x80 * ones)
}

// nextDigit returns the offset of the first digit from an offset on, or the text's length.
func nextDigit(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := digitsIn(eightAt(text, at)); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at]-'0' > 9 {
		at++
	}
	return at
}

// digitMask has a bit for each of the 64 bytes from an offset on that is a digit.
func digitMask(text string, from int) (mask uint64) {
	const gather = 0x0102040810204080 // moves the low bit of each byte into the top byte
	end := min(from+64, len(text))
	if len(text) < 8 {
		for at := from; at < end; at++ {
			mask |= uint64(classes[text[at]]&digit) << (at - from)
		}
		return mask
	}
	for at := from; at < end; at += 8 {
		whole := min(at, len(text)-8) // the last eight overlap the ones before
		mask |= digitsIn(eightAt(text, whole)) >> 7 * gather >> 56 >> ((at - whole) & 63) << ((at - from) & 63)
	}
	return mask
}

func hasDigit(text string) bool { return nextDigit(text, 0) < len(text) }

// span is a range of bytes or of symbols.
type span struct{ start, end int }

// skeleton is a line's skeleton, with the slots' places in the line.
type skeleton struct {
	text     []byte
	slots    []span
	lettered slotSet // the slots that hold more than digits
	done     int     // how much of the line the text stands for
}

// slotSet is a set of a skeleton's first slots. Later ones are taken to hold any code.
type slotSet uint64

const watchedSlots = 64

func (set slotSet) has(slot int) bool { return set>>slot&1 != 0 }

func (k *skeleton) reset() { k.text, k.slots, k.lettered, k.done = k.text[:0], k.slots[:0], 0, 0 }

func (k *skeleton) addSlot(line string, slot span, lettered bool) {
	if lettered {
		k.lettered |= 1 << len(k.slots)
	}
	k.text = append(append(k.text, line[k.done:slot.start]...), '0')
	k.slots = append(k.slots, slot)
	k.done = slot.end
}

// readFine makes the finest skeleton of a line. This is most of the cost of
// learning. It finds digits by masks, since a loop over bytes would mispredict at both ends of each number.
func (k *skeleton) readFine(line string) {
	k.reset()
	for block := 0; block < len(line); block = max(block+64, k.done) {
		for mask := digitMask(line, block); mask != 0; mask = mask >> (k.done - block) << (k.done - block) {
			first := bits.TrailingZeros64(mask)
			slot := span{block + first, block + first + bits.TrailingZeros64(^(mask >> first))}
			code := false
			if (classAt(line, slot.start-1)|classAt(line, slot.end))&alnum != 0 {
				slot, code = slotAt(line, slot.start)
			}
			k.addSlot(line, slot, code)
			if linksGroup(line, k.done) {
				k.readGroups(line)
			}
		}
	}
	k.text = append(k.text, line[k.done:]...)
}

func linksGroup(line string, at int) bool {
	return at+2 < len(line) && (line[at] == '-' || line[at] == ':')
}

// readGroups makes slots of the further groups of a UUID or of a hardware address, since some happen to have no digit.
func (k *skeleton) readGroups(line string) {
	for linksGroup(line, k.done) {
		end, seen := skip(line, k.done+1, alnum)
		if seen&nonHex != 0 || end < k.done+3 {
			return
		}
		k.addSlot(line, span{k.done + 1, end}, seen != digit)
	}
}

// slotAt returns the slot of the word whose first digit is at an offset, and
// whether the word is a code: hexadecimal, or with digits in several places.
func slotAt(line string, at int) (slot span, code bool) {
	digits, _ := skip(line, at, digit)
	start, before := at, uint8(0)
	for ; classAt(line, start-1)&letter != 0; start-- {
		before |= classes[line[start-1]]
	}
	end, after := skip(line, digits, alnum)
	switch {
	case before|after == 0:
	case after&digit != 0, (before|after)&nonHex == 0, end > at+2 && line[at] == '0' && line[at+1] == 'x':
		return span{start, end}, true
	}
	return span{at, digits}, false
}

// grain says which words are slots.
type grain uint8

const (
	fine       grain = iota // digits and codes
	joined                  // also words with a digit, and those within paths, addresses and settings
	uncommon                // all words but the commonest
	everything              // the line is one slot
)

// readCoarse makes a line's skeleton at any grain but the finest.
func (k *skeleton) readCoarse(line string, g grain) {
	k.reset()
	if g == everything {
		k.addSlot(line, span{0, len(line)}, true)
	}
	for at := k.done; at < len(line); at++ {
		end, seen := skip(line, at, alnum|high)
		if end > at && (seen&digit != 0 || isJoined(line, at, end) || g == uncommon && !isCommon(line[at:end])) {
			k.addSlot(line, span{at, end}, true)
		}
		at = end
	}
	k.text = append(k.text, line[k.done:]...)
}

func isJoined(line string, start, end int) bool {
	return classAt(line, start-1)&joiner != 0 ||
		classAt(line, end)&(joiner|delimiter) == joiner && line[end] != ':' && classAt(line, end+1)&(alnum|high) != 0
}

// lead returns the capitals that come before the first digit of a code such as E1042.
func lead(value string) string {
	end := strings.IndexFunc(value, func(r rune) bool { return r < 'A' || r > 'Z' })
	if classAt(value, end)&digit == 0 {
		return ""
	}
	return value[:end]
}
