// Package auto is the default learner. It tries cheap state merging first and, while
// the result is not strong, further sources of candidates. The shortest description
// of the sample wins (package score).
//
// One rule comes before the score: RPNI's automaton stands unless the sample is provably
// not characteristic for it. So any superset of a characteristic sample gives the
// target, and every regular language is identified in the limit.
//
// Work is counted in steps, so only a budget of time makes the result depend on the machine.
package auto

import (
	"context"
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/beam"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/source"
)

// The estimated accuracies that end a run: by default, and if it has a budget.
const enoughByDefault, enoughWithBudget = 0.99, 0.999

// Learner says where an automaton came from.
type Learner int

// The learners that can win.
const (
	ByRPNI Learner = iota
	ByEDSM
	BySource // one pass on walk evidence, or package source
	ByBeam
)

// Options configure a run. The functions may be nil.
type Options struct {
	Order  merge.Order // RPNI's
	Budget work.Budget // if zero, the work follows the sample's size
	Seed   uint64
	// Quick leaves little work for all but state merging, as suits a conjecture that
	// further examples will soon replace.
	Quick    bool
	Progress func(work.Progress)
	// Better hears that the best result has changed. Building it may take time, so it
	// gets a function that does, which any goroutine may call.
	Better func(func() Result)
	// Found hears of every automaton that agrees with the sample, best or not.
	Found func(*automaton.Automaton)
}

// Result is a minimal, trim automaton that agrees with the sample.
type Result struct {
	Automaton   *automaton.Automaton
	Learner     Learner
	Description string // its language in words, or empty
	Trust       trust.Assessment
	// Cut says that the budget ended before RPNI was done or ruled out, which voids its guarantee.
	Cut bool
	// Hurried says that Options.Quick may have changed the result.
	Hurried bool
}

// Learn returns the best result once it is convincing, the work is spent or the context
// ends. It fails only if the context ends before there is any.
func Learn(ctx context.Context, examples *sample.Snapshot, options Options) (Result, error) {
	if err := examples.Sort(ctx); err != nil {
		return Result{}, err
	}
	given := examples
	examples = examples.Joined()
	l := &learner{Options: options, ctx: ctx, given: given, examples: examples, plan: newPlan(examples, options)}
	m, cancel := l.plan.start(ctx, options)
	defer cancel()
	m.Stage("merging states")
	var err error
	l.race, err = newRace(ctx, m.Part(l.plan.merging), examples, options.Order, !l.plan.sourcesFirst)
	if err != nil {
		return Result{}, err
	}
	if l.race.agreed {
		return Result{Automaton: l.race.rpni.result, Trust: score.Assess(examples, l.race.rpni.result)}, nil
	}
	l.pool = &pool{examples: examples, better: options.Better, found: options.Found}
	l.rng = rand.New(rand.NewPCG(options.Seed, 0))
	return l.run(m)
}

// Merge is the cheap part of Learn: RPNI, EDSM and one pass on walk evidence. It returns
// nil if the meter stops them all.
func Merge(m *work.Meter, examples *sample.Snapshot) *automaton.Automaton {
	l := &learner{ctx: m.Context(), examples: examples, pool: &pool{examples: examples}, plan: newPlan(examples, Options{})}
	var err error
	l.race, err = newRace(l.ctx, m.Part(l.plan.merging), examples, nil, !l.plan.sourcesFirst)
	if err != nil {
		return nil
	}
	if !l.race.agreed {
		l.race.run(m, min(l.plan.merging, m.Left()/2))
	}
	l.offerMerged()
	l.walk(m)
	return l.pool.best().Automaton
}

type learner struct {
	Options
	ctx      context.Context // does not end with the budget
	given    *sample.Snapshot
	examples *sample.Snapshot // the given ones, joined into traces if they are their pieces
	plan     plan
	rng      *rand.Rand
	race     *race
	pool     *pool

	tree    *merge.Hypothesis // the prefix tree; nil until needed
	refuted bool              // the sample is provably not characteristic
	walks   beam.Evidence     // nil unless a pass on it has finished
}

func (l *learner) run(m *work.Meter) (Result, error) {
	l.race.run(m, l.plan.first)
	if l.Budget.Work > 0 {
		m = m.Part(l.Budget.Steps())
	}
	if !l.plan.sourcesFirst {
		l.race.run(m, l.plan.merging)
	}
	for steps := l.plan.first; l.mayBeCharacteristic() && l.race.rpni.h != nil && !m.Done(); steps *= 2 {
		l.race.runRPNI(m, steps)
	}
	if a := l.race.rpni.result; a != nil && !l.refuted {
		return l.standing(a), nil
	}
	l.offerMerged()
	if !l.plan.sourcesFirst {
		l.walk(m)
	}
	switch {
	case !l.convinced() || l.plan.sourcesFirst:
		l.sources(m, l.examples, l.plan.sources)
	case l.examples.Prefixes() <= manyPrefixes:
		l.sources(m, l.examples, min(l.plan.sources, max(m.Spent()/polishParts, l.plan.leastPolish)))
	}
	if l.given != l.examples && l.given.Kind() == automaton.Moore && !l.convinced() {
		l.sources(m, l.given, newPlan(l.given, l.Options).sources) // they may be classified words after all
	}
	if l.plan.sourcesFirst && l.pool.best().Trust.Level < trust.Strong {
		m.Stage("merging states")
		l.race.run(m, l.plan.merging)
		l.offerMerged()
		l.walk(m)
	}
	l.search(m)
	return l.result()
}

// convinced reports whether the best result leaves nothing to search for.
func (l *learner) convinced() bool { return l.pool.best().Trust.Accuracy >= l.plan.enough }

// prefixTree returns the tree before any merge, or nil if the context has ended.
func (l *learner) prefixTree() *merge.Hypothesis {
	if l.tree == nil {
		l.tree, _ = merge.New(l.ctx, l.examples, merge.Options{Weights: true})
	}
	return l.tree
}

// mayBeCharacteristic tests RPNI's decisions so far. A sample without a positive
// example is characteristic for the empty language.
func (l *learner) mayBeCharacteristic() bool {
	rpni := l.race.rpni
	if l.refuted || rpni.h == nil && rpni.result == nil { // EDSM has found a smaller automaton
		l.refuted = true
		return false
	}
	if l.examples.Kind() == automaton.Acceptor && l.examples.Labelled(automaton.Accept) == 0 {
		return true
	}
	tree := l.prefixTree()
	l.refuted = tree != nil && !tree.MayBeCharacteristic(work.NewMeter(l.ctx), rpni.decisions)
	return !l.refuted
}

// standing returns the result that the guarantee demands.
func (l *learner) standing(rpni *automaton.Automaton) Result {
	r := Result{Automaton: rpni, Learner: ByRPNI, Trust: score.Assess(l.examples, rpni)}
	if r.Trust.Level < trust.Strong && l.tree != nil && l.tree.Determines(work.NewMeter(l.ctx), l.race.rpni.decisions) {
		r.Trust = score.Determined(l.examples, r.Trust)
	}
	if l.Found != nil {
		l.Found(rpni)
	}
	return r
}

// offerMerged offers the automata that RPNI and EDSM have finished since the last call.
func (l *learner) offerMerged() {
	for learner, e := range []*entrant{ByRPNI: l.race.rpni, ByEDSM: l.race.edsm} {
		if e.result != nil && !e.offered {
			e.offered = true
			l.pool.offer(&l.pool.byLabels, l.pool.rateWithPruning(e.result, Learner(learner)))
		}
	}
}

// walk makes one pass on walk evidence, if the sample looks like traces of software.
func (l *learner) walk(m *work.Meter) {
	if l.convinced() || m.Done() || !l.pool.traces() {
		return
	}
	h, err := merge.New(m.Context(), l.examples, merge.Options{Edges: true})
	if err != nil {
		return
	}
	m.Stage("merging states on the positive words")
	e, part := beam.NewWalkEvidence(h), m.Part(l.plan.walking)
	a := beam.Greedy(part, e, beam.WalkPrior(beam.WalkStates))
	m.Join(part)
	if a != nil {
		l.walks = e
		l.pool.offer(&l.pool.byWalks, l.pool.rate(score.Candidate{Automaton: a}, BySource))
	}
}

// sources runs package source on a form of the sample, for so many steps at most.
func (l *learner) sources(m *work.Meter, examples *sample.Snapshot, steps int64) {
	if m.Done() {
		return
	}
	best, part := l.pool.best(), m.Part(steps)
	source.Run(part, source.Job{
		Sample: examples, Best: best.Automaton, Strong: best.Trust.Level == trust.Strong, Seed: l.rng.Uint64(), Merge: Merge,
		Offer: func(c score.Candidate) {
			l.pool.offer(&l.pool.bySources, l.pool.rate(c, BySource))
		},
	})
	m.Join(part)
}

// result falls back on an unfinished hypothesis, which agrees with the sample too.
func (l *learner) result() (Result, error) {
	var r Result
	if best := l.pool.best(); best.Automaton != nil {
		r = best.result(l.examples)
	} else {
		a, err := l.race.edsm.h.Minimal(l.ctx)
		if err != nil {
			return Result{}, err
		}
		r = Result{Automaton: a, Learner: ByEDSM, Trust: score.Unfinished}
	}
	r.Cut = !l.refuted
	r.Hurried = l.Quick && !l.convinced()
	return r, nil
}
