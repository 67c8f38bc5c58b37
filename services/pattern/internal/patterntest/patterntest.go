// Package patterntest has what the tests of the pattern packages share: the
// paper's short notation, enumerations, and naive references.
package patterntest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// The variables of each class, in the short notation.
const (
	Mixed      = "*+"
	Erasing    = "*"
	NonErasing = "+"
)

// P reads the short notation, in which * and + are the variables.
func P(short string) pattern.Pattern {
	return pattern.MustParse(pattern.Char, strings.NewReplacer("*", "<*>", "+", "<+>").Replace(short))
}

// Union reads several patterns.
func Union(short ...string) (patterns []pattern.Pattern) {
	for _, s := range short {
		patterns = append(patterns, P(s))
	}
	return patterns
}

// Short writes the short notation.
func Short(p pattern.Pattern) string {
	short := p.Constant(0)
	for i := range p.Gaps() {
		if p.Gap(i) == 0 {
			short += "*"
		}
		short += strings.Repeat("+", p.Gap(i)) + p.Constant(i+1)
	}
	return short
}

// Shorts writes a union, sorted.
func Shorts(patterns []pattern.Pattern) string {
	var all []string
	for _, p := range patterns {
		all = append(all, Short(p))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// Rand returns a seeded source.
func Rand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Trials is n, or a tenth of it under -short.
func Trials(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

// Words lists the words up to a length, shortest first.
func Words(alphabet string, length int) []string {
	words := []string{""}
	for i := 0; i < len(words) && len(words[i]) < length; i++ {
		for _, symbol := range alphabet {
			words = append(words, words[i]+string(symbol))
		}
	}
	return words
}

// RandomWord draws a word of at most so many symbols.
func RandomWord(random *rand.Rand, alphabet string, length int) string {
	word := make([]byte, random.IntN(length+1))
	for i := range word {
		word[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(word)
}

// RandomWords draws up to n distinct words, at least one, sorted.
func RandomWords(random *rand.Rand, alphabet string, length, n int) (words []string) {
	for range 1 + random.IntN(n) {
		words = append(words, RandomWord(random, alphabet, length))
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// All lists every canonical pattern of a class whose shortest words have at most a length.
func All(alphabet, variables string, length int) (patterns []pattern.Pattern) {
	var extend func(short string, room int)
	extend = func(short string, room int) {
		patterns = append(patterns, P(short))
		for _, next := range alphabet + variables {
			afterStar := strings.HasSuffix(short, "*")
			afterPlus := strings.HasSuffix(short, "+")
			switch {
			case next == '*' && !afterStar && !afterPlus:
				extend(short+"*", room)
			case next != '*' && room > 0 && (next != '+' || !afterStar):
				extend(short+string(next), room-1)
			}
		}
	}
	extend("", length)
	return patterns
}

// Matches decides membership by trying every substitution.
func Matches(short, word string) bool {
	switch {
	case short == "":
		return word == ""
	case short[0] == '*':
		return Matches(short[1:], word) || word != "" && Matches(short, word[1:])
	case word == "":
		return false
	case short[0] == '+':
		return Matches("*"+short[1:], word[1:])
	}
	return short[0] == word[0] && Matches(short[1:], word[1:])
}

// Covers reports whether some pattern matches each word.
func Covers(patterns []pattern.Pattern, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		return !slices.ContainsFunc(patterns, func(p pattern.Pattern) bool { return p.Matches(word) })
	})
}

// Below reports whether each member of one union is an instance of a member of another.
func Below(inner, outer []pattern.Pattern) bool {
	return !slices.ContainsFunc(inner, func(p pattern.Pattern) bool { return !slices.ContainsFunc(outer, p.InstanceOf) })
}

// Included decides the inclusion of two unions' languages over an alphabet, by
// the textbook product of their subset automata. A state is a set of suffixes.
func Included(inner, outer []pattern.Pattern, alphabet string) bool {
	start := func(patterns []pattern.Pattern) (suffixes []string) {
		for _, p := range patterns {
			suffixes = append(suffixes, Short(p))
		}
		return closure(suffixes)
	}
	seen := map[string]bool{}
	for todo := [][2][]string{{start(inner), start(outer)}}; len(todo) > 0; todo = todo[1:] {
		in, out := todo[0][0], todo[0][1]
		if slices.Contains(in, "") && !slices.Contains(out, "") {
			return false
		}
		for _, symbol := range []byte(alphabet) {
			next := [2][]string{derive(in, symbol), derive(out, symbol)}
			if key := strings.Join(next[0], ",") + ";" + strings.Join(append(next[1], ""), ","); len(next[0]) > 0 && !seen[key] {
				seen[key], todo = true, append(todo, next)
			}
		}
	}
	return true
}

func derive(suffixes []string, symbol byte) (next []string) {
	for _, s := range suffixes {
		switch {
		case s == "":
		case s[0] == '*' || s[0] == '+':
			next = append(next, "*"+s[1:])
		case s[0] == symbol:
			next = append(next, s[1:])
		}
	}
	return closure(next)
}

func closure(suffixes []string) []string {
	for i := 0; i < len(suffixes); i++ {
		if rest, erasing := strings.CutPrefix(suffixes[i], "*"); erasing {
			suffixes = append(suffixes, rest)
		}
	}
	slices.Sort(suffixes)
	return slices.Clip(slices.Compact(suffixes))
}
