// A line's skeleton is the line with a 0 in place of each run of digits, and a 1
// in place of each word that is a code, such as a hash. These places are its
// slots. Outside colour codes a skeleton has no other digit, so patterns that
// keep clear of digits and codes match either all lines of a skeleton or none.
// Each coarser grain makes slots of more words, and is a function of the one before.

package miner

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// slot is a place at which lines of one skeleton may differ.
type slot struct {
	span
	isCode bool
}

// skeleton is a line's skeleton, with the slots' places in the line.
type skeleton struct {
	text  []byte
	slots []slot
	done  int // how much of the line has been read
}

func (k *skeleton) reset() {
	k.slots = k.slots[:0]
	k.done = 0
}

func (k *skeleton) add(s slot) {
	k.slots = append(k.slots, s)
	k.done = s.end
}

// spell makes the text of the slots that have been found.
func (k *skeleton) spell(line string) {
	text, done := k.text[:0], 0
	for _, s := range k.slots {
		mark := byte('0')
		if s.isCode {
			mark = '1'
		}
		text = append(append(text, line[done:s.start]...), mark)
		done = s.end
	}
	k.text = append(text, line[done:]...)
}

// read finds the slots of a line's finest skeleton. It finds digits by masks,
// since a loop over bytes would mispredict at both ends of each number.
func (k *skeleton) read(line string) {
	k.reset()
	for block := 0; block < len(line); block = max(block+64, k.done) {
		for mask := digitMask(line, block); mask != 0; mask = mask >> (k.done - block) << (k.done - block) {
			first := bits.TrailingZeros64(mask)
			s := slot{span: span{block + first, block + first + bits.TrailingZeros64(^(mask >> first))}}
			if s.start >= 2 && line[s.start-2] == '\x1b' && pattern.ColourEnd(line, s.start-2) > s.start {
				k.done = pattern.ColourEnd(line, s.start-2)
				continue
			}
			if (classAt(line, s.start-1)|classAt(line, s.end))&alnum != 0 {
				s = slotAt(line, k.done, s.start)
			}
			if s.end == len(line) || line[s.end] != '-' && line[s.end] != ':' || !k.readGroups(line, s.span) {
				k.add(s)
			}
		}
	}
}

// slotAt returns the slot of the word whose first digit is at an offset. The word
// is a code if it is hexadecimal or has digits in several places. Neither is so
// of E0301, nor of the 01T10 in a time.
func slotAt(line string, from, at int) slot {
	digits, _ := skip(line, at, digit)
	start, before := at, uint8(0)
	for ; start > from && classes[line[start-1]]&letter != 0; start-- {
		before |= classes[line[start-1]]
	}
	end, after := skip(line, digits, alnum)
	switch {
	case after == 0 && (before == 0 || start == at-1 && line[start] <= 'Z'):
	case before == 0 && line[digits] == 'T' && only(strings.TrimSuffix(line[digits+1:end], "Z"), digit):
	case after&digit != 0, (before|after)&nonHex == 0, end > at+2 && line[at+1] == 'x': // 0x, whatever the digit
		return slot{span{start, end}, true}
	}
	return slot{span: span{at, digits}}
}

// readGroups makes a code of each hexadecimal group of a UUID or of a hardware
// address, since by chance some have no digit and others no letter. It takes more
// groups of digits alone than a date or a time has, and Dec and Feb are no groups.
func (k *skeleton) readGroups(line string, first span) bool {
	const leastLettered, leastOfDigits = 3, 5
	link := line[first.end]
	all := first
	groups := 1
	_, seen := skip(line, first.start, alnum)
	for all.end < len(line) && line[all.end] == link {
		end, inGroup := skip(line, all.end+1, alnum)
		if inGroup == 0 || inGroup&nonHex != 0 || inGroup == hexLetter && (end == all.end+2 || isMonth(line[all.end+1:end])) {
			break
		}
		all.end = end
		seen |= inGroup
		groups++
	}
	for all.start-len("ab:") >= k.done && line[all.start-1] == link && only(line[all.start-len("ab:"):all.start-1], hexLetter) &&
		classAt(line, all.start-len("ab:")-1)&alnum == 0 {
		all.start -= len("ab:")
		groups++
	}
	if groups < leastLettered || seen == digit && groups < leastOfDigits || seen&nonHex != 0 || classAt(line, all.start-1)&alnum != 0 {
		return false
	}
	for at := all.start; at < all.end; at = k.done + 1 {
		end, _ := skip(line, at, alnum)
		k.add(slot{span{at, end}, true})
	}
	return true
}

// grain says which words are slots.
type grain uint8

const (
	fine       grain = iota // digits and codes
	joined                  // also words with a digit, and those within paths, addresses and settings
	uncommon                // all words but those of English and of headers
	everything              // the line is one slot
)

// readAt makes a line's skeleton at any grain.
func (k *skeleton) readAt(line string, g grain) {
	k.read(line)
	if g != fine {
		k.coarsen(line, g)
	}
	k.spell(line)
}

func (k *skeleton) coarsen(line string, g grain) {
	finer := slices.Clone(k.slots)
	k.reset()
	if g == everything {
		k.add(slot{span{0, len(line)}, true})
	}
	for at := k.done; at < len(line); {
		end, _ := skip(line, at, alnum|high)
		if end == at && line[at] != '\x1b' {
			at++
			continue
		}
		n := 0
		for n < len(finer) && finer[n].start < end {
			n++
		}
		switch word := line[at:end]; {
		case n > 0 && !finer[0].isCode && !finer[n-1].isCode && isNumeric(word):
			for _, s := range finer[:n] {
				k.add(s)
			}
		case n > 0, end > at && (isJoined(line, at, end) || g == uncommon && !isCommon(word)) && !isMonth(word):
			k.add(slot{span{at, end}, true})
		}
		finer = finer[n:]
		if classAt(line, at+2) == digit {
			end = max(end, pattern.ColourEnd(line, at))
		}
		at = max(end, at+1)
	}
}

// isNumeric reports whether a word is digits, with at most the letters that a header puts beside them.
func isNumeric(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return !strings.ContainsRune("0123456789TZIWEF", r) })
}

func isJoined(line string, start, end int) bool {
	return classAt(line, start-1)&joiner != 0 || classAt(line, end)&joiner != 0 && classAt(line, end+1)&(alnum|high) != 0
}

func isCommon(word string) bool {
	return english.RoleOf(word) != 0 || pattern.Level.End(word, 0) == len(word)
}

// isMonth reports whether a word is a month, or a day of the week.
func isMonth(word string) bool {
	return len(word) == len("Jan") && isCapitalised(word) &&
		strings.Contains("JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun", word)
}
