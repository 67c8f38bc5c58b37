package beam

import (
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	// marginBits is how far a hypothesis may fall behind the best.
	marginBits = 16
	// A beam that narrows keeps this many hypotheses.
	minWidth = 2
)

// heaviestFirst is the guide for any evidence. It decides the blue node with most
// evidence beneath it, and names a blue node by its place in Hypothesis.Blues.
type heaviestFirst struct {
	Evidence
	prior    Prior
	decision float32 // the prior's
	marks    []Mark  // by move: the moment before it
	work     int64   // beside the evidence's
}

func newHeaviestFirst(e Evidence, prior Prior) *heaviestFirst {
	return &heaviestFirst{Evidence: e, prior: prior, decision: prior.decision()}
}

func (g *heaviestFirst) fork() (fork, bool) {
	place, mass := heaviest(g.Evidence, nil)
	if mass == 0 {
		return fork{}, false
	}
	blues := g.Hypothesis().Blues()
	gains := g.Weigh(blues[place])
	reds := len(gains)
	g.work += int64(reds + len(blues))
	return fork{
		blue: place, base: -g.decision, merges: gains, promotion: g.prior.promotion(reds, mass),
		decided: reds >= g.prior.LateReds || mass < g.prior.LightMass && reds > fewReds,
	}, true
}

func (g *heaviestFirst) make(m move) (bits float32, ok bool) {
	h := g.Hypothesis()
	mark := g.Mark()
	b := h.Blues()[m.blue]
	if m.into == automaton.None {
		bits = g.prior.promotion(h.Reds(), g.Mass(b))
		h.Promote(b)
	} else {
		bits, ok = g.Merge(m.into, b)
		if !ok {
			return 0, false
		}
	}
	g.marks = append(g.marks, mark)
	return bits - g.decision, true
}

func (g *heaviestFirst) back(moves int) {
	if moves < len(g.marks) {
		g.Undo(g.marks[moves])
		g.marks = g.marks[:moves]
	}
}

func (g *heaviestFirst) steps() int64 { return g.Steps() + g.work }

// heaviest returns the place of the blue node with most evidence, and its mass, which
// is zero if nothing is left to decide. It passes over the nodes whose ID is in skip.
func heaviest(e Evidence, skip map[int32]bool) (place, most int32) {
	for i, b := range e.Hypothesis().Blues() {
		if mass := e.Mass(b); mass > most && !skip[b.ID] {
			place = int32(i)
			most = mass
		}
	}
	return place, most
}

// finish runs a beam from the state that some clones of an evidence are in, and returns
// the best automaton found, or nil if the search was given up. It leaves them as they were.
func finish(b *beam, clones []Evidence, prior Prior) *automaton.Automaton {
	b.margin = marginBits
	b.narrowest = minWidth
	for _, e := range clones {
		b.replayers = append(b.replayers, &replayer{guide: newHeaviestFirst(e, prior)})
	}
	moves, ok := b.run()
	if !ok {
		return nil
	}
	g := b.replayers[0]
	defer g.back(0)
	for _, m := range moves {
		g.make(m)
	}
	return clones[0].Automaton()
}
