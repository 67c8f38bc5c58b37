package text

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/conjecture-lab/conjecture/client/format"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func readAll(in io.Reader, options Options) (records []string, err error) {
	err = Read("f", in, options, func(batch *patternv1.Examples) error {
		if err := batch.Check(); err != nil {
			return err
		}
		for _, record := range batch.All() {
			records = append(records, record)
		}
		return nil
	})
	return records, err
}

var megabyte = strings.Repeat("x", 1<<20)

var goodFiles = []struct {
	options Options
	input   string
	want    []string
}{
	{Options{}, "a\r\n\r\n caf\xe9 \nb\rc", []string{"a", "", " caf\xe9 ", "b\rc"}},
	{Options{}, "a\rb\r", []string{"a", "b"}},
	{Options{}, "> quoted text\nan answer\n", []string{"> quoted text", "an answer"}},
	{Options{}, "", nil},
	{Options{Ext: ".fa"}, ";note\n>one\nAC GT\nac\n\n>two\nT", []string{"ACGTac", "T"}},
	{Options{Ext: ".csv", Column: "message"}, "Message\n\nid;Message\n1;\"a;\nb\"\n2;\n;\n", []string{"a;\nb", ""}},
	{Options{Ext: ".csv", Column: "name"}, "name\na b\nname\n", []string{"a b", "name"}},
	{Options{Column: "b"}, "a, b\n1, x\n2, \"y, z\"\n", []string{"x", "y, z"}},
	{Options{Column: "2"}, "1,a\n2,b\n", []string{"a", "b"}},
	{Options{Ext: ".tsv", Column: "b"}, "a\tb\n1\tsay \"hi\", then\n", []string{`say "hi", then`}},
	{Options{Ext: ".tsv", Column: "b", NoQuotes: true}, "a\tb\n1\t\"GET /\" 200 \"x\"\n", []string{`"GET /" 200 "x"`}},
	{Options{Ext: ".csv", Format: Lines}, "a,b\n", []string{"a,b"}},
}

func TestReadsStrings(t *testing.T) {
	for _, c := range goodFiles {
		if got, err := readAll(iotest.OneByteReader(strings.NewReader(c.input)), c.options); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, %v; want %q", c.input, got, err, c.want)
		}
	}
}

func TestTheHoleThatRotationLeavesIsNoText(t *testing.T) {
	log := strings.Repeat("\x00", 200_000) + "started\n\x00\n"
	got, err := readAll(strings.NewReader(log), Options{})
	if err != nil || len(got) != 2 || !strings.HasSuffix(got[0], "started") || strings.Contains(got[0], "\x00") || !strings.Contains(got[1], "\x00") {
		t.Errorf("got %.40q, %v", got, err)
	}
}

func TestReadsLongLines(t *testing.T) {
	want := []string{megabyte + "\ry", "a", megabyte}
	if got, err := readAll(strings.NewReader(strings.Join(want, "\n")), Options{}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d lines, %v", len(got), err)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for _, c := range []struct {
		options     Options
		input, want string
	}{
		{Options{}, ">one\nACGT\n", "--format fasta"},
		{Options{}, "a\x00b\x00c\x00\n\x00", "not UTF-8"},
		{Options{Ext: ".fa"}, "ACGT\n", "line 1: FASTA starts with"},
		{Options{Ext: ".csv"}, "id,text\n1,a\n", `--column (line 1 has "id", "text")`},
		{Options{Column: "txt"}, "id,text\n1,a\n", `no column is named "txt"`},
		{Options{Column: "text"}, "id,text\n1,a\n2\n", "line 3: the row ends"},
		{Options{Ext: ".tsv", Column: "b"}, "a\tb\n1\t\"GET /\" 200 \"x\"\n", "--no-quotes"},
		{Options{Column: "text"}, "id,text\n1,a,b\n", "line 2: 3 cells"},
	} {
		if _, err := readAll(strings.NewReader(c.input), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got error %v, want one with %q", c.input, err, c.want)
		}
	}
}

func TestALineThatAnErrorCutsOffIsNoRecord(t *testing.T) {
	in := io.MultiReader(strings.NewReader("whole\ncut o"), iotest.ErrReader(io.ErrClosedPipe))
	if got, err := readAll(in, Options{Follow: true}); err == nil || !slices.Equal(got, []string{"whole"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// endless repeats a line for ever, and counts the bytes that were read.
type endless struct{ bytes int }

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, strings.Repeat("2,more text\n", 100))
	e.bytes += n
	return n, nil
}

func TestAStrayQuoteDoesNotHoldTheRestOfTheFile(t *testing.T) {
	rest := new(endless)
	_, err := readAll(io.MultiReader(strings.NewReader("id,text\n1,\"stray\n"), rest), Options{Column: "text"})
	if !errors.Is(err, format.ErrLimit) || !strings.Contains(err.Error(), "line 2: a quote is not closed") || rest.bytes > 2*maxQuotedBytes {
		t.Errorf("got %v after %d bytes", err, rest.bytes)
	}
}

func TestIndexSpansInputs(t *testing.T) {
	var index Index
	want := []Place{{"a", 1}, {"a", 2}, {"a", 5}, {"b", 6}, {"b", 7}}
	for i, p := range want {
		if i == 0 || p.Name != want[i-1].Name {
			index.Start(p.Name)
		}
		index.Add(p.Line)
	}
	for i, p := range want {
		if got := index.Place(uint64(i + 1)); got != p {
			t.Errorf("record %d: got %v, want %v", i+1, got, p)
		}
	}
}

func FuzzRead(f *testing.F) {
	for i, c := range goodFiles {
		f.Add(c.input, uint8(i))
	}
	f.Fuzz(func(t *testing.T, input string, choice uint8) {
		options := goodFiles[int(choice)%len(goodFiles)].options
		whole, wholeErr := readAll(strings.NewReader(input), options)
		parts, partsErr := readAll(iotest.OneByteReader(strings.NewReader(input)), options)
		if !slices.Equal(whole, parts) || (wholeErr == nil) != (partsErr == nil) {
			t.Errorf("read whole: %q, %v; byte by byte: %q, %v", whole, wholeErr, parts, partsErr)
		}
	})
}

func BenchmarkLines(b *testing.B) {
	input := bytes.Repeat([]byte("job 48213 finished in 1042.5 s on node-07 with exit code 0\n"), 200_000)
	b.SetBytes(int64(len(input)))
	b.ReportAllocs()
	for b.Loop() {
		if err := Read("f", bytes.NewReader(input), Options{Index: new(Index)}, func(*patternv1.Examples) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
