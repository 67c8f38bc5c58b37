package merge

// Blue-fringe EDSM promotes a blue node that merges with no red one, and
// otherwise makes the merge in which most labels meet. Among equals it takes the
// blue node with most labels beneath it, then the shortlex least, and the red
// node that was promoted first.

import (
	"cmp"
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// EDSM finishes a hypothesis that has Options.Weights, and commits it.
func EDSM(ctx context.Context, h *Hypothesis) error {
	clock := pacer{ctx: ctx}
	rejected := map[int32][]bool{}
	for len(h.blues) > 0 {
		blues := slices.Clone(h.blues)
		slices.SortFunc(blues, func(a, b Blue) int {
			return cmp.Or(cmp.Compare(h.Weight(b.Node), h.Weight(a.Node)), h.CompareShortlex(a, b))
		})
		best, bestScore := Decision{}, int32(-1)
		for _, b := range blues {
			no := append(rejected[b.ID], make([]bool, h.Reds()-len(rejected[b.ID]))...)
			rejected[b.ID] = no
			alive := false
			for r := Red(0); int(r) < h.Reds() && (!alive || h.Weight(b.Node) > bestScore); r++ {
				if no[r] {
					continue
				}
				if err := clock.check(h.work); err != nil {
					return err
				}
				evidence, ok := h.Try(r, b)
				no[r], alive = !ok, alive || ok
				if ok && evidence.Labels > bestScore {
					best, bestScore = Decision{b, r}, evidence.Labels
				}
			}
			if !alive {
				best = Decision{b, automaton.None}
				break
			}
		}
		delete(rejected, best.Blue.ID)
		h.Apply(best)
		h.Commit()
	}
	return nil
}
