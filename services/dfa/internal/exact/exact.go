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

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/auto"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// If the proof is not done when it has spent searchAfter of the budget, it may
// never be. The default learner then gets searchShare of it, to lower the upper bound.
const searchAfter, searchShare = 0.05, 0.2

// announceEvery is the least work between two announcements of a lower bound.
const announceEvery = 100 * work.StepsPerUnit

// Options configure a run.
type Options struct {
	Budget   work.Budget // if zero, work.DefaultWork
	Seed     uint64
	Progress func(work.Progress) // may be nil
	// Complete counts the states that an automaton has once no transition is missing.
	Complete bool
}

// Result is the smallest consistent automaton found, trimmed. It counts as States,
// and none counts as less than LowerBound.
type Result struct {
	Automaton          *automaton.Automaton
	States, LowerBound int
	// Cut says that the budget ended before RPNI was done, which voids its guarantee.
	Cut bool
}

// Minimum reports whether the automaton is proven to be a smallest one.
func (r Result) Minimum() bool { return r.States == r.LowerBound }

// Learn starts from the automata of RPNI and EDSM, and replaces the smaller only by a
// yet smaller one. It ends when the bounds meet, the budget is spent or the context
// ends, and fails only if it has no automaton yet. Better results go to better, which
// may be nil.
func Learn(ctx context.Context, examples *sample.Snapshot, options Options, better func(Result)) (Result, error) {
	// The default budget is for the proof. It does not limit the start, as it would not limit EDSM.
	start, cancel := work.Start(ctx, options.Budget.Plus(merge.BriefSteps(examples)), options.Progress)
	defer cancel()
	if options.Budget == (work.Budget{}) {
		options.Budget.Work = work.DefaultWork
	}
	meter, cancel := work.Start(start.Context(), options.Budget, options.Progress)
	defer cancel()
	h, err := merge.New(ctx, examples, merge.Options{Weights: true})
	if err != nil {
		return Result{}, err
	}
	p := &proof{meter: meter, options: options, best: Result{States: math.MaxInt, LowerBound: 1}}
	p.solver = solver{h: h, complete: options.Complete, spend: p.spend}
	if err := p.begin(ctx, start); err != nil {
		return Result{}, err
	}
	p.better = better
	p.announce()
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
	meter    *work.Meter
	options  Options
	better   func(Result)
	solver   solver
	best     Result
	searched bool

	announced   Result
	announcedAt int64 // in steps
}

// begin offers the automata of RPNI, which wins a tie and so keeps its guarantee, and of
// EDSM. Each may take all that the meter allows.
func (p *proof) begin(ctx context.Context, m *work.Meter) error {
	m.Stage("merging states")
	rpni, edsm := p.solver.h.Clone(), p.solver.h.Clone()
	// An unfinished hypothesis agrees with the sample too.
	parallel.Do(
		func() { p.best.Cut = merge.RPNI(m.Part(work.Unlimited), rpni, nil, nil) != nil },
		func() { _ = merge.EDSM(m.Part(work.Unlimited), edsm) },
	)
	for _, h := range []*merge.Hypothesis{rpni, edsm} {
		a, err := h.Minimal(ctx)
		if err != nil {
			return err
		}
		p.offer(a)
	}
	if p.best.Automaton == nil { // both are too large to complete
		_, err := rpni.Automaton().Complete(ctx)
		return err
	}
	return nil
}

func (p *proof) announce() {
	p.announced = p.best
	p.announcedAt = p.meter.Spent()
	if p.better != nil {
		p.better(p.best)
	}
}

func (p *proof) offer(a *automaton.Automaton) {
	counted, err := a, error(nil)
	if p.options.Complete {
		counted, err = a.Complete(p.meter.Context())
	}
	if err == nil && counted.States() < p.best.States {
		p.best.Automaton = a
		p.best.States = counted.States()
		p.announce()
	}
}

func (p *proof) spend(steps int64) (goOn bool) {
	p.meter.Stage(fmt.Sprintf("the minimum is between %d and %d states", p.best.LowerBound, p.best.States))
	p.meter.Spend(int(steps))
	if p.best != p.announced && p.meter.Spent() >= p.announcedAt+announceEvery {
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
	share := work.Budget{
		Time: time.Duration(searchShare * float64(p.options.Budget.Time)),
		Work: uint64(searchShare * float64(p.options.Budget.Work)),
	}
	if share == (work.Budget{}) {
		return
	}
	// It fails only when the context has ended, which the meter will tell.
	_, _ = auto.Learn(p.meter.Context(), p.solver.h.Sample(), auto.Options{Budget: share, Seed: p.options.Seed, Found: p.offer})
	p.meter.Spend(int(share.Work * work.StepsPerUnit))
}
