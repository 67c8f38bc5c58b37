// The third part of the miner is one rule for joining messages: join them if
// that shortens the description of the log. Messages that differ only in one hole
// can each be spelled out, or be one frame with a variable, and values for it.
// With n distinct fillings x of the hole, the second way saves
//
//	sum over x of (value(x) + context + frame + pool * log2 n) - frame - variable
//
// bits. Here value(x) is how much cheaper x is as a value than as a constant,
// context is the same for its neighbours, and frame is what it costs to repeat the
// rest of the message. The term in n is there because each value makes the next one
// less of a surprise. A filling whose own term is negative stays a constant, and
// if one filling is a variable already, the last two terms have been paid.

package miner

import (
	"math"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// weight names a term of the rule.
type weight uint8

// Their order is that of Weights.
const (
	wordForm    weight = iota // times the class of a word
	isChoice                  // times log2 of the number of families in which the word is one of several choices
	isConstant                // times log2 of the number of other messages that have it as a constant
	furtherWord               // for each word of a filling after the first
	neighbours                // times the class of the hole's place
	frameWord                 // times log2 of the number of words in the frame
	pool
	weights
)

// variableBits is the cost of a variable. It sets the scale of the weights.
const variableBits = 8

// class says how much a word, or a place, looks like that of a value.
type class int8

const (
	verbWord       class = iota - 2 // stopped, with
	englishWord                     // open, onReceive
	identifierWord                  // WindowList, IDLE
	nameWord                        // alice, Lima
	codeWord                        // eth0, notes.txt, and any value that the lexer has found
)

const (
	messagePlace     class = iota - 2 // the text of msg=, or a key of JSON
	grammaticalPlace                  // a key, a function or a verb
	plainPlace
	labelledPlace // after a colon or a word such as "user", or in brackets
	settingPlace  // after an equals sign, or in quotes
)

// Weights are the terms of the rule for joining, in bits.
type Weights [weights]float64

func (w *Weights) of(word class) float64 { return w[wordForm] * float64(word) }

// ofWord adds the log's own evidence to a word's class. Nothing makes a verb look like a value.
func (w *Weights) ofWord(e *entry, members int) float64 {
	switch {
	case e.class == verbWord:
		return w.of(e.class)
	case e.wasValue:
		return w.of(e.class + 1)
	}
	elsewhere := max(e.messages-max(e.choices, members), 0)
	return w.of(e.class) + w[isChoice]*math.Log2(float64(max(e.choices, 1))) - w[isConstant]*math.Log2(float64(elsewhere+1))
}

// never is the saving of what must not be joined.
var never = math.Inf(-1)

const (
	// firmFrame is the number of words past which a longer frame is no more evidence.
	firmFrame = 8
	// lettersInName of a script without spaces count as one word.
	lettersInName = 5
	// longestFilling is the most tokens of a filling that is neither enclosed nor a list.
	longestFilling = 9
)

// filling is one text that a family has in a hole.
type filling struct {
	members []member
	tokens  []token
	bits    float64
}

// judge returns the members that a variable in one hole should stand for, and the bits that this saves.
func (l *learner) judge(members []member, hole int, frame float64) (kept []member, saving float64) {
	if frame < 1 {
		return nil, never // the pattern would match nearly anything
	}
	w, first := l.weights, members[0]
	place := l.placeOf(first.message, first.holes[hole])
	frameBits := w[frameWord] * math.Log2(min(frame, firmFrame))
	isForeign := !first.isName && !l.isEnglish(first.tokens, first.holes[hole])
	if isForeign && place == plainPlace && first.holes[hole].end == len(first.tokens) {
		place = grammaticalPlace // in many languages, the verb comes last
	}
	fillings := fillingsOf(members, hole)
	n := 0
	paid := false
	hasVariable := slices.ContainsFunc(fillings, func(f filling) bool { return isVariable(f.tokens) })
	for i := range fillings {
		f := &fillings[i]
		f.bits = l.value(f, fillings, hole, isForeign)
		if m := f.members[0]; place == settingPlace && l.isWholeSetting(m.tokens, m.holes[hole]) || first.isName && f.bits > never {
			f.bits = max(f.bits, w.of(identifierWord))
		}
		if hasVariable && l.isCompound(f.tokens) {
			f.bits = max(f.bits, w.of(nameWord))
		}
		if isVariable(f.tokens) {
			n += int(f.tokens[0].fillings)
		}
		paid = paid || isVariable(f.tokens) || l.isLoneMark(f.members[0], hole)
		if f.bits >= 0 || len(f.tokens) == 1 {
			n++
		}
	}
	joined := 0
	for _, f := range fillings {
		bits := f.bits + w[neighbours]*float64(place) + frameBits
		if f.bits >= 0 || len(f.tokens) == 1 {
			bits += w[pool] * math.Log2(float64(n))
		}
		if bits > 0 || isVariable(f.tokens) {
			kept = append(kept, f.members...)
			saving += max(bits, 0)
			joined++
		}
	}
	if joined < 2 {
		return nil, never
	}
	switch {
	case paid:
		return kept, saving
	case first.isName:
		return kept, saving - frameBits - variableBits/2 // names are made to differ
	}
	return kept, saving - frameBits - variableBits
}

// isCompound reports whether a filling is several parts tied into one word, as git:amd64 and libc-17 are.
func (x *lexicon) isCompound(tokens []token) bool {
	return len(tokens) > 1 && !slices.ContainsFunc(tokens, func(t token) bool {
		e := &x.entries[t.id]
		return e.kind == spaceKind || e.kind == letterKind || e.kind == markKind && !strings.Contains("-._/@#+$:~", e.text)
	})
}

func fillingsOf(members []member, hole int) (fillings []filling) {
	places := map[string]int{}
	var key []byte
	for _, m := range members {
		key = appendKey(key[:0], m.filling(hole))
		place, known := places[string(key)]
		if !known {
			place = len(fillings)
			places[string(key)] = place
			fillings = append(fillings, filling{tokens: m.filling(hole)})
		}
		fillings[place].members = append(fillings[place].members, m)
	}
	return fillings
}

// value is how many bits cheaper a filling is as a value than as a constant.
func (l *learner) value(f *filling, all []filling, hole int, isForeign bool) float64 {
	w, m := l.weights, f.members[0]
	place := m.holes[hole]
	first, last := l.at(f.tokens, 0), l.at(f.tokens, len(f.tokens)-1)
	enclosed := l.closing(m.tokens, place.start-1) == place.end
	switch {
	case len(f.tokens) == 0:
		return w.of(identifierWord)
	case l.quantityEnd(m.tokens, place.start) >= place.end, l.isPlural(f, all, m.tokens[:place.start]):
		return w.of(codeWord)
	case l.isAside(m.tokens, place) || l.repeatsEnd(m.tokens, place.start) >= place.end:
		return variableBits // it pays for a variable, if some member lacks it
	case l.isLoneMark(m, hole):
		return w.of(nameWord)
	case !enclosed && (first.kind >= spaceKind || last.kind >= spaceKind):
		return never
	}
	words, letters, sum := 0.0, 0, 0.0
	for i := range f.tokens {
		bits := w.of(nameWord)
		switch e := l.at(f.tokens, i); {
		case e.role&english.Preposition != 0 && e.text != "of" && !enclosed:
			return never // it parts two values
		case e.role&english.Reporting != 0 && l.at(f.tokens, i+2).text == ":" && l.at(f.tokens, i+1).text == `"`:
			return never // the object holds the record's message
		case e.kind == wordKind:
			bits = w.ofWord(e, len(f.members))
		case e.kind == variableKind && !enclosed && l.has(f.tokens, spaceKind):
			return never
		case f.tokens[i].typ == pattern.Path:
			bits = w.of(codeWord) // it may be a command, with arguments
		case e.kind == markKind && !enclosed && !strings.Contains("-._/@#+$:", e.text):
			return never
		case e.kind == letterKind:
			letters++
			if letters%lettersInName != 1 {
				continue
			}
		default:
			continue
		}
		words++
		sum += bits
	}
	if words > 1 && isCapitalised(first.text) && isCapitalised(last.text) && first.class != verbWord && !strings.HasSuffix(last.text, "ed") {
		return w.of(max(first.class, last.class)) // a proper name: New Delhi, Frankfurt am Main
	}
	if words == 0 {
		return w.of(codeWord)
	}
	if isForeign {
		sum -= w[furtherWord] * words * words // an unknown word need not be a name
	}
	return sum/words - w[furtherWord]*(words-1)
}

// isEnglish reports whether at least a third of the words outside a hole are known to be.
func (x *lexicon) isEnglish(tokens []token, hole span) bool {
	known, words := 0, 0
	for i := range tokens[:min(len(tokens), longestJoined)] {
		if e := x.at(tokens, i); (i < hole.start || i >= hole.end) && (e.kind == wordKind || e.kind == letterKind) {
			words++
			known += min(int(e.role), 1)
		}
	}
	return 3*known >= words
}

// isLoneMark reports whether a hole has a mark that is a value: the dash for a missing one, or the root path.
func (x *lexicon) isLoneMark(m member, hole int) bool {
	at := m.holes[hole].start
	return m.holes[hole].end == at+1 && isOneOf(x.at(m.tokens, at), "-", "/") && x.at(m.tokens, at-1).kind == spaceKind && x.at(m.tokens, at+1).kind == spaceKind
}

// isPlural reports whether a filling follows a number, and is the singular or the plural of another.
func (l *learner) isPlural(f *filling, all []filling, before []token) bool {
	if len(all) != 2 || len(f.tokens) != 1 || len(all[0].tokens) != len(all[1].tokens) || l.at(before, len(before)-2).kind != variableKind {
		return false
	}
	a, b := l.at(all[0].tokens, 0).text, l.at(all[1].tokens, 0).text
	return a+"s" == b || b+"s" == a
}

// placeOf classifies a hole by its neighbours.
func (l *learner) placeOf(m *message, hole span) class {
	at := hole.start - 1
	enclosed := l.closing(m.tokens, at) == hole.end
	quoted := enclosed && m.tokens[at].id == m.tokens[hole.end].id
	if l.at(m.tokens, at).kind == spaceKind {
		at--
	}
	before := l.at(m.tokens, at)
	after := l.at(m.tokens, hole.end)
	next := l.at(m.tokens, hole.end+1)
	key, link := l.keyOf(m.tokens, hole.start)
	switch {
	case m.isName:
		return plainPlace
	case key.role&english.Reporting != 0 && link != ":", quoted && next.text == ":" && after.text == `"`:
		return messagePlace
	case !enclosed && hole.start < hole.end && (after.text == "=" || link == "" && isOneOf(after, "(", ":")):
		return grammaticalPlace
	case link == "=" || link == `":`, quoted && before.text != `"`, link == ":" && at == hole.start-1:
		return settingPlace
	case link == ":" || enclosed || after.text == "-" && next.kind == variableKind || before.role&english.Naming != 0:
		return labelledPlace
	case isOneOf(before, "not", "cannot"),
		before.text == "to" && next.kind == wordKind && next.role&english.Preposition == 0 && !isCapitalised(l.at(m.tokens, hole.start).text):
		return grammaticalPlace
	}
	return plainPlace
}

// keyOf returns the word that an equals sign or a colon links to a place, and that link: =, : or ": as in JSON.
func (x *lexicon) keyOf(tokens []token, start int) (key *entry, link string) {
	at := start - 1
	pass := func(texts ...string) bool {
		found := slices.Contains(texts, x.at(tokens, at).text)
		if found {
			at--
		}
		return found
	}
	if x.at(tokens, at).closer != 0 {
		at--
	}
	spaced := pass(" ")
	link = x.at(tokens, at).text
	if !pass("=", ":") {
		return &outside, ""
	}
	if link == "=" {
		pass(":")
	}
	if !pass(" ") && spaced && link == "=" {
		return &outside, "" // the value of that key is empty
	}
	if pass(`"`) {
		link = `"` + link
	}
	if x.at(tokens, at).kind != wordKind {
		return &outside, ""
	}
	return x.at(tokens, at), link
}

// frame counts the words of a message outside some holes. A letter of a script
// without spaces is half a word, and so is a mark in a name or in a row of values.
func (x *lexicon) frame(m *message, holes []span) float64 {
	var words, marks float64
	for i := x.tagsEnd(m.tokens); i < len(m.tokens) && words < firmFrame; i++ {
		for len(holes) > 0 && holes[0].end <= i {
			holes = holes[1:]
		}
		switch e := x.at(m.tokens, i); {
		case len(holes) > 0 && holes[0].start <= i:
		case e.kind == wordKind:
			words++
		case e.kind == letterKind:
			words += 0.5
		case e.kind == markKind && (m.isName || strings.Contains(",;|", e.text)):
			marks += 0.5
		}
	}
	if m.isName || words == 0 {
		return words + marks
	}
	return words
}

// tagsEnd returns the end of the tags, such as [client 7], that lead a message. Like a header, they are no evidence.
func (x *lexicon) tagsEnd(tokens []token) (end int) {
	for x.at(tokens, end).text == "[" && x.closing(tokens, end) > 0 {
		next := x.closing(tokens, end) + 1
		if x.at(tokens, next).kind != spaceKind || next+1 >= len(tokens) {
			break
		}
		end = next + 1
	}
	return end
}

// classOf says how much a word looks like a value, before any evidence.
func classOf(word string, role english.Role) class {
	qualifier := strings.LastIndexByte(word, '.') + 1
	upper, lower, humps := letterCases(word[qualifier:])
	switch {
	case hasDigit(word), qualifier > 0 && (humps == 0 || upper > humps):
		return codeWord
	case len(word) == 1:
		return identifierWord
	case role&(english.Function|english.Verb) != 0:
		return verbWord
	case role != 0 && (upper < 2 || lower > 0), humps > 0 && !isCapitalised(word):
		return englishWord
	case role != 0 || humps > 0 || strings.Contains(word, "_"):
		return identifierWord
	}
	for part := range strings.SplitSeq(word, "-") {
		role = english.RoleOf(strings.TrimSuffix(part, "n't"))
		if len(part) > 1 && role == 0 {
			return nameWord
		}
	}
	if role&english.Verb != 0 {
		return verbWord // half-installed
	}
	return identifierWord
}
