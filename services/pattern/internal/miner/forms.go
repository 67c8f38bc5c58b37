// Parts of headers that have a fixed form, and that the cutting of fields would get wrong.

package miner

import (
	"regexp"
	"strings"
	"sync"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// form is an expression with a group for each field, which is named after its role.
type form struct {
	sign       string // is in each of its matches, and spares most lines the expression
	expression func() *regexp.Regexp
	closes     bool // the message follows
}

func newForm(sign, expression string, closes bool) form {
	return form{sign, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + expression) }), closes}
}

const (
	pythonLevel = `(?P<level>DEBUG|INFO|NOTICE|WARNING|ERROR|CRITICAL)`
	inQuotes    = `(?:[^"\\]|\\.)*`
)

// openingForms begin a line.
var openingForms = []form{
	// Syslog, by RFC 5424 and by RFC 3164.
	newForm(">1 ", `<(?P<priority>\d+)>(?P<version>1) (?P<time>\S+) (?P<host>\S+) (?P<process>\S+) (?P<pid>\S+) (?P<message_id>\S+) `+
		`(?:(?P<data>-)|\[(?P<data>(?:[^\]"]|"`+inQuotes+`"|\]\[)*)\])(?: |$)`, true),
	newForm(">", `<(?P<priority>\d+)>`, false),
	// Redis.
	newForm(":", `(?P<pid>\d+):(?P<role>[MSCX]) (?P<time>\d\d \w+ (?:\d+ )?[\d:.]+) (?P<level>[-.*#]) `, true),
}

// laterForms begin a line, or follow any field of its header.
var laterForms = []form{
	// The Common and the Combined Log Format, which Django writes from the time on.
	newForm(`] "`, `(?:(?:(?P<host>\S+) )??(?P<client>\S+) (?P<ident>[\w-]+) (?P<user>\S+) (?:(?P<field>\S+) )?)?\[(?P<time>\d[^\]]+)\] `+
		`"(?:(?P<method>[A-Z]+) (?P<path>\S+) (?P<protocol>[A-Z]+/[\d.]+)|(?P<request>`+inQuotes+`))" (?P<status>\d+) (?P<size>\d+|-)`+
		`(?: "(?P<referrer>`+inQuotes+`)" "(?P<agent>`+inQuotes+`)"(?: "(?P<field>`+inQuotes+`)")?)?`, true),
	// The default columns of IIS.
	newForm(" /", `(?P<host>\S+) (?P<method>[A-Z]+) (?P<path>/\S*) (?P<query>\S+) (?P<port>\d+) (?P<user>\S+) (?P<client>[\d.:a-f]+) (?P<agent>\S+) `+
		`(?:(?P<referrer>-|\w+://\S+) )?(?P<status>\d+) `, true),
	newForm("std", `(?P<stream>stdout|stderr) (?P<flag>[FP]) `, false),                               // Kubernetes' containers
	newForm("]\n", `(?P<pid>\d+): *(?P<thread>\w+) (?P<level>[VDIWEF])/(?P<logger>\S+) *\]\n`, true), // logcat's long form
	newForm(":", pythonLevel+`:(?P<logger>[a-z_][\w.]*|\w+\.[\w.]+):`, true),                         // Python's logging
	newForm("] ", pythonLevel+`/(?P<process>[\w-]+)\] `, true),                                       // Celery
	newForm(": ", `(?P<logger>[\w-]+)\.`+pythonLevel+`: `, true),                                     // Monolog
	newForm("): ", `(?P<level>[VDIWEF])/(?P<logger>[^\s(]+) *\( *(?P<pid>\d+)\): `, true),            // logcat
	newForm("] ", `\[(?P<logger>\w+):(?P<level>debug|info|notice|warn|error|crit|emerg)\] `, true),   // Apache's httpd
}

// roleTypes are the types that fields have if they can, and else they are words if they can.
// Any other field is text. That must end at a mark, or it could take the start of a message too.
var roleTypes = map[string]pattern.Type{
	"time": pattern.Time, "level": pattern.Level, "host": pattern.Word, "client": pattern.Word, "ident": pattern.Word, "user": pattern.Word,
	"method": pattern.Word, "pid": pattern.Number, "status": pattern.Number, "size": pattern.Number, "priority": pattern.Number,
	"port": pattern.Number, "version": pattern.Number, "process": pattern.Word, "message_id": pattern.Word, "data": pattern.Word,
	"role": pattern.Word, "stream": pattern.Word, "flag": pattern.Word,
}

// readForms reads the next fields for as long as they have one of some forms.
func (h *head) readForms(forms []form) {
	at := h.field(h.read - 1).next
	for _, form := range forms {
		if h.isWhole || !strings.Contains(h.line[at:], form.sign) {
			continue
		}
		groups := form.expression().FindStringSubmatchIndex(h.line[at:])
		if groups == nil {
			continue
		}
		h.fields = h.fields[:h.read]
		for i, role := range form.expression().SubexpNames() {
			f := field{span: span{at + groups[2*i], at + groups[2*i+1]}, typ: pattern.Text, role: role, next: at + groups[1]}
			if role == "" || f.start < at {
				continue
			}
			typ, found := roleTypes[role]
			switch {
			case found && typ.End(h.line, f.start) == f.end:
				f.typ = typ
			case found && role != "size" && pattern.Word.End(h.line, f.start) == f.end:
				f.typ = pattern.Word
			}
			h.fields = append(h.fields, f)
		}
		h.read = len(h.fields)
		h.ended = form.closes
		h.isWhole = form.closes
		h.readForms(laterForms)
		return
	}
}
