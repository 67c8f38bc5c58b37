// Package noise learns from examples of which some are labelled wrongly.
//
// Every example votes for its label, as often as it came, and no automaton has to
// agree with all votes. The best one is the one with the shortest description:
// the bits of the automaton, and the bits that say which votes it overrules.
//
// Package search looks for it, on evidence that weighs labels where EDSM demands
// them. The consistent learners' automaton competes too, so that tolerating noise
// costs little when there is none.
package noise

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/search"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/trust"
)

const (
	// The evidence assumes a rate of noise in this range.
	leastRate, mostRate = 0.001, 0.45
	// ownErrors is the share of an unfinished search's errors that is put down to the automaton.
	ownErrors = 0.2
	// A search ends after so many rounds in vain: if its result is strong, and if
	// its beam is wider than it needs to be.
	strongRounds, roomyRounds = 3, 8
	// With a strong result, one round in vain is enough if it took this much work.
	strongWork = 1000
	// The default budget, in units of work.
	leastWork, workPerExample = 50, 3
	// A greedy pass is given up after leastWork and these steps for each labelled
	// prefix: several times what it takes to find a machine of 500 states.
	greedySteps = 10_000
	// consistentReds is the size past which a consistent automaton is taken to memorise noise.
	consistentReds = 1500
)

// Result is a minimal automaton, and how it stands to the sample.
type Result struct {
	Automaton *automaton.Automaton
	Suspects  []int // the indices of the examples that it disagrees with, in order
	Trust     trust.Assessment
}

// Learn searches for the automaton that best explains a sample in which each
// label is wrong with about the given probability, between 0 and 0.5. It ends when
// the result is convincing, the budget is spent or the context ends, and fails
// only if that is before the prefix tree is built. Each better result goes to
// better, which may be nil.
//
// The default budget grows with the distinct examples, up to anytime's default.
func Learn(ctx context.Context, examples *sample.Snapshot, rate float64, options anytime.Options, better func(Result)) (Result, error) {
	if options.Budget == (anytime.Budget{}) {
		options.Budget.Work = min(leastWork+workPerExample*uint64(examples.Len()), anytime.DefaultWork)
	}
	limited, meter, cancel := anytime.Start(ctx, options)
	defer cancel()
	h, err := merge.New(ctx, examples, merge.Options{Weights: true, Edges: true})
	if err != nil {
		return Result{}, err
	}
	l := &learner{ctx: limited, meter: meter, examples: examples, tree: newTree(h, rate)}
	l.evidence, l.rng = newEvidence(h, l.tree), rand.New(rand.NewPCG(options.Seed, 0))
	l.tree.traces = newTraces(limited, l.evidence)
	first := l.tree.constant()
	l.track = search.NewTrack(limited, meter, l.rng, l.evidence, first, l.adopt)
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
	ctx      context.Context
	meter    *anytime.Meter
	rng      *rand.Rand
	better   func(Result)
	examples *sample.Snapshot
	tree     *tree
	evidence *evidence
	track    *search.Track
	agreeing *automaton.Automaton // the default learner's, if it was run

	best    *automaton.Automaton
	wrong   float64 // the votes that it overrules
	trust   trust.Assessment
	adopted uint64 // the work spent when it was found
}

func (l *learner) run() {
	l.greedy(l.tree.rate)
	if l.trust.Level != trust.Strong || l.wrong < (1-ownErrors)*l.tree.rate*l.tree.total {
		l.otherStarts()
	}
	for backing := 1; l.tree.traces != nil && backing <= mostBacking && !l.meter.Done(); backing++ {
		l.tree.traces.sift(l.ctx, backing, l.track.Offer)
		l.meter.Spend(siftSteps*uint64(len(l.tree.entries)), "sifting the traces")
	}
	for round := 0; !l.meter.Done() && !l.settled(); round++ {
		measured := l.wrong / max(l.tree.total, 1)
		if round%2 == 0 {
			l.assume(min(l.tree.rate, measured))
		} else {
			l.assume((1 - ownErrors) * measured)
		}
		l.track.Round()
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

// assume sets the rate of noise under which merges are weighed. Costs keep to the stated rate.
func (l *learner) assume(rate float64) {
	*l.evidence.channel = newChannel(l.tree, min(max(rate, leastRate), mostRate))
}

func (l *learner) greedy(rate float64) {
	l.assume(rate)
	before := l.evidence.Steps()
	prior := l.evidence.Prior(l.rng, math.MaxInt32)
	if a := search.Greedy(l.ctx, l.evidence, prior, leastWork*anytime.StepsPerUnit+greedySteps*uint64(l.tree.labelled)); a != nil {
		l.track.Offer(a)
	}
	l.meter.Spend(uint64(l.evidence.Steps()-before), "merging on the votes")
}

// consistent offers the default learner's automaton, unless EDSM shows that it
// would be huge. Its work is not counted.
func (l *learner) consistent() {
	if l.tree.labelled > consistentReds {
		h, err := merge.New(l.ctx, l.examples, merge.Options{Weights: true})
		if err != nil {
			return
		}
		var limit atomic.Int32
		limit.Store(consistentReds)
		h.LimitReds(&limit)
		if errors.Is(merge.EDSM(l.ctx, h), merge.ErrTooLarge) {
			return
		}
	}
	if found, err := search.Auto(l.ctx, l.examples, nil); err == nil {
		l.agreeing = found.Automaton
		l.track.Offer(l.agreeing)
	}
}

func (l *learner) adopt(a *automaton.Automaton) {
	r := l.tree.run(a)
	l.best, l.wrong, l.trust, l.adopted = a, l.tree.errors(r), l.tree.assess(r), l.meter.Work()
	if l.better != nil {
		l.better(l.result())
	}
}

// settled reports whether further rounds are unlikely to find a better automaton.
func (l *learner) settled() bool {
	if l.trust.Level == trust.Strong {
		return l.wrong == 0 || l.track.Vain() >= strongRounds || l.track.Vain() > 0 && l.meter.Work() > l.adopted+strongWork
	}
	return l.track.Roomy() && l.track.Vain() >= roomyRounds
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
