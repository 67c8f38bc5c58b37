package inclusion_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/inclusion"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
	pt "github.com/conjecture-lab/conjecture/services/pattern/internal/patterntest"
)

func includes(t *testing.T, outer, inner []pattern.Pattern, alphabet string) inclusion.Answer {
	t.Helper()
	meter := work.NewMeter(t.Context())
	answer, err := inclusion.NewOuter(pattern.Char, outer, symbols(alphabet), meter).Includes(inner, meter.Allow(1<<30))
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func symbols(alphabet string) []string { return slices.Collect(pattern.Char.Symbols(alphabet)) }

func sample(t *testing.T, union []pattern.Pattern, s inclusion.Substitution, alphabet string) []string {
	t.Helper()
	lines, err := inclusion.Sample(t.Context(), union, s, symbols(alphabet), 1_000_000)
	if err != nil || !pt.Covers(union, lines...) {
		t.Fatalf("sample of %v: %q, %v", union, lines, err)
	}
	return lines
}

func TestInclusionsThatTheOrderMisses(t *testing.T) {
	for _, v := range []struct {
		inner, alphabet string
		outer           []string
	}{
		{"a*b", "ab", []string{"*ab*"}},
		{"a*c", "abc", []string{"*ab*", "*ac*"}},
		{"ba*b", "", []string{"+a+b", "+ab"}},
	} {
		if answer := includes(t, pt.Union(v.outer...), pt.Union(v.inner), v.alphabet); !answer.Included || answer.Syntactic {
			t.Errorf("%v: %+v", v, answer)
		}
		if v.alphabet != "" && includes(t, pt.Union(v.outer...), pt.Union(v.inner), v.alphabet+"d").Included {
			t.Errorf("%v should fail with one more symbol", v)
		}
	}
}

func TestInclusionAgreesWithAutomata(t *testing.T) {
	random, exactOnly := pt.Rand(1), 0
	for trial := range pt.Trials(10_000) {
		alphabet, declared := "abc"[:2+trial%2], trial%4 < 2
		draw := func(n, length int) (union []pattern.Pattern) {
			return pt.Union(pt.RandomWords(random, alphabet+"**+", length, n)...)
		}
		inner, outer := draw(2, 6), draw(5, 5)
		answer, all := includes(t, outer, inner, ""), alphabet+"#"
		if declared {
			answer, all = includes(t, outer, inner, alphabet), alphabet
		}
		if answer.Included != pt.Included(inner, outer, all) || answer.Syntactic != pt.Below(inner, outer) {
			t.Fatalf("%v in %v over %s: %+v", inner, outer, all, answer)
		}
		if !answer.Included && (!pt.Covers(inner, answer.Witness) || pt.Covers(outer, answer.Witness) || strings.Trim(answer.Witness, all) != "") {
			t.Fatalf("%v in %v over %s: %q is no witness", inner, outer, all, answer.Witness)
		}
		if answer.Included && !answer.Syntactic {
			exactOnly++
		}
	}
	if exactOnly == 0 {
		t.Error("no trial needed the search")
	}
}

// leak looks, among all unions of k short patterns none of which lies above p,
// for one that includes p.
func leak(t *testing.T, p pattern.Pattern, candidates []pattern.Pattern, k int, alphabet string) []pattern.Pattern {
	candidates = slices.DeleteFunc(slices.Clone(candidates), p.InstanceOf)
	var extend func(union []pattern.Pattern) []pattern.Pattern
	extend = func(union []pattern.Pattern) []pattern.Pattern {
		answer := includes(t, union, []pattern.Pattern{p}, alphabet)
		if answer.Included {
			return union
		}
		for _, q := range candidates {
			if len(union) < k && q.Matches(answer.Witness) {
				if found := extend(append(slices.Clip(union), q)); found != nil {
					return found
				}
			}
		}
		return nil
	}
	return extend(nil)
}

// Theorems 2.4 and 2.6, and the bound that they cite for non-erasing patterns.
func TestCompactnessHoldsAtItsThresholdAndNotBelow(t *testing.T) {
	for _, v := range []struct {
		variables string
		k, needed int
		length    int
	}{{pt.Erasing, 1, 3, 3}, {pt.Erasing, 2, 4, 2}, {pt.Erasing, 3, 5, 2}, {pt.NonErasing, 2, 4, 4}, {pt.NonErasing, 3, 5, 3}} {
		for _, size := range []int{v.needed - 1, v.needed} {
			if testing.Short() && v.k > 2 {
				continue
			}
			alphabet := "abcde"[:size]
			candidates := pt.All(alphabet, v.variables, v.length)
			var found []pattern.Pattern
			for _, p := range pt.All(alphabet[:2], v.variables, v.length) {
				found = leak(t, p, candidates, v.k, alphabet)
				if found != nil {
					found = append(found, p)
					break
				}
			}
			if size == v.needed && found != nil || size < v.needed && found == nil && v.variables == pt.Erasing {
				t.Errorf("%+v over %s: %v", v, alphabet, found)
			}
		}
	}
}

func TestThePapersCharacteristicSetIsTooSmall(t *testing.T) {
	p, q := pt.Union("a*aa*"), pt.Union("*aa+")
	papers := append(sample(t, p, inclusion.One, "abc"), "aaa")
	if corrected := sample(t, p, inclusion.NoneOrOne, "abc"); !pt.Covers(q, papers...) || !slices.Contains(corrected, "abaa") || pt.Covers(q, "abaa") {
		t.Errorf("the corrected set is %q", corrected)
	}
}

func TestOneSymbolForEachVariableIsTooFewForUnions(t *testing.T) {
	p, union := pt.Union("cba*bad"), pt.Union("*ab*", "*cbad*")
	two := sample(t, p, inclusion.OneOrTwo, "abcd")
	if !pt.Covers(union, sample(t, p, inclusion.One, "abcd")...) || !slices.Contains(two, "cbaadbad") || pt.Covers(union, "cbaadbad") {
		t.Errorf("the set is %q", two)
	}
}

// Theorem 2.2, Corollary 2.5, and the corrected set for mixed patterns.
func TestWhatCoversACharacteristicSetIncludesThePatterns(t *testing.T) {
	random := pt.Rand(2)
	for _, v := range []struct {
		variables, alphabet string
		substitution        inclusion.Substitution
		k                   int
	}{
		{pt.Mixed, "abc", inclusion.NoneOrOne, 1}, {pt.Erasing, "abc", inclusion.One, 1},
		{pt.Erasing, "abcd", inclusion.OneOrTwo, 2}, {pt.Mixed, "", inclusion.NoneOrOne, 2},
	} {
		constants, covered := "abc", 0
		if v.alphabet == "" {
			constants = "a#@"
		}
		for range pt.Trials(300) {
			var target []pattern.Pattern
			for range v.k {
				target = append(target, pt.P(pt.RandomWord(random, "abc"+v.variables, 4)))
			}
			lines := sample(t, target, v.substitution, v.alphabet)
			for range 100 {
				rival := pt.Union(pt.RandomWords(random, constants+v.variables+v.variables, 4, v.k)...)
				if pt.Covers(rival, lines...) {
					covered++
					if !includes(t, rival, target, v.alphabet).Included {
						t.Fatalf("%+v: %v covers the set of %v", v, rival, target)
					}
				}
			}
		}
		if covered == 0 {
			t.Errorf("%+v: no rival covered a set", v)
		}
	}
}

func TestLimits(t *testing.T) {
	_, err := inclusion.Sample(t.Context(), pt.Union(strings.Repeat("a*", 60)), inclusion.NoneOrOne, nil, 1_000_000)
	if f, ok := errors.AsType[*fault.Error](err); !ok || f.Kind != fault.Exhausted {
		t.Errorf("an exponential sample gives %v", err)
	}
	meter := work.NewMeter(t.Context())
	outer := pt.Union("a"+strings.Repeat("+", 30)+"*", "b+*", "*b", "a*")
	_, err = inclusion.NewOuter(pattern.Char, outer, symbols("ab"), meter).Includes(pt.Union("+*"), meter.Allow(100))
	if !errors.Is(err, inclusion.ErrTooHard) {
		t.Errorf("a search without work gives %v", err)
	}
}

func TestLargeUnionsAgreeWithTheirMembers(t *testing.T) {
	random := pt.Rand(2)
	for range pt.Trials(20) {
		var outer, inside []pattern.Pattern
		for len(outer) < 100 {
			outer = append(outer, pt.Union("aa"+pt.RandomWords(random, "abc*+", 6, 1)[0]+"c")...)
		}
		for len(inside) < 100 {
			if p := pt.Union("aa" + pt.RandomWords(random, "abcabc*+", 7, 1)[0] + "c"); pt.Below(p, outer) {
				inside = append(inside, p...)
			}
		}
		outside := pt.Union("aa*") // its shortest line lacks the c
		if answer := includes(t, outer, inside, ""); !answer.Included || !answer.Syntactic {
			t.Fatalf("%v in %v: %+v", inside, outer, answer)
		}
		if answer := includes(t, outer, append(inside, outside...), ""); answer.Included || !pt.Covers(outside, answer.Witness) {
			t.Fatalf("%v in %v: %+v", outside, outer, answer)
		}
	}
}
