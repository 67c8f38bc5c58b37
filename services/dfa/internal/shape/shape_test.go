package shape

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	ct "github.com/conjecture-lab/conjecture/services/dfa/internal/corpus/corpustest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/positive"
)

func improve(t *testing.T, words []string) *automaton.Automaton {
	t.Helper()
	examples := ct.Matching("").Sample(words)
	plain, err := positive.Learn(t.Context(), examples, positive.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return Improve(work.NewMeter(t.Context()), examples, plain.Automaton)
}

func codes(rng *rand.Rand, n int) (words []string) {
	for range n {
		words = append(words, fmt.Sprintf("%c%c-%03d/%02x", 'A'+rng.IntN(8), 'A'+rng.IntN(8), rng.IntN(400), rng.IntN(256)))
	}
	return words
}

func TestFindsAFormatFromItsWordsAlone(t *testing.T) {
	format := ct.Matching(`^[A-H]{2}-[0-3][0-9]{2}/[0-9a-f]{2}$`)
	for seed := range 5 {
		rng := at.Rand(seed)
		a := improve(t, codes(rng, 70))
		if a == nil {
			t.Fatalf("seed %d: no shape", seed)
		}
		if wrong := format.Wrong(a, codes(rng, 200)); len(wrong) > 10 {
			t.Errorf("seed %d: %q are rejected", seed, wrong)
		}
		if wrong := format.Wrong(a, []string{"", "AB-123", "AB-923/0f", "A-123/0f", "AB-123/0f0", "Ab-123/0f", "AB-123/0fAB-123/0f"}); len(wrong) > 0 {
			t.Errorf("seed %d: %q are accepted", seed, wrong)
		}
	}
}

func TestAcceptsARareFormAmongManyWords(t *testing.T) {
	words := append(codes(at.Rand(1), 3000), "DD-1/1")
	a := improve(t, words)
	if a == nil {
		t.Fatal("no shape")
	}
	if wrong := ct.Matching("").Wrong(a, words); len(wrong) > 0 {
		t.Errorf("%q are rejected", wrong)
	}
}

func TestLeavesEventsThatAreNamedByCharactersAlone(t *testing.T) {
	const events = "0123456789abcdef"
	rng := at.Rand(1)
	words := make([]string, 300)
	for i := range words {
		for place := 0; len(words[i]) < 4 || rng.IntN(10) > 0; place += 1 + rng.IntN(2) {
			words[i] += string(events[place%len(events)])
		}
	}
	if a := improve(t, words); a != nil {
		t.Errorf("a shape of %d states wins", a.States())
	}
}
