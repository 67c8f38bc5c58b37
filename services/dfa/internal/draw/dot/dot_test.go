package dot

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// show writes a model as "acceptor 0-a>1 F[1]".
func show(m *dfav1.Model) string {
	s := machineName(m.Machine)
	for t, from := range m.Sources {
		s += fmt.Sprintf(" %d-%s>%d", from, m.Alphabet[m.Symbols[t]], m.Targets[t])
	}
	for _, output := range m.Outputs {
		s += fmt.Sprintf(" (%s)", m.OutputAlphabet[output])
	}
	if len(m.Accepting) > 0 {
		s += fmt.Sprint(" F", m.Accepting)
	}
	return s
}

var dialects = []struct{ name, input, want string }{
	{"AALpy's acceptor", `digraph "m" { p [label=p]; q [label=q, shape=doublecircle]; p -> q [label=0]; q -> p [label="a/b"];
		__start0 [label="", shape=none]; __start0 -> q [label=""]; }`, "acceptor 0-a/b>1 1-0>0 F[0]"},
	{"AALpy's Moore machine", `digraph m { s0 [label="s0|off", shape=record]; s1 [label="{s1|on}"]; s0 -> s1 [label="a"]; __start0 -> s0 }`,
		"moore 0-a>1 (off) (on)"},
	{"AALpy's Mealy machine", `digraph { 4 [label="s4"] 4 -> 4 [label="go/Alert (x) & y/z"] __start0 -> 4 }`, "mealy 0-go>0 (Alert (x) & y/z)"},
	{"LearnLib's Moore machine", `digraph g { s0 [shape="circle" label="0 / off"]; s0 -> s0 [label="a"]; __start0 -> s0; }`, "moore 0-a>0 (off)"},
	{"LearnLib's Mealy machine", `digraph g { __start0 [label="" shape="none"]; s0 -> s1 [label="GET/a / say \"ok\""]; __start0 -> s0; }`,
		`mealy 0-GET/a>1 (say "ok")`},
	{"HTML labels", `digraph g { s0 -> s0 [label=<a | b<br />x / y &amp; z>]; __start0 -> s0 [label=<a<br />x>]; }`,
		"mealy 0-a>0 0-b>0 (x / y & z) (x / y & z)"},
	{"by hand", `digraph { node [shape=point] in; node [shape=doublecircle] B; node [shape=circle]
		in -> A; A -> B -> A [label=a]; subgraph { A -> A [label="a, b"] } }`, "acceptor 0-a>0 0-a>1 0-b>0 1-a>0 F[1]"},
	{"all edges joined", `digraph { __start0 -> A; A -> B -> A [label="0,1"] }`, "acceptor 0-0>1 0-1>1 1-0>0 1-1>0"},
	{"joined names", `digraph { __start0 -> A; A -> B [label="go, on"]; B -> B [label="x(1,2),\nup\l"]; B -> A [label=go] }`,
		"acceptor 0-go>1 0-on>1 1-go>0 1-x(1,2)>1 1-up>1"},
	{"joined steps", `digraph { __start0 -> A; A -> B [label="a/0, b/1"]; B -> A [label="a, b / x, y"] }`,
		"mealy 0-a>1 0-b>1 1-a>0 1-b>0 (0) (1) (x, y) (x, y)"},
	{"a name that looks joined", `digraph { __start0 -> A; A -> A [label="go,on"]; A -> B [label=go] }`, "acceptor 0-go,on>0 0-go>1"},
	{"paths as symbols", `digraph { __start0 -> A; A -> A [label="/a/b"] }`, "acceptor 0-/a/b>0"},
	{"a bar in LearnLib's output", `digraph { __start0 -> A; A [label="0 / x|y"] }`, "moore (x|y)"},
	{"LearnLib's NFA", `digraph { __start0 -> A; __start1 -> B; B [shape=doublecircle]; A -> B [label=a]; B -> B [label=b] }`,
		"acceptor 0-a>2 0-b>2 1-a>2 2-b>2 F[0 2]"},
	{"a symbol with a comma", `digraph { __start0 -> A; A -> A [label="(1, 2)"] }`, "acceptor 0-(1, 2)>0"},
}

func TestParsesOtherToolsFiles(t *testing.T) {
	for _, c := range dialects {
		if m, err := Parse([]byte(c.input)); err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if show(m) != c.want {
			t.Errorf("%s: got %s, want %s", c.name, show(m), c.want)
		}
	}
}

func TestRefusesWhatIsNoMachine(t *testing.T) {
	for input, want := range map[string]string{
		"digraph {\n a -> }":                                      "not valid DOT: 2:",
		`graph { a -- b }`:                                        "one digraph",
		`digraph { a -> b [label=x] }`:                            "no state is marked as initial",
		`digraph { __start0->a __start1->b a->b[label="x/y"] }`:   "both",
		`digraph { __start0 -> a; a -> b }`:                       `"a" -> "b" has no label`,
		`digraph { __start0 -> a; a -> {b c} [label=x] }`:         "groups",
		`digraph { __start0->a a->a[label="x/y"] a->a[label=z] }`: "input/output",
	} {
		if _, err := Parse([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", input, err, want)
		}
	}
}

var oddName = rapid.OneOf(
	rapid.SampledFrom([]string{"a", "b", " ", "a b", " a", `"`, `\`, `\N`, `\n`, "\n", "a/b", " / ", "a,b", "|", `\|`, "{x}", "<b>", "&amp;", "\x00", "\ufffd", strings.Repeat("long ", 500)}),
	rapid.StringN(1, 3, -1),
)

func randomModel(t *rapid.T) *dfav1.Model {
	names := rapid.SliceOfNDistinct(oddName, 1, 4, rapid.ID)
	m := &dfav1.Model{
		Version: 1, Machine: dfav1.Machine(rapid.IntRange(1, 3).Draw(t, "machine")),
		Alphabet: names.Draw(t, "alphabet"), States: rapid.Uint32Range(1, 4).Draw(t, "states"),
	}
	if !isAcceptor(m.Machine) {
		m.OutputAlphabet = names.Draw(t, "outputs")
	}
	output := rapid.Int32Range(none, int32(len(m.OutputAlphabet))-1)
	complete, counted := rapid.Bool().Draw(t, "complete"), isAcceptor(m.Machine) && rapid.Bool().Draw(t, "counted")
	for q := range m.States {
		if m.Machine == dfav1.Machine_MACHINE_MOORE {
			m.Outputs = append(m.Outputs, output.Draw(t, "class"))
		} else if isAcceptor(m.Machine) && rapid.Bool().Draw(t, "accepting") {
			m.Accepting = append(m.Accepting, q)
		}
		if counted {
			m.StopCounts = append(m.StopCounts, rapid.Uint64().Draw(t, "stops"))
		}
		for a := range uint32(len(m.Alphabet)) {
			if !complete && rapid.Bool().Draw(t, "missing") {
				continue
			}
			m.Sources, m.Symbols = append(m.Sources, q), append(m.Symbols, a)
			m.Targets = append(m.Targets, rapid.Uint32Range(0, m.States-1).Draw(t, "target"))
			if m.Machine == dfav1.Machine_MACHINE_MEALY {
				m.Outputs = append(m.Outputs, output.Draw(t, "output"))
			}
			if counted {
				m.TransitionCounts = append(m.TransitionCounts, rapid.Uint64().Draw(t, "count"))
			}
		}
	}
	return m
}

func TestReadsBackExactlyWhatItWrites(t *testing.T) {
	for _, write := range []func(io.Writer, *dfav1.Model) error{Write, WritePlain} {
		rapid.Check(t, func(t *rapid.T) {
			m := randomModel(t)
			var file bytes.Buffer
			if err := write(&file, m); err != nil {
				t.Fatal(err)
			}
			if again, err := Parse(file.Bytes()); err != nil || !proto.Equal(again, m) {
				t.Fatalf("wrote %v as\n%s\nand read %v, %v", m, &file, again, err)
			}
		})
	}
}

func TestJoinsParallelEdgesAndHidesTheSink(t *testing.T) {
	d := Draw(&dfav1.Model{
		Alphabet: []string{"a", "b"}, States: 3, Accepting: []uint32{2},
		Sources: []uint32{0, 0, 1, 1, 2, 2}, Symbols: []uint32{0, 1, 0, 1, 0, 1}, Targets: []uint32{2, 2, 1, 1, 1, 1},
	})
	if d.Sink != 1 || len(d.States) != 2 || len(d.Edges) != 1 || d.Edges[0].Label[0] != "a, b" {
		t.Errorf("got %+v", d)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range dialects {
		f.Add(c.input)
	}
	f.Add(`digraph { machine=acceptor; alphabet="a, \"b\""; sink=1; s0 [stops=1]; s0 -> s0 [label="a,\nb", counts="1 2"]; __start0 -> s0 }`)
	f.Fuzz(func(t *testing.T, input string) {
		m, err := Parse([]byte(input))
		if err != nil {
			return
		}
		var file bytes.Buffer
		if err := Write(&file, m); err != nil {
			t.Fatal(err)
		}
		if again, err := Parse(file.Bytes()); err != nil || again.States != m.States || len(again.Sources) != len(m.Sources) {
			t.Errorf("wrote %v as\n%s\nand read %v, %v", m, &file, again, err)
		}
	})
}
