package sample

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/client/format/text"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

const (
	moore = dfav1.Machine_MACHINE_MOORE
	mealy = dfav1.Machine_MACHINE_MEALY
)

func readAll(t testing.TB, input string, options Options) (examples []*dfav1.Example, err error) {
	err = Read("f", strings.NewReader(input), options, func(batch *dfav1.Examples) error {
		if err := batch.Check(); err != nil {
			t.Fatalf("malformed batch: %v", err)
		}
		for _, e := range batch.All() {
			examples = append(examples, e)
		}
		return nil
	})
	return examples, err
}

// show writes examples as "+a.b -a a.b>x.y".
func show(examples []*dfav1.Example) string {
	var shown []string
	for _, e := range examples {
		s := strings.Join(e.Word(), ".")
		if e.Accept != nil {
			s = map[bool]string{true: "+", false: "-"}[*e.Accept] + s
		}
		if len(e.Outputs) > 0 {
			s += ">" + strings.Join(e.Outputs, ".")
		}
		shown = append(shown, s)
	}
	return strings.Join(shown, " ")
}

func model(machine dfav1.Machine, alphabet ...string) Options {
	return Options{Labels: Ignored, Machine: machine, Model: &dfav1.Model{Alphabet: alphabet, OutputAlphabet: []string{"x", "y"}}}
}

var (
	csvFile   = Options{Ext: ".csv"}
	train     = Options{Ext: ".train"}
	jsonLines = Options{Ext: ".jsonl"}
)

const xesLog = `<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="none"/></global>
<trace><string key="concept:name" value="first"/>
<event><string key="by" value="x"><string key="concept:name" value="nested"/></string>
  <string key="concept:name" value="on"/><date key="time:timestamp" value="2024-01-01T10:00:00.000+01:00"/></event>
<event><string key="concept:name" value="go"/><date key="time:timestamp" value="2024-01-01T10:00:00.000+02:00"/></event>
</trace><trace/></log>`

var goodFiles = []struct {
	name    string
	options Options
	input   string
	want    string
}{
	{"signs", Options{}, "-\n- a\n+ a b\n", "- -a +a.b"},
	{"signs, untidy", Options{}, "# note\r\n\r\n+\ta  b \r\n  - open\tclose", "+a.b -open.close"},
	{"signs, # among characters", Options{}, "+ a # b\n- #\n", "+a.#.b -#"},
	{"signs, # quoted", Options{}, `+ open "#" close #12 close`, "+open.#.close.#12.close"},
	{"signs, # as a symbol", Options{Split: SplitSpaces}, "+ open # close\n", "+open.#.close"},
	{"signs, old Macintosh", Options{}, "+ a b\r- b\r", "+a.b -b"},
	{"signs, other labels", Options{}, "TRUE a a\nno b\n1.0 b a\n", "+a.a -b +b.a"},
	{"signs, quoted", Options{}, `+ "a b" "\n" " x "`, "+a b.\n.\".x.\""},
	{"signs, as text", Options{Split: SplitChars}, "+ ab\n- b\n", "+a.b -b"},
	{"signs, unlabelled", Options{}, "+ a b\n? b\n", "+a.b"},
	{"signs, with slashes", Options{}, "+ a/x b/y\n- a/x\n", "+a/x.b/y -a/x"},
	{"abbadingo", train, "3 2\n1 2 0 1\n0 0\n-1 1 1\n", "+0.1 -"},
	{"flexfringe", train, "2 2:0\n1 2 a:b c \n0 0 ", "+a:b.c -"},
	{"flexfringe attributes", train, "1:ds/x 2:ds/t\n1 2:0.5 a:1.5 b:2\n", "+a.b"},
	{"csv", csvFile, "word,label\n,0\n01,1\n1,1\n", "- +0.1 +1"},
	{"csv, from a spreadsheet", csvFile, "sep=;\r\nLabel;Word\r\nFALSE;\r\nTRUE;ab\r\n1,0;b\r\n;\r\n", "- +a.b +b"},
	{"csv, titled", csvFile, "Trace,\nthe 5\" \"disk\n,\nword,label\nab,accept\n", "+a.b"},
	{"csv, named symbols", csvFile, "id, trace, result\n1, open, no\n2, \"open close\", yes\n", "-open +open.close"},
	{"csv, numbered words", csvFile, "id,input,label\n1,ab,1\n2,b,0\n", "+a.b -b"},
	{"csv, no header", csvFile, "1,ab\n0,text\n0,\n", "+a.b -t.e.x.t -"},
	{"csv, two files joined", csvFile, "word,label\nab,1\nword,label\nb,0\n", "+a.b -b"},
	{"csv, one known name", csvFile, "sequence,ok\nab,1.00\nb,0E+00\n", "+a.b -b"},
	{"csv, only words", csvFile, "word\nab\n\"\"\n", "+a.b +"},
	{"csv, lists", csvFile, "word,label\n\"['go', 'on']\",1\n[],0\n", "+go.on -"},
	{"csv, a comma in a list's item", csvFile, "word,label\n\"['a,b', 'c']\",1\n", "+a,b.c"},
	{"csv, tuples", csvFile, "word,label\n\"('go', 'on')\",1\n(),0\n\"('on',)\",0\n", "+go.on - -on"},
	{"csv, NumPy's names", csvFile, "word,label\n['go' 'on'],1\n", "+go.on"},
	{"csv, NumPy's numbers", csvFile, "word,label\n[ 0 10],1\n[1],0\n[],0\n", "+0.10 -1 -"},
	{"xes, Latin-1", Options{}, `<?xml version="1.0" encoding="ISO-8859-1"?><log><trace><event><string key="concept:name" value="caf` + "\xe9" + `"/></event></trace></log>`, "+café"},
	{"jsonl, no time in the first event", Options{}, `{"case":0,"event":"a"}` + "\n" + `{"case":1,"event":"b","ts":2}` + "\n" + `{"case":1,"event":"a","ts":1}`, "+a +a.b"},
	{"csv, brackets", csvFile, "word,label\n[],1\n[[]],1\n", "+[.] +[.[.].]"},
	{"csv, separator", Options{Ext: ".csv", Split: ">"}, "word,label\ngo > on,1\n", "+go.on"},
	{"csv, spaces as symbols", csvFile, "text,label\na b ,1\n", "+a. .b. "},
	{"csv, named columns", Options{Columns: Columns{Word: "Seq A", Label: "y"}}, "y,word,seq_a\n1,x,ab\n", "+a.b"},
	{"csv, numbered columns", Options{Ext: ".csv", Columns: Columns{Word: "1", Label: "3"}}, "1,x,0\n0,y,1\n", "-1 +0"},
	{"tsv", Options{Ext: ".tsv"}, "word\tlabel\na\"b\t1\n", "+a.\".b"},
	{"events", csvFile, "case,event,label\n1,go,\n2,on,0\n1,on,1\n3,,0\n", "+go.on -on -"},
	{"events, unsorted", csvFile, "trace_id,time,action\nt,2024-01-02 10:00:09,on\nt,2024-01-02 10:00:01.5,go\n", "+go.on"},
	{"events, in nanoseconds", csvFile, "case,event,time\n1,on,1700000000000000002\n1,go,1700000000000000001\n", "+go.on"},
	{"events, in fractions", csvFile, "case,event,time\n1,c,2\n1,b,-0.25\n1,a,-5e-1\n", "+a.b.c"},
	{"events, in ISO 8601", csvFile, "case,event,time\n1,d,2024-01-03\n1,c,2024-01-02T09:00:00.000000002Z\n" +
		"1,b,2024-01-02 10:00:00.000000001+0100\n1,a,2024-01-02 10:00:00+02\n", "+a.b.c.d"},
	{"events, a time is missing", csvFile, "case,event,time\n1,go,1\n1,on,NaN\n", "+go.on"},
	{"jsonl", jsonLines, `{"word":"ab","label":1}` + "\n\n" + `{"symbols":["go",7],"accept":false}` + "\n" + `{"accept":true,"word":[]}`, "+a.b -go.7 +"},
	{"jsonl, lists", jsonLines, "[\"go\",\"on\"]\n[]\n", "+go.on +"},
	{"fasta", Options{Ext: ".fa"}, ">one\nAC\nG\n>none\n>two\nT", "+A.C.G + +T"},
	{"lines", Options{Format: Lines}, "ab\n\nb\n\n\n", "+a.b + +b"},
	{"positives", Options{Labels: AllPositive}, "go on\ngo\n", "+go.on +go"},
	{"negatives", Options{Labels: AllNegative}, "0110\n1\n", "-0.1.1.0 -1"},
	{"negatives, signed", Options{Labels: AllNegative}, "- a b\n", "-a.b"},
	{"standard input, a table", Options{}, "word,label\nab,1\n", "+a.b"},
	{"standard input, events", Options{}, "trace,event\n7,go <+>\n7,on\n", "+go <+>.on"},
	{"standard input, jsonl", Options{}, `{"word":"ab","label":1}`, "+a.b"},
	{"signs, no-break spaces", Options{}, "+\u00a0go\u00a0on\u202fgo\n", "+go.on.go"},
	{"csv, no-break spaces", csvFile, "word,label\ngo\u00a0 on,1\non\u00a0go,0\n", "+go.on -on.go"},
	{"csv, a blank line in one column", csvFile, "word\nab\n\nb\n\n", "+a.b + +b"},
	{"csv, NA as a name", Options{Ext: ".csv", KeepNA: true}, "word,label\nNA,1\n", "+N.A"},
	{"csv, NA in another column", csvFile, "word,label,note\nab,1,NA\n", "+a.b"},
	{"csv, doubled CRs", csvFile, "label,word\r\r\n1,ab\r\r\n", "+a.b"},
	{"csv, a rival that says the same", csvFile, "case,event,activity\n1,go,go\n1,on,on\n", "+go.on"},
	{"tsv, plain quotes", Options{Ext: ".tsv", NoQuotes: true}, "symbols\tlabel\n\"GET /\" \"PUT /\"\t1\n", "+GET /.PUT /"},
	{"flexfringe data", Options{Format: FlexFringe}, "2 2\n1 2 a/x b/y\n0 1 a/z\n", "+a.b -a"},
	{"jsonl, escapes and tabs", jsonLines, `{"word":["\u00e9\ud83d\ude00","a` + "\t" + `\/b"],"label":1}`, "+é😀.a\t/b"},
	{"jsonl, events", jsonLines, `{"trace":"t","event":"on","ts":2}` + "\n" + `{"ts":1,"event":"go","trace":"t"}`, "+go.on"},
	{"jsonl, a list beside a session", Options{Ext: ".jsonl", Machine: mealy}, `{"session":1,"input":["a","b"],"output":["x","y"]}`, "a.b>x.y"},
	{"events, without labels", csvFile, "case,activity,who\n1,go,Ann\n1,on,Bob\n", "+go.on"},
	{"events, lifecycle", csvFile, "case,activity,lifecycle:transition\n1,go,START\n1,go,complete\n", "+go+start.go"},
	{"xes", Options{Ext: ".xes"}, xesLog, "+go.on +"},
	{"xes, labelled", Options{}, `<?xml version="1.0"?><log><trace><boolean key="label" value="false"/>` +
		`<event><string key="concept:name" value="go"/></event></trace></log>`, "-go"},

	{"moore signs", Options{Machine: moore}, "idle\nbusy go\n", ">idle go>busy"},
	{"moore abbadingo", Options{Machine: moore, Ext: ".dat"}, "2 1\n2 1 a\n-1 0\n", "a>2"},
	{"moore csv", Options{Machine: moore, Ext: ".csv"}, "word,class\nab,very good\n", "a.b>very good"},
	{"moore run", Options{Machine: moore, Ext: ".csv"}, "inputs,outputs\nab,xyx\n", "a.b>x.y.x"},
	{"moore events", Options{Machine: moore, Ext: ".csv"}, "run,input,output\n1,,x\n1,go,y\n", "go>x.y"},
	{"mealy signs", Options{Machine: mealy}, "+ go/x on/y/z\na b/x\n+\n", "go.on>x.y/z a.b>x "},
	{"mealy abbadingo", Options{Machine: mealy, Ext: ".dat"}, "1 2\n1 2 a/x b/y\n", "a.b>x.y"},
	{"mealy csv", Options{Machine: mealy, Ext: ".csv"}, "input,output\ngo,ok\nGET/a go,no ok\n", "go>ok GET/a.go>no.ok"},
	{"mealy jsonl", Options{Machine: mealy, Ext: ".jsonl"}, `{"inputs":["a","b"],"outputs":[1,"y"]}`, "a.b>1.y"},
	{"mealy csv, spelled", Options{Machine: mealy, Ext: ".csv"}, "inputs,outputs\nab,xy\nabb,z\n", "a.b>x.y a.b.b>z"},
	{"mealy csv, last outputs", Options{Machine: mealy, Ext: ".csv"}, "input,output\nab,ok\nbba,no\n", "a.b>ok b.b.a>no"},
	{"mealy jsonl, last output", Options{Machine: mealy, Ext: ".jsonl"}, `{"input":["a","b"],"output":"200 OK"}`, "a.b>200 OK"},
	{"mealy, a silent step", Options{Machine: mealy}, `+ a/"" b/y`, "a.b>.y"},
	{"mealy events", Options{Machine: mealy, Ext: ".csv"}, "session,step,input,output\n1,2,b,y\n1,1,a,x\n", "a.b>x.y"},

	{"classify signs", model(0, "a", "b"), "+ a b\n? b\n", "a.b b"},
	{"classify signs that are symbols too", model(0, "+", "-", "x"), "-\n+ x + x\n", " x.+.x"},
	{"classify text", model(0, "a", "b"), "ab\n\na b\n", "a.b  a.b"},
	{"classify names", model(0, "go", "on"), "go\n", "go"},
	{"classify a typo's label", Options{Labels: Ignored, Ext: ".csv"}, "word,label\nab,maybe\n", "a.b"},
	{"classify classes", model(moore, "a", "b"), "x a b\ny\n", "a.b "},
	{"classify inputs", model(mealy, "GET/a", "go"), "GET/a go/x\n\ngo\n", "GET/a.go  go"},
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	for _, c := range goodFiles {
		if examples, err := readAll(t, c.input, c.options); err != nil || show(examples) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, show(examples), err, c.want)
		}
	}
}

var badFiles = []struct {
	options     Options
	input, want string
}{
	{Options{}, "+ a\n- b\nx a\n", `line 3: "x" is not a label`},
	{Options{}, "+ a \xe9\n", "line 1: the symbol \"\\xe9\" is not UTF-8"},
	{Options{}, "+\x00 \x00a\x00", "not UTF-8 text"},
	{Options{}, "+ a\n- b # too short\n", "line 2: it is not clear whether # starts a comment"},
	{Options{}, "+ ab\n- ba\n+ abb\n", "--split chars"},
	{Options{}, "2 2\n1 2 0 1\n0 1 0\n", "--format abbadingo"},
	{Options{}, "1 2\n1 2 0 1\n", "--format abbadingo"},
	{Options{}, "1 2 0 1\n0 1 0\n0 0\n1 1 1\n1 2 1 1\n", "--format abbadingo"},
	{Options{}, "ab\t1\nb\t0\n", "--format tsv"},
	{Options{}, ">one\nACGT\n", "--format fasta"},
	{Options{}, "abba\nab\n", "--format lines"},
	{csvFile, "+ a b\n- a\n", "--format signs"},
	{Options{Format: Abbadingo}, "+ a b\n", "try --format signs"},
	{train, "2 2\n1 1 0\n0 3 0 1\n", "line 3: 3 symbols announced, 2 given"},
	{train, "3 2\n1 1 0\n", "3 examples announced, 1 given"},
	{train, "1 2\n1 1 0\n0 0\n", "line 3: more examples than the 1 announced"},
	{train, "2 2\n1 1 0\n2 1 1\n", "--machine moore"},
	{train, "1 2\n-1 1 0\n", "no word has a label"},
	{csvFile, "word,label\na,1\nb,ture\n", `line 3: "ture" is not a label`},
	{csvFile, "word,label\nab,1\nNA,0\n", "line 3: column 1 has NA"},
	{csvFile, "word,label\nab,NA\n", `line 2: "NA" is not a label`},
	{csvFile, "\"trace\",\"event\"\n1,\"pay\"\n1,NA\n", "line 3: column 2 has NA"},
	{Options{Ext: ".csv", Machine: moore}, "word,class\nab,NA\n", "--keep-na"},
	{csvFile, "word,label\na,1\nb\n", "line 3: the label is missing"},
	{csvFile, "word,label\n(text),-\na,1\nb,0\n", `line 2: the label "-" could mean`},
	{csvFile, "word,label\na,b,1\n", "line 2: 3 cells in a table of 2 columns"},
	{csvFile, "word,label\na,1\n\"b,1\na,0\n", "line 3: a quote is not closed"},
	{Options{Ext: ".tsv"}, "word\tlabel\n\"a\t1\nb\"\t0\n", "line 2: a cell that starts with"},
	{csvFile, "x,y\nab,1\n", "--word-column"},
	{csvFile, "ab,ture\nb,0\n", "--word-column"},
	{csvFile, "ab,1\nb,0\na,l\nba,1\n", `line 3: "l" is not a label`},
	{csvFile, "0,1\n1,0\n", "--word-column"},
	{csvFile, "id,word,ok\n1,ab,1\n", "--label-column"},
	{csvFile, "word,label\n\"go,on\",1\n\"on,go,go\",0\n", "--split ','"},
	{csvFile, "word,label\nab,1\nba,0\nabb,1\na b,0\n", "line 5: few words have a space"},
	{csvFile, "word,label\n" + strings.Repeat("ab,1\n", heldBytes/2) + "go on,1\n", "the first word with a space"},
	{csvFile, "case,event,label\n1,go,1\n1,on,0\n", `line 3: trace "1" is labelled "0" here but "1" on line 2`},
	{csvFile, "case,input,label\n1,ab,1\n2,abb,0\n", "every trace has a single row"},
	{Options{Machine: mealy, Ext: ".csv"}, "id,input,output\n1,USER,331\n1,PASS,230\n", "line 3: this id has several rows"},
	{Options{Ext: ".csv", Columns: Columns{Word: "seq"}}, "id,seq\n1,ACG\n", "give the file with --positive"},
	{csvFile, "case,event,output\n1,go,x\n", "--machine mealy"},
	{jsonLines, `{"word":"a"}` + "\n" + `{"word":"b","label":1}`, "line 1: the label is missing"},
	{jsonLines, `{"word":"a","y":1}`, "--label-column"},
	{jsonLines, `{"word":101,"label":1}`, "a word is a string or a list"},
	{jsonLines, `[{"word":"a","label":1}]`, "not one list"},
	{Options{Labels: AllPositive}, "+ a b\n- b\n", "line 2: a negative label in a file of positives"},
	{Options{}, "+ a/x b/\"y z\"\n+\n", "--machine mealy, or else --machine acceptor"},
	{train, "1 2\n1 2 a/x b/y\n", "--machine mealy if that is an output"},
	{csvFile, "inputs,outputs\na,1\n", "--machine mealy"},
	{Options{Machine: mealy}, "+ a/x b\n", `line 1: the step "b" has no output`},
	{Options{Machine: mealy}, "+ a/\"\" b/\n", "line 1: an empty output"},
	{Options{Machine: moore, Ext: ".csv"}, "word,class\na,\n", "line 2: the word has no class"},
	{Options{Machine: mealy}, "+ a b\n", "line 1: the word has no outputs"},
	{Options{Machine: mealy, Ext: ".csv"}, "inputs,outputs\na b,x y x\n", "line 2: 3 outputs for 2 symbols"},
	{Options{Machine: mealy, Ext: ".csv"}, "text,outputs\nab,ok\nb,no\n", `line 3: the outputs "no" have names`},
	{train, "2 2\n1 2 a/x b/y\n0 1 a/z\n", "--format flexfringe"},
	{Options{Ext: ".tsv"}, "symbols\tlabel\n\"GET /\" \"PUT /\"\t1\n", "--no-quotes"},
	{csvFile, "id,order,activity\n1,A,go\n2,A,on\n", "--trace-column"},
	{csvFile, "case,event,activity\n1,17,go\n", "line 2: the columns \"event\" and \"activity\" differ"},
	{csvFile, "word,label,label\nab,1,0\n", "--label-column"},
	{csvFile, "case,event,ok\n1,go,yes\n1,on,yes\n2,on,no\n", `the column "ok" could hold labels`},
	{csvFile, "case,event,who\n1,go,Ann\n1,on,Ann\nTotal: 2,,\n", `line 4: the row "Total: 2" has no event`},
	{jsonLines, `{"word":"ab","label":1}` + "\n" + `{"label":1}`, "line 2: no field holds the word"},
	{jsonLines, `{"word":["\udc80"],"label":1}`, "half of a character"},
	{jsonLines, `{"case":1,"event":"go"}` + "\n" + `{"case":1,"event":"on","label":0}`, "line 2: the fields are not those of the first"},
	{Options{Ext: ".xes"}, xesLog[:len(xesLog)-20], "XML syntax error on line"},
	{Options{Ext: ".xes"}, `<log><trace><event><string key="Activity" value="a"/></event></trace></log>`, "--symbol-column"},
	{Options{Ext: ".xes"}, `<log><trace><boolean key="fits" value="false"/></trace></log>`, `"fits" could hold labels`},
	{Options{}, `{"case":1,"event":"b","on":{"$date":"2021-01-02"}}` + "\n" + `{"case":1,"event":"a","on":{"$date":"2021-01-01"}}`, "cannot read the time"},
	{Options{Ext: ".xes"}, "<html/>", "it has no trace"},
	{model(0, "a", "b"), "ab,1\naa,0\n", "--format csv"},
	{model(0, "0", "1"), "1 0 1\n0 0 0 1\n", "--format signs if so, or else --format lines"},
}

func TestBadFilesNameThePlaceAndTheCause(t *testing.T) {
	for _, c := range badFiles {
		if _, err := readAll(t, c.input, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got error %v, want one with %q", c.input, err, c.want)
		}
	}
}

func TestTheFilesOfASampleAreCutAlike(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{"go on\n", "go\non\n", "+go +on"},
		{"a b\n", "ab\n", "+a.b"},
		{"ab\n", "a b\n", "+a.b"},
		{"go\non\n", "go on\n", "use --split spaces"},
	} {
		options := Options{Labels: AllPositive, Earlier: new(EarlierFiles)}
		if err := Read("first", strings.NewReader(c.first), options, func(*dfav1.Examples) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if examples, err := readAll(t, c.second, options); show(examples) != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q after %q: got %q, %v; want %q", c.second, c.first, show(examples), err, c.want)
		}
	}
}

func TestATableWithoutAHeaderMayStartWithALongWord(t *testing.T) {
	examples, err := readAll(t, strings.Repeat("ab", 50_000)+",1\nb,0\n", csvFile)
	if err != nil || len(examples) != 2 || len(examples[0].Symbols) != 100_000 {
		t.Errorf("got %d examples, %v", len(examples), err)
	}
}

func TestIndexKnowsEachExamplesLine(t *testing.T) {
	var index text.Index
	if _, err := readAll(t, "title\n\nword,label\nab,1\n\n\"b\",0\nba,1\n", Options{Ext: ".csv", Index: &index}); err != nil {
		t.Fatal(err)
	}
	for i, want := range []int{4, 6, 7} {
		if got := index.Place(uint64(i + 1)); got.Line != want {
			t.Errorf("example %d is at %v, want line %d", i+1, got, want)
		}
	}
}

// lineByLine hands out one line a read, as tail -f may, and calls before first.
type lineByLine struct {
	lines  []string
	before func(linesRead int)
	read   int
}

func (r *lineByLine) Read(p []byte) (int, error) {
	r.before(r.read)
	if r.read == len(r.lines) {
		return 0, io.EOF
	}
	r.read++
	return copy(p, r.lines[r.read-1]+"\n"), nil
}

func TestFollowingHoldsNoExampleBack(t *testing.T) {
	for ext, lines := range map[string][]string{
		".txt":   {"# none", "+ a b", "- b", "+ a"},
		".dat":   {"3 2", "1 2 a b", "0 1 b", "1 1 a"},
		".csv":   {"word,label", "ab,1", "b,0", "a,1"},
		".jsonl": {"# none", `{"word":"ab","label":1}`, `{"word":"b","label":0}`},
	} {
		got := 0
		in := &lineByLine{lines: lines, before: func(linesRead int) {
			if got < linesRead-1 {
				t.Errorf("%s: waits for input with %d of %d examples passed on", ext, got, linesRead-1)
			}
		}}
		err := Read("f", in, Options{Ext: ext, Follow: true}, func(b *dfav1.Examples) error {
			got += b.Len()
			return nil
		})
		if err != nil {
			t.Errorf("%s: %v", ext, err)
		}
	}
}

// signsOf returns random signs, and the examples that they stand for.
func signsOf(words, length, alphabet int) (string, []*dfav1.Example) {
	random := rand.New(rand.NewPCG(1, 2))
	var file strings.Builder
	examples := make([]*dfav1.Example, words)
	for i := range examples {
		e := &dfav1.Example{Accept: new(random.IntN(2) == 0)}
		for range length - random.IntN(3) {
			e.Symbols = append(e.Symbols, fmt.Sprint(random.IntN(alphabet)))
		}
		fmt.Fprintln(&file, map[bool]string{true: "+", false: "-"}[*e.Accept], strings.Join(e.Symbols, " "))
		examples[i] = e
	}
	return file.String(), examples
}

func TestLongWordsLargeAlphabetsAndManyBatches(t *testing.T) {
	for _, shape := range [][3]int{{3, 600_000, 2}, {40_000, 8, 3}, {20_000, 8, 5000}, {20_000, 3, 300}} {
		input, want := signsOf(shape[0], shape[1], shape[2])
		if got, err := readAll(t, input, Options{}); err != nil || show(got) != show(want) {
			t.Errorf("%v: the examples differ (error: %v)", shape, err)
		}
	}
}

func TestARowCostsNoAllocation(t *testing.T) {
	const rows = 50_000
	for _, alphabet := range []int{2, 50} {
		input, _ := signsOf(rows, 10, alphabet)
		allocations := testing.AllocsPerRun(1, func() {
			if err := Read("f", strings.NewReader(input), Options{}, func(*dfav1.Examples) error { return nil }); err != nil {
				t.Error(err)
			}
		})
		if allocations > rows/20 {
			t.Errorf("%d symbols: %.0f allocations for %d rows", alphabet, allocations, rows)
		}
	}
}

func FuzzRead(f *testing.F) {
	for i, c := range goodFiles {
		f.Add(c.input, uint8(i))
	}
	f.Fuzz(func(t *testing.T, input string, choice uint8) {
		options := goodFiles[int(choice)%len(goodFiles)].options
		examples, err := readAll(t, input, options)
		if err != nil || options.Labels == Ignored {
			return
		}
		// Whatever can be read can be written and read again.
		again, err := readAll(t, written(t, JSONL, options.Machine, examples), Options{Format: JSONL, Machine: options.Machine})
		if err != nil || show(again) != show(examples) {
			t.Errorf("got %q, %v after %q", show(again), err, show(examples))
		}
	})
}

func FuzzJSONLineAgreesWithPackageJSON(f *testing.F) {
	for _, seed := range []string{`{"a":["x", 10,true] , "b":[],"c":"y"}`, `{"a":[1,]}`, `{"a":[,]}`, `{"a":1,}`, `{"a":01}`, `{"a":[1 2]}`, `{"a":-1.5e3}`,
		`{"\u0061":["x \u0026 y","\"","\\","\\\"",  "x"],"b":"\ud83d\ude00"}`, `{"a":"\x"}`, `{"a":"\"}`, `{"a":\"b"}`, `{"a":{"b":[null,{}]}}`, `["a",]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var j jsonLine
		line = trim(line)
		err := j.parse(line)
		if errors.Is(err, errSurrogate) || bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' || r == utf8.RuneError }) {
			return // here the two differ on purpose
		}
		if (err == nil) != json.Valid(line) {
			t.Fatalf("%s: got %v", line, err)
		}
		var want map[string]any
		if json.Unmarshal(line, &want) != nil {
			return
		}
		got := map[string]value{}
		for i, name := range j.names {
			got[string(name)] = j.members[i]
		}
		for name, member := range want {
			if s, ok := member.(string); ok && string(got[name].text) != s {
				t.Errorf("%s: %q is %q", line, name, got[name].text)
			}
			list, _ := member.([]any)
			for i, item := range list {
				if s, ok := item.(string); ok && got[name].kind == listValue && string(got[name].items[i]) != s {
					t.Errorf("%s: %q has %q", line, name, got[name].items)
				}
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, alphabet := range []int{2, 50, 5000} {
		_, examples := signsOf(50_000, 20, alphabet)
		for _, format := range []Format{Abbadingo, Signs, CSV, JSONL, Events} {
			input := []byte(written(b, format, 0, examples))
			b.Run(fmt.Sprintf("%s/%d-symbols", format, alphabet), func(b *testing.B) {
				b.SetBytes(int64(len(input)))
				b.ReportAllocs()
				for b.Loop() {
					if err := Read("f", bytes.NewReader(input), Options{Format: format}, func(*dfav1.Examples) error { return nil }); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
