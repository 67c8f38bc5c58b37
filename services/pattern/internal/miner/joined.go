// Layouts that join the level to another field, with no space between them.

package miner

import (
	"regexp"
	"slices"
	"sync"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// joinedLayouts have a group for each field, named after its role, and a last one for the marks that end the header.
var joinedLayouts = sync.OnceValue(func() []*regexp.Regexp {
	const python = `(?P<level>DEBUG|INFO|WARNING|ERROR|CRITICAL)`
	return []*regexp.Regexp{
		regexp.MustCompile(`^` + python + `:(?P<logger>[a-z_][\w.]*|\w+\.[\w.]+)(:)\S`),                  // Python's logging
		regexp.MustCompile(`^` + python + `/(?P<process>[\w-]+)(\] )`),                                   // Celery
		regexp.MustCompile(`^(?P<level>[VDIWEF])/(?P<logger>[^\s(]+) *\( *(?P<pid>\d+)(\): )`),           // logcat
		regexp.MustCompile(`^\[(?P<logger>\w+):(?P<level>debug|info|notice|warn|error|crit|emerg)(\] )`), // Apache's httpd
	}
})

// readJoined reads the rest of a header that has one of those layouts, and reports whether it has.
func (h *head) readJoined() bool {
	at := h.field(h.read - 1).next
	for _, layout := range joinedLayouts() {
		groups := layout.FindStringSubmatchIndex(h.line[at:min(len(h.line), max(at, longestValue))])
		if groups == nil {
			continue
		}
		h.fields = h.fields[:h.read]
		for i := 1; i < layout.NumSubexp(); i++ {
			f := field{span: span{at + groups[2*i], at + groups[2*i+1]}, typ: pattern.Text, next: at + groups[len(groups)-1]}
			f.role = role(slices.Index(roleNames[:], layout.SubexpNames()[i]))
			switch f.role {
			case levelRole:
				f.typ = pattern.Level
			case pidRole:
				f.typ = pattern.Number
			}
			h.fields = append(h.fields, f)
		}
		h.read = len(h.fields)
		return true
	}
	return false
}
