// Package dot reads and writes machines in Graphviz's language.
//
// It writes two forms. The joined form is for the eye, and the exchange form is
// for other programs. Both read back as the same model: a few attributes that
// Graphviz ignores keep what the drawing does not show. It also reads acceptors,
// Moore and Mealy machines as AALpy, LearnLib and people write them.
package dot

import (
	"fmt"
	"math"
	"strings"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw"
)

const none = draw.None

// WriteJoined writes a valid model with parallel edges joined and the sink hidden.
func WriteJoined(m *dfav1.Model) string {
	d := draw.Joined(m)
	w := newWriter(m)
	if d.Sink != none {
		w.printf("sink=%d", d.Sink)
	}
	for _, s := range d.States {
		attributes := plainState(s.Number, s.Accepting)
		if m.Machine == dfav1.Machine_MACHINE_MOORE && m.Outputs[s.Number] != none {
			output := escape(draw.Quote(m.OutputAlphabet[m.Outputs[s.Number]]))
			attributes = fmt.Sprintf(`label="%d|%s", shape=record, style=rounded`, s.Number, recordEscaper.Replace(output))
		}
		w.state(s.Number, attributes)
	}
	most := d.MostCount()
	for _, e := range d.Edges {
		lines := make([]string, len(e.Label))
		for i, line := range e.Label {
			lines[i] = line.Text
		}
		attributes := "label=" + literal(strings.Join(lines, "\n"))
		if most > 0 {
			attributes += fmt.Sprintf(", xlabel=%d, penwidth=%g", e.Count, math.Round(10*e.Width(most))/10)
		}
		w.edge(e.Transitions, attributes)
	}
	return w.finish()
}

// writer writes what the two forms have in common.
type writer struct {
	text  strings.Builder
	model *dfav1.Model
}

func newWriter(m *dfav1.Model) *writer {
	w := &writer{model: m}
	w.text.WriteString("digraph machine {\n")
	w.printf("rankdir=LR")
	w.printf("machine=%s", machineName(m.Machine))
	w.printf("alphabet=%s", list(m.Alphabet))
	if !m.Machine.IsAcceptor() {
		w.printf("outputs=%s", list(m.OutputAlphabet))
	}
	return w
}

// printf writes a statement on a line of its own.
func (w *writer) printf(format string, args ...any) {
	fmt.Fprintf(&w.text, "\t"+format+";\n", args...)
}

func (w *writer) state(q int, attributes string) {
	if len(w.model.StopCounts) > 0 {
		attributes += fmt.Sprintf(", stops=%d", w.model.StopCounts[q])
	}
	w.printf("s%d [%s]", q, attributes)
}

func (w *writer) edge(transitions []int, attributes string) {
	m := w.model
	if len(m.TransitionCounts) > 0 {
		counts := make([]string, len(transitions))
		for i, t := range transitions {
			counts[i] = fmt.Sprint(m.TransitionCounts[t])
		}
		attributes += ", counts=" + literal(strings.Join(counts, " "))
	}
	w.printf("s%d -> s%d [%s]", m.Sources[transitions[0]], m.Targets[transitions[0]], attributes)
}

func (w *writer) finish() string {
	w.printf(`__start0 [label="", shape=none]`)
	w.printf("__start0 -> s0")
	return w.text.String() + "}\n"
}

func plainState(q int, accepting bool) string {
	if accepting {
		return fmt.Sprintf(`label="%d", shape=doublecircle`, q)
	}
	return fmt.Sprintf(`label="%d", shape=circle`, q)
}

func machineName(machine dfav1.Machine) string {
	if machine.IsAcceptor() {
		return "acceptor"
	}
	return strings.ToLower(strings.TrimPrefix(machine.String(), "MACHINE_"))
}

// list writes names for an attribute of the graph. AALpy takes any line with
// "label" in it for a state, and any with "->" for an edge, so neither appears.
func list(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = draw.Quote(name)
	}
	return strings.NewReplacer("label", "l&#97;bel", "->", "-&gt;").Replace(literal(strings.Join(quoted, ", ")))
}

// literal writes text as a DOT string. Some versions of Graphviz read none
// above 16 KiB, but all join the lines of one that end in a backslash.
func literal(text string) string {
	const partBytes = 2000
	var parts []string
	for len(text) > partBytes {
		space := strings.IndexAny(text[partBytes:], " \n")
		if space < 0 {
			break
		}
		parts = append(parts, escape(text[:partBytes+space]))
		text = text[partBytes+space:]
	}
	return `"` + strings.Join(append(parts, escape(text)), "\\\n") + `"`
}

// escape keeps Graphviz from expanding \N and &lt; in a label.
func escape(text string) string { return escaper.Replace(text) }

var (
	escaper       = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `& `, `& `, `&`, `&amp;`, "\n", `\n`)
	recordEscaper = strings.NewReplacer(`|`, `\|`, `{`, `\{`, `}`, `\}`, `<`, `\<`, `>`, `\>`)
)
