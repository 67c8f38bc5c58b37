// Package noise learns from examples of which some are labelled wrongly.
//
// Every example votes for its label, as often as it came, and no automaton has to
// agree with all votes. The best one is the one with the shortest description:
// the bits of the automaton, and the bits that say which votes it overrules.
//
// Package beam looks for it, on evidence that weighs labels where EDSM demands
// them. The candidates of package source compete too, and so does the automaton of plain
// merging, so that tolerating noise costs little when there is none.
package noise

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/auto"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/beam"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/source"
)

const (
	// The evidence assumes a rate of noise in this range.
	leastRate, mostRate = 0.001, 0.45
	// ownErrors is the share of an unfinished search's errors that is put down to the automaton.
	ownErrors = 0.2
	// A search ends after so many rounds in vain: if its result is strong, and if
	// its beam is wider than it needs to be.
	strongRounds, exhaustiveRounds = 3, 8
	// With a strong result, one round in vain is enough if it took this much work.
	strongWork = 1000 * work.StepsPerUnit
	// Unless the sample is sparse, the other sources wait until after this round of the beam.
	sourcesRound = 2
	// The default budget, in units of work.
	leastWork, workPerExample = 50, 3
	// A greedy pass is given up after leastWork and these steps for each labelled
	// prefix: several times what it takes to find a machine of 500 states.
	greedySteps = 10_000
)

// Result is a minimal automaton, and how it stands to the sample.
type Result struct {
	Automaton *automaton.Automaton
	Suspects  []int // the indices of the examples that it disagrees with, in order
	Trust     trust.Assessment
}

// Options configure a run. Progress may be nil.
type Options struct {
	Rate     float64 // about how often a label is wrong, between 0 and 0.5
	Budget   work.Budget
	Seed     uint64
	Progress func(work.Progress)
}

// Learn searches for the automaton that best explains a sample in which some
// labels are wrong. It ends when
// the result is convincing, the budget is spent or the context ends, and fails
// only if that is before the prefix tree is built. Each better result goes to
// better, which may be nil.
//
// The default budget grows with the distinct examples, up to work.DefaultWork.
func Learn(ctx context.Context, examples *sample.Snapshot, options Options, better func(Result)) (Result, error) {
	if options.Budget == (work.Budget{}) {
		options.Budget.Work = min(leastWork+workPerExample*uint64(examples.Len()), work.DefaultWork)
	}
	meter, cancel := work.Start(ctx, options.Budget, options.Progress)
	defer cancel()
	h, err := merge.New(ctx, examples, merge.Options{Weights: true, Edges: true})
	if err != nil {
		return Result{}, err
	}
	l := &learner{meter: meter, examples: examples, tree: newTree(h, options.Rate)}
	l.evidence = newEvidence(h, l.tree)
	l.rng = rand.New(rand.NewPCG(options.Seed, 0))
	l.tree.traces = newTraces(meter.Context(), l.evidence)
	first := l.tree.constant()
	l.search = beam.NewSearch(meter, l.rng, l.evidence, first, l.adopt)
	l.adopt(first)
	l.better = better // the constant automaton is not worth announcing
	l.run()
	// Giving up on a sample is a short description of it, but no use to anybody.
	if l.agreeing != nil && l.wrong > max(l.tree.plausiblyWrong(), l.tree.mostWrong()) {
		l.adopt(l.agreeing)
	}
	return l.result(), nil
}

type learner struct {
	meter    *work.Meter
	rng      *rand.Rand
	better   func(Result)
	examples *sample.Snapshot
	tree     *tree
	evidence *evidence
	search   *beam.Search
	agreeing *automaton.Automaton // that of plain merging, if it was run

	best    *automaton.Automaton
	wrong   float64 // the votes that it overrules
	trust   trust.Assessment
	adopted int64 // the steps spent when it was found
}

func (l *learner) run() {
	sparse := auto.Sparse(l.examples)
	if sparse {
		l.sources()
	}
	l.greedy(l.tree.rate)
	if l.trust.Level != trust.Strong || l.wrong < (1-ownErrors)*l.tree.rate*l.tree.total {
		l.otherStarts()
	}
	for backing := 1; l.tree.traces != nil && backing <= mostBacking && !l.meter.Done(); backing++ {
		l.meter.Stage("sifting the traces")
		l.tree.traces.sift(l.meter, backing, l.search.Offer)
		l.meter.Spend(siftSteps * len(l.tree.links))
	}
	for round := 0; !l.meter.Done() && !l.settled(); round++ {
		measured := l.wrong / max(l.tree.total, 1)
		if round%2 == 0 {
			l.assume(min(l.tree.rate, measured))
		} else {
			l.assume((1 - ownErrors) * measured)
		}
		l.search.Round()
		if round == sourcesRound && !sparse && l.trust.Level != trust.Strong {
			l.sources()
		}
	}
}

// otherStarts allows for a stated rate that is only a guess.
func (l *learner) otherStarts() {
	l.consistent()
	for _, factor := range []float64{2, 0.5} {
		if !l.meter.Done() && (l.trust.Level != trust.Strong || l.wrong > 0) {
			l.greedy(factor * l.tree.rate)
		}
	}
}

// sources offers the candidates of package source, which need not agree with every
// example. They get half of the work that is left, at most.
func (l *learner) sources() {
	part := l.meter.Part(min(source.Work(l.examples), l.meter.Left()/2))
	source.Run(part, source.Job{Sample: l.examples, Seed: l.rng.Uint64(), Merge: auto.Merge, Offer: func(c score.Candidate) {
		l.search.Offer(c.Automaton.Minimise())
	}})
	l.meter.Join(part)
}

// assume sets the rate of noise under which merges are weighed. Costs keep to the stated rate.
func (l *learner) assume(rate float64) {
	*l.evidence.channel = newChannel(l.tree, min(max(rate, leastRate), mostRate))
}

func (l *learner) greedy(rate float64) {
	l.assume(rate)
	prior := l.evidence.Prior(l.rng, math.MaxInt32)
	l.meter.Stage("merging on the votes")
	part := l.meter.Part(l.passSteps())
	if a := beam.Greedy(part, l.evidence, prior); a != nil {
		l.search.Offer(a)
	}
	l.meter.Join(part)
}

func (l *learner) passSteps() int64 {
	return leastWork*work.StepsPerUnit + greedySteps*int64(l.tree.labelled)
}

// consistent offers the automaton of plain merging, unless that takes longer than a
// greedy pass may. Its work is not counted.
func (l *learner) consistent() {
	l.agreeing = auto.Merge(work.NewMeter(l.meter.Context()).Part(l.passSteps()), l.examples)
	if l.agreeing != nil {
		l.search.Offer(l.agreeing)
	}
}

func (l *learner) adopt(a *automaton.Automaton) {
	r := l.tree.run(a)
	l.best = a
	l.wrong = l.tree.errors(r)
	l.trust = l.tree.assess(r)
	l.adopted = l.meter.Spent()
	if l.better != nil {
		l.better(l.result())
	}
}

// settled reports whether further rounds are unlikely to find a better automaton.
func (l *learner) settled() bool {
	if l.trust.Level == trust.Strong {
		return l.wrong == 0 || l.search.Stalled() >= strongRounds || l.search.Stalled() > 0 && l.meter.Spent() > l.adopted+strongWork
	}
	return l.search.Exhaustive() && l.search.Stalled() >= exhaustiveRounds
}

func (l *learner) result() Result {
	r := Result{Automaton: l.best, Trust: l.trust}
	run := l.tree.run(l.best)
	for example, path := range l.evidence.h.Paths() {
		for length, label := range example.Labels() {
			if run.label(path[length]) != label {
				r.Suspects = append(r.Suspects, example.Index)
				break
			}
		}
	}
	slices.Sort(r.Suspects)
	return r
}
