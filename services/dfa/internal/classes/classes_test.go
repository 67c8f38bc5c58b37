package classes

import (
	"slices"
	"strconv"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	ct "github.com/conjecture-lab/conjecture/services/dfa/internal/corpus/corpustest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

func find(t *testing.T, examples *sample.Snapshot, want Partition) {
	t.Helper()
	partitions := Find(work.NewMeter(t.Context()), examples)
	if !slices.ContainsFunc(partitions, func(p Partition) bool { return slices.Equal(p, want) }) {
		t.Fatalf("got %v, want %v", partitions, want)
	}
	// The prefix tree of the projection, lifted, has every label of the sample.
	h, err := merge.New(t.Context(), want.Project(examples), merge.Options{})
	if err != nil {
		t.Fatal(err)
	}
	lifted := want.Lift(h.Automaton(), examples.Alphabet())
	for example := range examples.All() {
		labels := lifted.RunPrefixes(nil, example.Word)
		for length, label := range example.Labels() {
			if labels[length] != label {
				t.Fatalf("%v has label %d after %d symbols", example.Word, labels[length], length)
			}
		}
	}
}

func TestClassesMayCutAcrossKinds(t *testing.T) {
	examples := ct.Matching("^[1ac][^1ac]").Sample(ct.Words(at.Rand(1), "123abcd", 1500, 2, 4))
	find(t, examples, Partition{0, 1, 1, 0, 1, 0, 1})
}

func TestClassesOfMachinesWithOutputs(t *testing.T) {
	for _, kind := range []automaton.Kind{automaton.Mealy, automaton.Moore} {
		store := sample.New(kind, false)
		for _, text := range ct.Words(at.Rand(1), "abcdef", 200, 5, 10) {
			var word, outputs []int32
			vowels := 0
			for _, r := range text {
				if r == 'a' || r == 'e' {
					vowels++
				}
				word = append(word, store.Symbol(string(r)))
				outputs = append(outputs, store.Output(strconv.Itoa(vowels%3)))
			}
			store.AddTrace(word, outputs, 0)
		}
		find(t, store.Snapshot(), Partition{0, 1, 1, 1, 0, 1})
	}
}

func TestAContradictionHasNoProjection(t *testing.T) {
	if (Partition{0, 0, 1}).Project(ct.Matching("a").Sample([]string{"ac", "bc"})) != nil {
		t.Error("got one")
	}
}
