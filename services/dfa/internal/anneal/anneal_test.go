package anneal

import (
	"math"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	ct "github.com/conjecture-lab/conjecture/services/dfa/internal/corpus/corpustest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

func TestScoresMatchThoseOfTheTable(t *testing.T) {
	rng := at.Rand(1)
	c := corpus.New(ct.Matching("^[a-c].*1").Sample(ct.Words(rng, "abc012-", 333, 0, 9)))
	a := New(c, 1)
	a.meter = work.NewMeter(t.Context())
	shares := table.NewShares(c)
	m := mover{Table: table.Constant(c.Symbols(), 0), rng: rng, corpus: c}
	for range 2000 {
		m.moveRandomly()
		m.tidy()
		own := m.Bits(&c.Alphabet)
		if got, want := a.wordScorer(shares)(m.Table, math.Inf(1)), own+shares.Bits(m.Table); math.Abs(got-want) > 1e-6 {
			t.Fatalf("words: %g bits, want %g", got, want)
		}
		if got, want := a.labelScorer(1)(m.Table, math.MaxFloat64), own+m.LabelBits(c); math.Abs(got-want) > 1e-6 {
			t.Fatalf("labels: %g bits, want %g", got, want)
		}
	}
}

// brackets is the language of balanced brackets, at most three deep.
func brackets(word string) bool {
	depth := 0
	for _, r := range word {
		depth += map[rune]int{'(': 1, ')': -1}[r]
		if depth < 0 || depth > 3 {
			return false
		}
	}
	return depth == 0
}

func TestExploreFindsWhatNoPatternSays(t *testing.T) {
	rng := at.Rand(1)
	examples := ct.Language(brackets).Sample(ct.Words(rng, "()a", 3000, 4, 14))
	c := corpus.New(examples)
	a, m := New(c, 1), work.NewMeter(t.Context()).Part(200_000_000)
	found := a.Explore(m)
	for found.Errors(c) > 0 && !m.Done() {
		found = a.Explore(m)
	}
	if wrong := ct.Language(brackets).Wrong(found.Automaton(examples, &c.Alphabet), ct.Words(rng, "()a", 3000, 0, 30)); len(wrong) > 0 {
		t.Errorf("%d states have %q wrong", found.States(), wrong[0])
	}
}

func TestAdviceMendsOneWrongTransition(t *testing.T) {
	c := corpus.New(ct.Language(brackets).Sample(ct.Words(at.Rand(1), "()a", 3000, 4, 14)))
	wrong := &table.Table{
		Class:  []uint8{0, 1, 2},
		Next:   [][]int32{{1, 2, 3, 4, 4}, {4, 0, 1, 2, 4}, {0, 3, 2, 3, 4}},
		Labels: []uint8{1, 0, 0, 0, 0},
	}
	a := New(c, 1)
	a.meter = work.NewMeter(t.Context())
	if got := a.advise(wrong)[0]; got != (redirection{class: 2, from: 1, to: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestShrinkDropsWhatNoPositiveWordUses(t *testing.T) {
	rng := at.Rand(1)
	examples := ct.Matching("^[ab]*$").Sample(append(ct.Words(rng, "ab", 100, 8, 12), ct.Words(rng, "abcd", 100, 30, 40)...))
	c := corpus.New(examples)
	noC := &table.Table{Class: []uint8{0, 0, 1, 0}, Next: [][]int32{{0, 1}, {1, 1}}, Labels: []uint8{1, 0}}
	if noC.Errors(c) > 0 {
		t.Fatal("the labels show it")
	}
	got := New(c, 1).Shrink(work.NewMeter(t.Context()), noC, table.NewShares(c))
	if wrong := ct.Matching("^[ab]*$").Wrong(got.Automaton(examples, &c.Alphabet), ct.Words(rng, "abcd", 500, 0, 5)); len(wrong) > 0 {
		t.Errorf("%q is wrong", wrong[0])
	}
}
