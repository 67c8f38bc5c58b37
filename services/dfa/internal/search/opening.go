package search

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

// open runs a wide beam on the opening and a narrow one on the rest. It returns the
// best automaton found, or nil if the search was given up.
func (t *Track) open(wide *beam, prior Prior) *automaton.Automaton {
	for len(t.indexes) < len(t.clones) {
		t.indexes = append(t.indexes, t.indexes[0].Clone())
	}
	sequel := t.wideBeam(max(wide.width/narrowing, firstWidth))
	moves, ok := opening(wide, t.indexes, prior)
	if !ok {
		return nil
	}
	for _, e := range t.clones {
		defer e.Undo(e.Mark())
		play(e, t.indexes[0], moves)
	}
	return finish(sequel, t.clones, prior)
}

// opening runs a beam on clones of an index that has made no decision, and returns the likeliest moves.
func opening(b *beam, clones []*suffix.Index, prior Prior) ([]move, bool) {
	b.margin = max(marginBits, marginPerDoubling*log2(float32(b.width)))
	b.narrowest = max(b.width/narrowing, leastOpeningWidth)
	for _, x := range clones {
		b.walkers = append(b.walkers, &walker{guide: newSurestFirst(x, prior)})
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
