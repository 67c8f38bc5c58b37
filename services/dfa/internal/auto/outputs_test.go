package auto

import (
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func TestPrefixesWithLastOutputsGiveWhatWholeTracesGive(t *testing.T) {
	for seed := range seeds(20) {
		rng := at.Rand(seed)
		const kind = automaton.Mealy
		target := at.Random(rng, at.Shape{Kind: kind, States: 8, Symbols: 4, Outputs: 3})
		whole := sample.New(kind, false)
		for _, name := range target.Alphabet {
			whole.Declare(name)
		}
		var prefixes []st.Word
		for _, word := range st.Uniform(rng, 4, 12, 25) {
			var outputs []automaton.Label
			for length := range len(word) + 1 {
				prefixes = append(prefixes, word[:length])
				if label := target.Run(word[:length]); label != automaton.None {
					outputs = append(outputs, whole.Output(target.Outputs[label]))
				}
			}
			whole.AddTrace(word, outputs, 0)
		}
		want := must(Learn(t.Context(), whole.Snapshot(), Options{}))
		got := must(Learn(t.Context(), st.Label(target, prefixes).Snapshot(), Options{}))
		if !got.Automaton.Equal(want.Automaton) || got.Trust != want.Trust {
			t.Errorf("seed %d: %s (%s), but whole traces give %s (%s)",
				seed, at.Format(got.Automaton), got.Trust.Reason, at.Format(want.Automaton), want.Trust.Reason)
		}
	}
}

func TestFindsAMealyMachineFromTheLastOutputsOfLongWords(t *testing.T) {
	// Its output is the number of a's so far, modulo 3.
	d := automaton.Draft{Kind: automaton.Mealy, Alphabet: at.Alphabet(12), Outputs: at.Alphabet(3), Labels: make([]automaton.Label, 3)}
	for q := range int32(3) {
		d.Transitions = append(d.Transitions, automaton.Transition{From: q, Symbol: 0, To: (q + 1) % 3, Output: (q + 1) % 3})
		for symbol := int32(1); symbol < 12; symbol++ {
			d.Transitions = append(d.Transitions, automaton.Transition{From: q, Symbol: symbol, To: q, Output: q})
		}
	}
	target, rng := d.Build(), at.Rand(1)
	words := make([]st.Word, 300)
	for i := range words {
		for range 20 + rng.IntN(10) {
			words[i] = append(words[i], rng.Int32N(12))
		}
	}
	got := must(Learn(t.Context(), st.Label(target, words).Snapshot(), Options{}))
	if !at.Equivalent(got.Automaton, target) {
		t.Errorf("got %d states", got.Automaton.States())
	}
}

func TestSessionsWithALabelAtEachStepAreNotMemorised(t *testing.T) {
	solved := 0
	for seed := range 4 {
		rng := at.Rand(seed)
		target := at.Random(rng, at.Shape{States: 8, Symbols: 5})
		var prefixes []st.Word
		for _, session := range st.Uniform(rng, 5, 20, 60) {
			for length := range session {
				prefixes = append(prefixes, session[:length+1])
			}
		}
		got := must(Learn(t.Context(), st.Label(target, prefixes).Snapshot(), units(300)))
		if st.Accuracy(got.Automaton, target, st.Uniform(rng, 5, 20, 500)) > 0.95 {
			solved++
		}
	}
	if solved < 3 {
		t.Errorf("%d of 4 are solved", solved)
	}
}
