package search

// On a large sample EDSM takes many times as long as RPNI, and mostly ends with the
// same automaton. So it is left out when RPNI's automaton is small for its sample,
// and merging in a quite different order arrives at the very same one. A wrong
// merge depends on the order, and leaves extra states that do too.

import (
	"context"
	"sync/atomic"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

const (
	// With fewer labels than this, EDSM is quick enough to run in any case.
	settledLabels = 5000
	// An automaton is small if it has this many labels for each possible
	// transition, and few enough of those for merge.HeaviestFirst.
	labelsPerTransition, settledTransitions = 50, 1 << 14
)

// settled returns RPNI's automaton if EDSM can be left out, else nil. It leaves
// the prefix tree as it is.
func settled(ctx context.Context, tree *merge.Hypothesis, order merge.Order) (*automaton.Automaton, error) {
	if tree.Labels() < settledLabels {
		return nil, nil
	}
	var limit atomic.Int32
	limit.Store(int32(min(tree.Labels()/labelsPerTransition, settledTransitions) / max(1, len(tree.Sample().Alphabet()))))
	run := func(learn func(*merge.Hypothesis) error) *automaton.Automaton {
		h := tree.Clone()
		h.LimitReds(&limit)
		if learn(h) != nil { // too large, or cancelled
			limit.Store(0) // the other one has nothing to agree with
			return nil
		}
		return h.Automaton().Minimise()
	}
	var first, second *automaton.Automaton
	parallel.Do(
		func() { first = run(func(h *merge.Hypothesis) error { return merge.RPNI(ctx, h, order, nil) }) },
		func() { second = run(func(h *merge.Hypothesis) error { return merge.HeaviestFirst(ctx, h) }) },
	)
	if first != nil && second != nil && first.Equal(second) {
		return first, nil
	}
	return nil, ctx.Err()
}
