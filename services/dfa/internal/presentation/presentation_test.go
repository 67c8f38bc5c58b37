package presentation

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

func first(t *testing.T, n int, machine string, options Options) (words []string) {
	a := automatontest.Parse(machine)
	for word := range Words(t.Context(), a, options) {
		words = append(words, strings.Join(automaton.Names(a.Alphabet, word), ""))
		if len(words) == n {
			break
		}
	}
	return words
}

func TestShortlex(t *testing.T) {
	for machine, want := range map[string]string{
		"[0a1 1b0; F=0]":         ",a,b,aa,ab,ba,bb,aaa",
		"[; F=0]":                "",
		"[0a1 0b2 1b1; O=x,y,-]": ",a,ab,abb,abbb,abbbb,abbbbb,abbbbbb",
		"[0a1/- 0b1/x 1a2/y]":    "b,aa,ba",
	} {
		if got := strings.Join(first(t, 8, machine, Options{}), ","); got != want {
			t.Errorf("%s: got %s, want %s", machine, got, want)
		}
	}
}

func TestRandomPresentationsAreCompleteAndFollowTheirSeed(t *testing.T) {
	const machine, short = "[0a1 1b0; F=0]", 127
	for _, kind := range []Kind{Random, Walks} {
		options := Options{Kind: kind, Seed: 1, MeanLength: 100}
		words := first(t, short*sweepEvery, machine, options)
		for _, word := range first(t, short, machine, Options{}) {
			if !slices.Contains(words, word) {
				t.Errorf("kind %d has not given %q", kind, word)
			}
		}
		same := slices.Equal(words[:50], first(t, 50, machine, options))
		options.Seed = 2
		if !same || slices.Equal(words[:50], first(t, 50, machine, options)) {
			t.Errorf("kind %d does not follow its seed", kind)
		}
	}
}

func TestWalksFindASparseLanguageAndItsEdge(t *testing.T) {
	const machine = "[0a1 1b2 2c3 3d4 4e5 5f0; F=5]"
	count := func(kind Kind, prefix string) int {
		return len(slices.DeleteFunc(first(t, 1000, machine, Options{Kind: kind}), func(word string) bool { return !strings.HasPrefix(word, prefix) }))
	}
	if along, strayed := count(Walks, "abcde"), count(Walks, "aba"); along < 200 || strayed == 0 || count(Random, "abcde") > 5 {
		t.Errorf("%d walks keep to the machine, and %d stray", along, strayed)
	}
}

func TestEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	count := 0
	for range Words(ctx, automatontest.Parse("[0a0; F=0]"), Options{Kind: Random}) {
		count++
		if count == 3 {
			cancel()
		}
	}
	if count != 3 {
		t.Errorf("got %d words", count)
	}
}
