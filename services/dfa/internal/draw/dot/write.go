package dot

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// Write draws a valid model with parallel edges joined and the sink hidden.
func Write(w io.Writer, m *dfav1.Model) error { return write(w, m, draw(m, true)) }

// WritePlain gives each transition its own edge, as AALpy and LearnLib expect.
func WritePlain(w io.Writer, m *dfav1.Model) error { return write(w, m, draw(m, false)) }

func write(w io.Writer, m *dfav1.Model, d Diagram) error {
	b := bufio.NewWriter(w)
	fmt.Fprintf(b, "digraph machine {\n\trankdir=LR;\n\tmachine=%s;\n\talphabet=%s;\n", machineName(m.Machine), list(m.Alphabet))
	if !isAcceptor(m.Machine) {
		fmt.Fprintf(b, "\toutputs=%s;\n", list(m.OutputAlphabet))
	}
	if d.Sink != none {
		fmt.Fprintf(b, "\tsink=%d;\n", d.Sink)
	}
	for _, s := range d.States {
		fmt.Fprintf(b, "\ts%d [%s", s.Number, stateAttributes(s))
		if len(m.StopCounts) > 0 {
			fmt.Fprintf(b, ", stops=%d", m.StopCounts[s.Number])
		}
		fmt.Fprint(b, "];\n")
	}
	for _, e := range d.Edges {
		fmt.Fprintf(b, "\ts%d -> s%d [label=%s", e.From, e.To, literal(strings.Join(e.Label, "\n")))
		if len(m.TransitionCounts) > 0 {
			counts := make([]string, len(e.Transitions))
			for i, t := range e.Transitions {
				counts[i] = fmt.Sprint(m.TransitionCounts[t])
			}
			fmt.Fprintf(b, ", counts=%q", strings.Join(counts, " "))
		}
		fmt.Fprint(b, "];\n")
	}
	fmt.Fprint(b, "\t__start0 [label=\"\", shape=none];\n\t__start0 -> s0;\n}\n")
	return b.Flush()
}

func stateAttributes(s State) string {
	switch {
	case s.Output != "":
		field := strings.NewReplacer(`|`, `\|`, `{`, `\{`, `}`, `\}`, `<`, `\<`, `>`, `\>`).Replace(escape(s.Output))
		return fmt.Sprintf(`label="%d|%s", shape=record, style=rounded`, s.Number, field)
	case s.Accepting:
		return fmt.Sprintf(`label="%d", shape=doublecircle`, s.Number)
	}
	return fmt.Sprintf(`label="%d", shape=circle`, s.Number)
}

func machineName(machine dfav1.Machine) string {
	if isAcceptor(machine) {
		return "acceptor"
	}
	return strings.ToLower(strings.TrimPrefix(machine.String(), "MACHINE_"))
}

func list(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return literal(strings.Join(quoted, ", "))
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
		parts, text = append(parts, escape(text[:partBytes+space])), text[partBytes+space:]
	}
	return `"` + strings.Join(append(parts, escape(text)), "\\\n") + `"`
}

// escape keeps Graphviz from expanding \N and &lt; in a label.
func escape(text string) string { return escaper.Replace(text) }

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `& `, `& `, `&`, `&amp;`, "\n", `\n`)
