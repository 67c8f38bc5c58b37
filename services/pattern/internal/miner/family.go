// The candidates for joining. A family is the messages that are the same outside
// some holes. Families are found by hashing, in two ways: with a hole at every
// place that looks like a value, and with one hole anywhere. Each round joins
// the families that save most, and the rounds end when none saves anything.

package miner

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	// mostRounds is far more than real logs need.
	mostRounds = 12
	// fewMessages cannot show what tells a log's events apart.
	fewMessages = 3
	// longestJoined is the most tokens of a message in which one hole is tried anywhere.
	longestJoined = 512
)

// member is a message with its family's holes.
type member struct {
	*message
	holes []span
}

func (m member) filling(hole int) []token { return m.tokens[m.holes[hole].start:m.holes[hole].end] }

// between returns the tokens before a hole and after the one before it. The last run follows the last hole.
func (m member) between(hole int) []token {
	run := span{0, len(m.tokens)}
	if hole > 0 {
		run.start = m.holes[hole-1].end
	}
	if hole < len(m.holes) {
		run.end = m.holes[hole].start
	}
	return m.tokens[run.start:run.end]
}

// candidate is a family that the rule would join.
type candidate struct {
	members []member
	saving  float64
}

// join joins messages for as long as that shortens the description.
func (l *learner) join() {
	for range mostRounds {
		before := len(l.messages)
		l.adopt(l.byLikelyHoles)
		l.adopt(l.bySingleHoles)
		if len(l.messages) == before {
			return
		}
	}
}

// adopt joins the best candidates that have no member in common.
func (l *learner) adopt(find func() []candidate) {
	l.countConstants()
	l.isSoleEvent = len(l.messages) <= fewMessages
	candidates := find()
	// A group that repeats can be cut at several places. The last leaves the first copy whole.
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.saving, a.saving), cmp.Compare(len(b.members[0].between(0)), len(a.members[0].between(0))))
	})
	var next messageSet
	gone := map[*message]bool{}
	for _, c := range candidates {
		if slices.ContainsFunc(c.members, func(m member) bool { return gone[m.message] }) || !l.meter.Spend(len(c.members)) {
			continue
		}
		joined := l.generalise(c.members)
		if !l.allowsMessage(&joined) {
			continue
		}
		next.add(joined)
		for _, m := range c.members {
			gone[m.message] = true
		}
		l.noteValues(c.members)
	}
	if len(gone) == 0 {
		return
	}
	for _, m := range l.messages {
		if !gone[m] {
			next.add(*m)
		}
	}
	l.messages = next.list
}

// noteValues records the words that joining has made values of, and the keys before them.
func (l *learner) noteValues(members []member) {
	for hole, place := range members[0].holes {
		if allFillAlike(members, hole) {
			continue
		}
		for _, m := range members {
			filling := m.filling(hole)
			for _, t := range filling {
				e := &l.entries[t.id]
				e.wasValue = e.wasValue || len(filling) == 1 || e.role&english.Unit != 0
			}
			if len(filling) == 1 && !filling[0].isVariable() {
				l.keys[l.wordBefore(members[0].tokens, place.start)] = true
			}
		}
	}
}

// countConstants notes how many messages have each word as a constant.
func (l *learner) countConstants() {
	for i := range l.entries {
		l.entries[i].messages = 0
	}
	for _, m := range l.messages {
		for _, t := range m.tokens {
			l.entries[t.id].messages++
		}
	}
}

func allFillAlike(members []member, hole int) bool {
	return !slices.ContainsFunc(members[1:], func(m member) bool { return !sameIDs(m.filling(hole), members[0].filling(hole)) })
}

// generalise returns the message that has a variable for each hole in which the members differ.
func (l *learner) generalise(members []member) (joined message) {
	common := func(part func(member) []token) {
		tokens := slices.Clone(part(members[0]))
		for _, m := range members[1:] {
			for i, t := range part(m) {
				tokens[i] = unify(tokens[i], t)
			}
		}
		joined.tokens = push(joined.tokens, tokens...)
	}
	for hole := range members[0].holes {
		common(func(m member) []token { return m.between(hole) })
		if allFillAlike(members, hole) {
			common(func(m member) []token { return m.filling(hole) })
			continue
		}
		v, fillings, isBlank := anyText, 0, true
		for _, f := range fillingsOf(members, hole) {
			fillings++
			isBlank = isBlank && (len(f.tokens) == 0 || len(f.tokens) == 1 && strings.Trim(l.at(f.tokens, 0).text, " \t") == "" && f.tokens[0].id != 0)
			for _, m := range f.members {
				v.flags |= l.variableFor(m.filling(hole)).flags
			}
			if len(f.tokens) == 1 {
				fillings += int(f.tokens[0].fillings)
			}
			if isVariable(f.tokens) && (f.tokens[0].typ == pattern.Address || f.tokens[0].typ == pattern.Path) {
				// The others are names of the same things. They lack the type, but can share its name.
				v.name = l.constant(typeNames[f.tokens[0].typ], wordKind).id
			}
		}
		v.fillings = uint8(min(fillings, math.MaxUint8))
		if isBlank {
			v = blank
		}
		joined.tokens = push(joined.tokens, v)
	}
	common(func(m member) []token { return m.between(len(m.holes)) })
	joined.isName = true
	for _, m := range members {
		joined.layouts = union(joined.layouts, m.layouts)
		joined.isName = joined.isName && m.isName
	}
	return joined
}

// variableFor returns a variable that can stand for some tokens. It is optional if they may be blank.
func (x *lexicon) variableFor(tokens []token) token {
	v := anyText
	if !slices.ContainsFunc(tokens, func(t token) bool { return !t.is(optional) && x.entries[t.id].kind != spaceKind }) {
		v.flags = optional
	}
	return v
}

// families groups members by a key, in the order of their first members.
type families[K comparable] struct {
	places map[K]int
	list   [][]member
}

func (f *families[K]) add(key K, m member) {
	place, known := f.places[key]
	if !known {
		if f.places == nil {
			f.places = map[K]int{}
		}
		place = len(f.list)
		f.places[key] = place
		f.list = append(f.list, nil)
	}
	f.list[place] = append(f.list[place], m)
}

// byLikelyHoles finds the families that differ in several places at once.
func (l *learner) byLikelyHoles() (candidates []candidate) {
	var (
		found families[string]
		key   []byte
	)
	for _, message := range l.messages {
		m := member{message, l.likelyHoles(message)}
		key = key[:0]
		for hole := range len(m.holes) + 1 {
			key = append(appendKey(key, m.between(hole)), 0)
		}
		if l.meter.Spend(len(m.tokens)) {
			found.add(string(key), m)
		}
	}
	for _, members := range found.list {
		candidates = l.divide(candidates, members)
	}
	return candidates
}

// divide appends the parts of a family in which the rule joins every hole. It
// divides the family at the hole that saves least, until none loses.
func (l *learner) divide(candidates []candidate, members []member) []candidate {
	if len(members) < 2 || !l.meter.Spend(len(members)*len(members[0].tokens)) {
		return candidates
	}
	var (
		varying []int
		spans   []span
	)
	for hole, place := range members[0].holes {
		if !allFillAlike(members, hole) {
			varying = append(varying, hole)
			spans = append(spans, place)
		}
	}
	frame := l.frame(members[0].message, spans)
	worst := candidate{saving: math.Inf(1)}
	worstHole := -1
	total := 0.0
	for _, hole := range varying {
		kept, saving := l.judge(members, hole, frame)
		if saving <= 0 || isCapitalised(l.at(kept[0].filling(hole), 0).text) && shareAnEnd(kept, hole) {
			kept = nil
			saving = min(saving, 0)
		}
		if len(kept) < len(members) && saving < worst.saving {
			worst = candidate{kept, saving}
			worstHole = hole
		}
		total += saving
	}
	if worstHole < 0 {
		return append(candidates, candidate{members, total})
	}
	candidates = l.divide(candidates, worst.members)
	kept := map[*message]bool{}
	for _, m := range worst.members {
		kept[m.message] = true
	}
	for _, f := range fillingsOf(members, worstHole) {
		if !kept[f.members[0].message] {
			candidates = l.divide(candidates, f.members)
		}
	}
	return candidates
}

// bySingleHoles finds the families that differ in one place.
func (l *learner) bySingleHoles() (candidates []candidate) {
	var (
		found        families[[2]int32]
		heads, tails = l.affixes(false), l.affixes(true)
	)
	for i, m := range l.messages {
		if len(m.tokens) > longestJoined || !l.meter.Spend(len(m.tokens)) {
			continue
		}
		for hole := range l.singleHoles(m, len(heads[i])-1, len(tails[i])-1) {
			found.add([2]int32{heads[i][hole.start], tails[i][len(m.tokens)-hole.end]}, member{m, []span{hole}})
		}
	}
	l.countChoices(found.list)
	for _, members := range found.list {
		if len(members) < 2 || shareAnEnd(members, 0) || !l.meter.Spend(len(members)*longestFilling) {
			continue
		}
		kept, saving := l.judge(members, 0, l.frame(members[0].message, members[0].holes))
		if saving > 0 && !shareAnEnd(kept, 0) {
			candidates = append(candidates, candidate{kept, saving})
		}
	}
	return candidates
}

// countChoices notes in how many families each word is one of several that fill the hole.
// A set of names, such as a database's tables, comes again in many.
func (l *learner) countChoices(families [][]member) {
	const several = 4
	for i := range l.entries {
		l.entries[i].choices = 0
	}
	var words []*entry
	for _, members := range families {
		words = words[:0]
		for _, m := range members {
			if e := l.at(m.filling(0), 0); len(m.filling(0)) == 1 && e.kind == wordKind {
				words = append(words, e)
			}
		}
		for i := 0; i < len(words) && len(words) >= several; i++ {
			words[i].choices++
		}
	}
}

// affixes numbers the prefixes, or the suffixes, that each message shares with
// another, by their lengths from 0. Equal ones get the same number.
func (l *learner) affixes(fromEnd bool) [][]int32 {
	numbers := make([][]int32, len(l.messages))
	order := make([]int, len(l.messages))
	for i := range order {
		order[i] = i
		numbers[i] = []int32{0}
	}
	// idAt is -1 past a message's end.
	idAt := func(i, depth int) int32 {
		tokens := l.messages[i].tokens
		switch {
		case depth >= min(len(tokens), longestJoined):
			return -1
		case fromEnd:
			return tokens[len(tokens)-1-depth].id
		}
		return tokens[depth].id
	}
	next := int32(0)
	var refine func(group []int, depth int)
	refine = func(group []int, depth int) {
		slices.SortFunc(group, func(i, j int) int { return cmp.Compare(idAt(i, depth), idAt(j, depth)) })
		for len(group) > 0 {
			id, size := idAt(group[0], depth), 1
			for size < len(group) && idAt(group[size], depth) == id {
				size++
			}
			if size > 1 && id >= 0 {
				next++
				for _, i := range group[:size] {
					numbers[i] = append(numbers[i], next)
				}
				refine(group[:size], depth+1)
			}
			group = group[size:]
		}
	}
	refine(order, 0)
	return numbers
}

// shareAnEnd reports whether all members fill a hole with the same first or last
// token. That token belongs to the frame, and the narrower hole is judged without
// it, unless it is a variable and all that some member has there.
func shareAnEnd(members []member, hole int) bool {
	model := members[0].filling(hole)
	sameFirst, sameLast := len(model) > 0, len(model) > 0
	for _, m := range members {
		filling := m.filling(hole)
		if len(filling) == 0 || isVariable(filling) && !m.isName {
			return false
		}
		sameFirst = sameFirst && filling[0].id == model[0].id
		sameLast = sameLast && filling[len(filling)-1].id == model[len(model)-1].id
	}
	return sameFirst || sameLast
}
