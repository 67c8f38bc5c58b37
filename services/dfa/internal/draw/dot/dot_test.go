package dot

import (
	"fmt"
	"slices"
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

// aalpy ends a graph as AALpy does.
func aalpy(statements string) string {
	return `digraph g { ` + statements + `; __start0 [label="", shape=none]; __start0 -> p [label=""]; }`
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
	{"all edges joined", `digraph { A [peripheries=2]; __start0 -> A; A -> B -> A [label="0,1"] }`, "acceptor 0-0>1 0-1>1 1-0>0 1-1>0 F[0]"},
	{"joined names", `digraph { A [peripheries=2]; __start0 -> A; A -> B [label="go, on"]; B -> B [label="x(1,2),\nup\l"]; B -> A [label=go] }`,
		"acceptor 0-go>1 0-on>1 1-go>0 1-x(1,2)>1 1-up>1 F[0]"},
	{"joined steps", `digraph { __start0 -> A; A -> B [label="a/0, b/1"]; B -> A [label="a, b / x, y"] }`,
		"mealy 0-a>1 0-b>1 1-a>0 1-b>0 (0) (1) (x, y) (x, y)"},
	{"a name that looks joined", `digraph { A [peripheries=2]; __start0 -> A; A -> A [label="go,on"]; A -> B [label=go] }`, "acceptor 0-go,on>0 0-go>1 F[0]"},
	{"paths as symbols", `digraph { A [peripheries=2]; __start0 -> A; A -> A [label="/a/b"] }`, "acceptor 0-/a/b>0 F[0]"},
	{"a bar in LearnLib's output", `digraph { __start0 -> A; A [label="0 / x|y"] }`, "moore (x|y)"},
	{"LearnLib's NFA", `digraph { __start0 -> A; __start1 -> B; B [shape=doublecircle]; A -> B [label=a]; B -> B [label=b] }`,
		"acceptor 0-a>2 0-b>2 1-a>2 2-b>2 F[0 2]"},
	{"a symbol with a comma", `digraph { A [peripheries=2]; __start0 -> A; A -> A [label="(1, 2)"] }`, "acceptor 0-(1, 2)>0 F[0]"},
	{"names joined on every edge", `digraph { A [peripheries=2]; __start0 -> A; A -> A [label="up, down"] }`, "acceptor 0-up>0 0-down>0 F[0]"},
	{"LearnLib's name with a comma", `digraph { __start0 -> A; A -> A [label="get,all / x"] }`, "mealy 0-get,all>0 (x)"},
	{"states labelled by output", `digraph { p [label=red]; q [label=green]; p -> q [label=tick]; __start0 -> p }`, "moore 0-tick>1 (red) (green)"},
	{"an output under the name", `digraph { p [label="p\nred"]; q [label="q/green"]; p -> q [label=tick]; __start0 -> p }`, "moore 0-tick>1 (red) (green)"},
	{"an HTML table", `digraph { __start0 -> p; p -> p [label=<<TABLE border="0">
		<tr> <td>a/b</td> <td align="left">/</td> <td><b>x</b></td> </tr><tr><td>c</td><td>/</td><td>y</td></tr></TABLE>>] }`, "mealy 0-a/b>0 0-c>0 (x) (y)"},
	{"entities and tags", `digraph { p [peripheries=2]; i -> p; p -> p [label="&beta;"]; p -> p [label=<<u>u</u>>]; p -> p [label="a&lt=&ampere;"] }`,
		"acceptor 0-β>0 0-u>0 0-a&lt=&ampere;>0 F[0]"},
	{"ports and a last comment", `digraph { i [shape=point]; i -> p:w; p:n -> p:s [label="a/x"] } // the end`, "mealy 0-a>0 (x)"},
	{"no start arrow", `digraph { q -> q [label="b/y"]; p -> q [label="a/x"] }`, "mealy 0-a>1 1-b>1 (x) (y)"},
	{"states without outlines", `digraph { node [shape=plaintext]; p -> q [label="a/x"] }`, "mealy 0-a>1 (x)"},
	{"pairs as symbols", `digraph { p [peripheries=2]; __start0 -> p; p -> p [label="x,y"]; p -> q [label="y,x"] }`, "acceptor 0-x,y>0 0-y,x>1 F[0]"},
	{"AALpy's comma", aalpy(`p [shape=doublecircle]; p -> p [label="a,b"]; p -> q [label="a"]`), "acceptor 0-a,b>0 0-a>1 F[0]"},
	{"AALpy's sentence", aalpy(`p [shape=doublecircle]; p -> p [label="hello, world"]`), "acceptor 0-hello, world>0 F[0]"},
	{"a list in AALpy's layout", aalpy(`p [shape=doublecircle]; p -> p [label="a,b"]`), "acceptor 0-a>0 0-b>0 F[0]"},
	{"AALpy's backslashes", aalpy(`p [shape=doublecircle]; p -> p [label="D:\notes"]; p -> q [label="\\host&amp;"]`), `acceptor 0-D:\notes>0 0-\\host&amp;>1 F[0]`},
	{"AALpy's backslash in an output", aalpy(`p -> p [label="dir/D:\logs"]`), `mealy 0-dir>0 (D:\logs)`},
	{"AALpy's slash in an output", aalpy(`p -> p [label="HEAD/404 / gone"]`), "mealy 0-HEAD>0 (404 / gone)"},
	{"AALpy's backslash and comma in an output", aalpy(`p -> p [label="a,b/x"]; p -> q [label="c/D:\new, y"]; q -> q [label="a/x"]`),
		`mealy 0-a,b>0 0-c>1 1-a>1 (x) (D:\new, y) (x)`},
	{"bars in bare outputs", `digraph { p [label="SYN|ACK"]; q [label="RST|ACK"]; r [label=none]; p -> q -> r [label=a] }`, "moore 0-a>1 1-a>2 (SYN|ACK) (RST|ACK) (none)"},
	{"bare outputs that begin alike", `digraph { p [label="ACK|SYN"]; q [label="ACK|FIN"]; p -> q [label=a] }`, "moore 0-a>1 (ACK|SYN) (ACK|FIN)"},
	{"a textbook's Moore machine", `digraph { s0 [label="q0/1"]; s1 [label="q1/0"]; s0 -> s1 [label=a] }`, "moore 0-a>1 (1) (0)"},
	{"a Mealy machine with named states", `digraph { p [label=Idle]; q [label=Busy]; p -> q [label="a/x"] }`, "mealy 0-a>1 (x)"},
	{"arrowheads", `digraph { i -> p; q -> p [label="a/x", dir=back]; q -> r [label="b/y", dir=both] }`, "mealy 0-a>1 1-b>2 2-b>1 (x) (y) (y)"},
	{"an edge for the layout", `digraph { p -> q -> r [label="a/x"]; p -> r [style=invis] }`, "mealy 0-a>1 1-a>2 (x) (x)"},
	{"a slash in some outputs", `digraph { __start0 -> p; p -> p [label="a/x / y"]; p -> p [label="b/z"] }`, "mealy 0-a>0 0-b>0 (x / y) (z)"},
}

func TestParsesOtherToolsFiles(t *testing.T) {
	for _, c := range dialects {
		if m, err := Parse(t.Context(), []byte(c.input), Options{}); err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if show(m) != c.want {
			t.Errorf("%s: got %s, want %s", c.name, show(m), c.want)
		}
	}
}

func TestSemicolonsJoinTransitionsAndAStatusIsNoName(t *testing.T) {
	for file, want := range map[string][]string{
		`digraph { a -> a [label="u/x; v/y"] }`:                                  {"x", "y"},
		`digraph { a -> a [label="u/x; y"] }`:                                    {"x; y"},
		`digraph { a [label="200 / OK"] b [label="201 / OK"] a -> b [label=u] }`: {"200 / OK", "201 / OK"},
	} {
		model, err := Parse(t.Context(), []byte(file), Options{})
		if err != nil || !slices.Equal(model.OutputAlphabet, want) {
			t.Errorf("%s: got %v, %v", file, model, err)
		}
	}
}

func TestRefusesWhatIsNoMachine(t *testing.T) {
	for input, want := range map[string]string{
		"digraph {\n a -> }": "not valid DOT: 2:",
		`digraph { p [label=200]; q [label=404]; p -> q [label="GET /a"] }`: "moore or mealy",
		`digraph { p [label=on]; q [label=on]; p -> q [label="up/down"] }`:  "moore or mealy",
		`digraph { p [shape=doublecircle]; p -> q [label="a/x"] }`:          "which kind",
		`digraph { p [label="p|idle"]; p -> q [label="a/x"] }`:              "which kind",
		`graph { a -- b }`:                                               "one digraph",
		`digraph { a -> b -> a [label="x/y"] }`:                          "2 reach all others",
		`digraph { a -> b [label="x/y"]; c }`:                            "none reaches all others",
		`digraph { __start0 -> s0; s0 [label=0]; s0 -> s0 [label=x] }`:   "--machine",
		"digraph " + strings.Repeat("{", 200) + strings.Repeat("}", 200): "nested",
		`digraph { __start0->a __start1->b a->b[label="x/y"] }`:          "both",
		`digraph { __start0 -> a; a -> b; b [peripheries=2] }`:           `"a" -> "b" has no label`,
		`digraph { __start0 -> a; a -> {b c} [label=x] }`:                "groups",
		`digraph { __start0->a a->a[label="x/y"] a->a[label=z] }`:        "input/output",
	} {
		if _, err := Parse(t.Context(), []byte(input), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", input, err, want)
		}
	}
}

func TestOptionsSettleWhatAFileLeavesOpen(t *testing.T) {
	const ring = `digraph { p [label=0]; q [label=1]; p -> q [label=a]; q -> p [label=b] }`
	for options, want := range map[Options]string{
		{"q", dfav1.Machine_MACHINE_MOORE}:    "moore 0-b>1 1-a>0 (1) (0)",
		{"p", dfav1.Machine_MACHINE_ACCEPTOR}: "acceptor 0-a>1 1-b>0",
	} {
		if m, err := Parse(t.Context(), []byte(ring), options); err != nil || show(m) != want {
			t.Errorf("%v: got %v, %v", options, m, err)
		}
	}
	if _, err := Parse(t.Context(), []byte(ring), Options{Initial: "r"}); err == nil || !strings.Contains(err.Error(), "no such state") {
		t.Errorf("got %v", err)
	}
}

var oddName = rapid.OneOf(
	rapid.SampledFrom([]string{"a", "b", " ", "a b", " a", `"`, `\`, `\N`, `\n`, "\n", "a/b", " / ", "a,b", "|", `\|`, "{x}", "<b>", "&amp;", "[0-9]", "other inputs", "all inputs", "label", "a->b", "007", "None", "\x00", "\ufffd", strings.Repeat("long ", 500)}),
	rapid.StringN(1, 3, -1),
)

func randomModel(t *rapid.T) *dfav1.Model {
	names := rapid.SliceOfNDistinct(oddName, 1, 4, rapid.ID)
	m := &dfav1.Model{
		Version: 1, Machine: dfav1.Machine(rapid.IntRange(1, 3).Draw(t, "machine")),
		Alphabet: names.Draw(t, "alphabet"), States: rapid.Uint32Range(1, 4).Draw(t, "states"),
	}
	if rapid.Bool().Draw(t, "characters") {
		m.Alphabet = slices.Compact(slices.Sorted(slices.Values(append(m.Alphabet, strings.Split(`0123456789,/"-`, "")...))))
	}
	if !m.Machine.IsAcceptor() {
		m.OutputAlphabet = names.Draw(t, "outputs")
	}
	output := rapid.Int32Range(none, int32(len(m.OutputAlphabet))-1)
	complete, counted := rapid.Bool().Draw(t, "complete"), m.Machine.IsAcceptor() && rapid.Bool().Draw(t, "counted")
	for q := range m.States {
		if m.Machine == dfav1.Machine_MACHINE_MOORE {
			m.Outputs = append(m.Outputs, output.Draw(t, "class"))
		} else if m.Machine.IsAcceptor() && rapid.Bool().Draw(t, "accepting") {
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
	rapid.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		files := []string{WriteJoined(m)}
		if exchange, err := WriteExchange(m); err == nil {
			files = append(files, exchange)
		}
		for _, file := range files {
			if again, err := Parse(t.Context(), []byte(file), Options{}); err != nil || !proto.Equal(again, m) {
				t.Fatalf("wrote %v as\n%s\nand read %v, %v", m, file, again, err)
			}
		}
	})
}

// loop is a machine of one state, with one symbol and one output.
func loop(machine dfav1.Machine, symbol, output string) *dfav1.Model {
	m := &dfav1.Model{Version: 1, Machine: machine, States: 1, Alphabet: []string{symbol}, Sources: []uint32{0}, Symbols: []uint32{0}, Targets: []uint32{0}}
	if !machine.IsAcceptor() {
		m.OutputAlphabet = []string{output}
		m.Outputs = []int32{0}
	}
	return m
}

func TestExchangeFormSpellsNamesAsAALpyReadsThem(t *testing.T) {
	const acceptor, moore, mealy = dfav1.Machine_MACHINE_ACCEPTOR, dfav1.Machine_MACHINE_MOORE, dfav1.Machine_MACHINE_MEALY
	for want, m := range map[string]*dfav1.Model{
		`[label="a,b&c/d\n"]`:      loop(acceptor, `a,b&c/d\n`, ""),
		`[label="{{x}}"]`:          loop(acceptor, "{x}", ""),
		`[label="{x\}"]`:           loop(acceptor, `x\`, ""),
		`="unl&#97;bel-&gt;"`:      loop(acceptor, "unlabel->", ""),
		`[label="go/ACK(0,1)/ x"]`: loop(mealy, "go", "ACK(0,1)/ x"),
		`[label="s0|007 ",`:        loop(moore, "a", "007"),
		"label=\"\ufffd\"":         loop(acceptor, "\ufffd", ""),
	} {
		file, err := WriteExchange(m)
		if err != nil || !strings.Contains(file, want) {
			t.Errorf("want %s in %s, %v", want, file, err)
		}
		if again, err := Parse(t.Context(), []byte(file), Options{}); err != nil || !proto.Equal(again, m) {
			t.Errorf("%s reads as %v, %v", file, again, err)
		}
	}
	for _, m := range []*dfav1.Model{
		loop(acceptor, `a"b`, ""), loop(acceptor, "a\nb", ""), loop(acceptor, "01", ""), loop(acceptor, "²", ""),
		loop(mealy, "a/b", "x"), loop(mealy, "a", "01"), loop(moore, "a", " x"), loop(moore, "a", "x->y"),
	} {
		if _, err := WriteExchange(m); err == nil || !strings.Contains(err.Error(), ".gv") {
			t.Errorf("%v: got %v", m, err)
		}
	}
}

func TestJoinedFormFoldsClassesAndOtherInputs(t *testing.T) {
	m, err := Parse(t.Context(), []byte(`digraph { __start0 -> p; p -> q [label="0, 1, 2, 3 / digit"]; p -> p [label="up, down, left / no"];
		q -> p [label="0, 1, 2, 3, up, down / no"]; q -> q [label="left / yes"] }`), Options{})
	if err != nil {
		t.Fatal(err)
	}
	file := WriteJoined(m)
	for _, want := range []string{`s0 -> s1 [label="[0-3] / digit"]`, `s0 -> s0 [label="up, down, left / no"]`, `s1 -> s0 [label="other inputs / no"]`} {
		if !strings.Contains(file, want) {
			t.Errorf("want %s in %s", want, file)
		}
	}
	if again, err := Parse(t.Context(), []byte(file), Options{}); err != nil || !proto.Equal(again, m) {
		t.Errorf("%s reads as %v, %v", file, again, err)
	}
}

func TestJoinedFormHidesTheSink(t *testing.T) {
	file := WriteJoined(&dfav1.Model{
		Alphabet: []string{"a", "b"}, States: 3, Accepting: []uint32{2},
		Sources: []uint32{0, 0, 1, 1, 2, 2}, Symbols: []uint32{0, 1, 0, 1, 0, 1}, Targets: []uint32{2, 2, 1, 1, 1, 1},
	})
	if strings.Contains(file, "s1") || !strings.Contains(file, `s0 -> s2 [label="a, b"]`) {
		t.Errorf("got %s", file)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range dialects {
		f.Add(c.input)
	}
	f.Add(`digraph { machine=acceptor; alphabet="a, \"b\""; sink=1; s0 [stops=1]; s0 -> s0 [label="a,\nb", counts="1 2"]; __start0 -> s0 }`)
	f.Fuzz(func(t *testing.T, input string) {
		m, err := Parse(t.Context(), []byte(input), Options{})
		if err != nil {
			return
		}
		file := WriteJoined(m)
		if again, err := Parse(t.Context(), []byte(file), Options{}); err != nil || again.States != m.States {
			t.Errorf("wrote %v as\n%s\nand read %v, %v", m, file, again, err)
		}
	})
}
