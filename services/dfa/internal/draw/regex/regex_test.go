package regex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	. "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

func TestExpressionsAreReadable(t *testing.T) {
	for machine, want := range map[string]string{
		"[; F=]":                   "a^",
		"[; F=0]":                  "^$",
		"[0a1 1a1; F=1]":           "^a+$",
		"[0a1 1b0; F=0]":           "^(ab)*$",
		"[0a0 0b1 1a1 1b1; F=1]":   "^a*b[ab]*$",
		"[0a1 1b2; F=1,2]":         "^ab?$",
		"[0a0 0b0 0a1 1b2; F=2]":   "^[ab]*ab$",
		"[0a1 1b2 2c3 1c3; F=0,3]": "^(ab?c)?$",
		"[0a1 0b1 0c1 0d1 1a2 1b2 1c2 1d2 2e3; F=3]": "^[a-d]{2}e$",
	} {
		if got, err := Export(t.Context(), Parse(machine), "", DefaultMaxBytes); got != want {
			t.Errorf("%s: got %s, want %s (%v)", machine, got, want, err)
		}
	}
}

func TestMatchesExactlyTheLanguage(t *testing.T) {
	alphabets := [][]string{{"a", "b", "c"}, {"*", "(", `\`}, {"]", "-", "^"}, {"é", "\n", "\u200b"}, {"a.b", "a", "$|"}, {"1", "11", "{2}"}, {"-", ".", ":"}}
	for seed := range 900 {
		rng := Rand(seed)
		d := Random(rng, Shape{States: 1 + rng.IntN(6), Symbols: 3, Missing: 0.4, Extra: rng.IntN(2) * 3}).Draft()
		d.Alphabet = alphabets[seed%len(alphabets)]
		a := d.Build()
		separator := []string{Separator(a.Alphabet), "+"}[rng.IntN(2)]
		text, err := Export(t.Context(), a, separator, DefaultMaxBytes)
		if err != nil || strings.ContainsAny(text, "\n\u200b") {
			t.Fatalf("seed %d: %q, %v", seed, text, err)
		}
		expression := regexp.MustCompile(text)
		for word := range Words(3, 5) {
			if line := strings.Join(automaton.Names(a.Alphabet, word), separator); expression.MatchString(line) != (a.Run(word) == automaton.Accept) {
				t.Fatalf("seed %d: %s is wrong on %q", seed, text, line)
			}
		}
	}
}

func TestLongChain(t *testing.T) {
	const length = 20_000
	d := automaton.Draft{Alphabet: Alphabet(2), Labels: make([]automaton.Label, length+1)}
	for q := range automaton.State(length) {
		d.Transitions = append(d.Transitions, automaton.Transition{From: q, Symbol: q % 2, To: q + 1})
	}
	d.Labels[length] = automaton.Accept
	if got, err := Export(t.Context(), d.Build(), "", DefaultMaxBytes); got != "^"+strings.Repeat("ab", length/2)+"$" {
		t.Errorf("got %.40s, %v", got, err)
	}
}

// Every state of these chains accepts, and can also be left by a word of its own.
func TestWhatIsWrittenIsShallowEnoughToCompile(t *testing.T) {
	written := 0
	for length := automaton.State(maxDepth - 3); length < maxDepth+5; length++ {
		d := automaton.Draft{Alphabet: []string{"a", "\\"}, Labels: slices.Repeat([]automaton.Label{automaton.Accept}, int(length)+2)}
		for q := range length {
			d.Transitions = append(d.Transitions, automaton.Transition{From: q, To: q + 1}, automaton.Transition{From: q, Symbol: 1, To: length + 1})
		}
		text, err := Export(t.Context(), d.Build(), "", DefaultMaxBytes)
		if err == nil {
			written++
			_, err = regexp.Compile(text)
		}
		if err != nil && !strings.Contains(err.Error(), "parentheses nested") {
			t.Errorf("%d states: %.100v", length, err)
		}
	}
	if written == 0 || written == 8 {
		t.Errorf("%d of 8 chains around the limit were written", written)
	}
}

func TestRefusals(t *testing.T) {
	named := func(name string) *automaton.Automaton { return Parse("[; F=0]").Widen([]string{name}, nil) }
	for _, c := range []struct {
		machine         *automaton.Automaton
		separator, want string
	}{
		{Random(Rand(1), Shape{States: 1000, Symbols: 2}), "", "--max-bytes"},
		{Parse("[0a0/x]"), "", "a Mealy machine"},
		{named("log in"), " ", "holds the separator"},
		{named("in"), "", "need a separator"},
		{named(""), " ", "empty"},
		{named("a"), ", ", "more than one character"},
	} {
		if _, err := Export(t.Context(), c.machine, c.separator, DefaultMaxBytes); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
