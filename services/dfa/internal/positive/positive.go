// Package positive learns from the positive examples of a sample alone.
//
// Without negatives nothing forbids a merge, so these learners ask instead which
// automaton makes the words probable. KTestable reads a language off the windows
// that occur, Alergia merges states that behave alike, and Learn takes whichever
// explains the sample best.
//
// Every result accepts every positive example and has frequencies. They count
// every repeat, while its shape follows the words' weights: see tree.weigh.
package positive

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// fewNodes is the size of a prefix tree up to which single decisions rest on so
	// little that it pays to merge with each of paramSets, and to try every window.
	fewNodes = 1 << 10
	// largeK is the widest window tried on a larger tree. Merging finds what a wider
	// one forbids, and otherwise it fits the frequencies while forbidding nothing.
	largeK = 2
	// Learn gives up merging after so much work. On random words merging can go on
	// promoting nodes, at a cost that grows with the square of their number.
	leastMergeSteps     = 200_000_000
	mergeStepsPerPrefix = 100
)

// Result is an acceptor with frequencies, and how it was found.
type Result struct {
	Automaton *automaton.Automaton
	K         int // the window's length if the language is k-testable by construction, else 0
}

// Learn returns the minimal automaton of a k-testable language, of Alergia's, or of
// one that the sample lists, whichever is most probable given the sample.
//
// No learner identifies every regular language from positives, and this one is
// only certain to converge on the language of all words.
func Learn(ctx context.Context, examples *sample.Snapshot) (Result, error) {
	t, err := newTree(ctx, examples)
	if err != nil {
		return Result{}, err
	}
	meter := work.NewMeter(ctx)
	if t.holdsAllShortWords() {
		return t.result(meter, t.testable(meter, 1, 1).Automaton, 1)
	}
	learners := t.learners()
	candidates := make([]candidate, len(learners))
	parallel.For(parallel.Workers(), len(learners), func(_, i int) { candidates[i] = learners[i](work.NewMeter(ctx)) })
	best := likeliest(candidates...)
	return t.result(meter, best.Automaton, best.K)
}

// learners returns the ways to a candidate that suit the sample, simplest first.
func (t *tree) learners() (learners []func(*work.Meter) candidate) {
	widest, ways := largeK, paramSets[:1]
	if t.small() {
		widest, ways = MaxK, paramSets
	}
	learners = append(learners, func(meter *work.Meter) candidate { return t.testable(meter, 1, widest) })
	mergeSteps := leastMergeSteps + mergeStepsPerPrefix*int64(len(t.symbols))
	for _, params := range ways {
		learners = append(learners, func(meter *work.Meter) candidate { return t.rate(t.alergia(meter.Part(mergeSteps), params), 0) })
	}
	return append(learners, func(meter *work.Meter) candidate { return t.rate(t.listed(meter), 0) })
}

// candidate is a language, as its minimal automaton with the words'
// weights. Rating that, and not the automaton as it was found, gives no credit for
// states that only fit the frequencies better.
type candidate struct {
	Result
	logPosterior float64
}

// rate takes a trim automaton that counts the weights of words, or nil.
func (t *tree) rate(a *automaton.Automaton, k int) candidate {
	if a == nil {
		return candidate{logPosterior: math.Inf(-1)}
	}
	minimal := a.Minimise()
	minimal.EdgeCounts, minimal.StopCounts = make([]uint64, len(minimal.Edges)), make([]uint64, minimal.States())
	// States are numbered breadth first, so each has its image before its turn,
	// and a state has the same transitions as its image.
	image := make([]automaton.State, a.States())
	for q, stops := range a.StopCounts {
		minimal.StopCounts[image[q]] += stops
		for i, e := range a.Out(automaton.State(q)) {
			edge := int(minimal.First[image[q]]) + i
			minimal.EdgeCounts[edge] += a.EdgeCounts[int(a.First[q])+i]
			image[e.To] = minimal.Edges[edge].To
		}
	}
	return candidate{Result{minimal, k}, t.logPosterior(minimal)}
}

// likeliest returns the first of the most probable candidates.
func likeliest(candidates ...candidate) candidate {
	return slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.logPosterior, b.logPosterior) })
}
