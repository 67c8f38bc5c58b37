// Whether a family is one event or several. Joining n templates saves spelling
// their frame n - 1 times, and risks confusing events. So each distinct filling
// of a hole is evidence of a variable, worth more the more it looks like a name,
// and the less frame there is to save, the more evidence it takes.

package miner

import (
	"slices"
	"strings"
)

// unfit is the weight of a filling that cannot be a value.
const unfit = -1

// The weights of fillings that are not one word.
const (
	missingWeight = 1.0  // the dash that a table has for a missing value
	phraseWeight  = 0.5  // several unknown words, or a field with marks in it
	lettersWeight = 0.75 // letters of a script without spaces, for which there is no vocabulary
)

// needed is the evidence that makes a hole a variable, in a frame of so many words.
func needed(context float64) float64 {
	switch {
	case context >= 2*firmContext:
		return 2.5 // still more than a pair of unknown words, which may be two outcomes
	case context >= firmContext:
		return 3
	case context >= 1:
		return 4
	}
	return 16
}

// firmContext is the number of words that make a frame unlikely to be shared by chance.
const firmContext = 2

// frame counts the words and the marks outside a template's holes. A letter of a script without spaces is half a word.
func (l *learner) frame(t template, holes []span) (words, marks float64) {
	const enough = 64
	symbols := t.symbols
	for i := 0; i < len(symbols) && words < enough; i++ {
		for len(holes) > 0 && holes[0].end <= i {
			holes = holes[1:]
		}
		switch s := l.tokens[symbols[i]].sort; {
		case len(holes) > 0 && holes[0].start <= i, l.tokens[symbols[i]].role&absence != 0:
		case s == wordSort:
			words++
		case s == letterSort:
			words += 0.5
		case s == markSort:
			marks++
		}
	}
	return words, marks
}

// context is the size of a frame in words. In a name, or in a row of a table, a mark is half a word.
func (l *learner) context(t template, holes []span) float64 {
	words, marks := l.frame(t, holes)
	if t.split || words == 0 && len(holes) > 1 {
		return words + marks/2
	}
	return words
}

// weight says how much a filling looks like a value.
func (l *learner) weight(t template, hole span) float64 {
	filling := t.symbols[hole.start:hole.end]
	first, last := l.at(filling, 0), l.at(filling, len(filling)-1)
	enclosed := l.closing(t.symbols, hole.start-1) == hole.end
	switch {
	case len(filling) == 0 && enclosed:
		return 0
	case len(filling) == 1 && first.sort == gapSort:
		return nameWeight
	case len(filling) == 1 && first.sort == wordSort && t.split:
		return max(first.weight, phraseWeight)
	case len(filling) == 1 && first.sort == wordSort:
		return first.weight
	case len(filling) == 1 && first.text == "-" && !t.split && l.standsAlone(t.symbols, hole):
		return missingWeight
	case enclosed && !l.isMessage(filling) && !l.hasPunctuation(filling, "="):
		return phraseWeight
	case l.isObject(t.symbols, hole):
		return phraseWeight
	case first.sort == spaceSort || last.sort == spaceSort || first.sort == markSort || last.sort == markSort:
		return unfit
	case l.has(filling, letterSort):
		return l.lettersWeight(filling)
	case l.has(filling, spaceSort):
		return l.wordsWeight(filling)
	case !t.split && slices.ContainsFunc(filling, func(s symbol) bool { return classAt(l.tokens[s].text, 0)&delimiter != 0 }):
		return unfit
	case !t.split && !l.has(filling, wordSort):
		return nameWeight
	case !t.split && slices.ContainsFunc(filling, func(s symbol) bool { return l.tokens[s].weight == ordinaryWeight }):
		return ordinaryWeight
	}
	return phraseWeight
}

// isObject reports whether a place holds a setting in brackets, such as the [1] or the Point{2} after an equals sign.
func (x *lexicon) isObject(symbols []symbol, place span) bool {
	opening := place.start
	if x.at(symbols, opening).sort == wordSort {
		opening++
	}
	return x.at(symbols, place.start-1).text == "=" && opening < place.end && x.closing(symbols, opening) == place.end-1
}

func (x *lexicon) standsAlone(symbols []symbol, place span) bool {
	return x.at(symbols, place.start-1).isSpace() && x.at(symbols, place.end).isSpace()
}

func (x *lexicon) hasPunctuation(symbols []symbol, marks string) bool {
	return slices.ContainsFunc(symbols, func(s symbol) bool {
		return x.tokens[s].sort == markSort && strings.Contains(marks, x.tokens[s].text)
	})
}

// lettersWeight weighs a filling in a script without spaces. Beside a gap, one letter may be the start of a name, but more are words.
func (l *learner) lettersWeight(filling []symbol) float64 {
	if l.has(filling, markSort) || l.has(filling, spaceSort) || l.has(filling, gapSort) && len(filling) > 2 {
		return unfit
	}
	return lettersWeight
}

// wordsWeight weighs several words: a proper name, such as New Delhi or St. Louis, or a phrase that begins and ends with unknown words.
func (l *learner) wordsWeight(filling []symbol) float64 {
	const longestAbbreviation = 3
	words, ordinary := 0, 0
	for i, s := range filling {
		switch each := &l.tokens[s]; {
		case each.sort == wordSort:
			words++
			if each.weight < phraseWeight {
				ordinary++
			}
		case each.sort != spaceSort && (each.text != "." || len(l.at(filling, i-1).text) > longestAbbreviation):
			return unfit
		}
	}
	switch first, last := l.at(filling, 0), l.at(filling, len(filling)-1); {
	case isCapitalised(first.text) && isCapitalised(last.text) && isParticiple(last.text): // Pump Stopped
		return ordinaryWeight
	case isCapitalised(first.text) && isCapitalised(last.text) && ordinary < words:
		return nameWeight
	case isCapitalised(first.text) && isCapitalised(last.text): // Log Manager
		return phraseWeight
	case min(first.weight, last.weight) >= phraseWeight && ordinary <= 1:
		return phraseWeight
	case last.weight >= nameWeight && ordinary <= 1: // new delhi, but also bad checksum
		return ordinaryWeight
	}
	return unfit
}

// leaning is the factor by which what surrounds a hole favours a value.
func (l *learner) leaning(t template, hole span) float64 {
	before, after := l.at(t.symbols, hole.start-1), l.at(t.symbols, hole.end)
	if before.sort == spaceSort {
		before = l.at(t.symbols, hole.start-2)
	}
	switch {
	case l.isReported(t.symbols, hole.start):
		return 0.1
	case after.text == "=": // a key
		return 0.25
	case before.text == "=" || l.isField(t.symbols, hole.start):
		return 10
	case after.text == "(" || after.text == ":" && before.text != ":": // a function, or the part that reports
		return 0.5
	case before.text == ":" || before.role&naming != 0 || l.closing(t.symbols, hole.start-1) == hole.end:
		return 1.5
	case before.role&article != 0, before.text == "to" && l.mayBeVerb(t.symbols, hole): // a noun or a verb of the sentence
		return 0.5
	case hole.start == 0 && after.isSpace() && isParticiple(l.at(t.symbols, hole.end+1).text): // the subject of a verb
		return 4.0 / 3
	case before.role&linking != 0: // the object of a preposition
		return 1.2
	case after.sort == letterSort: // a clause ends with its outcome, so this is not one
		return nameWeight / lettersWeight
	case hole.end == len(t.symbols) && before.sort == wordSort && before.weight > ordinaryWeight && l.lacksOutcome(t.symbols[:hole.start]):
		return 0.6 // may be the outcome, in a word that the vocabulary does not know
	}
	return 1
}

// lacksOutcome reports whether symbols have a value, and after it no ordinary word that could say what became of it.
func (x *lexicon) lacksOutcome(symbols []symbol) bool {
	for _, s := range slices.Backward(symbols) {
		if s.isGap() || x.tokens[s].weight == ordinaryWeight {
			return s.isGap()
		}
	}
	return false
}

// mayBeVerb reports whether a place is in small letters and has an object, as in "failed to encode reply".
func (x *lexicon) mayBeVerb(symbols []symbol, place span) bool {
	next := x.at(symbols, place.end+1)
	return next.sort == wordSort && next.role&linking == 0 && !isCapitalised(x.at(symbols, place.start).text)
}

// leastLeaning is the least at which a variable takes in the words that other lines have in its place.
const leastLeaning = 0.5

// admits reports whether a variable may stand for a filling. A weak frame holds
// only names, and no frame holds a phrase as long as itself.
func (l *learner) admits(filling []symbol, weight, leaning, context float64) bool {
	words := float64(len(filling)+1) / 2
	return weight != unfit && (context >= firmContext || weight*leaning >= phraseWeight) &&
		(weight >= nameWeight || words < context || !l.has(filling, spaceSort))
}

// variable returns the members that a variable in one hole would stand for, or nil if the evidence is too weak.
func (l *learner) variable(members []member, hole int) []member {
	first := members[0]
	context := l.context(l.templates[first.template], first.holes)
	leaning := l.leaning(l.templates[first.template], first.holes[hole])
	var (
		kept     []member
		evidence float64
		valued   bool // some member has a gap there already, or marks a value as missing
		fillings = map[string]bool{}
		stems    = map[string]bool{}
		key      []byte
	)
	for _, m := range members {
		filling := l.filling(m, hole)
		weight := l.weight(l.templates[m.template], m.holes[hole])
		if !l.admits(filling, weight, leaning, context) {
			continue
		}
		kept = append(kept, m)
		key = appendKey(key[:0], filling)
		if fillings[string(key)] {
			continue
		}
		fillings[string(key)] = true
		evidence += weight
		if len(filling) == 1 {
			text := l.tokens[filling[0]].text
			valued = valued || filling[0].isGap() || text == "-" && weight == missingWeight || sameStem(stems, text)
		}
	}
	if len(fillings) > 1 && l.shareAnEnd(kept, hole) {
		return nil
	}
	if len(fillings) == 1 && len(first.holes) > 1 || evidence*leaning >= needed(context) || valued && context >= firmContext && leaning >= leastLeaning {
		return kept
	}
	if !valued || context < 1 {
		return nil
	}
	return slices.DeleteFunc(kept, func(m member) bool { return l.weight(l.templates[m.template], m.holes[hole]) < nameWeight })
}

// shareAnEnd reports whether all members fill a hole with the same first or last
// word. That word belongs to the frame, and the narrower hole is judged without it.
func (l *learner) shareAnEnd(members []member, hole int) bool {
	model := l.filling(members[0], hole)
	first, last := l.at(model, 0), l.at(model, len(model)-1)
	sameFirst, sameLast := first.sort == wordSort, last.sort == wordSort
	for _, m := range members[1:] {
		filling := l.filling(m, hole)
		sameFirst = sameFirst && l.at(filling, 0) == first
		sameLast = sameLast && l.at(filling, len(filling)-1) == last
	}
	return sameFirst || sameLast
}

// sameStem records a word without its digits, if it has any, and reports whether another word had left the same.
func sameStem(stems map[string]bool, word string) bool {
	if !hasDigit(word) {
		return false
	}
	var k skeleton
	k.readFine(word)
	seen := stems[string(k.text)]
	stems[string(k.text)] = true
	return seen
}
