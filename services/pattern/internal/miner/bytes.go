// Classes of bytes, and quick ways to find them.

package miner

import (
	"unicode"
	"unicode/utf8"
)

// span is a range of bytes or of tokens.
type span struct{ start, end int }

// The classes of a byte.
const (
	digit     = 1 << iota
	hexLetter // a to f, in either case
	nonHex    // any other ASCII letter
	high      // not ASCII
	space
	joiner // ties a word to a path, an address or a key

	letter = hexLetter | nonHex
	alnum  = digit | letter
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		digit:     "0123456789",
		hexLetter: "abcdefABCDEF",
		nonHex:    "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ",
		space:     " \t\n\f\r",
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

func hasDigit(text string) bool {
	for i := range len(text) {
		if classes[text[i]] == digit {
			return true
		}
	}
	return false
}

func isCapitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

// isUnspaced reports whether a letter belongs to a script that puts no spaces between words,
// or, as Korean does, none between a name and the particle that follows it.
func isUnspaced(r rune) bool {
	const firstThai, longVowel = 0x0e00, 'ー'
	return r >= firstThai && (r == longVowel ||
		unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}
