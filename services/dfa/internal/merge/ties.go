package merge

// A transition of a Mealy machine that few traces take fits several red nodes
// equally well, since every output beneath it meets an equal one in each. In real
// protocols an output says much about where a transition leads: "connection
// closed" leads to the closed state. So EDSM breaks such a tie for the red node
// that most transitions with the same output enter, then most transitions at all.

import (
	"cmp"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// arrivals counts the decided transitions into each red node, by the output
// known when each was decided and, under None, in all.
type arrivals map[arrival]int

type arrival struct {
	into   Red
	output automaton.Label
}

func (a arrivals) add(into Red, output automaton.Label) {
	a[arrival{into, automaton.None}]++
	if output != automaton.None {
		a[arrival{into, output}]++
	}
}

// addAll adds the decisions that a Mealy hypothesis has made already.
func (a arrivals) addAll(h *Hypothesis) {
	if !h.mealy {
		return
	}
	for _, d := range h.decisions {
		a.add(max(d.Into, h.Red(d.Blue.Node)), h.Label(d.Blue.Node))
	}
}

// compare is positive if a transition with an output more likely leads to q than to r.
func (a arrivals) compare(q, r Red, output automaton.Label) int {
	return cmp.Or(cmp.Compare(a[arrival{q, output}], a[arrival{r, output}]),
		cmp.Compare(a[arrival{q, automaton.None}], a[arrival{r, automaton.None}]))
}

// likeliest returns the best of the red nodes that tie for a node's best merge.
func (e *edsm) likeliest(p *prospect) Red {
	output := e.h.Label(p.Node)
	best := p.best.red
	consider := func(c candidate) {
		if c.red <= best || e.arrivals.compare(c.red, best, output) <= 0 {
			return
		}
		if c.score == stale {
			if evidence, ok := e.h.Try(c.red, p.Blue); ok {
				c.score = evidence.Labels
			}
		}
		if c.score == p.best.score {
			best = c.red
		}
	}
	for _, c := range p.candidates {
		consider(c)
	}
	for r := p.tried; int(r) < e.h.Reds(); r++ {
		consider(candidate{r, stale})
	}
	return best
}

// target returns the red node to which a decision, not yet made, leads its transition.
func (h *Hypothesis) target(d Decision) Red {
	if d.Into == automaton.None {
		return Red(h.Reds())
	}
	return d.Into
}
