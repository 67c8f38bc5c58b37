package index_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

func parseAll(notations ...string) []pattern.Pattern {
	patterns := make([]pattern.Pattern, len(notations))
	for i, notation := range notations {
		patterns[i] = pattern.MustParse(pattern.Char, notation)
	}
	return patterns
}

func TestMostSpecificPatternWins(t *testing.T) {
	x := index.New(parseAll("<+> ok", "disk <+> ok", "disk <+3> ok", "disk 7 ok", "", "disk <*>"))
	for line, want := range map[string]int{
		"fan ok": 0, "disk 12 ok": 1, "disk 123 ok": 2, "disk 7 ok": 3, "": 4, "disk 7 ok ": 5, "ok": -1,
	} {
		if got, _ := x.Match(line, nil); got != want || x.Winner(line) != want {
			t.Errorf("Match(%q) = %d, want %d", line, got, want)
		}
	}
	if got, _ := index.New(nil).Match("", nil); got != -1 {
		t.Errorf("an empty index matched pattern %d", got)
	}
}

// checkAgainstScan compares an index with trying each pattern in turn.
func checkAgainstScan(t *testing.T, x *index.Index, patterns []pattern.Pattern, line string) {
	t.Helper()
	earlier := []pattern.Span{{Start: 7, End: 9}}
	want, wantValues := -1, earlier
	var wantAll []int
	for i, p := range patterns {
		if values, ok := p.Match(line, slices.Clone(earlier)); ok {
			wantAll = append(wantAll, i)
			if want < 0 || pattern.Compare(p, patterns[want]) < 0 {
				want, wantValues = i, values
			}
		}
	}
	if got, values := x.Match(line, slices.Clone(earlier)); got != want || x.Winner(line) != want || !slices.Equal(values, wantValues) {
		t.Fatalf("%q in %q: got %d %v, want %d %v", line, patterns, got, values, want, wantValues)
	}
	if got := slices.Sorted(x.All(line)); !slices.Equal(got, wantAll) {
		t.Fatalf("%q in %q: all are %v, want %v", line, patterns, got, wantAll)
	}
}

func TestAgreesWithTryingEachPattern(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "a", "b", "ab", "abbaabab", "babbbaa abab", " ", " ", "é", "\xc3", "\xa9", "\t"}
	text := func(longest int) (s string) {
		for range rng.IntN(longest + 1) {
			s += pieces[rng.IntN(len(pieces))]
		}
		return s
	}
	for round := range 1000 {
		patterns := make([]pattern.Pattern, 1+rng.IntN(40))
		for i := range patterns {
			b := pattern.Builder{Unit: pattern.Unit(round % 2)}
			for range rng.IntN(4) {
				b.Constant(text(3))
				b.Gap(rng.IntN(3))
			}
			b.Constant(text(2))
			patterns[i] = b.Pattern()
		}
		x := index.New(patterns)
		for range 30 {
			checkAgainstScan(t, x, patterns, text(12))
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add("a<*>b\n<+>b\na<+2>\n<*>ab<*>a", "aab")
	f.Add("<xC3><*>\n<+>é", "\xc3é")
	f.Fuzz(func(t *testing.T, notations, line string) {
		var patterns []pattern.Pattern
		for notation := range strings.SplitSeq(notations, "\n") {
			if p, err := pattern.Parse(pattern.Char, notation); err == nil {
				patterns = append(patterns, p)
			}
		}
		checkAgainstScan(t, index.New(patterns), patterns, line)
	})
}

// BenchmarkMatch draws templates from a small vocabulary, so that no word tells them apart.
func BenchmarkMatch(b *testing.B) {
	for _, size := range []int{500, 10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(3, 4))
			words := make([]string, 300)
			for i := range words {
				for range 3 + rng.IntN(6) {
					words[i] += string(rune('a' + rng.IntN(26)))
				}
			}
			notations := make([]string, size)
			for i := range notations {
				fields := make([]string, 6+rng.IntN(8))
				for j := range fields {
					fields[j] = words[rng.IntN(len(words))]
					if rng.IntN(4) == 0 {
						fields[j] = "<+>"
					}
				}
				notations[i] = strings.Join(fields, " ")
			}
			lines := make([]string, 1<<16)
			for i := range lines {
				lines[i] = strings.ReplaceAll(notations[rng.IntN(size)], "<+>", fmt.Sprint(rng.IntN(100_000)))
			}
			x := index.New(parseAll(notations...))
			var values []pattern.Span
			for i := 0; b.Loop(); i++ {
				_, values = x.Match(lines[i%len(lines)], values[:0])
			}
		})
	}
}
