// Counting without the lines. A witness stands for all lines of its summary, so
// they go to the pattern that wins the witness, unless a more specific pattern
// matches only some of them. That takes a constant which reaches into a slot, as
// in "ssh2" or "IMG<+>". The hull of such a pattern has gaps in place of those
// words, and matches all lines of a summary or none. Where a pattern might split
// a summary, its hull replaces it; so the counts are exactly those of matching.

package miner

import (
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// contest is the outcome of matching the witnesses.
type contest struct {
	patterns []pattern.Pattern // those of the templates, then the pinned ones
	learned  *index.Index      // of the former
	winners  []int             // by exemplar
}

// assign returns the pinned patterns, and those templates that win a line, with their counts.
func (l *learner) assign(exact bool) *Result {
	for {
		c, widened := l.contest(), false
		if exact && !l.meter.Done() {
			widened, exact = l.widenSplitters(c)
		}
		if l.meter.Done() {
			return nil
		}
		if !widened {
			return l.result(c, exact)
		}
	}
}

// contest matches the witnesses. A template whose strict variables keep out a line that nothing else matches loses them.
func (l *learner) contest() contest {
	patterns := l.distinctPatterns()
	c := contest{append(patterns, l.options.Pinned...), index.New(patterns), make([]int, len(l.exemplars))}
	var (
		texts     *index.Index
		tooStrict = map[int]bool{}
	)
	for i, s := range l.exemplars {
		if !l.meter.Spend(len(s.witness)) {
			return c
		}
		c.winners[i] = c.learned.Winner(s.witness)
		switch pin := len(patterns) + s.pin; {
		case s.pin != notPinned:
			if c.winners[i] < 0 || pattern.Compare(c.patterns[pin], c.patterns[c.winners[i]]) <= 0 {
				c.winners[i] = pin
			}
		case c.winners[i] < 0:
			if texts == nil {
				texts = index.New(pattern.Texts(patterns))
			}
			tooStrict[texts.Winner(s.witness)] = true
		}
	}
	for i := range tooStrict {
		l.templates[i] = l.templates[i].loosened()
	}
	if len(tooStrict) > 0 {
		return l.contest()
	}
	return c
}

// distinctPatterns renders the templates, after it has made one of those with the same text.
func (l *learner) distinctPatterns() (patterns []pattern.Pattern) {
	places := map[string]int{}
	templates := l.templates[:0]
	for _, t := range l.templates {
		p := l.render(t, l.options)
		place, known := places[p.String()]
		if !known {
			places[p.String()] = len(templates)
			templates = append(templates, t)
			patterns = append(patterns, p)
			continue
		}
		old := templates[place]
		templates[place] = old.loosened()
		if sameIDs(old, t) {
			templates[place] = nil
			for i := range t {
				templates[place] = push(templates[place], unify(old[i], t[i]))
			}
		}
		patterns[place] = l.render(templates[place], l.options)
	}
	l.templates = templates
	return patterns
}

// counts returns the number of lines that each pattern wins.
func (l *learner) counts(c contest) []uint64 {
	counts := make([]uint64, len(c.patterns))
	for i, s := range l.exemplars {
		counts[c.winners[i]] += s.count
	}
	return counts
}

func (l *learner) result(c contest, exact bool) *Result {
	counts := l.counts(c)
	order := slices.DeleteFunc(c.learned.Ranking(), func(i int) bool { return counts[i] == 0 })
	r := &Result{Exact: exact, learned: c.learned}
	if len(order) < len(l.templates) {
		kept := make([]pattern.Pattern, len(order))
		for n, i := range order {
			kept[n] = c.patterns[i]
		}
		r.learned = index.New(kept)
	}
	for pin := len(l.templates); pin < len(c.patterns); pin++ {
		order = append(order, pin)
	}
	slices.SortFunc(order, func(i, j int) int { return pattern.Compare(c.patterns[i], c.patterns[j]) })
	examples := make([]string, len(c.patterns))
	for i, s := range slices.Backward(l.exemplars) {
		examples[c.winners[i]] = s.line
	}
	for _, i := range order {
		r.Examples = append(r.Examples, examples[i])
		r.Patterns = append(r.Patterns, c.patterns[i])
		r.Counts = append(r.Counts, counts[i])
		r.Pinned = append(r.Pinned, i >= len(l.templates))
	}
	return r
}

// widenSplitters replaces the templates that might split a summary by their
// hulls. It is not safe if a negative example bars a hull.
func (l *learner) widenSplitters(c contest) (widened, safe bool) {
	var (
		places []int
		hulls  []template
	)
	if !slices.ContainsFunc(l.exemplars, func(s exemplar) bool { return hasMark(s.witness) }) {
		return false, true
	}
	for i, t := range l.templates {
		if hull, differs := l.hull(l.fit(t, l.options)); differs {
			places = append(places, i)
			hulls = append(hulls, hull)
		}
	}
	suspects := index.New(pattern.Texts(l.patterns(hulls)))
	settled := make([]bool, len(hulls))
	safe = true
	for i, s := range l.exemplars {
		if !hasMark(s.witness) || !l.meter.Spend(len(s.witness)) {
			continue
		}
		for h := range suspects.All(s.witness) {
			p := c.patterns[places[h]]
			if settled[h] || pattern.Compare(p, c.patterns[c.winners[i]]) >= 0 || !mayMatch(p, s.witness) {
				continue
			}
			settled[h] = true
			if l.allows(hulls[h]) {
				l.templates[places[h]] = hulls[h]
				widened = true
			} else {
				safe = false
			}
		}
	}
	return widened, safe
}

// hull returns a template with gaps for all words that could overlap a slot, and whether there were any.
func (l *learner) hull(t template) (hull template, differs bool) {
	for i, each := range t {
		if l.mayOverlapSlot(t, i) {
			each = anyText
			differs = true
		}
		hull = push(hull, each)
	}
	if differs {
		hull, _ = l.hull(hull)
	}
	return hull, differs
}

func (x *lexicon) mayOverlapSlot(t template, i int) bool {
	word, before := x.at(t, i), x.at(t, i-1)
	touches := func(neighbour int, edge byte) bool {
		return x.at(t, neighbour).kind == variableKind && t[neighbour].typ != pattern.Blank && classes[edge]&letter != 0
	}
	isColour := strings.HasPrefix(word.text, "\x1b[") // it ends in a letter
	return (word.kind == wordKind || isColour && !hasDigit(word.text)) && (hasDigit(word.text) || hasHexGroup(before.text, word.text, x.at(t, i+1).text) ||
		touches(i-1, word.text[0]) || touches(i+1, word.text[len(word.text)-1]))
}

// hasHexGroup reports whether a word, between two tokens, has letters that could be a group of an address.
func hasHexGroup(before, word, after string) bool {
	text := before[max(len(before)-1, 0):] + word + after[:min(len(after), 1)]
	isLink := func(at int) bool { return uint(at) < uint(len(text)) && (text[at] == '-' || text[at] == ':') }
	for at := 0; at < len(text); at++ {
		end, seen := skip(text, at, letter)
		if seen == hexLetter && (isLink(at-1) || isLink(end)) {
			return true
		}
		at = end
	}
	return false
}

// mayMatch reports whether a pattern might match some line that a witness stands
// for. It takes gaps and slots to be of any length, and a long text to match.
func mayMatch(p pattern.Pattern, witness string) bool {
	const mostWork = 1 << 22
	if p.Unit() == pattern.Token {
		witness = pattern.Literal(pattern.Token, witness).Constant(0)
	}
	var wanted []int // bytes, with -1 for a gap
	for i := range p.Gaps() + 1 {
		for _, b := range []byte(p.Constant(i)) {
			wanted = append(wanted, int(b))
		}
		if i < p.Gaps() {
			wanted = append(wanted, -1)
		}
	}
	if len(wanted)*len(witness) > mostWork {
		return true
	}
	// reached[i] says that the text so far can match all before wanted[i], and some of it if it is a gap.
	reached := make([]bool, len(wanted)+1)
	reached[0] = true
	advance := func(slot uint8) {
		for i, b := range wanted {
			reached[i+1] = reached[i+1] || reached[i] && (b < 0 || classes[b]&slot != 0)
		}
	}
	for advance(0); witness != ""; {
		if rest, ok := strings.CutPrefix(witness, numberMark); ok {
			advance(digit)
			witness = rest
		} else if rest, ok := strings.CutPrefix(witness, codeMark); ok {
			advance(alnum)
			witness = rest
		} else {
			for i := len(wanted); i >= 0; i-- {
				reached[i] = i < len(wanted) && wanted[i] < 0 && reached[i] || i > 0 && wanted[i-1] == int(witness[0]) && reached[i-1]
			}
			advance(0)
			witness = witness[1:]
		}
	}
	return reached[len(wanted)]
}
