package pattern

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var linePieces = []string{
	" ", " ", " ", "  ", "\t", ":", "-", ".", "/", "[", "]", "m", "\x1b[32m", "\x1b", "1", "22", "10:11:12", "2020-01-02", "Jun", "Mon ",
	"T", "Z", "+01", " UTC", "INFO", "E", "a", "ff", "x.com", "@", "true", `C:\`, "é", "\xe9", "\xc3", "\n",
}

func randomText(rng *rand.Rand, most int) string {
	var out strings.Builder
	for range rng.IntN(most + 1) {
		out.WriteString(linePieces[rng.IntN(len(linePieces))])
	}
	return out.String()
}

func TestTypesEndWhereTheirExpressionsDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for typ := Word; typ <= Values; typ++ {
		expression := regexp.MustCompile("^(?:" + typ.RE2() + ")")
		longest := regexp.MustCompile(expression.String())
		longest.Longest()
		for range 5000 {
			text, want := randomText(rng, 8), -1
			if found := expression.FindStringIndex(text); found != nil {
				want = found[1]
			}
			if got := typ.End(text, 0); got != want {
				t.Fatalf("type %d ends at %d in %q, want %d", typ, got, text, want)
			}
			if got := longestRecognisers[typ]().End(text, 0); want >= 0 && got != len(longest.FindString(text)) {
				t.Fatalf("the longest value of type %d ends at %d in %q", typ, got, text)
			}
		}
	}
}

func TestMatchCutsAsTheRegularExpressionDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	matched := 0
	for range 1500 {
		var b Builder
		for range 1 + rng.IntN(3) {
			b.Constant(randomText(rng, 1))
			b.Gap(rng.IntN(2))
		}
		b.Constant(randomText(rng, 1))
		bare := b.Pattern()
		var variables []Variable
		for gap := range bare.Gaps() {
			for range rng.IntN(3) {
				variables = append(variables, Variable{gap, fmt.Sprint("v", len(variables)), Type(1 + rng.IntN(int(Values))), rng.IntN(3) == 0})
			}
		}
		p, err := bare.WithVariables(variables)
		if err != nil || len(variables) == 0 {
			continue
		}
		for range 40 {
			line := p.Constant(0)
			for gap := range p.Gaps() {
				line += randomText(rng, 3) + p.Constant(gap+1)
			}
			want := make([]Span, p.Gaps()+len(p.Fields()))
			wanted := p.cutByRegexp(line, want[:p.Gaps()], want[p.Gaps():])
			got, ok := p.Match(line, nil)
			if ok != wanted || ok != p.Matches(line) || ok && (!slices.Equal(got, want) || !bare.Matches(line)) {
				t.Fatalf("%q with %v cuts %q as %v %v, want %v %v", p, variables, line, ok, got, wanted, want)
			}
			if ok {
				matched++
			}
		}
	}
	if matched < 5000 {
		t.Errorf("only %d lines matched", matched)
	}
}

func TestAValueThatOnlyBeginsAsItsTypeNeedsNoExpression(t *testing.T) {
	p, err := MustParse(Char, "used <+> of it").WithVariables([]Variable{{0, "size", Number, false}})
	values, fields := make([]Span, 1), make([]Span, 1)
	if err != nil || !p.cutByFirstChoices("used 12 KB of it", values, fields) || fields[0] != (Span{5, 10}) {
		t.Errorf("got %v, %v", fields, err)
	}
}

func TestTypesDecideCutsAndStrictOnesDecideMatches(t *testing.T) {
	p, err := MustParse(Char, "<+2> <+> <+> left").WithVariables([]Variable{
		{0, "level", Level, true}, {0, "time", Time, true}, {1, "pid", Number, true}, {2, "who", Word, false},
	})
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string][]string{
		"E0301 10:00:01.5    912 ann left":            {"E", "0301 10:00:01.5", "912", "ann"},
		"I0301 10:00:01.5 \x1b[1m7\x1b[0m a b c left": {"I", "0301 10:00:01.5", "7", "a b c"},
		"I0301 10:00:01.5 nobody has left":            nil,
	} {
		var got []string
		if spans, ok := p.Match(line, nil); ok {
			for _, s := range spans[p.Gaps():] {
				got = append(got, line[s.Start:s.End])
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q has the fields %q, want %q", line, got, want)
		}
	}
}
