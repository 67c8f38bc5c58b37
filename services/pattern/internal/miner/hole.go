// The places of a message at which a variable could stand.

package miner

import (
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
)

// longestEnclosed is the most tokens between two brackets or quotes that can be one value.
const longestEnclosed = 400

// closing returns the place of the bracket or quote that closes the one at a place, or -1.
func (x *lexicon) closing(tokens []token, opening int) int {
	closer := x.at(tokens, opening).closer
	if closer == 0 {
		return -1
	}
	isQuote := closer == tokens[opening].id
	before, after := x.at(tokens, opening-1), x.at(tokens, opening+1)
	if isQuote && before.text != "=" && (before.kind < spaceKind || after.kind == spaceKind || isOneOf(after, ",", ":")) {
		return -1 // it closes
	}
	depth := 1
	for i := opening + 1; i < min(len(tokens), opening+longestEnclosed); i++ {
		switch id := tokens[i].id; {
		case isQuote && x.at(tokens, i-1).text == `\`:
		case id == closer:
			depth--
			if depth == 0 {
				return i
			}
		case id == tokens[opening].id:
			depth++
		}
	}
	return -1
}

func isOneOf(e *entry, a, b string) bool { return e.text == a || e.text == b }

// quantityEnd returns the end of the list of values, with their units and remarks
// in numbers, that starts at a place: "<1 sec", "4096 bytes (4.0 KB)" or "7, 9, 12".
func (x *lexicon) quantityEnd(tokens []token, start int) (end int) {
	at := start
	if x.at(tokens, at).text == "<" && x.closing(tokens, at) < 0 {
		at++
	}
	if x.at(tokens, at).kind != variableKind {
		return start
	}
	for end = at + 1; ; end = at + 1 {
		at = end
		comma := x.at(tokens, at).text == ","
		if comma {
			at++
		}
		if x.at(tokens, at).text == " " {
			at++
		}
		switch next := x.at(tokens, at); {
		case next.kind == variableKind:
		case comma:
			return end
		case next.role&english.Unit != 0 && tokens[end-1].isVariable() && !isOneOf(x.at(tokens, at+1), "=", ":"):
		case next.text == "(" && x.at(tokens, at+1).kind == variableKind && (x.closing(tokens, at) == at+2 ||
			x.closing(tokens, at) == at+4 && x.at(tokens, at+3).role&english.Unit != 0):
			at = x.closing(tokens, at)
		default:
			return end
		}
	}
}

// repeatsEnd returns the end of the copies, from a place on, of the group of tokens with a variable that ends there.
func (x *lexicon) repeatsEnd(tokens []token, start int) (end int) {
	const longestGroup = 64
	end = start
	if !isOneOf(x.at(tokens, start), " ", ",") {
		return end
	}
	for size := 2; size <= min(start, longestGroup) && end == start; size++ {
		group := tokens[start-size+1 : start] // without the mark before it, which the first of a list lacks
		for end+size <= len(tokens) && tokens[end].id == tokens[start].id && sameIDs(group, tokens[end+1:end+size]) && x.has(group, variableKind) {
			end += size
		}
	}
	return end
}

// isAside reports whether a place holds what a message can do without: padding, a remark in
// brackets, a phrase such as "after 3 tries", or a member of a JSON object.
func (l *learner) isAside(tokens []token, place span) bool {
	first, last := place.start, place.end-1
	switch {
	case last <= first:
		return last == first && l.at(tokens, first).kind == spaceKind
	case l.at(tokens, first).text == "," && l.at(tokens, first+1).text == `"`:
		return l.memberEnd(tokens, first+1) == place.end
	case l.at(tokens, first-1).text == "{" && l.at(tokens, last).text == ",":
		return l.memberEnd(tokens, first) == last
	case first == 0:
		return l.at(tokens, last).text == " " && l.closing(tokens, first) == last-1
	case l.at(tokens, first).text != " ":
		return false
	case l.at(tokens, first+1).role&english.Preposition == 0:
		return l.closing(tokens, first+1) == last && !isOneOf(l.at(tokens, last), `"`, "'") && (place.end < len(tokens) || l.isSoleEvent)
	}
	// At the end, or beside a value, such a phrase often tells two events apart.
	inner := tokens[first+2 : place.end]
	return l.at(tokens, last).kind < spaceKind && !l.has(inner, markKind) && l.isSoleEvent && len(inner) > 1
}

// memberEnd returns the end of the member of a JSON object that starts at a place, or -1.
func (x *lexicon) memberEnd(tokens []token, start int) int {
	key := x.closing(tokens, start)
	if key < 0 || x.at(tokens, key+1).text != ":" || x.at(tokens, key-1).role&english.Reporting != 0 {
		return -1
	}
	return max(x.closing(tokens, key+2), key+2) + 1
}

// likelyHoles returns the places that look like values in one message alone, in order.
func (l *learner) likelyHoles(m *message) (holes []span) {
	for i := 0; i < len(m.tokens); {
		end := l.quantityEnd(m.tokens, i)
		key, link := l.keyOf(m.tokens, i)
		isSetting := (link == "=" || link == `":`) && key.role&english.Reporting == 0 && l.at(m.tokens, i).text != " "
		switch e := l.at(m.tokens, i); {
		case isSetting && l.closing(m.tokens, i-1) > i && m.tokens[i-1].id == l.at(m.tokens, i-1).closer:
			end = l.closing(m.tokens, i-1)
		case isSetting && isOneOf(e, `"`, "'"):
		case isSetting && l.at(m.tokens, i-1).closer == 0:
			end = max(end, l.settingEnd(m.tokens, i))
		case end > i:
		case e.kind == wordKind && (e.class >= identifierWord || e.wasValue) && l.at(m.tokens, i+1).text != "=" && (e.wasValue || l.at(m.tokens, i+1).text != "("):
			end = i + 1
		}
		if n := len(holes); end > i && n > 0 && holes[n-1].end == i-1 && l.areWordsOfOneName(m.tokens, i) {
			holes[n-1].end = end
		} else if end > i {
			holes = append(holes, span{i, end})
		}
		i = max(end, i+1)
	}
	return holes
}

func (x *lexicon) areWordsOfOneName(tokens []token, second int) bool {
	return isCapitalised(x.at(tokens, second-2).text) && x.at(tokens, second-1).text == " " && isCapitalised(x.at(tokens, second).text)
}

// settingEnd returns the end of the value that starts after an equals sign, such as idle, [1, 2] or Point{3 4}.
func (x *lexicon) settingEnd(tokens []token, start int) (end int) {
	end = start
	if x.at(tokens, start-4).text == ";" && x.at(tokens, start-5).text == " " {
		// Where " ; " parts the settings, as in sudo's log, a value may have spaces.
		for end < len(tokens) && x.at(tokens, end+1).text != ";" {
			end++
		}
		return end
	}
	if x.at(tokens, end).kind == wordKind {
		end++
	}
	if x.at(tokens, end).text == "=" {
		return start // it is the next key
	}
	closing := max(x.closing(tokens, end)+1, end)
	if slices.ContainsFunc(tokens[end:closing], func(t token) bool { return x.entries[t.id].role&english.Reporting != 0 }) {
		return start // the object holds the record's message
	}
	return closing
}

func (x *lexicon) isWholeSetting(tokens []token, place span) bool {
	return place.end == x.closing(tokens, place.start-1) && x.settingEnd(tokens, place.start-1) > place.end || place.end <= x.settingEnd(tokens, place.start)
}

// singleHoles yields each place in which alone a message could differ from
// another, with which it shares at most so many first and last tokens.
func (l *learner) singleHoles(m *message, first, last int) iter.Seq[span] {
	return func(yield func(span) bool) {
		tokens := m.tokens
		earliestEnd := len(tokens) - last
		for start := range first + 1 {
			// These may be of any length.
			ends := []int{l.closing(tokens, start-1), l.closing(tokens, start) + 2, l.closing(tokens, start+1) + 1, l.repeatsEnd(tokens, start)}
			for end := max(start, earliestEnd); end <= min(start+longestFilling, len(tokens)); end++ {
				isWords := l.at(tokens, start).kind < spaceKind && l.at(tokens, end-1).kind < spaceKind
				if end == start || isWords || isOneOf(l.at(tokens, start), "-", "/") && end == start+1 || l.isAside(tokens, span{start, end}) {
					ends = append(ends, end)
				}
			}
			slices.Sort(ends)
			for _, end := range slices.Compact(ends) {
				if max(start, earliestEnd) <= end && end <= len(tokens) && !yield(span{start, end}) {
					return
				}
			}
		}
	}
}
