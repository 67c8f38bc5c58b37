package learn

import (
	"context"
	"sync"
	"time"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// A learner that was not asked to search keeps quiet for this long, so that a run of
	// ordinary length yields one conjecture.
	quietTime = 2 * time.Second
	// On a sample with fewer prefixes than this, it is done too soon to be interrupted.
	fewPrefixes = 2000
)

// announcer tells a job's listener of the best result so far, so that an interrupted
// client has one. It may be nil, and then tells nobody.
type announcer struct {
	job Job
	ctx context.Context // the job's

	mutex sync.Mutex
	quiet bool
	best  func() *Outcome // nil before the first
}

// offer takes a function that builds a better result.
func (a *announcer) offer(best func() *Outcome) {
	if a == nil {
		return
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.best = best
	if !a.quiet {
		a.announce()
	}
}

func (a *announcer) announce() {
	// One that is too large to complete is left out; the final result reports that.
	if outcome, err := a.job.finish(a.ctx, a.best()); err == nil {
		a.job.Better(outcome)
	}
}

// watch ends the quiet time, unless the context ends first. If the learner has offered
// nothing by then, it announces the automaton that lists the examples.
func (a *announcer) watch(ctx context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(quietTime):
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	j := a.job
	switch {
	case j.Sample.Prefixes() < fewPrefixes, a.best != nil && !a.quiet:
		return
	case a.best == nil && (j.Noise > 0 || j.lacksNegatives()):
		a.quiet = false
		return
	case a.best == nil:
		listing, err := j.listing(ctx)
		if err != nil {
			return
		}
		a.best = func() *Outcome { return listing }
	}
	a.quiet = false
	a.announce()
}

// unfinished is the guarantee of a learner that was stopped early.
var unfinished = Guarantee{Consistent: true, Summary: "agrees with the examples, but merging was stopped before it was done"}

// listing returns the outcome that merely lists the examples.
func (j Job) listing(ctx context.Context) (*Outcome, error) {
	const bytesPerPrefix = 100 // beside the learner's own tree
	if err := budget.Want(ctx, bytesPerPrefix*int64(j.Sample.Prefixes())); err != nil {
		return nil, err
	}
	h, err := merge.New(ctx, j.Sample, merge.Options{})
	if err != nil {
		return nil, err
	}
	return j.unmerged(ctx, h)
}

// unmerged describes a hypothesis that a learner has not finished.
func (j Job) unmerged(ctx context.Context, h *merge.Hypothesis) (*Outcome, error) {
	a, err := h.Minimal(ctx)
	if err != nil {
		return nil, err
	}
	return &Outcome{Automaton: a, Algorithm: j.Algorithm, Guarantee: unfinished, Trust: score.Unfinished}, nil
}

// announcing returns what an anytime learner calls with each better result, or nil if nobody listens.
func announcing[Result any](j Job, describe func(Result) *Outcome) func(Result) {
	if j.announcer == nil {
		return nil
	}
	return func(better Result) { j.announcer.offer(func() *Outcome { return describe(better) }) }
}
