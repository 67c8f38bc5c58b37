package beam

// On a sparse sample the first dozen merges rest on a label or two each, and the
// search is won or lost there: once they are right, the evidence for the rest is
// plain. So a round spends its wide beam on this opening, under a guide that looks
// harder at each hypothesis, and a much narrower beam goes on from the best one.

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/suffix"
)

const (
	// A decided opening narrows by this factor, though not below leastOpeningWidth,
	// and the beam that follows it is as much narrower.
	narrowing, leastOpeningWidth = 256, 16
	// A hypothesis may fall behind by this many bits for each doubling of the width,
	// since another may have made the same merges sooner.
	marginPerDoubling = 2
)

// prepareOpening builds the index for the first opening, if the sample allows one.
func (s *Search) prepareOpening() {
	e, ok := s.clones[0].(*labelEvidence)
	if !ok || !s.Opening || s.indexes != nil {
		return
	}
	x := suffix.New(s.meter.Context(), e.h.Sample(), e.priors.learnable)
	s.Opening = x != nil
	if x != nil {
		s.indexes = []*suffix.Index{x}
	}
}

// open runs a wide beam on the opening and a narrow one on the rest. It returns the
// best automaton found, or nil if the search was given up.
func (s *Search) open(wide *beam, prior Prior) *automaton.Automaton {
	for len(s.indexes) < len(s.clones) {
		s.indexes = append(s.indexes, s.indexes[0].Clone())
	}
	sequel := s.wideBeam(max(wide.width/narrowing, firstWidth))
	moves, ok := opening(wide, s.indexes, prior)
	if !ok {
		return nil
	}
	for _, e := range s.clones {
		defer e.Undo(e.Mark())
		play(e, s.indexes[0], moves)
	}
	return finish(sequel, s.clones, prior)
}

// opening runs a beam on clones of an index that has made no decision, and returns the likeliest moves.
func opening(b *beam, clones []*suffix.Index, prior Prior) ([]move, bool) {
	b.margin = max(marginBits, marginPerDoubling*log2(float32(b.width)))
	b.narrowest = max(b.width/narrowing, leastOpeningWidth)
	for _, x := range clones {
		b.replayers = append(b.replayers, &replayer{guide: newMinEntropy(x, prior)})
	}
	return b.run()
}

// play makes the moves of an opening on the prefix tree of its index's sample.
func play(e Evidence, x *suffix.Index, moves []move) {
	h := e.Hypothesis()
	for _, m := range moves {
		parent, symbol := x.Transition(m.blue)
		place := slices.IndexFunc(h.Blues(), func(b merge.Blue) bool { return b.Parent == parent && b.Symbol == symbol })
		if b := h.Blues()[place]; m.into == automaton.None {
			h.Promote(b)
		} else {
			e.Merge(m.into, b)
		}
	}
}
