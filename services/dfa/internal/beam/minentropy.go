package beam

// The guide of an opening scores every merge of every blue node, which helps twice. It
// decides the blue node with the least
//
//	entropy(moves) - log2(labels below the node)
//
// so that the beam branches less. And it adds the log likelihood of the other blue nodes'
// labels to a hypothesis's rank, several moves before it would decide them.

import (
	"math"
	"slices"
	"sync"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/suffix"
)

const (
	// An opening is over after this many times the moves that decide it.
	overtime = 2
	// sureScore is past any doubt, and keeps sums of likelihoods finite.
	sureScore = 64 * suffix.Unit
	// Beside the index's work, a blue node costs blueSteps. Passing over perStep red nodes, or slots, costs one.
	blueSteps, perStep = 16, 2
)

// likelihoods has, by score, the likelihood ratio and that times its logarithm. Its
// last row, of zeros, is for a clash.
type likelihoods [sureScore + 2]struct{ ratio, weighted float32 }

var likelihoodTable = sync.OnceValue(func() *likelihoods {
	var table likelihoods
	for score := range sureScore + 1 {
		bits := float64(score) / suffix.Unit
		table[score].ratio = float32(math.Exp2(bits))
		table[score].weighted = float32(bits * math.Exp2(bits))
	}
	return &table
})

// sum adds up the rows of the merges that Index.Score describes.
func (table *likelihoods) sum(cells []uint32) (ratio, weighted float32) {
	for i := 1; i < len(cells); i += 2 {
		row := min(cells[i-1], sureScore)
		if cells[i] != 0 {
			row = sureScore + 1
		}
		ratio += table[row].ratio
		weighted += table[row].weighted
	}
	return ratio, weighted
}

// minEntropy is that guide. It names a blue node by its slot.
type minEntropy struct {
	index    *suffix.Index
	prior    Prior
	decision float32 // the prior's
	table    *likelihoods
	gains    []float32
	work     int64 // beside the index's
}

func newMinEntropy(x *suffix.Index, prior Prior) *minEntropy {
	return &minEntropy{index: x, prior: prior, decision: prior.decision(), table: likelihoodTable()}
}

func (g *minEntropy) fork() (fork, bool) {
	x := g.index
	if x.Decisions() >= overtime*g.prior.OpeningMoves || g.unseen() < 1 || x.Full() {
		return fork{}, false
	}
	var (
		f            = fork{blue: automaton.None, promotion: log2(g.unseen()), decided: x.Decisions() >= g.prior.OpeningMoves}
		least        = float32(math.Inf(1))
		outlook, own float32
	)
	g.work += int64(x.Slots() / perStep)
	for s := range x.Slots() {
		mass := x.Mass(s)
		if mass == 0 {
			continue
		}
		merges, weighted := g.table.sum(x.Score(s))
		total := merges + g.unseen()
		bits := log2(total)
		entropy := bits - (weighted+g.unseen()*f.promotion)/total
		prospect := bits - g.decision
		outlook += prospect
		if doubt := entropy - log2(float32(mass)); doubt < least {
			f.blue = s
			least = doubt
			own = prospect
		}
		g.work += int64(blueSteps + x.Reds()/perStep)
	}
	if f.blue == automaton.None {
		return fork{}, false
	}
	cells := x.Score(f.blue)
	g.gains = slices.Grow(g.gains[:0], x.Reds())[:x.Reds()]
	for r := range g.gains {
		g.gains[r] = mergeBits(cells[2*r])
		if cells[2*r+1] != 0 {
			g.gains[r] = lowest
		}
	}
	f.base = outlook - own - g.decision
	f.merges = g.gains
	return f, true
}

// unseen returns how many of the prior's states are not red.
func (g *minEntropy) unseen() float32 { return float32(g.prior.States) - float32(g.index.Reds()) }

func (g *minEntropy) make(m move) (bits float32, ok bool) {
	if m.into == automaton.None {
		bits = log2(g.unseen())
		g.index.Promote(m.blue)
		return bits - g.decision, true
	}
	score, ok := g.index.Merge(m.into, m.blue)
	return mergeBits(score) - g.decision, ok
}

func (g *minEntropy) back(moves int) { g.index.Undo(moves) }
func (g *minEntropy) steps() int64   { return g.index.Work() + g.work }

func mergeBits(score uint32) float32 { return float32(score) / suffix.Unit }

func log2(x float32) float32 { return float32(math.Log2(float64(x))) }
