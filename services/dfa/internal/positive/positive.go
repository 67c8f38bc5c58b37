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
)

// Options adjust a learner.
type Options struct {
	// Budget, unless it is nil, bounds the search and is charged with it. When it ends, a
	// learner makes no new state and tries no wider window, and so finishes in linear time.
	Budget *work.Meter
	// Drawn says that the words were drawn independently, so that every repeat is evidence.
	Drawn bool
}

// Result is an acceptor with frequencies, and how it was found.
type Result struct {
	Automaton *automaton.Automaton
	K         int // the window's length if the language is k-testable by construction, else 0
	// AllWords, from Learn, says that the sample holds all short words, so that the language is that of all words.
	AllWords bool
}

// Learn returns an automaton for a k-testable language, for Alergia's, or for one that
// the sample lists, whichever is most probable given the sample. It is minimal unless
// further states explain the frequencies far better.
//
// No learner identifies every regular language from positives, and this one is
// only certain to converge on the language of all words.
func Learn(ctx context.Context, examples *sample.Snapshot, options Options) (Result, error) {
	t, err := newTree(ctx, examples, options)
	if err != nil {
		return Result{}, err
	}
	allWords := t.holdsAllShortWords()
	r, err := t.choose(ctx, allWords)
	r.AllWords = allWords
	return r, err
}

// choose runs the learners that suit the sample, and returns the most probable result.
func (t *tree) choose(ctx context.Context, allWords bool) (Result, error) {
	meter := work.NewMeter(ctx)
	if allWords && !t.weighted { // a list has no frequencies to explain
		return t.result(meter, t.testable(meter, t.budget, 1, 1).Automaton, 1)
	}
	learners := t.learners()
	candidates := make([]candidate, len(learners))
	var parts []*work.Meter
	for range learners {
		parts = append(parts, t.budget.Part(t.budget.Left()/int64(len(learners))))
	}
	parallel.For(parallel.Workers(), len(learners), func(_, i int) { candidates[i] = learners[i](work.NewMeter(ctx), parts[i]) })
	t.budget.Join(parts...)
	best := likeliest(candidates...)
	if allWords {
		all := t.testable(meter, t.budget, 1, 1)
		best.Result, best.logPosterior = all.Result, all.logPosterior
	}
	switch {
	case meter.Done() || !t.paysToRefine(best):
		return t.result(meter, best.Automaton, best.K)
	case best.found.K > 0 && !allWords: // a Markov chain, whose language had lost only for want of its states
		return t.result(meter, best.found.Automaton, best.found.K)
	}
	return t.result(meter, t.product(meter, best.Automaton, best.found.Automaton), best.K)
}

// learners returns the ways to a candidate that suit the sample, simplest first.
func (t *tree) learners() (learners []func(meter, budget *work.Meter) candidate) {
	widest, ways := largeK, []mergeParams{t.params()}
	if t.small() {
		widest, ways = MaxK, paramSets
	}
	learners = append(learners, func(meter, budget *work.Meter) candidate { return t.testable(meter, budget, 1, widest) })
	for _, params := range ways {
		learners = append(learners, func(meter, budget *work.Meter) candidate { return t.rate(t.alergia(meter, budget, params), 0) })
	}
	return append(learners, func(meter, _ *work.Meter) candidate { return t.rate(t.listed(meter), 0) })
}

// candidate is a language, as its minimal automaton with the words'
// weights. Rating that, and not the automaton as it was found, gives no credit for
// states that only fit the frequencies better.
type candidate struct {
	Result
	logPosterior float64
	// The automaton as it was found.
	found          Result
	foundPosterior float64
}

// rate takes a trim automaton that counts the weights of words, or nil.
func (t *tree) rate(a *automaton.Automaton, k int) candidate {
	if a == nil {
		return candidate{logPosterior: math.Inf(-1), foundPosterior: math.Inf(-1)}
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
	return candidate{Result{Automaton: minimal, K: k}, t.logPosterior(minimal), Result{Automaton: a, K: k}, t.logPosterior(a)}
}

// likeliest returns the first of the most probable candidates, but as found the
// automaton that is most probable so.
func likeliest(candidates ...candidate) candidate {
	best := slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.logPosterior, b.logPosterior) })
	finest := slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.foundPosterior, b.foundPosterior) })
	best.found, best.foundPosterior = finest.found, finest.foundPosterior
	return best
}
