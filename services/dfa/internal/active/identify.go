package active

// Guessing pays where transitions follow the prior. In a machine without such
// structure most guesses fail, and it is cheaper to identify each transition as
// an observation table does: by asking the same suffixes after all of them.

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// Guessing is given up after so many folds, if there have been fewer than
	// leastStepsPerFold steps for each that were not questions. Protocols have 3
	// and more, and large random machines less than 1.
	trialFolds        = 100
	leastStepsPerFold = 1.5
	// One suffix would not do: it cannot part two states that its first input joins.
	suffixCount = 2
)

// record is what tells whether guesses fail. It goes by the observations alone,
// so that observing them again comes to the same decision.
type record struct {
	folds   int
	unasked int        // steps that were observed, and not for a repair
	recent  [][]symbol // the last questions of repairs
}

func (r *record) posed(questions [][]symbol) {
	const kept = 8 * foresight
	r.recent = append(r.recent[max(len(r.recent)-kept, 0):], questions...)
}

func (r *record) observed(word []symbol, steps int) {
	if !slices.ContainsFunc(r.recent, func(question []symbol) bool { return hasPrefix(question, word) }) {
		r.unasked += steps
	}
}

func (r *record) guessesFail() bool {
	return r.folds >= trialFolds && float64(r.unasked) < leastStepsPerFold*float64(r.folds)
}

type identifier struct {
	basis    *basis
	rng      *rand.Rand
	suffixes [][]symbol
	asked    transition // all before it have had the suffixes
	checked  transition // all before it have been promoted, if they could be
}

func newIdentifier(b *basis, seed uint64) *identifier {
	i := &identifier{basis: b, rng: rand.New(rand.NewPCG(seed, 1))}
	for _, a := range i.rng.Perm(int(b.inputs))[:min(suffixCount, int(b.inputs))] {
		i.suffixes = append(i.suffixes, []symbol{symbol(a)})
	}
	return i
}

// questions promotes what the last answers have set apart, and returns the words
// for the transitions that are new since then.
func (i *identifier) questions(outputs int) (words [][]symbol) {
	b := i.basis
	for ; i.checked < i.asked; i.checked++ {
		b.promote(i.checked)
	}
	if i.asked == b.transitions() {
		return nil
	}
	// The outputs of a suffix must be able to tell apart the states that are to come,
	// of which there may be one for each transition, but are seldom a quarter as many.
	length := math.Log(float64(b.transitions())/4) / math.Log(float64(max(outputs, 2)))
	for s, suffix := range i.suffixes {
		for float64(len(suffix)) < length {
			suffix = append(suffix, i.rng.Int32N(b.inputs))
		}
		i.suffixes[s] = suffix
		for q := range b.nodes {
			words = append(words, b.from(state(q), suffix))
		}
		for t := i.asked; t < b.transitions(); t++ {
			words = append(words, b.through(t, suffix))
		}
	}
	i.asked = b.transitions()
	return words
}
