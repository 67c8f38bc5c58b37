package pattern

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// writeEvents writes the table that `dfa learn` and `dfa monitor` read: for each
// line that has the field, its value as the trace and the pattern as the event.
func (m *patternMatch) writeEvents(w io.Writer, model *patternv1.Model, all matches) error {
	if err := checkField(model, m.trace); err != nil {
		return err
	}
	var unmatched, lacking uint64
	events := map[*patternv1.Pattern]string{}
	out := []byte("trace,event\n")
	err := all(func(_ uint64, batch []client.Match) error {
		m.sequence.pop(len(batch))
		for _, match := range batch {
			trace, _ := match.Field(m.trace)
			switch {
			case match.Pattern == nil:
				unmatched++
			case trace == "":
				lacking++
			default:
				if events[match.Pattern] == "" {
					events[match.Pattern] = symbolCell(withoutHeader(match.Pattern))
				}
				out = append(appendRow(out, []string{symbolCell(trace), events[match.Pattern]}), '\n')
			}
		}
		_, err := w.Write(out)
		out = out[:0]
		return err
	})
	if lacking > 0 {
		m.Notef("Left out %s without the field %s.", app.Counted(lacking, "line"), m.trace)
	}
	if unmatched > 0 {
		m.Notef("Left out %s that no pattern matches; --unmatched prints such lines.", app.Counted(unmatched, "line"))
	}
	return err
}

// checkField refuses a name that no variable of a model has.
func checkField(model *patternv1.Model, name string) error {
	names := map[string]bool{}
	for _, p := range model.GetPatterns() {
		if len(p.Variables) == 0 && len(gapsOf(p.Text)) > 0 {
			names["value_1"] = true
		}
		for _, v := range p.Variables {
			names[v.Name] = true
		}
	}
	delete(names, "")
	if names[name] || names["value_1"] && strings.HasPrefix(name, "value_") {
		return nil
	}
	return fmt.Errorf("no pattern has the field %q (--trace); the fields are: %.2000s", name, strings.Join(slices.Sorted(maps.Keys(names)), ", "))
}

var (
	notation    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<\*>|<\+\d*>|<<>`) })
	headerField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:time|level|host|process|pid|thread|logger|field)(?:_\d+)?)?$`)
	})
)

// gapsOf returns where the gaps of a pattern's text start and end.
func gapsOf(text string) [][]int {
	return slices.DeleteFunc(notation().FindAllStringIndex(text, -1), func(form []int) bool { return text[form[0]+1] == '<' })
}

// withoutHeader returns a pattern's text from its message on.
func withoutHeader(p *patternv1.Pattern) string {
	gaps, start := gapsOf(p.Text), 0
	for _, v := range p.Variables {
		gap := gaps[v.Gap-1]
		if !headerField().MatchString(v.Name) || strings.ContainsFunc(p.Text[:gap[0]], unicode.IsLetter) {
			break
		}
		start = gap[1]
	}
	if message := strings.TrimLeft(p.Text[start:], "]|,:- \t"); start > 0 && message != "" {
		return message
	}
	return p.Text
}

// symbolCell quotes what a spreadsheet would run, or a reader of samples would take for something else.
func symbolCell(text string) string {
	isOdd := strings.IndexAny(text, `"=+-@`) == 0 && !isNumeral(text) || text != strings.TrimSpace(text)
	if isOdd || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
