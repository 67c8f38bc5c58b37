package search

// On a sparse sample the first dozen merges rest on a label or two each, and the
// search is won or lost there: once they are right, the evidence for the rest is
// plain. So the wide beam is spent on this opening, under a guide that scores every
// merge of every blue node. That pays twice. It decides the blue node whose fate is
// least in doubt, so the beam branches less. And a hypothesis whose other blue nodes
// have likely merges too is ranked higher, several moves before it would make them.

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/suffix"
)

// These weights, all in bits, are fitted to keep the target in the beam on random
// machines. A third more or less of any one changes little.
var (
	// A blue node is chosen for the least entropy of its fate, less so much for each
	// doubling of its mass and so much for being sure to merge.
	massBits, mergingBits float32 = 0.7, 1.5
	// Each other blue node adds to a hypothesis's rank this share of the log
	// likelihood of its labels, and so much for being sure to merge.
	outlookShare, prospectBits float32 = 0.7, 1.4
	// A merge makes later evidence denser, which is worth this much.
	progressBits float32 = 1
	// An opening is decided once it has gained decidedBits, and over at wonBits.
	decidedBits, wonBits float32 = 50, 150
)

const (
	// maxLoad ends an opening whose index has grown this dense.
	maxLoad = 16
	// sureScore is past any doubt, and keeps sums of likelihoods finite.
	sureScore = 64 * suffix.Unit
	// An index's look-up costs about lookUpSteps, a blue node blueSteps, and one of its merges a step.
	lookUpSteps, blueSteps = 1, 8
)

// likelihoods has, by score, the likelihood ratio and that times its logarithm. Its
// last row, of zeros, is for a clash.
var likelihoods = func() (table [sureScore + 2]struct{ ratio, weighted float32 }) {
	for score := range sureScore + 1 {
		bits := float64(score) / suffix.Unit
		table[score].ratio, table[score].weighted = float32(math.Exp2(bits)), float32(bits*math.Exp2(bits))
	}
	return table
}

// surestFirst is the guide of an opening. It names a blue node by its slot.
type surestFirst struct {
	index    *suffix.Index
	prior    Prior
	decision float32 // the prior's
	table    *[sureScore + 2]struct{ ratio, weighted float32 }
	gains    []float32
	work     int64 // beside the index's
}

func (g *surestFirst) fork(bits float32) (fork, bool) {
	x := g.index
	reds := x.Reds()
	if bits > wonBits || reds >= min(int(g.prior.States), suffix.MaxReds) || x.Load() > maxLoad {
		return fork{}, false
	}
	var (
		f            = fork{blue: automaton.None, promotion: g.promotion(), decided: bits > decidedBits || reds >= g.prior.LateReds}
		fresh        = float32(g.prior.States) - float32(reds) // the weight of a new state
		least        = float32(math.Inf(1))
		outlook, own float32
	)
	for s := range x.Slots() {
		mass := x.Mass(s)
		if mass == 0 {
			continue
		}
		total, weighted := g.sum(x.Score(s))
		total, weighted = total+fresh, weighted+fresh*f.promotion
		logTotal, merging := log2(total), 1-fresh/total
		prospect := outlookShare*(logTotal-g.decision) + prospectBits*merging
		outlook += prospect
		if doubt := logTotal - weighted/total - massBits*log2(float32(mass)) - mergingBits*merging; doubt < least {
			f.blue, least, own = s, doubt, prospect
		}
		g.work += int64(blueSteps + reds/3)
	}
	if f.blue == automaton.None {
		return fork{}, false
	}
	cells := x.Score(f.blue)
	g.gains = slices.Grow(g.gains[:0], reds)[:reds]
	for r := range g.gains {
		if g.gains[r] = float32(cells[2*r])/suffix.Unit + progressBits; cells[2*r+1] != 0 {
			g.gains[r] = lowest
		}
	}
	f.base, f.merges = outlook-own-g.decision, g.gains
	return f, true
}

func (g *surestFirst) sum(cells []uint32) (total, weighted float32) {
	table := g.table
	for i := 1; i < len(cells); i += 2 {
		row := min(cells[i-1], sureScore)
		if cells[i] != 0 {
			row = sureScore + 1
		}
		total += table[row].ratio
		weighted += table[row].weighted
	}
	return total, weighted
}

func (g *surestFirst) promotion() float32 {
	return log2(float32(g.prior.States) - float32(g.index.Reds()))
}

func (g *surestFirst) make(m move) (bits float32, ok bool) {
	if m.into == automaton.None {
		bits = g.promotion()
		g.index.Promote(m.blue)
		return bits - g.decision, true
	}
	score, ok := g.index.Merge(m.into, m.blue)
	return float32(score)/suffix.Unit + progressBits - g.decision, ok
}

func (g *surestFirst) back(moves int) { g.index.Undo(moves) }
func (g *surestFirst) steps() int64   { return lookUpSteps*g.index.Work() + g.work }

func log2(x float32) float32 { return float32(math.Log2(float64(x))) }

// open runs a beam on clones of an index, and returns the moves of the likeliest opening.
func open(b *beam, clones []*suffix.Index, prior Prior) ([]move, bool) {
	table := new(likelihoods())
	for _, x := range clones {
		b.walkers = append(b.walkers, &walker{guide: &surestFirst{index: x, prior: prior, decision: prior.decision(), table: table}})
	}
	return b.run()
}

// play makes the moves of an opening on the prefix tree that its index was made of.
func play(e Evidence, x *suffix.Index, moves []move) {
	h := e.Hypothesis()
	for _, m := range moves {
		parent, symbol := x.Transition(m.blue)
		b := h.Blues()[slices.IndexFunc(h.Blues(), func(b merge.Blue) bool { return b.Parent == parent && b.Symbol == symbol })]
		if m.into == automaton.None {
			h.Promote(b)
		} else {
			e.Merge(m.into, b)
		}
	}
}
