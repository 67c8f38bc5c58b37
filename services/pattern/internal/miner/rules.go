// The rules that read the fields of a header, each from one line alone.

package miner

import (
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// rules are tried in this order, each on the lines that the earlier ones have left.
var rules = []func(*head) reading{
	hostAndProcess, anchorAfter(0), anchorAfter(1), anchorAfter(2), anchorAfter(3), anchorAfter(furthestSkip),
	processID, bracketedThread, tag, bareLogger,
}

// firstAnchor reads up to a line's first time, or the level with which it begins.
func firstAnchor(h *head) reading {
	sure := certain
	for i := h.read; i <= furthestTime && h.field(i).typ != 0; i++ {
		f, text := h.field(i), h.text(i)
		switch {
		case f.isTime && i > h.read && f.next == len(h.line) && !h.isSureLevel(i-1):
			return reading{} // with no message to follow, the time belongs to one
		case f.isTime && (i == h.read || f.typ != pattern.Number && sure == certain):
			return reading{fields: i + 1 - h.read, confidence: certain, role: timeRole}
		case f.isTime:
			return reading{fields: i + 1 - h.read, confidence: possible, role: timeRole}
		case f.typ == pattern.Level:
		case strings.ContainsAny(text, `"={`) || h.is(i, english.Function) || i == 0 && h.is(i, english.Verb):
			i = furthestTime
		case only(text, letter|high) && !f.bracketed:
			sure = possible
		}
	}
	if h.isSureLevel(h.read) && h.field(h.read+1).typ != 0 {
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
	return pid.typ == pattern.Number && pid.bracketed && h.separator(i) == "" && (h.endsTag(i+1) || h.field(i+2).bracketed)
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
			r.closes = h.endsTag(last + 1)
			return r
		case !strings.HasPrefix(h.separator(last), ":"):
			continue
		case !isSyslog && r.merges > 0:
			return reading{}
		case !isSyslog:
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

// bracketedThread reads a text in brackets. One such as [DONE] or [job: 7] may well belong to the message.
func bracketedThread(h *head) reading {
	text := h.text(h.read)
	if h.closed || h.field(h.read).typ != pattern.Text {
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
	case h.closed || h.field(name).typ != pattern.Word && (h.field(name).typ != pattern.Level || !h.has(levelRole)):
		return reading{}
	case h.hasPID(name):
		return reading{fields: 1, confidence: certain, role: processRole, closes: h.endsTag(name + 1)}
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
