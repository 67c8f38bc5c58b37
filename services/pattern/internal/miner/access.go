// The layout of access logs.

package miner

import (
	"regexp"
	"strings"
	"sync"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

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
