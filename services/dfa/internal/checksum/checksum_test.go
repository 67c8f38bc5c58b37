package checksum

import (
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	ct "github.com/conjecture-lab/conjecture/services/dfa/internal/corpus/corpustest"
)

func divisible(base, divisor int) ct.Language {
	return func(word string) bool {
		value := 0
		for _, digit := range word {
			value = (value*base + int(digit-'0')) % divisor
		}
		return value == 0
	}
}

func TestFindsChecksums(t *testing.T) {
	const digits = "0123456789"
	for name, language := range map[string]ct.Language{
		"digit sum":       divisible(1, 3),
		"divisible by 7":  divisible(10, 7),
		"not by 13":       func(word string) bool { return !divisible(10, 13)(word) },
		"after a prefix":  func(word string) bool { return divisible(10, 11)("35" + word) },
		"before a suffix": func(word string) bool { return divisible(10, 7)(word + "1") },
	} {
		rng := at.Rand(1)
		examples := language.Sample(ct.Words(rng, digits, 1200, 15, 25))
		c := corpus.New(examples)
		found, _ := Find(work.NewMeter(t.Context()), c)
		if found == nil {
			t.Errorf("%s: found none", name)
		} else if wrong := language.Wrong(found.Automaton(examples, &c.Alphabet), ct.Words(rng, digits, 500, 0, 40)); len(wrong) > 0 {
			t.Errorf("%s: %q is wrong", name, wrong[0])
		}
	}
}

func TestFindsNoneInRandomLabels(t *testing.T) {
	rng := at.Rand(1)
	coin := ct.Language(func(string) bool { return rng.IntN(2) == 0 })
	if found, _ := Find(work.NewMeter(t.Context()), corpus.New(coin.Sample(ct.Words(rng, "abc", 500, 15, 25)))); found != nil {
		t.Errorf("found %+v", found)
	}
}
