package charclass

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFold(t *testing.T) {
	for characters, want := range map[string]string{
		"9876543210":  "[0-9]",
		"dcba_-.01 ^": "[.01_a-d-]",
		"789:;<=":     "",
		"abc-":        "",
	} {
		class, ok := Fold(strings.Split(characters, ""))
		if ok != (want != "") || ok && class != want {
			t.Errorf("%s: got %s, %v", characters, class, ok)
		}
	}
}

func TestAClassHoldsExactlyItsSymbols(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		var symbols []string
		density := 0.2 + 0.8*rng.Float64()
		for c := range rune(128) {
			if Fits(string(c)) && rng.Float64() < density {
				symbols = append(symbols, string(c))
			}
		}
		class, ok := Fold(symbols)
		expression := regexp.MustCompile(class)
		for c := range rune(128) {
			if expression.MatchString(string(c)) != slices.Contains(symbols, string(c)) {
				t.Fatalf("%s is wrong on %q", class, c)
			}
		}
		if got := slices.Sorted(slices.Values(Unfold(class))); ok && !slices.Equal(got, symbols) {
			t.Fatalf("%s unfolds as %q", class, got)
		}
	}
}
