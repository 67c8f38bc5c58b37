package sample

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func written(t interface{ Fatal(...any) }, format Format, machine dfav1.Machine, examples []*dfav1.Example) string {
	var file strings.Builder
	w, err := NewWriter(&file, format, machine)
	if err == nil {
		err = w.Write(&dfav1.Examples{List: examples})
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}

var oddName = rapid.OneOf(
	rapid.SampledFrom([]string{"a", "b", "0", "1", "-1", "+", "-", "?", "#", " ", "a b", `"`, `"a"`, `\`, "a/b", "a:b", "=1+1", "NA", "a,b", "\n", "\t", "é", "\x1b[2J", "label"}),
	rapid.StringN(1, 3, -1),
)

func exampleOf(machine dfav1.Machine) *rapid.Generator[*dfav1.Example] {
	return rapid.Custom(func(t *rapid.T) *dfav1.Example {
		e := &dfav1.Example{Symbols: rapid.SliceOfN(oddName, 0, 4).Draw(t, "word")}
		switch n := len(e.Symbols); machine {
		case moore:
			e.Outputs = rapid.SliceOfN(oddName, 1, n+1).Draw(t, "outputs")
		case mealy:
			e.Outputs = rapid.SliceOfN(oddName, min(n, 1), n).Draw(t, "outputs")
		default:
			e.Accept = new(rapid.Bool().Draw(t, "accept"))
		}
		return e
	})
}

// facts lists what examples say of each prefix, however they are grouped into runs.
func facts(examples []*dfav1.Example) (list []string) {
	for _, e := range examples {
		if e.Accept != nil {
			list = append(list, fmt.Sprintf("%q %v", e.Symbols, *e.Accept))
		}
		for i, output := range e.Outputs {
			list = append(list, fmt.Sprintf("%q %q", e.Symbols[:len(e.Symbols)-len(e.Outputs)+i+1], output))
		}
	}
	return list
}

func TestOddNamesSurviveARoundTrip(t *testing.T) {
	for _, format := range []Format{Signs, Abbadingo, CSV, TSV, JSONL, Events} {
		for _, machine := range []dfav1.Machine{dfav1.Machine_MACHINE_ACCEPTOR, moore, mealy} {
			rapid.Check(t, func(r *rapid.T) {
				examples := rapid.SliceOfN(exampleOf(machine), 0, 6).Draw(r, "examples")
				file := written(r, format, machine, examples)
				got, err := readAll(t, file, Options{Format: format, Machine: machine, Split: SplitSpaces})
				if err != nil || !slices.Equal(facts(got), facts(examples)) {
					r.Fatalf("%v as %s:\n%s\ngot %v, %v", machine, format, file, facts(got), err)
				}
			})
		}
	}
}

func TestACellIsNeverAFormula(t *testing.T) {
	got := written(t, CSV, moore, []*dfav1.Example{{Symbols: []string{"=1+1", "a"}, Outputs: []string{"@x"}}})
	if want := "symbols,outputs\n" + `"""=1+1"" a","""@x"""` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
