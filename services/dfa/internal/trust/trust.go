// Package trust estimates how well an automaton does on words that it has not seen.
//
// Agreeing with the sample shows nothing, for a large enough automaton agrees
// with any. Compressing it does. An automaton is believed as far as its
// description is shorter than the labels that it explains, or than the bits that
// it saves on the positive words by allowing few symbols in each state. What it
// cannot know is then taken off: after Good and Turing, a new word needs an unseen
// transition about as often as a word of the sample has one to itself.
//
// The constants are a logistic regression of test accuracy on these measures, over
// some 2,000 automata that four learners found for random and software-like
// targets. bench/search checks them on other problems.
package trust

import (
	"fmt"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Level is a coarse verdict.
type Level int

// The levels, in order.
const (
	Unknown Level = iota
	Weak
	Fair
	Strong
)

// The least estimated accuracy of each level.
const (
	fairAccuracy   = 0.9
	strongAccuracy = 0.97
)

const (
	// baseBits are added to every description, so that a handful of examples convinces of nothing.
	baseBits = 4
	// The log odds that an automaton is right, by its labels and by its words.
	labelBias, labelSlope, sizeSlope = 2.36, 3.42, 0.38
	wordBias, wordSlope              = -0.22, 1.78
	// lonelyWeight is how much of the share of lonely examples is lost.
	lonelyWeight = 0.63
	// An acceptor that its labels alone make this certain needs no closer look.
	certain = 0.9995
)

// Assessment is an estimate, not a proof.
type Assessment struct {
	// Accuracy is the expected accuracy on new words like the sample's, with both
	// labels of an acceptor weighing the same. It is 0 if there is no estimate.
	Accuracy float64
	Level    Level
	Reason   string // one line, for people
}

// Assess judges a trimmed automaton that agrees with a sample and has its
// alphabet. It takes at most one pass over the sample's distinct prefixes.
func Assess(examples *sample.Snapshot, a *automaton.Automaton) Assessment {
	if !a.Deterministic() {
		return Assessment{Reason: "there is no estimate for a non-deterministic automaton"}
	}
	size := Describe(a) + baseBits
	if a.Kind != automaton.Acceptor {
		return weigh(a, size, measure(examples, a))
	}
	positives := examples.Labelled(automaton.Accept)
	u := usage{labels: []int{examples.Len() - positives, positives}}
	switch {
	case examples.Len() == 0:
		return Assessment{Level: Weak, Reason: "there are no examples"}
	case positives == 0:
		return Assessment{Level: Weak, Reason: "no example is positive, so nothing shows what to accept"}
	case positives == examples.Len():
		return Assessment{Level: Weak, Reason: "no example is negative, so nothing shows what to reject"}
	case beliefByLabels(size, Information(u.labels)) < certain:
		u = measure(examples, a)
	}
	return weigh(a, size, u)
}

func beliefByLabels(size, labelBits float64) float64 {
	return logistic(labelBias + labelSlope*math.Log(max(labelBits, 1)/size) - sizeSlope*math.Log(size))
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func weigh(a *automaton.Automaton, size float64, u usage) Assessment {
	labelBits, wordBits := Information(u.labels), u.wordSaving(a)
	byLabels := beliefByLabels(size, labelBits)
	byWords := logistic(wordBias + wordSlope*math.Log((wordBits+1)/size))
	belief := 1 - (1-byLabels)*(1-byWords)
	known := 1 - lonelyWeight*u.lonelyShare()
	chance := u.chance(a.Kind)
	r := Assessment{Accuracy: chance + (1-chance)*belief*known, Level: Weak}
	if r.Accuracy >= strongAccuracy {
		r.Level = Strong
	} else if r.Accuracy >= fairAccuracy {
		r.Level = Fair
	}
	explained := fmt.Sprintf("%.0f bits of labels", labelBits)
	if byWords > byLabels && wordBits > size {
		explained = fmt.Sprintf("%.0f bits of the positive words", wordBits)
	}
	r.Reason = fmt.Sprintf("expect %s right on new words: a description of %.0f bits explains %s", percent(r.Accuracy), size, explained)
	switch {
	case r.Level == Strong:
	case known < belief:
		r.Reason += fmt.Sprintf(", but %d of %d examples go where no other does", u.lonely, u.examples)
	case belief < known/2:
		r.Reason += ", so it may only have memorised them"
	}
	return r
}

// chance returns the accuracy of guessing.
func (u usage) chance(kind automaton.Kind) float64 {
	const even = 0.5
	if kind == automaton.Acceptor {
		return even
	}
	total := 0
	for _, count := range u.labels {
		total += count
	}
	return min(float64(slices.Max(u.labels)+1)/float64(total+2), even)
}

func percent(accuracy float64) string {
	if accuracy >= 0.99 {
		return "over 99%"
	}
	return fmt.Sprintf("about %.0f%%", math.Floor(100*accuracy))
}
