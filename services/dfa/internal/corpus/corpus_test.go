package corpus

import (
	"bytes"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	ct "github.com/conjecture-lab/conjecture/services/dfa/internal/corpus/corpustest"
)

func TestSetsMatchLists(t *testing.T) {
	rng := at.Rand(1)
	for range 200 {
		var s Set
		var list []int
		runs := 0
		for symbol := range MaxSymbols {
			if rng.IntN(3) > 0 {
				if len(list) == 0 || list[len(list)-1] != symbol-1 {
					runs++
				}
				s = s.Or(Single(symbol))
				list = append(list, symbol)
			}
		}
		if !slices.Equal(slices.Collect(s.All()), list) || s.Size() != len(list) || s.Runs() != runs || s.First() != list[0] {
			t.Fatalf("%v does not stand for %v", s, list)
		}
		if n := rng.IntN(MaxSymbols); Below(n).Size() != n || Below(n).Has(n) {
			t.Fatalf("Below(%d) is %v", n, Below(n))
		}
	}
}

func TestRareSymbolsOfALargeAlphabetShareANumber(t *testing.T) {
	words := []string{"aa", "aab", "abb"}
	for r := '一'; r < '一'+400; r++ {
		words = append(words, string(r))
	}
	c := New(ct.Matching("b").Sample(words))
	if c.Symbols() > MaxSymbols || c.Byte[0] == c.Byte[1] || slices.Contains(c.Byte[2:], c.Byte[1]) {
		t.Errorf("%d numbers: %v", c.Symbols(), c.Byte)
	}
}

func TestALargeSampleKeepsItsRareLabelWhole(t *testing.T) {
	examples := ct.Matching("^aaaa").Sample(ct.Words(at.Rand(1), "abcd", 3*maxWords, 12, 12))
	c := New(examples)
	if positives := bytes.Count(c.Labels, []byte{1}); len(c.Words) > maxWords || positives != examples.Labelled(automaton.Accept) {
		t.Errorf("%d words, %d of them positive", len(c.Words), positives)
	}
}

func TestOneLabelMakesNoCorpus(t *testing.T) {
	if New(ct.Matching("").Sample([]string{"a", "b"})) != nil {
		t.Error("got a corpus")
	}
}
