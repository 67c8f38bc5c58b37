package table

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	ct "github.com/conjecture-lab/conjecture/services/dfa/internal/corpus/corpustest"
)

// random returns a table with unused classes and equal columns among the others.
func random(rng *rand.Rand, symbols int) *Table {
	t := &Table{Labels: make([]uint8, 1+rng.IntN(4))}
	for q := range t.Labels {
		t.Labels[q] = uint8(rng.IntN(2))
	}
	for range 1 + rng.IntN(5) {
		column := make([]int32, t.States())
		for q := range column {
			column[q] = rng.Int32N(int32(t.States()))
		}
		t.AddClass(column)
	}
	for range symbols {
		t.Class = append(t.Class, uint8(rng.IntN(len(t.Next))))
	}
	return t
}

func TestChangesOfFormKeepTheLanguage(t *testing.T) {
	examples := ct.Matching("a").Sample([]string{"ab", "cd"})
	alphabet := corpus.NewAlphabet(examples)
	for seed := range 300 {
		original := random(at.Rand(seed), 4)
		joined := new(Table).Set(original)
		joined.JoinClasses()
		for class, column := range joined.Next {
			if !slices.Contains(joined.Class, uint8(class)) || slices.IndexFunc(joined.Next, func(c []int32) bool { return slices.Equal(c, column) }) != class {
				t.Fatalf("seed %d: class %d of %v is spare", seed, class, joined)
			}
		}
		a := original.Automaton(examples, &alphabet)
		minimal, back := joined.Minimal(), From(a, &alphabet, 10)
		for word := range at.Words(4, 4) {
			spelt := alphabet.Spell(word)
			got := []uint8{joined.Run(spelt), minimal.Run(spelt), back.Run(spelt), uint8(a.Run(word))}
			if bytes.Count(got, []byte{original.Run(spelt)}) != len(got) {
				t.Fatalf("seed %d, word %v: %v", seed, word, got)
			}
		}
	}
}

func TestSharesMatchCounting(t *testing.T) {
	c := corpus.New(ct.Matching("a").Sample([]string{"abc", "bcb", "bbb", "ca"}))
	for seed := range 100 {
		table := random(at.Rand(seed), 3)
		var counts [4][2]float64
		for word := range at.Words(3, 3) {
			counts[len(word)][table.Run(c.Spell(word))]++
		}
		want := 0.0
		for i, word := range c.Words {
			want += math.Log2(max(counts[len(word)][c.Labels[i]]/math.Pow(3, float64(len(word))), leastShare))
		}
		if got := NewShares(c).Measure(table); math.Abs(got-want) > 1e-9 {
			t.Fatalf("seed %d: %g bits, want %g", seed, got, want)
		}
	}
}

func TestDrawIsUniformWithinTheLabel(t *testing.T) {
	// Some a, of three symbols: 19 of the 27 words of length 3.
	table := &Table{Class: []uint8{0, 1, 1}, Next: [][]int32{{1, 1}, {0, 1}}, Labels: []uint8{0, 1}}
	counts := map[string]int{}
	for _, word := range table.Draw(at.Rand(1), 1, slices.Repeat([]int{0, 3}, 19_000)) {
		counts[string(word)]++
	}
	for word, n := range counts {
		if len(counts) != 19 || table.Run([]uint8(word)) != 1 || n < 850 || n > 1150 {
			t.Errorf("%q came %d times, among %d words", word, n, len(counts))
		}
	}
}

func TestMisfitTellsUniformWordsFromOthers(t *testing.T) {
	startsWithA := &Table{Class: []uint8{0, 1, 2}, Next: [][]int32{{1, 1, 2}, {2, 1, 2}, {2, 1, 2}}, Labels: []uint8{0, 1, 0}}
	for characters, uniform := range map[string]bool{"abc": true, "abbbbc": false} {
		c := corpus.New(ct.Matching("^a").Sample(ct.Words(at.Rand(1), characters, 2000, 15, 20)))
		if misfit := NewShares(c).Misfit(startsWithA, at.Rand(2)); misfit < 0.1 != uniform {
			t.Errorf("%s: %g bits a word", characters, misfit)
		}
	}
}
