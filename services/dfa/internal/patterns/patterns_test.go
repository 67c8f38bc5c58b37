package patterns

import (
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	ct "github.com/conjecture-lab/conjecture/services/dfa/internal/corpus/corpustest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

// naiveEnds counts the places where a match of the elements ends, and says whether one is the word's end.
func naiveEnds(elements []element, word []uint8) (count int, atEnd bool) {
	ends := map[int]bool{}
	var match func(element, at int)
	match = func(element, at int) {
		if element == len(elements) {
			ends[at] = true
			return
		}
		for i := at; i < len(word) && (i == at || elements[element].gap); i++ {
			if elements[element].set.Has(int(word[i])) {
				match(element+1, i+1)
			}
		}
	}
	match(0, 0)
	return len(ends), ends[len(word)]
}

func naiveHolds(p pattern, word []uint8) bool {
	count, atEnd := naiveEnds(p.elements, slices.DeleteFunc(slices.Clone(word), func(s uint8) bool { return p.skip.Has(int(s)) }))
	switch {
	case !p.open:
		return atEnd
	case p.modulus > 0:
		return count%p.modulus == p.times
	case p.exactly:
		return count == p.times
	}
	return count >= p.times
}

func TestMatcherAndTableAgreeWithANaiveMatch(t *testing.T) {
	rng := at.Rand(1)
	c := corpus.New(ct.Matching("ab").Sample(append(ct.Words(rng, "abcd", 150, 0, 12), ct.Words(rng, "abcd", 3, 60, 70)...)))
	s := New(c, 1)
	climber := s.newClimber(s.model)
	var p pattern
	for i := range 600 { // a random walk over the edits
		choices := climber.seeds(allEdits)
		if i%6 > 0 {
			choices = climber.neighbours(p, allEdits)
		}
		p = choices[rng.IntN(len(choices))]
		if len(p.elements) > 5 {
			continue
		}
		holds, compiled := s.data.test(p).holds, p.table(c.Symbols())
		for i, word := range s.data.words {
			if want := naiveHolds(p, word); holds.has(i) != want || compiled.Run(word) == 1 != want {
				t.Fatalf("%+v on %v: matched %v, compiled %d, want %v", p, word, holds.has(i), compiled.Run(word), want)
			}
		}
	}
}

func learn(t *testing.T, examples *sample.Snapshot, shrink bool) (*automaton.Automaton, string) {
	c := corpus.New(examples)
	s := New(c, 1)
	m := work.NewMeter(t.Context()).Part(200_000_000)
	s.Run(m)
	tree := s.Tree()
	if shrink {
		tree = s.Shrink(m, tree, table.NewShares(c))
	}
	return tree.Table.Automaton(examples, &c.Alphabet), tree.Describe(&c.Alphabet, examples.Outputs())
}

func TestFindsAndSaysTheRule(t *testing.T) {
	for _, test := range []struct {
		language    ct.Language
		characters  string
		least, most int
		phrases     []string
	}{
		{func(w string) bool { return !strings.Contains(w, "abba") && strings.Count(w, "c") >= 3 }, "abc", 5, 30, []string{"no abba", ", and ", "at least three c"}},
		{ct.Matching("abcab"), "abc", 150, 300, []string{"contains abcab"}},
		{ct.Matching("a.*b.*c|^e"), "abcde", 4, 14, []string{"contains a…b…c", ", or ", "starts with e"}},
		{ct.Matching("a[def]*a"), "abcdef", 4, 20, []string{"contains aa ignoring [def]"}},
		{ct.Matching(`^[^@]*@[^@]*$`), "abcdef@", 2, 15, []string{"exactly one ‘@’"}},
		{ct.Matching(`[0-9]$`), "0123456789abcdefghijklmno", 2, 9, []string{"ends with [0-9]"}},
		{func(w string) bool { return strings.Count(w, "b")%2 == 0 }, "abc", 5, 30, []string{"an even number of b"}},
	} {
		rng := at.Rand(1)
		a, description := learn(t, test.language.Sample(ct.Words(rng, test.characters, 700, test.least, test.most)), false)
		if wrong := test.language.Wrong(a, ct.Words(rng, test.characters, 500, 0, 2*test.most)); len(wrong) > 0 {
			t.Errorf("%q has %q wrong", description, wrong[0])
		}
		rest := description
		for _, phrase := range test.phrases {
			rest = strings.Replace(rest, phrase, "", 1)
		}
		if rest != "" || len(description) != len(strings.Join(test.phrases, "")) {
			t.Errorf("got %q, want %q", description, test.phrases)
		}
	}
}

func TestShrinkingFindsWhatNoLabelShows(t *testing.T) {
	const characters = "abcdefghijklmnopqrstuvwxyz"
	rng := at.Rand(1)
	words := ct.Words(rng, characters, 400, 12, 12)
	for i, word := range words[:200] {
		at := rng.IntN(8)
		words[i] = word[:at] + "hello" + word[at+5:]
	}
	examples := ct.Matching("hello").Sample(words)
	if _, description := learn(t, examples, false); description == "contains hello" {
		t.Fatal("the labels show it")
	}
	if _, description := learn(t, examples, true); description != "contains hello" {
		t.Errorf("got %q", description)
	}
}

func TestDescribesTheClassesOfAMooreMachine(t *testing.T) {
	store := sample.New(automaton.Moore, false)
	names := map[rune]string{'a': "open", 'b': "read all", 'c': "close"}
	for _, text := range ct.Words(at.Rand(1), "abc", 300, 3, 12) {
		var word []automaton.Symbol
		for _, r := range text {
			word = append(word, store.Symbol(names[r]))
		}
		class := "ok"
		if strings.Contains(text, "cb") {
			class = "late"
		}
		store.Add(word, store.Output(class), 0)
	}
	const want = `late: contains ‘close "read all"’; ok: no ‘close "read all"’`
	if _, description := learn(t, store.Snapshot(), false); description != want {
		t.Errorf("got %s", description)
	}
}

func (b bitset) has(i int) bool { return b[i/64]>>(i%64)&1 == 1 }
