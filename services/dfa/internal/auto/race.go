package auto

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// race runs RPNI and EDSM side by side, in instalments.
//
// Either learner promotes a node only if it can be no red one, so its result has at
// least as many states as it has red nodes, a dead one aside. It drops out as soon as
// that shows it to have more states than the other's result.
type race struct {
	rpni, edsm *entrant
	maxReds    atomic.Int32
	agreed     bool // RPNI's result is beyond doubt, and EDSM is left out
}

// entrant is running if it has a hypothesis, has finished if it has a result, and
// otherwise has dropped out.
type entrant struct {
	learn     func(*work.Meter, *merge.Hypothesis) error
	h         *merge.Hypothesis
	decisions []merge.Decision
	spent     int64
	result    *automaton.Automaton
	offered   bool
}

// newRace prepares the race, unless the sample is dense and a first look within the
// meter's limit makes it needless.
func newRace(ctx context.Context, m *work.Meter, examples *sample.Snapshot, order merge.Order, dense bool) (*race, error) {
	r := &race{
		rpni: &entrant{learn: func(m *work.Meter, h *merge.Hypothesis) error { return merge.RPNI(m, h, order, nil) }},
		edsm: &entrant{learn: merge.EDSM},
	}
	r.maxReds.Store(math.MaxInt32)
	tree, err := merge.New(ctx, examples, merge.Options{Weights: true})
	if err != nil {
		return nil, err
	}
	if dense && tree.Labels() >= denseLabels {
		r.rpni.result = agreement(m, tree, order)
		r.agreed = r.rpni.result != nil
		if r.agreed {
			return r, nil
		}
		// Growing the tree again costs little beside EDSM, and spares every agreed run a copy.
		tree, err = merge.New(ctx, examples, merge.Options{Weights: true})
		if err != nil {
			return nil, err
		}
	}
	tree.LimitReds(&r.maxReds)
	r.edsm.h = tree
	r.rpni.h = tree.Clone()
	return r, nil
}

// run lets both learners go on until each has taken so many steps in all.
func (r *race) run(m *work.Meter, steps int64) { r.advance(m, steps, r.edsm, r.rpni) }

// runRPNI lets RPNI alone go on likewise.
func (r *race) runRPNI(m *work.Meter, steps int64) { r.advance(m, steps, r.rpni) }

func (r *race) advance(m *work.Meter, steps int64, entrants ...*entrant) {
	var tasks []func()
	parts := map[*entrant]*work.Meter{}
	for _, e := range entrants {
		if e.h != nil && steps > e.spent {
			part := m.Part(steps - e.spent)
			parts[e] = part
			tasks = append(tasks, func() { r.step(e, part) })
		}
	}
	parallel.Do(tasks...)
	r.eliminate(r.rpni, r.edsm)
	r.eliminate(r.edsm, r.rpni)
	// When a learner drops out depends on timing, so its work is not counted.
	for e, part := range parts {
		if e.h != nil || e.result != nil {
			before := m.Spent()
			m.Join(part)
			e.spent += m.Spent() - before
		}
	}
}

func (r *race) step(e *entrant, m *work.Meter) {
	err := e.learn(m, e.h)
	e.decisions = e.h.Decisions()
	if err == nil {
		e.result = e.h.Automaton().Minimise()
		r.maxReds.Store(min(r.maxReds.Load(), int32(e.result.States())+1))
	}
	if err == nil || errors.Is(err, merge.ErrTooLarge) {
		e.h = nil
	}
}

// eliminate drops a learner that is known to end with more states than the other.
func (r *race) eliminate(e, other *entrant) {
	if other.result == nil {
		return
	}
	if e.h != nil && e.h.Reds() > other.result.States()+1 || e.result != nil && e.result.States() > other.result.States() {
		e.h = nil
		e.result = nil
	}
}
