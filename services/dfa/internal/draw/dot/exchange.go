package dot

// The exchange form follows AALpy's reader, which is the stricter of those in
// use. It goes through a file line by line, and takes the text between a label's
// quotes as it stands, with no escapes. It drops one pair of braces around that
// text, cuts a Mealy label at its first slash, trims a Moore output, and turns
// digits into a number.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/conjecture-lab/conjecture/internal/fault"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// unknownOutput is how AALpy writes an output that is not known. The attribute
// unknown tells it from an output of that name.
const unknownOutput = "None"

// WriteExchange writes a valid, deterministic model with an edge for each
// transition. It refuses a name that AALpy would read as another.
func WriteExchange(m *dfav1.Model) (string, error) {
	if err := checkNames(m); err != nil {
		return "", err
	}
	w := newWriter(m)
	w.printf("form=exchange")
	accepting := make([]bool, m.States)
	for _, q := range m.Accepting {
		accepting[q] = true
	}
	for q := range int(m.States) {
		if m.Machine == dfav1.Machine_MACHINE_MOORE {
			w.state(q, mooreState(m, q))
		} else {
			w.state(q, plainState(q, accepting[q]))
		}
	}
	for t, symbol := range m.Symbols {
		label, attributes := m.Alphabet[symbol], ""
		if m.Machine == dfav1.Machine_MACHINE_MEALY {
			var output string
			output, attributes = outputAt(m, t)
			label += "/" + output
		}
		if label == "" || label != unbrace(label) || strings.HasSuffix(label, `\`) {
			label = "{" + label + "}"
		}
		w.edge([]int{t}, `label="`+label+`"`+attributes)
	}
	return w.finish(), nil
}

func outputAt(m *dfav1.Model, i int) (output, attributes string) {
	if m.Outputs[i] == none {
		return unknownOutput, ", unknown=true"
	}
	return m.OutputAlphabet[m.Outputs[i]], ""
}

func mooreState(m *dfav1.Model, q int) string {
	output, attributes := outputAt(m, q)
	if isOddNumber(output) || strings.HasSuffix(output, `\`) {
		output += " " // which keeps it a string, and the quote unescaped
	}
	shape := "record"
	if strings.ContainsAny(output, `{}<>|\`) {
		shape = "box" // in a record they would need escapes
	}
	return fmt.Sprintf(`label="s%d|%s", shape=%s, style=rounded%s`, q, output, shape, attributes)
}

func unbrace(label string) string {
	if strings.HasPrefix(label, "{") && strings.HasSuffix(label, "}") {
		return label[1 : len(label)-1]
	}
	return label
}

// trimOutput trims as Python's strip does.
func trimOutput(output string) string {
	return strings.TrimFunc(output, func(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' })
}

// isOddNumber reports whether a name is all digits, but not as a number is printed.
func isOddNumber(name string) bool {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.Nd, unicode.No) }) {
		return false
	}
	return len(name) > 1 && name[0] == '0' || strings.Trim(name, "0123456789") != ""
}

// checkNames looks at the names that the labels will have.
func checkNames(m *dfav1.Model) error {
	moore := m.Machine == dfav1.Machine_MACHINE_MOORE
	mealy := m.Machine == dfav1.Machine_MACHINE_MEALY
	for _, symbol := range slices.Compact(slices.Sorted(slices.Values(m.Symbols))) {
		name := m.Alphabet[symbol]
		err := cmp.Or(
			checkName(name),
			refuseIf(isOddNumber(name), name, "it would become a number"),
			refuseIf(mealy && strings.Contains(name, "/"), name, "an input ends at its first slash"),
		)
		if err != nil {
			return err
		}
	}
	outputs := slices.Compact(slices.Sorted(slices.Values(m.Outputs)))
	for _, output := range outputs {
		if output == none {
			continue
		}
		name := m.OutputAlphabet[output]
		err := cmp.Or(
			checkName(name),
			refuseIf(name == unknownOutput && outputs[0] == none, name, "it also stands for the unknown outputs"),
			refuseIf(mealy && isOddNumber(name), name, "it would become a number"),
			refuseIf(moore && name != trimOutput(name), name, "the spaces around it would be lost"),
			refuseIf(moore && (strings.Contains(name, "->") || strings.Contains(name, "__start0")), name, "its line would not be taken for a state"),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func checkName(name string) error {
	return cmp.Or(
		refuseIf(strings.Contains(name, `"`), name, "a label ends at its first quote"),
		refuseIf(strings.ContainsAny(name, "\n\r\x00"+replacementStandIn), name, "a label is one line of text"),
		refuseIf(strings.Contains(name, "__start0 ->"), name, "it would be taken for the start arrow"),
	)
}

func refuseIf(refused bool, name, reason string) error {
	if !refused {
		return nil
	}
	return fault.Invalidf("AALpy cannot read the name %q from DOT, since %s: write .gv or .json, which hold any name", name, reason)
}

// exchangeStep reads an edge of the exchange form.
func (b *builder) exchangeStep(e edge) step {
	label := unbrace(e.verbatim("label"))
	if b.model.Machine != dfav1.Machine_MACHINE_MEALY {
		return step{symbol: label}
	}
	input, output, ok := strings.Cut(label, "/")
	return step{input, output, ok && e.get("unknown") == ""}
}
