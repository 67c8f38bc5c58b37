package source

// A Mealy sample with only the last output of each word classifies words, as a Moore
// sample does. So it goes to the sources for labelled words.

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

func onlyLastOutputs(examples *sample.Snapshot) bool {
	if examples.Kind() != automaton.Mealy {
		return false
	}
	for example := range examples.All() {
		for length := range example.Labels() {
			if length < len(example.Word) {
				return false
			}
		}
	}
	return true
}

// asMoore returns the job of learning a Moore machine, whose candidates go to a Mealy machine's job.
func asMoore(job Job) Job {
	store := job.Sample.Empty(automaton.Moore)
	for example := range job.Sample.All() {
		for _, output := range example.Labels() {
			store.Add(example.Word, output, 0)
		}
	}
	offer := func(c score.Candidate) { job.Offer(score.Candidate{Automaton: toMealy(c.Automaton), Bits: c.Bits}) }
	return Job{Sample: store.Snapshot(), Strong: job.Strong, Seed: job.Seed, Merge: job.Merge, Offer: offer}
}

// toMealy gives each transition the output of the state that it enters.
func toMealy(moore *automaton.Automaton) *automaton.Automaton {
	d := moore.Draft()
	for i, t := range d.Transitions {
		d.Transitions[i].Output = moore.Labels[t.To]
	}
	d.Kind = automaton.Mealy
	d.Labels = slices.Repeat([]automaton.Label{automaton.None}, moore.States())
	return d.Build()
}
