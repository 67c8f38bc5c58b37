package automaton_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	. "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

// small draws a machine of the kind that the seed selects.
func small(rng *rand.Rand, seed int) *automaton.Automaton {
	return Random(rng, Shape{Kind: automaton.Kind(seed % 3), States: 1 + rng.IntN(6), Symbols: 1 + rng.IntN(2), Outputs: 2, Missing: 0.3 * float64(rng.IntN(2))})
}

// say is the name of what a machine says of a word, by a search of all its paths.
func say(a *automaton.Automaton, q automaton.State, word []string) string {
	name := func(label automaton.Label) string {
		if label == a.Default() {
			return ""
		} else if a.Kind == automaton.Acceptor {
			return "accept"
		}
		return a.Outputs[label]
	}
	if len(word) == 0 {
		return name(a.Labels[q])
	}
	for _, e := range a.Out(q) {
		if a.Alphabet[e.Symbol] != word[0] {
			continue
		}
		if a.Kind == automaton.Mealy && len(word) == 1 {
			return name(e.Output)
		}
		if said := say(a, e.To, word[1:]); said != "" {
			return said
		}
	}
	return ""
}

// behaviour lists what q says of each short word over a and b.
func behaviour(a *automaton.Automaton, q automaton.State) string {
	var said []string
	for word := range Words(2, 7) {
		said = append(said, say(a, q, automaton.Names(Alphabet(2), word)))
	}
	return strings.Join(said, ",")
}

func TestBuildIsCanonical(t *testing.T) {
	a := automaton.Draft{
		Alphabet: []string{"b", "a"}, Initial: 2,
		Labels: []automaton.Label{automaton.Accept, automaton.None, automaton.Reject, automaton.Accept},
		Transitions: []automaton.Transition{
			{From: 2, Symbol: 0, To: 0, Count: 1}, {From: 2, Symbol: 1, To: 1, Count: 2},
			{From: 2, Symbol: 1, To: 2, Count: 3}, {From: 2, Symbol: 0, To: 0, Count: 4}, {From: 3, To: 2},
		},
		StopCounts: []uint64{5, 6, 7, 8},
	}.Build()
	if got, want := fmt.Sprint(Format(a), a.EdgeCounts, a.StopCounts), "[0a0 0a1 0b2; F=2][3 2 5] [7 6 5]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !a.Draft().Build().Equal(a) {
		t.Error("building a built machine changes it")
	}
}

func TestTrimAndComplete(t *testing.T) {
	for _, c := range []struct{ machine, trim, complete string }{
		{"[0a0 0b1; F=0]", "[0a0; F=0]", "[0a0 0b1 1a1 1b1; F=0]"},
		{"[0a1 1b0; F=0]", "[0a1 1b0; F=0]", "[0a1 0b2 1a2 1b0 2a2 2b2; F=0]"},
		{"[0a0; F=]", "[; F=]", "[0a0; F=]"},
		{"[0a1 1a2; O=-,x,-]", "[0a1; O=-,x]", "[0a1 1a2 2a2; O=-,x,-]"},
		{"[0a1/x 1a2/-]", "[0a1/x]", "[0a1/x 1a2/- 2a1/-]"},
	} {
		a := Parse(c.machine)
		complete, err := a.Complete(t.Context())
		if err != nil || Format(a.Trim()) != c.trim || Format(complete) != c.complete {
			t.Errorf("%s: trim %s, complete %s, %v", c.machine, Format(a.Trim()), Format(complete), err)
		}
	}
}

func TestMinimiseLeavesOneStatePerBehaviour(t *testing.T) {
	for seed := range 600 {
		a := small(Rand(seed), seed)
		minimal := a.Minimise()
		if behaviour(a, 0) != behaviour(minimal, 0) || !minimal.Trim().Equal(minimal) {
			t.Fatalf("%s became %s", Format(a), Format(minimal))
		}
		seen := map[string]bool{}
		for q := range minimal.States() {
			seen[behaviour(minimal, automaton.State(q))] = true
		}
		if len(seen) != minimal.States() {
			t.Fatalf("%s is not minimal", Format(minimal))
		}
	}
}

func TestRunAndDeterminiseFollowAllPaths(t *testing.T) {
	for seed := range 300 {
		a := Random(Rand(seed), Shape{States: 5, Symbols: 2, Missing: 0.3, Extra: 4})
		d, err := a.Determinise(t.Context(), 32)
		if err != nil || !d.Deterministic() || !d.Draft().Build().Equal(d) {
			t.Fatalf("%s: %v", Format(a), err)
		}
		for word := range Words(2, 6) {
			accepted := say(a, 0, automaton.Names(a.Alphabet, word)) != ""
			if (a.Run(word) == automaton.Accept) != accepted || d.Run(word) != a.Run(word) {
				t.Fatalf("%s on %v", Format(a), word)
			}
		}
	}
}

func TestTransduce(t *testing.T) {
	a := Parse("[0a1/x 1b0/y]")
	if got := a.Transduce(nil, Word("abba")); !slices.Equal(got, []automaton.Label{0, 1, -1, -1}) || a.Run(Word("ab")) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestDeterminiseHasALimitThatCompareMayNotNeed(t *testing.T) {
	text := "[0a0 0b0 0a1"
	for q := 1; q < 30; q++ {
		text += fmt.Sprintf(" %da%d %db%d", q, q+1, q, q+1)
	}
	a := Parse(text + "; F=30]")
	if _, err := a.Determinise(t.Context(), 1000); err == nil || !strings.Contains(err.Error(), "limit of 1000") {
		t.Errorf("got %v", err)
	}
	if word, _, err := automaton.Distinguish(t.Context(), a, Parse("[0b1; F=1]"), 1000); err != nil || !slices.Equal(word, []string{"b"}) {
		t.Errorf("got %v, %v", word, err)
	}
	if _, differ, err := automaton.Distinguish(t.Context(), a, a, 1000); differ || err != nil {
		t.Errorf("a machine differs from itself: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := a.Determinise(ctx, 1000); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDistinguishFindsTheLeastDifference(t *testing.T) {
	for seed := range 900 {
		rng := Rand(seed)
		a := small(rng, seed)
		b := small(rng, seed)
		if d := a.Draft(); seed%2 == 0 && len(d.Transitions) > 0 {
			d.Transitions[rng.IntN(len(d.Transitions))].To = rng.Int32N(int32(a.States()))
			b = d.Build()
		}
		var want []string
		for word := range Words(2, a.States()+b.States()) {
			if names := automaton.Names(Alphabet(2), word); say(a, 0, names) != say(b, 0, names) {
				want = names
				break
			}
		}
		got, differ, err := automaton.Distinguish(t.Context(), a, b, 1)
		if err != nil || differ != (want != nil) || !slices.Equal(got, want) {
			t.Fatalf("%s and %s: got %v, want %v (%v)", Format(a), Format(b), got, want, err)
		}
	}
}

func BenchmarkMinimise(b *testing.B) {
	for _, shape := range []Shape{{States: 64, Symbols: 2}, {States: 100_000, Symbols: 2}, {States: 5000, Symbols: 5000, Missing: 0.999}} {
		b.Run(fmt.Sprintf("%dx%d", shape.States, shape.Symbols), func(b *testing.B) {
			a := Random(Rand(1), shape)
			for b.Loop() {
				a.Minimise()
			}
		})
	}
}
