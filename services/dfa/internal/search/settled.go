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

// settled returns RPNI's automaton if that is small, and whether EDSM can be left
// out. It uses up the prefix tree.
func settled(ctx context.Context, tree *merge.Hypothesis, order merge.Order) (rpni *automaton.Automaton, agreed bool) {
	var limit atomic.Int32
	limit.Store(int32(min(tree.Labels()/labelsPerTransition, settledTransitions) / max(1, len(tree.Sample().Alphabet()))))
	finish := func(h *merge.Hypothesis, err error) *automaton.Automaton {
		if err != nil { // too large, or cancelled
			limit.Store(0) // the other one has nothing to agree with
			return nil
		}
		return h.Automaton().Minimise()
	}
	tree.LimitReds(&limit)
	defer tree.LimitReds(nil)
	twin := tree.Clone()
	var second *automaton.Automaton
	parallel.Do(
		func() { rpni = finish(twin, merge.RPNI(ctx, twin, order, nil)) },
		func() { second = finish(tree, merge.HeaviestFirst(ctx, tree)) },
	)
	return rpni, rpni != nil && second != nil && rpni.Equal(second)
}
