package pattern_test

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
	pt "github.com/conjecture-lab/conjecture/services/pattern/internal/patterntest"
)

func values(p pattern.Pattern, text string) ([]string, bool) {
	spans, ok := p.Match(text, nil)
	all := []string{}
	for _, s := range spans {
		all = append(all, text[s.Start:s.End])
	}
	return all, ok
}

func TestOrderVectors(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true:  {{"+", "*+*"}, {"*+*", "+"}, {"+", "*"}, {"a*", "+"}, {"a*b", "++"}, {"a+b", "a*b"}, {"", "*"}},
		false: {{"*", "+"}, {"*+*", "++"}, {"a*b", "+++"}, {"a*b", "a+b"}, {"a*b", "*ab*"}, {"a", "a*a"}, {"", "+"}},
	} {
		for _, pair := range pairs {
			if pt.P(pair[0]).InstanceOf(pt.P(pair[1])) != want {
				t.Errorf("%q ≤ %q should be %v", pair[0], pair[1], want)
			}
		}
	}
}

// Theorem 1.3. It follows that equal languages have equal canonical forms.
func TestOrderIsInclusionOverThreeSymbols(t *testing.T) {
	all, random := pt.All("abc", pt.Mixed, 4), pt.Rand(1)
	short := pt.All("abc", pt.Mixed, 2)
	for range pt.Trials(15_000) {
		p, q := all[random.IntN(len(all))], short[random.IntN(len(short))]
		if random.IntN(2) == 0 {
			q = all[random.IntN(len(all))]
		}
		if got := p.InstanceOf(q); got != pt.Included([]pattern.Pattern{p}, []pattern.Pattern{q}, "abc") {
			t.Fatalf("%v ≤ %v is %v", p, q, got)
		}
	}
}

func TestOrderIsWeakerThanInclusionOverTwoSymbols(t *testing.T) {
	if !pt.Included(pt.Union("a*b"), pt.Union("*ab*"), "ab") {
		t.Error("a*b should lie within *ab*")
	}
	if !pt.Included(pt.Union("*a*b*"), pt.Union("*ab*"), "ab") || pt.P("*a*b*").Equal(pt.P("*ab*")) {
		t.Error("*ab* and *a*b* should be two canonical forms of one language")
	}
}

// The paper has its measure of size the wrong way round.
func TestProperInstancesAreLargerAndComeFirst(t *testing.T) {
	size := func(p pattern.Pattern) int {
		short := pt.Short(p)
		return 4*p.ConstantSymbols() + strings.Count(short, "+") - strings.Count(short, "*") + 1
	}
	all := pt.All("ab", pt.Mixed, 3)
	for i, p := range all {
		for j, q := range all {
			if (pattern.Compare(p, q) == 0) != (i == j) || pattern.Compare(p, q) != -pattern.Compare(q, p) {
				t.Fatalf("Compare(%v, %v) is no total order", p, q)
			}
			if i != j && p.InstanceOf(q) && (pattern.Compare(p, q) > 0 || size(p) <= size(q)) {
				t.Fatalf("%v < %v", p, q)
			}
		}
	}
}

// Each spelling writes the symbols a, b and c in its own way. In the second,
// the bytes of b and c are also parts of a.
var spellings = []struct {
	unit    pattern.Unit
	symbols [3]string
}{
	{pattern.Char, [3]string{"a", "é", "日"}},
	{pattern.Char, [3]string{"\xe6\x97\xa5", "\xe6", "\xf7"}},
	{pattern.Char, [3]string{"\xc3\xa9", "\xa9", "."}},
	{pattern.Token, [3]string{"x ", " xx\t", "\txy  "}},
}

func TestMatchAndOrderAgreeWithNaiveInEverySpelling(t *testing.T) {
	random := pt.Rand(2)
	for _, s := range spellings {
		spell := strings.NewReplacer("a", s.symbols[0], "b", s.symbols[1], "c", s.symbols[2], "*", "<*>", "+", "<+>").Replace
		if s.unit == pattern.Token {
			spell = strings.NewReplacer("a", s.symbols[0], "b", s.symbols[1], "c", s.symbols[2], "*", " <*> ", "+", " <+> ").Replace
		}
		for range pt.Trials(10_000) {
			short, other, word := pt.RandomWord(random, "aabc**+", 6), pt.RandomWord(random, "aaabc*+", 8), pt.RandomWord(random, "aabc", 9)
			p := pattern.MustParse(s.unit, spell(short))
			found, ok := values(p, spell(word))
			if ok != pt.Matches(short, word) || ok != p.Matches(spell(word)) {
				t.Fatalf("%q on %q: %v", p, spell(word), ok)
			}
			if got := pattern.MustParse(s.unit, spell(other)).InstanceOf(p); got != pt.P(other).InstanceOf(pt.P(short)) {
				t.Fatalf("%q ≤ %q: %v", spell(other), p, got)
			}
			if ok {
				checkValues(t, p, spell(word), found)
			}
		}
	}
}

func checkValues(t *testing.T, p pattern.Pattern, text string, values []string) {
	t.Helper()
	parts := []string{p.Constant(0)}
	for i, value := range values {
		if p.Unit().Count(value) < p.Gap(i) {
			t.Fatalf("%q on %q: value %q is too short", p, text, value)
		}
		parts = append(parts, value, p.Constant(i+1))
	}
	if p.Unit().Normal(p.Unit().Join(parts)) != p.Unit().Normal(text) {
		t.Fatalf("%q with %q does not rebuild %q", p, values, text)
	}
}

func TestMatchingDoesNotAllocate(t *testing.T) {
	for _, unit := range []pattern.Unit{pattern.Char, pattern.Token} {
		p, spans := pattern.MustParse(unit, "get <+> from <xE9> <*> done"), make([]pattern.Span, 0, 2)
		if n := testing.AllocsPerRun(10, func() {
			if _, ok := p.Match("get it from \xe9 or not done", spans); !ok || !p.InstanceOf(p) {
				t.Error("no match")
			}
		}); n > 0 {
			t.Errorf("unit %d: %v allocations", unit, n)
		}
	}
}

func TestNotation(t *testing.T) {
	for notation, canonical := range map[string]string{
		"<*><+><*><+2>": "<+3>", "<+1>": "<+>", "<+0>": "<*>", "a<b <x> <+": "a<b <x> <+",
		"<<>*>": "<<>*>", "<<>b>": "<b>", "<<><>": "<<><>", "<<*>": "<<*>", "<<>+12>": "<<>+12>",
		"<xe9>": "<xE9>", "<xC3><xA9>": "é", "<<>xE9>": "<<>xE9>", "\uFFFD": "\uFFFD",
	} {
		if got := pattern.MustParse(pattern.Char, notation).String(); got != canonical {
			t.Errorf("%q reads as %q, want %q", notation, got, canonical)
		}
	}
	if got := pattern.MustParse(pattern.Token, " a\t<+><+>  b c ").String(); got != "a <+2> b c" {
		t.Errorf("tokens read as %q", got)
	}
	for notation, unit := range map[string]pattern.Unit{"<+99999999999999999999>": pattern.Char, "img_<+>": pattern.Token, "<+>.jpg": pattern.Token} {
		if p, err := pattern.Parse(unit, notation); err == nil {
			t.Errorf("%q reads as %q", notation, p)
		}
	}
}

// Users store ids, so they must never change.
func TestIDIsStable(t *testing.T) {
	if id := pt.P("a +").ID(); id != "d5a8d116b0303c46" {
		t.Errorf("id %s", id)
	}
}

func TestExportsMatchWhatThePatternDoes(t *testing.T) {
	random := pt.Rand(3)
	for range pt.Trials(3000) {
		symbols := random.Perm(10)
		for _, unit := range []pattern.Unit{pattern.Char, pattern.Token} {
			space := map[pattern.Unit]string{pattern.Token: " "}[unit]
			symbol := func(i int) string {
				return []string{"*", "?", "[", "]", "\\", ".", "(", "$", "é", "\x01"}[symbols[i]] + space
			}
			spell := strings.NewReplacer("a", symbol(0), "b", symbol(1), "*", "<*>"+space, "+", "<+>"+space).Replace
			p := pattern.MustParse(unit, spell(pt.RandomWord(random, "ab*+", 5)))
			re := regexp.MustCompile(p.RE2())
			glob, err := p.Glob()
			if (err != nil) != (unit == pattern.Token) {
				t.Fatalf("glob of %q: %v", p, err)
			}
			for range 10 {
				text := spell(pt.RandomWord(random, "ab", 6))
				want, ok := values(p, text)
				if got := re.FindStringSubmatch(text); (got != nil) != ok || ok && !slices.Equal(got[1:], want) {
					t.Fatalf("%s on %q gives %q, but %q gives %q", re, text, got, p, want)
				}
				// path.Match lets * end within a character.
				if got, err := path.Match(glob, text); unit == pattern.Char && !strings.Contains(text, "é") && (got != ok || err != nil) {
					t.Fatalf("glob %q on %q: %v, %v", glob, text, got, err)
				}
			}
		}
	}
}

func TestRE2OfAGapPastItsRepeatLimit(t *testing.T) {
	re := regexp.MustCompile(pattern.MustParse(pattern.Char, "<+2500>").RE2())
	if !re.MatchString(strings.Repeat("x", 2500)) || re.MatchString(strings.Repeat("x", 2499)) {
		t.Errorf("%s is wrong", re)
	}
}

func FuzzNotation(f *testing.F) {
	for _, seed := range []string{"a <+> b<*>", "<<>*>", "<+12><xE9>", "<<<>>", "\xff<x", " <*>\t<+3> é"} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, tokens bool) {
		unit := map[bool]pattern.Unit{true: pattern.Token}[tokens]
		patterns := []pattern.Pattern{pattern.Literal(unit, text)}
		if !patterns[0].Matches(text) {
			t.Fatalf("%q does not match itself", text)
		}
		if p, err := pattern.Parse(unit, text); err == nil {
			patterns = append(patterns, p)
		}
		for _, p := range patterns {
			again, err := pattern.Parse(unit, p.String())
			if err != nil || !again.Equal(p) || !again.InstanceOf(p) || !utf8.ValidString(p.String()) {
				t.Fatalf("%q reads back as %q, %v", p, again, err)
			}
			if found, ok := values(p, text); ok {
				checkValues(t, p, text, found)
			}
		}
	})
}
