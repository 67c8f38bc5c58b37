package merge

import (
	"cmp"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// HeaviestFirst is RPNI that takes the blue node with most labels beneath it. In a
// Mealy machine it tries the likeliest red node first, as in ties.go. It costs about
// as much as RPNI and has no guarantee. The hypothesis must have Options.Weights.
// Each step looks at all blue nodes.
func HeaviestFirst(m *work.Meter, h *Hypothesis) error {
	seen := arrivals{}
	for ; len(h.blues) > 0; h.Commit() {
		h.work += int64(len(h.blues))
		if err := cmp.Or(h.checkSize(), h.pay(m)); err != nil {
			return err
		}
		b := slices.MaxFunc(h.blues, func(a, b Blue) int { return cmp.Compare(h.Weight(a.Node), h.Weight(b.Node)) })
		reds, output := h.unrefuted(b, 0), h.Label(b.Node)
		if h.mealy {
			reds = slices.Values(slices.SortedStableFunc(reds, func(q, r Red) int { return seen.compare(r, q, output) }))
		}
		into, err := h.mergeOrPromote(m, b, reds)
		if err != nil {
			return err
		}
		if into == automaton.None {
			into = Red(h.Reds() - 1)
		}
		seen.add(into, output)
	}
	return nil
}
