package minl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
	pt "github.com/conjecture-lab/conjecture/services/pattern/internal/patterntest"
)

var classes = map[minl.Class]string{minl.Mixed: pt.Mixed, minl.Erasing: pt.Erasing, minl.NonErasing: pt.NonErasing}

func learn(t *testing.T, class minl.Class, unit pattern.Unit, lines ...string) (pattern.Pattern, bool) {
	t.Helper()
	p, tight := minl.New(class, unit, work.NewMeter(t.Context())).Tighten(class.Root(unit), lines)
	if !pt.Covers([]pattern.Pattern{p}, lines...) {
		t.Fatalf("%.100q misses a line", p)
	}
	return p, tight
}

func TestVectors(t *testing.T) {
	for _, v := range []struct {
		lines []string
		want  [3]string // mixed, erasing, non-erasing
	}{
		{[]string{""}, [3]string{"", "", ""}},
		{[]string{"", "a"}, [3]string{"*", "*", "none"}},
		{[]string{"ab", "cc"}, [3]string{"++", "*", "++"}},
		{[]string{"ab", "acb"}, [3]string{"a*b", "a*b", "a+"}},
		{[]string{"aab", "abb"}, [3]string{"a+b", "a*b", "a+b"}},
		{[]string{"ab", "ba"}, [3]string{"*a* *b*", "*a* *b*", "++"}},
	} {
		for class, want := range v.want {
			if want == "none" { // the service refuses the empty line
				continue
			}
			if p, _ := learn(t, minl.Class(class), pattern.Char, v.lines...); !slices.Contains(strings.Split(want, " "), pt.Short(p)) {
				t.Errorf("class %d on %q: %v, want %s", class, v.lines, p, want)
			}
		}
	}
}

func TestTightenIsMinimalByExhaustiveSearch(t *testing.T) {
	random := pt.Rand(1)
	for class, variables := range classes {
		all := pt.All("abc", variables, 5)
		for trial := range pt.Trials(300) {
			start := class.Root(pattern.Char)
			if trial%2 == 1 {
				start = all[random.IntN(len(all))]
			}
			lines := instances(start, trial)
			l := minl.New(class, pattern.Char, work.NewMeter(t.Context()))
			if trial%3 == 0 {
				l.Random = random
			}
			p, tight := l.Tighten(start, lines)
			if !tight || !p.InstanceOf(start) || !pt.Covers([]pattern.Pattern{p}, lines...) || strings.Trim(pt.Short(p), "abc"+variables) != "" {
				t.Fatalf("class %d: %v on %q gives %v", class, start, lines, p)
			}
			for _, q := range all {
				if q.InstanceOf(p) && !q.Equal(p) && pt.Covers([]pattern.Pattern{q}, lines...) {
					t.Fatalf("class %d: %v on %q gives %v, but %v is below it", class, start, lines, p, q)
				}
			}
		}
	}
}

// instances draws a few words of a pattern, and now and then more than a core holds.
func instances(p pattern.Pattern, seed int) (lines []string) {
	random := pt.Rand(seed)
	for range 1 + random.IntN(4) + seed%10/9*100 {
		line := p.Constant(0)
		for i := range p.Gaps() {
			for range p.Gap(i) {
				line += string("abc"[random.IntN(3)])
			}
			line += pt.RandomWord(random, "abc", 1+4/p.Gaps()) + p.Constant(i+1)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestRefinementsLieAboveEveryProperInstance(t *testing.T) {
	random := pt.Rand(2)
	for class, variables := range classes {
		all := pt.All("abc", variables, 4)
		for trial := range pt.Trials(200) {
			p, meter := all[random.IntN(len(all))], work.NewMeter(t.Context())
			lines, l := instances(p, trial), minl.New(class, pattern.Char, meter)
			var rho []pattern.Pattern
			for _, r := range l.Refinements(p, lines, meter.Allow(1<<30)) {
				q := l.Pattern(r)
				rho = append(rho, q)
				if !q.InstanceOf(p) || q.Equal(p) {
					t.Fatalf("%v does not refine %v", q, p)
				}
				for i, line := range lines {
					if r.Covers.Has(i) != q.Matches(line) {
						t.Fatalf("%v on %q: Covers is wrong", q, line)
					}
				}
			}
			for _, q := range all {
				if q.InstanceOf(p) && !q.Equal(p) && slices.ContainsFunc(lines, q.Matches) && !slices.ContainsFunc(rho, q.InstanceOf) {
					t.Fatalf("class %d: %v < %v is below none of %v", class, q, p, rho)
				}
			}
		}
	}
}

func TestMinimalInTheOrderIsNotMinimalOverTwoSymbols(t *testing.T) {
	lines := []string{"ab", "babb"}
	p, _ := minl.New(minl.Mixed, pattern.Char, work.NewMeter(t.Context())).Tighten(pt.P("*ab*"), lines)
	smaller := pt.Union("*a*b")
	if pt.Short(p) != "*ab*" || !pt.Covers(smaller, lines...) || !pt.Included(smaller, pt.Union("*ab*"), "ab") || pt.Included(pt.Union("*ab*"), smaller, "ab") {
		t.Errorf("got %v", p)
	}
}

func TestResultsReadWell(t *testing.T) {
	for _, v := range []struct {
		unit  pattern.Unit
		want  string
		lines []string
	}{
		{pattern.Char, "user <+4> left", []string{"user dave left", "user erin left", "user peter left"}},
		{pattern.Char, "<*>apple pie", []string{"a apple pie", "apple pie"}},
		{pattern.Char, "took <+>ms", []string{"took 5ms", "took 120ms"}},
		{pattern.Char, "caf<xE9> <+>", []string{"caf\xe9 é", "caf\xe9 è"}},
		{pattern.Token, "get <+2> now <*> done", []string{"get a b now done", "get  x y z now really done"}},
	} {
		if p, _ := learn(t, minl.Mixed, v.unit, v.lines...); p.String() != v.want {
			t.Errorf("got %q, want %q", p, v.want)
		}
	}
}

func TestGeneraliseLiesAboveBoth(t *testing.T) {
	random, l := pt.Rand(3), minl.New(minl.Erasing, pattern.Char, work.NewMeter(t.Context()))
	for range pt.Trials(5000) {
		p, q := pt.P(pt.RandomWord(random, "aab-*+", 12)), pt.P(pt.RandomWord(random, "aab-*+", 12))
		if g := l.Generalise(p, q); !p.InstanceOf(g) || !q.InstanceOf(g) {
			t.Fatalf("%v and %v give %v", p, q, g)
		}
	}
}

func TestLongLines(t *testing.T) {
	n := pt.Trials(1 << 20)
	for class := range classes {
		p, tight := learn(t, class, pattern.Char, "data="+strings.Repeat("x", n)+";", "data="+strings.Repeat("y", 2*n)+";")
		want := map[bool]string{true: "data=<*>;", false: fmt.Sprintf("data=<+%d>;", n)}[class == minl.Erasing]
		if p.String() != want || !tight {
			t.Errorf("class %d: %.100q, tight %v", class, p, tight)
		}
	}
}

func TestWorkLimitLeavesACoverThatClaimsNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it uses up the work limit")
	}
	p, tight := learn(t, minl.Erasing, pattern.Char, "id="+strings.Repeat("a1", 50_000), "id="+strings.Repeat("a2", 50_000))
	if tight || !strings.HasPrefix(p.Constant(0), "id=") {
		t.Errorf("%.100q, tight %v", p, tight)
	}
}
