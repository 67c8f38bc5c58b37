// The steps of the sweeps. Each tries to refine a cursor's present gap.

package minl

import "slices"

const (
	// Chance makes a few words share two letters, but rarely three, or two among many words.
	solidLength = 3
	manyWords   = 8

	// longWindow is the length from which common ends are taken before anything
	// is searched for. In shorter windows they might split a longer constant.
	longWindow = 1 << 12

	// shortSlack is a distance that is quicker to scan than to look up.
	shortSlack = 32

	// randomTries is how many refinements a random step draws.
	randomTries = 3
)

func leastSolidLength(words int) int {
	if words >= manyWords {
		return solidLength - 1
	}
	return solidLength
}

// solid reports whether a constant that is common to so many words looks meant.
func (l *Learner) solid(constant []symbol, words int) bool {
	return len(constant) >= leastSolidLength(words) || slices.ContainsFunc(constant, l.alphabet.standsAlone)
}

// solidStep inserts the longest solid constant.
func (l *Learner) solidStep(w *cursor) bool {
	if len(w.window(0)) >= longWindow && l.edgeStep(w) {
		return true
	}
	return l.allowance.Left() &&
		(l.insert(w, l.longestCommon(w.windows(), leastSolidLength(len(w.words)))) ||
			l.insert(w, l.common(w.windows(), 1, l.alphabet.standsAlone)))
}

// edgeStep lengthens a constant beside the gap.
func (l *Learner) edgeStep(w *cursor) bool {
	return l.insert(w, commonPrefix(w.windows())) || l.insert(w, commonSuffix(w.windows()))
}

// looseStep inserts the longest constant, however short.
func (l *Learner) looseStep(w *cursor) bool {
	return l.allowance.Left() && l.insert(w, l.longestCommon(w.windows(), 1))
}

// insert puts a word into the gap, next to a constant if it can.
func (l *Learner) insert(w *cursor, word []symbol) bool {
	if len(word) == 0 {
		return false
	}
	floor := l.class.Floor()
	rest := max(w.top().gap-len(word), 0)
	return rest == 0 && w.try(refinement{closed, word, closed}) ||
		w.try(refinement{closed, word, max(rest, floor)}) ||
		w.try(refinement{max(rest, floor), word, closed}) ||
		w.try(refinement{floor, word, max(rest-floor, floor)})
}

// exactStep fails only if no member of ρ that changes this gap covers the words,
// apart from its deletion, which every sweep tries.
func (l *Learner) exactStep(w *cursor) bool {
	windows := w.windows()
	if l.class == Erasing {
		return l.allowance.Left() && l.insert(w, l.common(windows, 1, nil))
	}
	// Once the gap is as long as a window, that window dictates each symbol.
	shortest := windows[0]
	w.top().gap = len(shortest)
	next := map[[2]int]int{}
	for i := 0; i < len(shortest) && l.allowance.Left(); i++ {
		if l.aligned(windows, i, next) && w.try(l.split(len(shortest), i, shortest[i:i+1])) {
			return true
		}
	}
	return false
}

// aligned reports whether each window has the i-th symbol of the first, with at
// least as many symbols on either side. For long windows, next remembers where a
// symbol was found for a lesser i.
func (l *Learner) aligned(windows [][]symbol, i int, next map[[2]int]int) bool {
	s := windows[0][i]
	for e, window := range windows[1:] {
		slack := len(window) - len(windows[0])
		if slack <= shortSlack {
			l.meter.Spend(slack + 1)
			if !slices.Contains(window[i:i+slack+1], s) {
				return false
			}
			continue
		}
		key := [2]int{e, int(s)}
		from := max(next[key], i)
		at := from
		for at <= i+slack && window[at] != s {
			at++
		}
		l.meter.Spend(at - from + shortSlack)
		next[key] = at
		if at > i+slack {
			return false
		}
	}
	return true
}

// split is the member of ρ that puts a symbol into G(gap), with at least before symbols before it.
func (l *Learner) split(gap, before int, symbol []symbol) refinement {
	r := refinement{before, symbol, max(gap-1-before, 0)}
	if l.class == NonErasing && r.before == 0 {
		r.before = closed
	}
	if l.class == NonErasing && r.after == 0 {
		r.after = closed
	}
	return r
}

// randomStep draws a few members of ρ.
func (l *Learner) randomStep(w *cursor) bool {
	shortest, gap := w.windows()[0], w.top().gap
	for try := 0; try < randomTries && len(shortest) > 0 && l.allowance.Left(); try++ {
		at := l.Random.IntN(len(shortest) + 1)
		if at < len(shortest) && w.try(l.split(gap, l.Random.IntN(max(gap, 1)), shortest[at:at+1])) {
			return true
		}
		if at == len(shortest) && l.class != Erasing && gap < len(shortest) {
			w.top().gap++
			return true
		}
	}
	return false
}
