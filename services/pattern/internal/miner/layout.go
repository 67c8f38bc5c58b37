// Layouts are the second part of the miner. A header is the fields up to a
// line's first time or level, and those after it that the rules (rules.go) accept.
// Lines whose headers agree so far form a group, and a rule is judged on the whole
// group, since a header's column is there in every line, whatever its message.

package miner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// confidence is how sure one line alone makes a reading of its next fields.
type confidence uint8

const (
	impossible confidence = iota
	possible              // it needs most lines of the group, and several different messages
	likely                // it needs most lines of the group
	certain
)

const (
	// diverse is the number of different messages that show a column to be independent of them.
	diverse = 3
	// A group may have one line in so many that lacks a column.
	strayOneIn = 10
	// furthestTime is the most fields before a header's first time, and furthestSkip the most before a later time or a level.
	furthestTime = 6
	furthestSkip = 4
)

// reading is a guess that the next fields of a line are header.
type reading struct {
	fields     int
	confidence confidence
	// role is that of the last field, and of all that merge with it. The others get theirs by their form.
	role   string
	merges int
	closes bool
}

// findHeaders decides how many fields of each line are its header.
func findHeaders(heads []head, meter *work.Meter) {
	type start struct {
		fields int
		shape  byte
	}
	var total uint64
	groups := map[start][]*head{}
	for i := range heads {
		h := &heads[i]
		total += h.count
		if !meter.Spend(len(h.line)) {
			return
		}
		h.readForms(openingForms)
		h.readForms(laterForms)
		if r := firstAnchor(h); r.confidence != impossible {
			key := start{r.fields, shapeOfTime(h.text(h.read + r.fields - 1))}
			groups[key] = append(groups[key], h)
		}
	}
	for key, group := range groups {
		// A level alone must lead half of the lines, since a message may begin with such a word.
		lines := linesOf(group)
		taken, _ := apply(firstAnchor, group, key.shape != levelShape && strayOneIn*lines >= total || 2*lines >= total)
		extend(taken)
	}
}

// extend reads on in a group of lines whose headers agree so far.
func extend(group []*head) {
	group = slices.DeleteFunc(group, func(h *head) bool { return h.isWhole })
	for _, rule := range rules {
		var with, without uint64
		for _, h := range group {
			if rule(h).confidence != impossible {
				with += h.count
			} else {
				without += h.count
			}
		}
		if with == 0 {
			continue
		}
		var taken []*head
		taken, group = apply(rule, group, without <= max(1, with/strayOneIn))
		// Lines whose header has ended say nothing of the columns of the others.
		closed := slices.DeleteFunc(slices.Clone(taken), func(h *head) bool { return !h.closed })
		extend(slices.DeleteFunc(taken, func(h *head) bool { return h.closed }))
		extend(closed)
	}
}

// apply advances the lines for which a rule holds, given whether enough lines can follow it.
func apply(rule func(*head) reading, group []*head, isColumn bool) (taken, left []*head) {
	readings := make([]reading, len(group))
	needed, following := likely, map[[2]string]bool{}
	for i, h := range group {
		readings[i] = rule(h)
		if readings[i].confidence == impossible || needed == possible {
			continue
		}
		following[h.outerWords(h.read+readings[i].fields-1)] = true
		if len(following) >= diverse || readings[i].confidence == certain {
			needed = possible
		}
	}
	if !isColumn {
		needed = certain
	}
	for i, h := range group {
		if readings[i].confidence >= needed {
			h.accept(readings[i])
			taken = append(taken, h)
		} else {
			left = append(left, h)
		}
	}
	return taken, left
}

// outerWords returns the first and the last word after a field, by which messages are told apart.
// A word here has no digit, and is not all capitals.
func (h *head) outerWords(field int) (words [2]string) {
	for word := range strings.FieldsSeq(h.line[h.field(field).next:min(len(h.line), longestValue)]) {
		if _, lower, _ := letterCases(word); (lower > 0 || classes[word[0]] == high) && !hasDigit(word) {
			words = [2]string{cmp.Or(words[0], word), word}
		}
	}
	return words
}

func linesOf(group []*head) (lines uint64) {
	for _, h := range group {
		lines += h.count
	}
	return lines
}

const levelShape = 'L'

// shapeOfTime tells formats of time apart, and from a level, by their first mark.
func shapeOfTime(text string) byte {
	first := strings.IndexAny(text, "-/:")
	switch {
	case !hasDigit(text):
		return levelShape
	case first < 0:
		return '0'
	}
	return text[first]
}

func (h *head) accept(r reading) {
	last := h.read + r.fields - 1
	if r.merges > 0 {
		first := last - r.merges
		h.fields[first] = field{span: span{h.fields[first].start, h.fields[last].end}, typ: pattern.Text, next: h.fields[last].next}
		h.fields = slices.Delete(h.fields, first+1, last+1)
		last = first
	}
	for i := h.read; i < last; i++ {
		h.fields[i].role = h.roleByForm(i)
	}
	h.fields[last].role = r.role
	if r.role == processRole && last > h.read {
		h.fields[h.read].role = hostRole
	}
	if r.role == processRole && h.hasPID(last) {
		last++
		h.fields[last].role = pidRole
	}
	h.read = last + 1
	h.closed = h.closed || r.closes
	h.readForms(laterForms)
}

func (h *head) roleByForm(i int) string {
	f := h.field(i)
	switch {
	case f.typ == pattern.Level && (i == 0 || h.isSureLevel(i)):
		return levelRole
	case pattern.Address.End(h.line, f.start) == f.end:
		return hostRole
	case f.typ == pattern.Text:
		return threadRole
	case f.typ == pattern.Number && h.read > 0 && h.field(i-1).role == pidRole:
		return threadRole
	case f.typ == pattern.Number && (f.bracketed || h.read > 0):
		return pidRole
	case h.read > 0 && f.typ == pattern.Word && (h.endsTag(i) || h.isDotted(i) && h.field(i+1).typ == pattern.Level):
		return loggerRole
	}
	return otherRole
}
