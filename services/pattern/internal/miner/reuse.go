// What joining has shown of words and keys is evidence in the other messages too.

package miner

import (
	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
)

// reuseVariables applies the rule to single messages. Where a variable has been made after
// a key, the next one costs nothing, so a word there that looks like a value becomes one.
// So does a unit that has been part of a value.
func (l *learner) reuseVariables() {
	var (
		next  messageSet
		found []*entry
	)
	for _, m := range l.messages {
		wider := message{layouts: m.layouts, isName: m.isName}
		for i, t := range m.tokens {
			e := l.at(m.tokens, i)
			if e.wasValue && e.role&english.Unit != 0 && l.quantityEnd(m.tokens, i-2) > i {
				wider.tokens = wider.tokens[:len(wider.tokens)-1] // the space before the unit
				t = anyText
			} else if e.kind == wordKind && l.followsKey(m, i) {
				found = append(found, e)
				t = anyText
			}
			wider.tokens = push(wider.tokens, t)
		}
		if l.frame(&wider, nil) >= 1 && l.allowsMessage(&wider) {
			m = &wider
		}
		next.add(*m)
	}
	l.messages = next.list
	for _, e := range found {
		e.wasValue = e.class != verbWord
	}
}

// followsKey reports whether a word looks like a value, and follows one after which a variable has been made.
func (l *learner) followsKey(m *message, i int) bool {
	key := l.wordBefore(m.tokens, i)
	if key == 0 || !l.keys[key] || l.at(m.tokens, i+1).kind == variableKind {
		return false
	}
	e, next := l.at(m.tokens, i), l.at(m.tokens, i+2)
	place := l.placeOf(m, span{i, i + 1})
	endsPhrase := l.at(m.tokens, i+1).text != " " || next.kind != wordKind || next.role&english.Function != 0
	return place == settingPlace || endsPhrase && place >= plainPlace && (e.wasValue && e.role&english.Naming == 0 || place > plainPlace && e.class == nameWord)
}

// wordBefore returns the id of the word that only spaces and a mark or two part from a place, or 0.
func (x *lexicon) wordBefore(tokens []token, start int) int32 {
	const longestLink = len(`": "`)
	for at := start - 1; at >= max(start-1-longestLink, 0) && !tokens[at].isVariable(); at-- {
		if x.at(tokens, at).kind == wordKind {
			return tokens[at].id
		}
	}
	return 0
}
