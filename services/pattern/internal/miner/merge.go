// Merging goes bottom up. Each pass joins the families that one rule accepts,
// the closest first, and a join can be the evidence for the next. The templates
// stay in the order of their first witnesses, and that order breaks all ties.

package miner

import "slices"

// mostRounds bounds the passes of each rule. Real text settles in three or four.
const mostRounds = 12

func (l *learner) merge() {
	fits := func(t template, hole span) bool { return l.weight(t, hole) != unfit }
	for round, changed := 0, true; changed && round < mostRounds && !l.cancelled(); round++ {
		changed = l.join(l.alike(), func(members []member) []member { return members })
		changed = l.join(l.around(fits), l.variables) || changed
		if !changed {
			changed = l.join(l.anchored(), l.variables) || l.spreadNames() || l.join(l.around(l.isOptional), l.optionalPart) || l.joinSoleSentence()
		}
	}
	l.absorb()
}

// variables returns the members for which every hole is a variable.
func (l *learner) variables(members []member) []member {
	for hole := range members[0].holes {
		members = l.variable(members, hole)
		if len(members) < 2 {
			return nil
		}
	}
	return members
}

// join replaces the members that a rule chooses from each family by one template, and reports whether it did so.
func (l *learner) join(families []family, choose func([]member) []member) bool {
	taken := make([]bool, len(l.templates))
	joint := map[int]template{}
	for _, f := range families {
		members := slices.DeleteFunc(f.members, func(m member) bool { return taken[m.template] })
		if len(members) < 2 || l.cancelled() {
			continue
		}
		members = choose(members)
		if len(members) < 2 {
			continue
		}
		t := l.generalise(members)
		if !l.allows(t) {
			continue
		}
		for _, m := range members {
			taken[m.template] = true
			l.noteNames(m, t)
		}
		joint[members[0].template] = t
	}
	if len(joint) == 0 {
		return false
	}
	var next templateSet
	for i, t := range l.templates {
		if !taken[i] {
			next.add(t)
		} else if t, ok := joint[i]; ok {
			next.add(t)
		}
	}
	l.templates = next.list
	return true
}

// generalise returns the members' frame with a gap in each hole that they fill differently.
func (l *learner) generalise(members []member) template {
	first := members[0]
	frame := l.templates[first.template]
	out := template{split: frame.split}
	fillings := make([][]symbol, len(members))
	covers := make([][]symbol, len(first.holes))
	unitsVary := false
	for n := range first.holes {
		for i, m := range members {
			fillings[i] = l.filling(m, n)
		}
		covers[n] = l.cover(fillings)
		unitsVary = unitsVary || l.hasUnit(fillings[0]) && !l.hasUnit(covers[n])
	}
	at := 0
	for n, hole := range first.holes {
		if unitsVary && l.hasUnit(covers[n]) { // a program that scales one quantity scales the others
			covers[n] = l.gapWithin(covers[n : n+1])
		}
		out.symbols = push(push(out.symbols, frame.symbols[at:hole.start]...), covers[n]...)
		at = hole.end
	}
	out.symbols = push(out.symbols, frame.symbols[at:]...)
	if !out.split {
		out.symbols = l.withoutVaryingLabels(out.symbols)
	}
	return out
}

// withoutVaryingLabels makes one value of a number and its label, as in web-3, once the label is a gap too.
func (x *lexicon) withoutVaryingLabels(symbols []symbol) []symbol {
	out := symbols[:0]
	for _, s := range symbols {
		if n := len(out); s == gap && n > 1 && out[n-2] == gap && x.tokens[out[n-1]].text == "-" {
			out = out[:n-1]
		} else {
			out = append(out, s)
		}
	}
	return out
}

func (x *lexicon) hasUnit(filling []symbol) bool {
	return x.has(filling, gapSort) && slices.ContainsFunc(filling, func(s symbol) bool { return x.tokens[s].role&unit != 0 })
}

// cover returns the filling that all have, or else a gap.
func (l *learner) cover(fillings [][]symbol) []symbol {
	if !slices.ContainsFunc(fillings, func(f []symbol) bool { return !slices.Equal(f, fillings[0]) }) {
		return fillings[0]
	}
	return l.gapWithin(fillings)
}

// gapWithin returns a gap for some fillings, between the spaces that all begin and end with.
func (l *learner) gapWithin(fillings [][]symbol) []symbol {
	left, right := "", ""
	for i, f := range fillings {
		var before, after string
		if len(f) > 1 && l.at(f, 0).isSpace() {
			before = l.at(f, 0).text
		}
		if last := l.at(f, len(f)-1); last.isSpace() {
			after = last.text
		}
		if i == 0 {
			left, right = before, after
		}
		left = left[:sharedPrefix(left, before)]
		for len(right) > len(after) || right != after[len(after)-len(right):] {
			right = right[1:]
		}
	}
	var out []symbol
	if left != "" {
		out = append(out, l.intern(left, spaceSort))
	}
	out = append(out, l.gapFor(fillings...))
	if right != "" {
		out = append(out, l.intern(right, spaceSort))
	}
	return out
}

func sharedPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// gapFor returns the gap that stands for some fillings. It is optional if one of them can be blank.
func (x *lexicon) gapFor(fillings ...[]symbol) symbol {
	for _, f := range fillings {
		if !slices.ContainsFunc(f, func(s symbol) bool { return s != optional && !x.tokens[s].isSpace() }) {
			return optional
		}
	}
	return gap
}

// A name that was a value after some word is one wherever it follows that word.
type usage struct{ cue, name symbol }

// usageAt returns the word at a place with the word before it, if the first looks like a name.
func (l *learner) usageAt(symbols []symbol, i int) (usage, bool) {
	if l.tokens[symbols[i]].weight < nameWeight || l.at(symbols, i-2).sort != wordSort || l.at(symbols, i+1).text == "=" {
		return usage{}, false
	}
	return usage{symbols[i-2], symbols[i]}, true
}

// noteNames records the names of a member that a joint template has made
// variable. From now on they weigh more wherever they stand.
func (l *learner) noteNames(m member, joint template) {
	symbols := l.templates[m.template].symbols
	for _, hole := range m.holes[:min(len(m.holes), longestEnclosed)] {
		if hole.start == hole.end || joint.split || slices.Contains(joint.symbols, symbols[hole.start]) {
			continue
		}
		if u, ok := l.usageAt(symbols, hole.start); ok {
			l.names[u] = true
		}
		if name := &l.tokens[symbols[hole.start]]; name.weight > ordinaryWeight && hole.end == hole.start+1 {
			name.weight = codeWeight
		}
	}
}

// spreadNames makes gaps of known names, and of those that follow a word such as "user". It reports whether there were any.
func (l *learner) spreadNames() (changed bool) {
	for n, t := range l.templates {
		var symbols []symbol
		for i := range t.symbols {
			u, ok := l.usageAt(t.symbols, i)
			if !ok || t.split || !l.names[u] && l.tokens[u.cue].role&naming == 0 {
				continue
			}
			if symbols == nil {
				symbols = slices.Clone(t.symbols)
			}
			symbols[i] = gap
		}
		if symbols == nil {
			continue
		}
		if wider := (template{symbols: push(nil, symbols...)}); l.allows(wider) {
			l.templates[n], changed = wider, true
		}
	}
	if changed {
		var next templateSet
		for _, t := range l.templates {
			next.add(t)
		}
		l.templates = next.list
	}
	return changed
}
