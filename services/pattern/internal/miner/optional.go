// Parts that some lines of an event have and others lack. In a log of many events
// a longer line is often another statement, so only remarks and asides count. If
// all the input is one sentence, any clause does.

package miner

import "slices"

// isOptional reports whether a filling can be a part that other lines of the event
// lack: nothing, a remark in brackets, or an aside in the middle of the line.
func (l *learner) isOptional(t template, hole span) bool {
	filling := t.symbols[hole.start:hole.end]
	if len(filling) == 0 {
		return !l.at(t.symbols, hole.start-1).isSpace()
	}
	opening := hole.start
	if l.at(filling, 0).isSpace() {
		opening++
	}
	inner := l.has(t.symbols[hole.end:min(hole.end+longestHole, len(t.symbols))], wordSort)
	afterValue := l.has(t.symbols[max(hole.start-longestEnclosed, 0):hole.start], gapSort)
	if l.closing(t.symbols, opening) == hole.end-1 {
		opener := l.at(t.symbols, opening)
		return !opener.isQuote && (inner || afterValue && (opener.text != "[" || l.has(filling, gapSort)))
	}
	next := l.at(t.symbols, hole.end)
	return inner && (next.isSpace() || next.text == ",") && l.isAside(filling, afterValue)
}

// isAside reports whether a filling is a phrase with a value, as " after 3 tries" is, or
// one that says how a thing was done to a value, as " from cache" does.
func (l *learner) isAside(filling []symbol, afterValue bool) bool {
	if l.at(filling, 0).text == "," {
		filling = filling[1:]
	}
	if len(filling) < 2 || !l.at(filling, 0).isSpace() || l.at(filling, len(filling)-1).isSpace() ||
		slices.ContainsFunc(filling, func(s symbol) bool { return l.tokens[s].sort == markSort && l.tokens[s].text != "=" }) {
		return false
	}
	return l.isMessage(filling) || afterValue && len(filling) > 2 && l.at(filling, 1).role&linking != 0
}

// optionalPart returns the members if one of them lacks the part that the others have.
func (l *learner) optionalPart(members []member) []member {
	lacking := slices.ContainsFunc(members, func(m member) bool { return len(l.filling(m, 0)) == 0 })
	if !lacking || l.context(l.templates[members[0].template], members[0].holes) < firmContext {
		return nil
	}
	return members
}

// isClause reports whether a filling is nothing, or whole words that have a value, brackets or a preposition first.
func (l *learner) isClause(t template, hole span) bool {
	filling := t.symbols[hole.start:hole.end]
	first, last := l.at(filling, 0), l.at(filling, len(filling)-1)
	switch {
	case len(filling) == 0:
		return true
	case hole.start == 0 && !last.isSpace(), hole.start > 0 && (last.isSpace() || !first.isSpace() && first.text != ","):
		return false
	}
	return l.has(filling, gapSort) || len(filling) > 2 && l.at(filling, 1).role&linking != 0 ||
		slices.ContainsFunc(filling, func(s symbol) bool { return l.tokens[s].closer != gap })
}

// joinSoleSentence joins the templates if they are all the same but for a clause, and reports whether it did so.
func (l *learner) joinSoleSentence() bool {
	const mostForms = 4 // of one sentence
	return len(l.templates) <= mostForms && l.join(l.around(l.isClause), func(members []member) []member {
		if len(members) < len(l.templates) {
			return nil
		}
		return l.optionalPart(members)
	})
}
