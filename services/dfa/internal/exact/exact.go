// Package exact finds the smallest automaton that agrees with a sample.
//
// Size is the number of states as the user sees it. A missing transition rejects,
// so a rejecting sink is not counted. The smallest complete automaton, which has
// either as many states or one more, is a separate question that can be asked too.
//
// The problem is NP-hard. For each size in turn, a depth-first search tries every
// way to decide the blue nodes with no more red ones than that, in the manner of
// Lang's exbar. Each automaton is met once, since a state takes its name from the
// first node that reaches it. A size at which the search fails is ruled out for
// good, so a run that is cut short still proves a lower bound.
package exact

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/search"
)

// If the proof is not done when it has spent searchAfter of the budget, it may
// never be. Package search then gets searchShare of it, to lower the upper bound.
const searchAfter, searchShare = 0.05, 0.2

// announceEvery is the least work between two announcements of a lower bound.
const announceEvery = 100

// Options configure a run.
type Options struct {
	anytime.Options
	// Complete counts the states that an automaton has once no transition is missing.
	Complete bool
}

// Result is the smallest consistent automaton found, trimmed. It counts as States,
// and none counts as less than LowerBound.
type Result struct {
	Automaton          *automaton.Automaton
	States, LowerBound int
}

// Minimum reports whether the automaton is proven to be a smallest one.
func (r Result) Minimum() bool { return r.States == r.LowerBound }

// Learn starts from the default learner's automaton, which the budget does not
// limit, and replaces it only by a smaller one. It ends when the bounds meet, the
// budget is spent or the context ends, and fails only if it has no automaton yet.
// Better results go to better, which may be nil.
func Learn(ctx context.Context, examples *sample.Snapshot, options Options, better func(Result)) (Result, error) {
	limited, meter, cancel := anytime.Start(ctx, options.Options)
	defer cancel()
	first, err := search.Auto(ctx, examples, nil)
	if err != nil {
		return Result{}, err
	}
	h, err := merge.New(ctx, examples, merge.Options{Weights: true})
	if err != nil {
		return Result{}, err
	}
	p := &proof{ctx: limited, meter: meter, options: options, better: better, best: Result{States: math.MaxInt, LowerBound: 1}}
	p.solver = solver{h: h, complete: options.Complete, spend: p.spend}
	if options.Complete {
		if _, err := first.Automaton.Complete(); err != nil {
			return Result{}, err
		}
	}
	p.offer(first.Automaton)
	for !p.best.Minimum() && !meter.Done() {
		if found := p.solver.solve(p.best.LowerBound); found != nil {
			p.offer(found)
		} else if !p.solver.stopped {
			p.best.LowerBound++
		}
	}
	return p.best, nil
}

type proof struct {
	ctx      context.Context
	meter    *anytime.Meter
	options  Options
	better   func(Result)
	solver   solver
	best     Result
	searched bool

	announced   Result
	announcedAt uint64 // in work
}

func (p *proof) announce() {
	p.announced, p.announcedAt = p.best, p.meter.Work()
	if p.better != nil {
		p.better(p.best)
	}
}

func (p *proof) offer(a *automaton.Automaton) {
	counted, err := a, error(nil)
	if p.options.Complete {
		counted, err = a.Complete()
	}
	if err == nil && counted.States() < p.best.States {
		p.best.Automaton, p.best.States = a, counted.States()
		p.announce()
	}
}

func (p *proof) spend(steps uint64) (goOn bool) {
	p.meter.Spend(steps, fmt.Sprintf("the minimum is between %d and %d states", p.best.LowerBound, p.best.States))
	if p.best != p.announced && p.meter.Work() >= p.announcedAt+announceEvery {
		p.announce()
	}
	if !p.searched && p.meter.Fraction() > searchAfter {
		p.searched = true
		p.search()
	}
	return !p.meter.Done() && !p.best.Minimum()
}

// search looks for a smaller automaton. It is charged its share of the work in full.
func (p *proof) search() {
	share := p.options.Budget
	if share == (anytime.Budget{}) {
		share.Work = anytime.DefaultWork
	}
	share.Time, share.Work = time.Duration(searchShare*float64(share.Time)), uint64(searchShare*float64(share.Work))
	if share == (anytime.Budget{}) {
		return
	}
	// It fails only when the context has ended, which the meter will tell.
	_, _ = search.Search(p.ctx, p.solver.h.Sample(), nil, anytime.Options{Budget: share, Seed: p.options.Seed},
		func(r search.Result) { p.offer(r.Automaton) })
	p.meter.Spend(share.Work*anytime.StepsPerUnit, "searching for a smaller automaton")
}
