package auto

// On a large sample EDSM takes many times as long as RPNI, and mostly ends with the
// same automaton. So it is left out when RPNI's automaton is small for its sample,
// and merging in a quite different order arrives at the very same one. A wrong
// merge depends on the order, and leaves extra states that do too.

import (
	"sync/atomic"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

const (
	// With fewer labels than this, EDSM is quick enough to run in any case.
	denseLabels = 5000
	// An automaton is small if it has this many labels for each possible
	// transition, and few enough of those for merge.HeaviestFirst.
	labelsPerTransition, mostTransitions = 50, 1 << 14
)

// agreement returns the small automaton at which both orders arrive, or nil. It uses up
// the prefix tree. The meter bounds each order, and is not charged, because how soon
// one of them gives up depends on timing.
func agreement(m *work.Meter, tree *merge.Hypothesis, order merge.Order) *automaton.Automaton {
	var maxReds atomic.Int32
	maxReds.Store(int32(min(tree.Labels()/labelsPerTransition, mostTransitions) / max(1, len(tree.Sample().Alphabet()))))
	finish := func(h *merge.Hypothesis, err error) *automaton.Automaton {
		if err != nil {
			maxReds.Store(0) // the other one has nothing to agree with
			return nil
		}
		return h.Automaton().Minimise()
	}
	tree.LimitReds(&maxReds)
	twin := tree.Clone()
	var rpni, heaviest *automaton.Automaton
	parallel.Do(
		func() { rpni = finish(twin, merge.RPNI(m.Part(work.Unlimited), twin, order, nil)) },
		func() { heaviest = finish(tree, merge.HeaviestFirst(m.Part(work.Unlimited), tree)) },
	)
	if rpni == nil || heaviest == nil || !rpni.Equal(heaviest) {
		return nil
	}
	return rpni
}
