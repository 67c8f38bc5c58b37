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
	winners  []int             // by sample
}

// assign returns the pinned patterns, and those templates that win a line, with their counts.
func (l *learner) assign(exact bool) *Result {
	for {
		c, widened := l.contest(), false
		if exact && !l.stopped {
			widened, exact = l.widenSplitters(c)
		}
		if l.stopped {
			return nil
		}
		if !widened {
			return l.result(c, exact)
		}
	}
}

func (l *learner) contest() contest {
	patterns := l.patterns(l.templates)
	c := contest{append(patterns, l.options.Pinned...), index.New(patterns), make([]int, len(l.samples))}
	var values []pattern.Span
	for i := 0; i < len(l.samples) && !l.cancelled(); i++ {
		s := l.samples[i]
		c.winners[i], values = c.learned.Match(s.witness, values[:0])
		if s.pin == notPinned {
			continue
		}
		if pin := len(patterns) + s.pin; c.winners[i] < 0 || pattern.Compare(c.patterns[pin], c.patterns[c.winners[i]]) <= 0 {
			c.winners[i] = pin
		}
	}
	return c
}

// counts returns the number of lines that each pattern wins.
func (l *learner) counts(c contest) []uint64 {
	counts := make([]uint64, len(c.patterns))
	for i, s := range l.samples {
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
	for _, i := range order {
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
	if !slices.ContainsFunc(l.samples, func(s sample) bool { return hasMark(s.witness) }) {
		return false, true
	}
	for i, t := range l.templates {
		if hull, differs := l.hull(l.fit(t, l.options)); differs {
			places, hulls = append(places, i), append(hulls, hull)
		}
	}
	suspects := index.New(l.patterns(hulls))
	settled := make([]bool, len(hulls))
	safe = true
	for i, s := range l.samples {
		if !hasMark(s.witness) || l.cancelled() {
			continue
		}
		for h := range suspects.All(s.witness) {
			p := c.patterns[places[h]]
			if settled[h] || pattern.Compare(p, c.patterns[c.winners[i]]) >= 0 || !mayMatch(p, s.witness) {
				continue
			}
			settled[h] = true
			if l.allows(hulls[h]) {
				l.templates[places[h]], widened = hulls[h], true
			} else {
				safe = false
			}
		}
	}
	return widened, safe
}

// hull returns a template with gaps for all words that could overlap a slot, and whether there were any.
func (l *learner) hull(t template) (hull template, differs bool) {
	risky := func(i int) bool {
		each, before := l.at(t.symbols, i), l.at(t.symbols, i-1)
		return each.sort == wordSort && (hasDigit(each.text) || hasHexGroup(before.text, each.text) ||
			before.sort == gapSort && classes[each.text[0]]&letter != 0 ||
			l.at(t.symbols, i+1).sort == gapSort && classes[each.text[len(each.text)-1]]&letter != 0)
	}
	for i := range t.symbols {
		differs = differs || risky(i)
	}
	if !differs {
		return t, false
	}
	hull.split = t.split
	for i, s := range t.symbols {
		if risky(i) {
			s = gap
		}
		hull.symbols = push(hull.symbols, s)
	}
	hull, _ = l.hull(hull)
	return hull, true
}

// hasHexGroup reports whether a word, after a token, has letters that could be a group of an address.
func hasHexGroup(before, word string) bool {
	for at := 0; at < len(word); at++ {
		linked := at == 0 && (strings.HasSuffix(before, "-") || before == ":") || at > 0 && (word[at-1] == '-' || word[at-1] == ':')
		end, seen := skip(word, at, letter)
		if linked && seen == hexLetter && end > at+1 {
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
