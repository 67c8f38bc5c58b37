package union_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/inclusion"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
	pt "github.com/conjecture-lab/conjecture/services/pattern/internal/patterntest"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/union"
)

var classes = map[minl.Class]string{minl.Mixed: pt.Mixed, minl.Erasing: pt.Erasing, minl.NonErasing: pt.NonErasing}

func learn(t *testing.T, options union.Options, lines ...string) union.Result {
	t.Helper()
	result, err := union.Learn(t.Context(), lines, options)
	if err != nil || len(result.Patterns) > options.K || !pt.Covers(result.Patterns, lines...) {
		t.Fatalf("%+v on %.200q: %v, %v", options, lines, result.Patterns, err)
	}
	for _, p := range result.Patterns {
		for i := range p.Gaps() {
			if options.Class == minl.Erasing && p.Gap(i) > 0 || options.Class == minl.NonErasing && p.Gap(i) == 0 {
				t.Fatalf("%v is not of class %d", p, options.Class)
			}
		}
	}
	return result
}

func TestVectors(t *testing.T) {
	for want, lines := range map[string][]string{
		"*":       {"a", "b", "c"},
		"ab ba":   {"ab", "ba"},
		" *a":     {"", "a", "aa", "ba"},
		"a*b c*d": {"ab", "acb", "adb", "cd", "cad", "cbd"},
	} {
		if got := pt.Shorts(learn(t, union.Options{Class: minl.Erasing, K: 2}, lines...).Patterns); got != want {
			t.Errorf("%q gives %q, want %q", lines, got, want)
		}
	}
}

// Tightened together, a* and *b would lose ab.
func TestMembersAreTightenedInTurn(t *testing.T) {
	learn(t, union.Options{Class: minl.Erasing, K: 2, Start: pt.Union("a*", "*b")}, "ab", "ac", "cb")
}

// below looks among all unions of at most k patterns for a cover of the lines
// whose members are within the result, and that does not hold the result in turn.
func below(result, all []pattern.Pattern, lines []string, k int, within func(inner, outer []pattern.Pattern) bool) []pattern.Pattern {
	var candidates []pattern.Pattern
	for _, p := range all {
		if slices.ContainsFunc(lines, p.Matches) && within([]pattern.Pattern{p}, result) {
			candidates = append(candidates, p)
		}
	}
	var extend func(cover []pattern.Pattern) []pattern.Pattern
	extend = func(cover []pattern.Pattern) []pattern.Pattern {
		open := slices.IndexFunc(lines, func(line string) bool { return !pt.Covers(cover, line) })
		if open < 0 && !within(result, cover) {
			return cover
		}
		for _, p := range candidates {
			if open >= 0 && len(cover) < k && p.Matches(lines[open]) {
				if found := extend(append(slices.Clip(cover), p)); found != nil {
					return found
				}
			}
		}
		return nil
	}
	return extend(nil)
}

func TestKMinimalByExhaustiveSearch(t *testing.T) {
	random := pt.Rand(1)
	for class, variables := range classes {
		all := pt.All("abc", variables, 4)
		for trial := range pt.Trials(500) {
			k, lines := 2+trial%2, pt.RandomWords(random, "abc", 4, 12)
			result := learn(t, union.Options{Class: class, K: k, Rounds: trial % 4}, lines...)
			if found := below(result.Patterns, all, lines, k, pt.Below); found != nil || !result.Guarantee.KMinimal {
				t.Fatalf("class %d, k = %d, %q: %+v, but %v is below it", class, k, lines, result, found)
			}
		}
	}
}

func TestClaimsAboutLanguagesHoldByExhaustiveSearch(t *testing.T) {
	random := pt.Rand(2)
	for class, variables := range classes {
		all, claims := pt.All("abcd", variables, 3), 0
		for range pt.Trials(60) {
			lines := pt.RandomWords(random, "abcd", 3, 10)
			used := strings.Map(func(r rune) rune {
				return map[bool]rune{true: r, false: -1}[strings.ContainsRune(strings.Join(lines, ""), r)]
			}, "abcd")
			result := learn(t, union.Options{Class: class, K: 2}, lines...)
			g, k := result.Guarantee, len(result.Patterns)
			if g.KMinimal && g.Compact() {
				k = 2
			} else if !g.Minimal {
				continue
			}
			within := func(inner, outer []pattern.Pattern) bool { return pt.Included(inner, outer, used) }
			if found := below(result.Patterns, all, lines, k, within); found != nil {
				t.Fatalf("class %d, %q: %+v, but %v is smaller", class, lines, result, found)
			}
			claims++
		}
		if claims == 0 && !testing.Short() {
			t.Errorf("class %d claimed nothing", class)
		}
	}
}

// shortWords returns both characteristic sets of a target, in a random order.
func shortWords(t *testing.T, target []pattern.Pattern, alphabet string, seed int) (lines []string) {
	t.Helper()
	for _, substitution := range []inclusion.Substitution{inclusion.NoneOrOne, inclusion.OneOrTwo} {
		set, err := inclusion.Sample(t.Context(), target, substitution, strings.Split(alphabet, ""), 1e6)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, set...)
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	pt.Rand(seed).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return lines
}

// present streams lines, and returns the last conjecture.
func present(t *testing.T, options union.Options, lines []string) []pattern.Pattern {
	t.Helper()
	var err error
	learner := union.NewLearner(options, nil)
	var c *union.Conjecture
	for i, line := range lines {
		learner.Add(uint64(i+1), line, false)
		if learner.Stale() {
			c, err = learner.Snapshot(false).Learn(t.Context())
			if err != nil || !pt.Covers(c.Patterns, lines[:i+1]...) {
				t.Fatalf("%v after %q: %v", c, lines[:i+1], err)
			}
			learner.Adopt(c)
		}
	}
	return c.Patterns
}

func randomTarget(seed, k int, alphabet, variables string) (target []pattern.Pattern) {
	random := pt.Rand(seed)
	for len(target) < k {
		short := pt.RandomWord(random, alphabet+variables+variables, 5)
		if n := strings.Count(short, "*") + strings.Count(short, "+"); n <= 2 {
			target = append(target, pt.P(short))
		}
	}
	return target
}

// Theorems 1.7 and 2.7, and the same for non-erasing unions.
func TestStreamsConvergeWhereThatIsGuaranteed(t *testing.T) {
	for class, variables := range classes {
		for trial := range pt.Trials(90) {
			k := 1 + trial%3
			if class == minl.Mixed {
				k = 1
			}
			alphabet := "abcde"[:union.SymbolsNeeded(class, k)]
			target := randomTarget(trial, k, alphabet, variables)
			if got := present(t, union.Options{Class: class, K: k}, shortWords(t, target, alphabet, trial)); !pt.Below(got, target) || !pt.Below(target, got) {
				t.Fatalf("class %d: %v is learned as %v", class, target, got)
			}
		}
	}
}

var mixedTargets = flag.Int("mixed-targets", 200, "how many random mixed unions to learn")

func TestRepairFindsRandomMixedUnions(t *testing.T) {
	stuck := map[int]int{}
	for trial := range pt.Trials(*mixedTargets) {
		target := randomTarget(trial, 2+trial%2, "abc", pt.Mixed)
		lines := shortWords(t, target, "abcd", trial)
		for _, rounds := range []int{0, union.DefaultRounds} {
			got := learn(t, union.Options{K: len(target), Rounds: rounds}, lines...).Patterns
			if pt.Included(got, target, "abcd") {
				break
			}
			stuck[rounds]++
			if rounds > 0 {
				t.Logf("%s is learned as %s", pt.Shorts(target), pt.Shorts(got))
			}
		}
	}
	// The repair is a heuristic, and may leave one target in five hundred.
	t.Log("stuck targets by rounds of repair:", stuck)
	if stuck[union.DefaultRounds] > *mixedTargets/500 || stuck[0] == 0 && !testing.Short() {
		t.Fail()
	}
}

func TestRepairLeavesAStuckCover(t *testing.T) {
	lines := slices.DeleteFunc(pt.Words("abc", 3), func(w string) bool { return !pt.Covers(pt.Union("aa", "*b"), w) })
	for rounds, want := range map[int]string{0: "++ b", union.DefaultRounds: "*b aa"} {
		if got := pt.Shorts(learn(t, union.Options{K: 2, Start: pt.Union("b", "++"), Rounds: rounds}, lines...).Patterns); got != want {
			t.Errorf("%d rounds give %q, want %q", rounds, got, want)
		}
	}
}

func TestTwoSymbolsAreTooFewToConverge(t *testing.T) {
	lines := slices.DeleteFunc(pt.Words("ab", 7), func(w string) bool { return !pt.Matches("b*a", w) })
	result := learn(t, union.Options{Class: minl.Erasing, K: 1}, lines...)
	if g := result.Guarantee; g.Compact() || g.Minimal || g.Alphabet != 2 || g.Needed != 3 || !pt.Covers(pt.Union("*ba*"), lines...) {
		t.Errorf("%+v", result)
	}
}

func TestMatchingLinesAreNotForgotten(t *testing.T) {
	learner, lines := union.NewLearner(union.Options{K: 1}, nil), []string{"ab", "ba", "a", "b"}
	for i, line := range lines {
		learner.Add(uint64(i+1), line, false)
		c, err := learner.Snapshot(false).Learn(t.Context())
		if err != nil || !pt.Covers(c.Patterns, lines[:i+1]...) {
			t.Fatalf("after %q: %v, %v", line, c.Patterns, err)
		}
		learner.Adopt(c)
	}
}

func TestNegativesAreKeptOutIfATargetDoes(t *testing.T) {
	for class, variables := range classes {
		failed := 0
		for trial := range pt.Trials(300) {
			target := randomTarget(trial, 1+trial%3, "abc", variables)
			var lines, negatives []string
			for _, word := range pt.RandomWords(pt.Rand(trial), "abc", 5, 60) {
				if pt.Covers(target, word) {
					lines = append(lines, word)
				} else {
					negatives = append(negatives, word)
				}
			}
			got := learn(t, union.Options{Class: class, K: len(target), Negatives: negatives, Rounds: union.DefaultRounds}, lines...).Patterns
			if slices.ContainsFunc(negatives, func(word string) bool { return pt.Covers(got, word) }) {
				failed++
				t.Log(pt.Shorts(target), "|", pt.Shorts(got), lines)
			}
		}
		if failed > 0 {
			t.Errorf("class %d: %d results match a negative", class, failed)
		}
	}
}

func TestTemplatesAreRecovered(t *testing.T) {
	const k = 30
	random := pt.Rand(3)
	words := strings.Fields("open close read write block user from to failed done session node disk retry cache")
	var lines, templates []string
	for range k {
		var parts []string
		for i := range 7 {
			parts = append(parts, words[random.IntN(len(words))])
			if i%3 == 1 {
				parts = append(parts, "*")
			}
		}
		templates = append(templates, strings.Join(parts, " "))
		for range 60 {
			lines = append(lines, fmt.Sprintf(strings.ReplaceAll(templates[len(templates)-1], "*", "%x"), random.IntN(1<<20), random.IntN(1<<12)))
		}
	}
	slices.Sort(lines)
	for _, unit := range []pattern.Unit{pattern.Char, pattern.Token} {
		for class := range classes {
			var got []string
			for _, p := range learn(t, union.Options{Class: class, Unit: unit, K: k, Rounds: union.DefaultRounds}, slices.Compact(lines)...).Patterns {
				parts := make([]string, p.Gaps()+1)
				for i := range parts {
					parts[i] = strings.TrimSpace(p.Constant(i))
				}
				got = append(got, strings.Join(parts, " * "))
			}
			if missing := slices.DeleteFunc(slices.Clone(templates), func(s string) bool { return slices.Contains(got, s) }); len(missing) > 0 {
				t.Errorf("unit %d, class %d: missing %q", unit, class, missing)
			}
		}
	}
}

// fuse is a context that ends after it has been checked so many times.
type fuse struct {
	context.Context
	checks int
}

func (f *fuse) Err() error {
	f.checks--
	if f.checks < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtAnyMoment(t *testing.T) {
	random := pt.Rand(4)
	for _, lines := range [][]string{pt.RandomWords(random, "abc ", 30, 300), pt.Words("abc", 4)} {
		for _, k := range []int{1, 5} {
			options := union.Options{K: k, Rounds: 16, Negatives: []string{"abcabc"}}
			for checks := 0; ; checks += 1 + checks/3 {
				ctx := &fuse{t.Context(), checks}
				late := 0 // the meter yields after each slice of work
				_, err := union.Learn(work.WithYield(ctx, func() {
					if ctx.checks < 0 {
						late++
					}
				}), lines, options)
				if (ctx.checks < 0) != errors.Is(err, context.Canceled) || late > 3 {
					t.Fatalf("k = %d, ended at check %d: %v, after %d more slices of work", k, checks, err, late)
				}
				if ctx.checks >= 0 {
					break
				}
			}
		}
	}
}
