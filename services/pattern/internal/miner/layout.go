// Layouts are the second part of the miner. A header is the fields up to a
// line's first time or level, and those after it that the rules below accept.
// Lines whose headers agree so far form a group, and a rule is judged on the whole
// group, since a header's column is there in every line, whatever its message.

package miner

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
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
	furthestTime, furthestSkip = 6, 4
)

// reading is a guess that the next fields of a line are header.
type reading struct {
	fields     int
	confidence confidence
	// role is that of the last field, and of all that merge with it. The others get theirs by their form.
	role   role
	merges int
	closes bool
}

// rules are tried in this order, each on the lines that the earlier ones have left.
var rules = []func(*head) reading{
	hostAndProcess, anchorAfter(0), anchorAfter(1), anchorAfter(2), anchorAfter(3), anchorAfter(furthestSkip),
	processID, bracketedThread, tag, bareLogger,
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
		if r := firstAnchor(h); r.confidence != impossible {
			key := start{r.fields, shapeOfTime(h.text(r.fields - 1))}
			groups[key] = append(groups[key], h)
		}
	}
	for group := range maps.Values(groups) {
		// A level alone must lead half of the lines, since a message may begin with such a word.
		lines, isTimed := linesOf(group), group[0].field(firstAnchor(group[0]).fields-1).isTime
		taken, _ := apply(firstAnchor, group, isTimed && strayOneIn*lines >= total || 2*lines >= total)
		extend(slices.DeleteFunc(taken, (*head).readRequest))
	}
}

// extend reads on in a group of lines whose headers agree so far.
func extend(group []*head) {
	for _, rule := range rules {
		var with uint64
		for _, h := range group {
			if rule(h).confidence != impossible {
				with += h.count
			}
		}
		if with == 0 {
			continue
		}
		without := linesOf(group) - with
		var taken []*head
		taken, group = apply(rule, group, without <= max(1, with/strayOneIn))
		extend(taken)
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

// shapeOfTime tells formats of time apart, and from a level, by their first mark.
func shapeOfTime(text string) byte {
	first := strings.IndexAny(text, "-/:")
	switch {
	case !hasDigit(text):
		return 'L'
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
}

func (h *head) roleByForm(i int) role {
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
	case h.read > 0 && f.typ == pattern.Word && h.endsTag(i):
		return loggerRole
	}
	return otherRole
}

// firstAnchor reads up to a line's first time, or the level with which it begins.
func firstAnchor(h *head) reading {
	sure := certain
	for i := 0; i <= furthestTime && h.field(i).typ != 0; i++ {
		f, text := h.field(i), h.text(i)
		switch {
		case f.isTime && (i == 0 || f.typ != pattern.Number && sure == certain || strings.HasPrefix(h.line[f.end:], `] "`)):
			return reading{fields: i + 1, confidence: certain, role: timeRole}
		case f.isTime:
			return reading{fields: i + 1, confidence: possible, role: timeRole}
		case f.typ == pattern.Level:
		case strings.ContainsAny(text, `"={`) || h.is(i, english.Function) || i == 0 && h.is(i, english.Verb):
			i = furthestTime
		case only(text, letter|high):
			sure = possible
		}
	}
	if h.isSureLevel(0) && h.field(1).typ != 0 {
		return reading{fields: 1, confidence: likely, role: levelRole}
	}
	return reading{}
}

// isSureLevel reports whether a field is a level, and not written as a word of a sentence is.
func (h *head) isSureLevel(i int) bool {
	f, text := h.field(i), h.text(i)
	return f.typ == pattern.Level && (f.bracketed || len(text) > 1 && text == strings.ToUpper(text))
}

// anchorAfter reads a level, or a further time, that follows so many other fields.
func anchorAfter(skipped int) func(*head) reading {
	return func(h *head) reading {
		last := h.read + skipped
		r := reading{fields: skipped + 1, confidence: possible, role: levelRole}
		switch f := h.field(last); {
		case h.closed && skipped > 0:
			return reading{}
		case f.isTime && f.typ != pattern.Number:
			r.role = timeRole
			if skipped == 0 && h.field(last-1).isTime {
				r.confidence = certain
			}
		case f.typ != pattern.Level || h.has(levelRole) && len(h.text(0)) > 1 || skipped > 0 && !h.isSureLevel(last):
			return reading{}
		case skipped == 0 && h.isSureLevel(last) && !h.closed:
			r.confidence = certain
		case skipped <= 1:
			r.confidence = likely
		}
		for i := h.read; i < last; i++ {
			if h.is(i, english.Function|english.Verb) && h.field(i).typ == pattern.Word && !h.endsTag(i) {
				return reading{}
			}
		}
		return r
	}
}

// endsTag reports whether a field is followed by a mark that sets it off from a message.
func (h *head) endsTag(i int) bool {
	separator := h.separator(i)
	if h.field(i).bracketed {
		separator = strings.Replace(separator, "]", "", 1)
	}
	return strings.ContainsAny(separator, ":-|]\t")
}

// closes reports whether that mark ends the header too, which a bar or a tab need not.
func (h *head) closes(i int) bool { return h.endsTag(i) && !strings.ContainsAny(h.separator(i), "|\t") }

func (h *head) hasPID(i int) bool {
	pid := h.field(i + 1)
	return pid.typ == pattern.Number && pid.bracketed && h.separator(i) == "" && (h.endsTag(i+1) || strings.HasPrefix(h.text(i+2), "("))
}

func (h *head) isDotted(i int) bool {
	text := h.text(i)
	return h.field(i).typ == pattern.Word && classes[text[0]]&letter != 0 && strings.ContainsAny(text[:len(text)-1], ".:") && !strings.Contains(text, "=")
}

// hostAndProcess reads what syslog puts after its time. A process's name may have several words.
func hostAndProcess(h *head) reading {
	const mostWords = 3
	host := h.read
	if h.closed || !h.field(host-1).isTime || h.field(host).typ != pattern.Word || strings.ContainsAny(h.separator(host), ":|") {
		return reading{}
	}
	isSyslog := isMonth(strings.Fields(h.text(host - 1))[0])
	for last := host + 1; last <= host+mostWords && !h.is(last-1, english.Function) && !h.field(last).isTime && h.field(last).typ != 0; last++ {
		r := reading{fields: last - host + 1, confidence: certain, role: processRole, merges: last - host - 1, closes: true}
		switch {
		case h.field(last).bracketed:
			return reading{}
		case h.hasPID(last) && (isSyslog || r.merges == 0):
			return r
		case !strings.HasPrefix(h.separator(last), ":"):
			continue
		case !isSyslog && r.merges > 0:
			return reading{}
		case !isSyslog || isCapitalised(h.text(host)) && h.is(host, english.Known):
			r.confidence = possible
		}
		return r
	}
	return reading{}
}

// processID reads a number: the process's, or after that the thread's.
func processID(h *head) reading {
	f, next := h.field(h.read), h.field(h.read+1)
	if h.closed || f.typ != pattern.Number {
		return reading{}
	}
	r := reading{fields: 1, confidence: possible, role: pidRole}
	if f.bracketed || next.typ == pattern.Level || next.bracketed || h.isDotted(h.read+1) || next.typ == pattern.Number && h.field(h.read+2).typ == pattern.Level {
		r.confidence = likely
	}
	if before := h.field(h.read - 1); before.role == pidRole {
		r.role = threadRole
	} else if before.typ == pattern.Number || before.role == loggerRole && h.has(pidRole) {
		r.role = otherRole
	}
	r.closes = strings.HasPrefix(h.separator(h.read), ":")
	return r
}

// bracketedThread reads a text in square brackets. One such as [DONE] or [job: 7] may well belong to the message.
func bracketedThread(h *head) reading {
	text := h.text(h.read)
	if h.closed || h.field(h.read).typ != pattern.Text || h.has(threadRole) && strings.Contains(text, ": ") {
		return reading{}
	}
	r := reading{fields: 1, confidence: likely, role: threadRole, closes: h.closes(h.read)}
	if h.has(threadRole) {
		r.role = otherRole
	}
	if h.has(threadRole) || text != "main" && h.is(h.read, english.Known) || strings.Contains(text, ": ") {
		r.confidence = possible
	}
	return r
}

// tag reads the name of a process or a logger that a mark sets off.
func tag(h *head) reading {
	name := h.read
	r := reading{fields: 1, confidence: possible, role: loggerRole, closes: h.closes(name)}
	switch {
	case h.closed || h.field(name).typ != pattern.Word:
		return reading{}
	case h.hasPID(name):
		return reading{fields: 1, confidence: certain, role: processRole, closes: true}
	case h.endsTag(name) && h.isDotted(name):
		r.confidence = likely
	case h.isDotted(name) && h.field(name+1).typ == pattern.Word && strings.Contains(h.separator(name+1), "-"):
		r = reading{fields: 2, confidence: possible, role: loggerRole, merges: 1, closes: true}
	case !h.endsTag(name):
		return reading{}
	}
	return r
}

// bareLogger reads a name after the level that only its dots, or padding, tell from a message's first word.
func bareLogger(h *head) reading {
	isPadded := strings.HasPrefix(h.separator(h.read), "  ")
	if h.closed || !h.has(levelRole) || h.has(loggerRole) || h.field(h.read).typ != pattern.Word || !isPadded && !h.isDotted(h.read) {
		return reading{}
	}
	return reading{fields: 1, confidence: possible, role: loggerRole, closes: isPadded}
}

// request is what follows the time in the Common and the Combined Log Format.
var request = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `((?:[^"\\]|\\.)*)`
	return regexp.MustCompile(`^\] "(?:([A-Z]+) (\S+) ([A-Z]+/[\d.]+)|` + quoted + `)" (\d+) (\d+|-)(?: "` + quoted + `" "` + quoted + `"(?: "` + quoted + `")?)?`)
})

var requestFields = [...]field{
	{role: methodRole, typ: pattern.Word}, {role: pathRole, typ: pattern.Text}, {role: protocolRole, typ: pattern.Text},
	{role: requestRole, typ: pattern.Text}, {role: statusRole, typ: pattern.Number}, {role: sizeRole, typ: pattern.Number},
	{role: referrerRole, typ: pattern.Text}, {role: agentRole, typ: pattern.Text}, {role: otherRole, typ: pattern.Text},
}

// readRequest reads the rest of an access log's line, all of which is header, and reports whether the line is one.
func (h *head) readRequest() bool {
	at := h.fields[h.read-1].end
	if !strings.HasPrefix(h.line[at:], `] "`) {
		return false
	}
	groups := request().FindStringSubmatchIndex(h.line[at:])
	if groups == nil {
		return false
	}
	h.fields = h.fields[:h.read]
	if first := h.read - 4; first >= 0 {
		for i, r := range [...]role{clientRole, identRole, userRole} {
			h.fields[first+i].role = r
		}
	}
	for i, f := range requestFields {
		if start, end := groups[2*i+2], groups[2*i+3]; start >= 0 {
			f.span = span{at + start, at + end}
			f.next = at + groups[1]
			h.fields = append(h.fields, f)
		}
	}
	h.read = len(h.fields)
	return true
}

// header returns the tokens of a line's header, and where its message starts.
func (x *lexicon) header(h *head, tokens []token) ([]token, int) {
	at, longestTime := 0, 0
	for _, f := range h.fields[:h.read] {
		if f.role == timeRole {
			longestTime = max(longestTime, f.end-f.start)
		}
	}
	for i, f := range h.fields[:h.read] {
		t := token{role: f.role, typ: f.typ, flags: strict}
		switch {
		case f.start == f.end:
			t.flags = optional
		case f.typ == pattern.Text, f.role == sizeRole:
			t.flags = 0
		case f.role == timeRole && f.end-f.start < longestTime:
			t.role = otherRole
		case f.typ == pattern.Level && f.role != levelRole, f.typ == pattern.Number && f.role == otherRole && !h.field(i-1).isTime:
			t.typ = pattern.Word
		}
		tokens = append(x.appendSeparator(tokens, h.line[at:f.start]), t)
		at = f.end
	}
	if h.read == 0 {
		return tokens, 0
	}
	// Further spaces after the header's last mark are the message's own, unless they align a level.
	end := h.fields[h.read-1].next
	if marks := len(strings.TrimRight(h.line[at:end], " ")); marks > 0 && h.line[at+marks-1] != 'm' && h.fields[h.read-1].role != levelRole {
		end = min(end, at+marks+1)
	}
	return x.appendSeparator(tokens, h.line[at:end]), end
}

// appendSeparator appends a constant for each mark of a text, and one space for each run of
// padding that has any, unless that only aligns a value with the mark that bounds it.
func (x *lexicon) appendSeparator(tokens []token, text string) []token {
	var padded flags
	for at := 0; at < len(text); {
		end := pattern.PaddingEnd(text, at)
		kept := at + strings.LastIndexAny(text[at:end], " \t")
		var t token
		switch {
		case end == at:
			end++
			t = x.constant(text[at:end], markKind)
		case kept < at || at == 0 && len(tokens) == 0, strings.HasSuffix(text[:at], "["), at == 0 && strings.IndexAny(text[end:], ":|]") == 0:
			padded = paddedBefore
			at = end
			continue
		default:
			t = x.constant(text[kept:kept+1], spaceKind)
			if kept > at {
				t.flags |= paddedBefore
			}
			if kept+1 < end {
				t.flags |= paddedAfter
			}
		}
		t.flags |= padded
		tokens = append(tokens, t)
		padded = 0
		at = end
	}
	if n := len(tokens); padded != 0 && n > 0 {
		tokens[n-1].flags |= paddedAfter
	}
	return tokens
}
