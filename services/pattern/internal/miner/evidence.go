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

// The weights of fillings of several tokens.
const (
	phraseWeight  = 0.5  // several unknown words, or a field with marks in it
	lettersWeight = 0.75 // letters of a script without spaces, for which there is no vocabulary
)

// needed is the evidence that makes a hole a variable, in a frame of so many words.
func needed(context float64) float64 {
	switch {
	case context >= firmContext:
		return 3
	case context >= 1:
		return 4
	}
	return 16
}

// firmContext is the number of words that make a frame unlikely to be shared by chance.
const firmContext = 2

// context counts the words outside a member's holes. A letter of a script without spaces is half a word, and so is a mark in a name.
func (l *learner) context(m member) (words float64) {
	const enough = 64
	t := l.templates[m.template]
	holes := m.holes
	for i := 0; i < len(t.symbols) && words < enough; i++ {
		for len(holes) > 0 && holes[0].end <= i {
			holes = holes[1:]
		}
		switch s := l.tokens[t.symbols[i]].sort; {
		case len(holes) > 0 && holes[0].start <= i:
		case s == wordSort:
			words++
		case s == letterSort || s == markSort && t.split:
			words += 0.5
		}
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
	case enclosed && !l.isMessage(filling) && !l.hasMark(filling, "="):
		return phraseWeight
	case first.sort == spaceSort || last.sort == spaceSort || first.sort == markSort || last.sort == markSort:
		return unfit
	case l.has(filling, letterSort):
		return l.lettersWeight(filling)
	case l.has(filling, spaceSort):
		return l.wordsWeight(filling)
	case !t.split && slices.ContainsFunc(filling, func(s symbol) bool { return classAt(l.tokens[s].text, 0)&delimiter != 0 }):
		return unfit
	case !t.split && slices.ContainsFunc(filling, func(s symbol) bool { return l.tokens[s].weight == ordinaryWeight }):
		return ordinaryWeight
	}
	return phraseWeight
}

func (x *lexicon) hasMark(symbols []symbol, marks string) bool {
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

// wordsWeight weighs several words: a proper name, such as New Delhi or Rio de Janeiro, or words of which none is ordinary.
func (l *learner) wordsWeight(filling []symbol) float64 {
	if l.has(filling, markSort) || l.has(filling, gapSort) {
		return unfit
	}
	words, ordinary := 0, 0
	for _, s := range filling {
		if each := &l.tokens[s]; each.sort == wordSort {
			if words++; each.weight < phraseWeight {
				ordinary++
			}
		}
	}
	switch {
	case isCapitalised(l.at(filling, 0).text) && isCapitalised(l.at(filling, len(filling)-1).text) && ordinary < words:
		return nameWeight
	case ordinary == 0:
		return phraseWeight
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
	case after.text == "=": // a key
		return 0.25
	case before.text == "=":
		return 10
	case after.text == "(" || after.text == ":" && before.text != ":": // a function, or the part that reports
		return 0.5
	case before.text == ":" || before.role&naming != 0 || l.closing(t.symbols, hole.start-1) == hole.end:
		return 1.5
	}
	return 1
}

// variable returns the members that a variable in one hole would stand for, or nil if the evidence is too weak.
func (l *learner) variable(members []member, hole int) []member {
	first := members[0]
	context := l.context(first)
	leaning := l.leaning(l.templates[first.template], first.holes[hole])
	var (
		kept     []member
		evidence float64
		valued   bool // some member has a gap there already
		fillings = map[string]bool{}
		stems    = map[string]bool{}
		key      []byte
	)
	for _, m := range members {
		filling := l.filling(m, hole)
		weight := l.weight(l.templates[m.template], m.holes[hole])
		// A weak frame holds only names, and no frame holds a phrase as long as itself.
		if weight == unfit || context < firmContext && weight*leaning < phraseWeight ||
			weight < nameWeight && l.has(filling, spaceSort) && float64(len(filling)+1)/2 >= context {
			continue
		}
		kept = append(kept, m)
		if key = appendKey(key[:0], filling); fillings[string(key)] {
			continue
		}
		fillings[string(key)] = true
		evidence += weight
		if len(filling) == 1 {
			valued = valued || filling[0].isGap() || sameStem(stems, l.tokens[filling[0]].text)
		}
	}
	if len(fillings) == 1 && len(first.holes) > 1 || evidence*leaning >= needed(context) || valued && context >= firmContext && leaning >= 0.5 {
		return kept
	}
	if !valued || context < 1 {
		return nil
	}
	return slices.DeleteFunc(kept, func(m member) bool { return l.weight(l.templates[m.template], m.holes[hole]) < nameWeight })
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

// isOptional reports whether a filling can be a part that other lines of the event lack: nothing,
// a remark in brackets, or a phrase with a value in the middle of the line.
func (l *learner) isOptional(t template, hole span) bool {
	filling := t.symbols[hole.start:hole.end]
	if len(filling) == 0 {
		return l.at(t.symbols, hole.start-1).sort != spaceSort
	}
	opening := hole.start
	if l.at(filling, 0).sort == spaceSort {
		opening++
	}
	inner := l.has(t.symbols[hole.end:min(hole.end+longestHole, len(t.symbols))], wordSort)
	if l.closing(t.symbols, opening) == hole.end-1 {
		opener := l.at(t.symbols, opening).text
		return closingQuote(opener) == "" && (inner || l.has(t.symbols[:hole.start], gapSort) && (opener != "[" || l.has(filling, gapSort)))
	}
	return opening > hole.start && inner && l.at(t.symbols, hole.end).sort == spaceSort &&
		l.isMessage(filling) && !l.has(filling, markSort) && !l.at(filling, len(filling)-1).isSpace()
}

// optionalPart returns the members if one of them lacks the part that the others have.
func (l *learner) optionalPart(members []member) []member {
	lacking := slices.ContainsFunc(members, func(m member) bool { return len(l.filling(m, 0)) == 0 })
	if !lacking || l.context(members[0]) < firmContext {
		return nil
	}
	return members
}
