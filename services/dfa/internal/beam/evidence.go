package beam

import (
	"math"
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

// Evidence is a hypothesis together with a model of how the sample arose. It
// weighs merges in bits: the logarithm of how much likelier the sample is if
// the two nodes are one state than if they are unrelated.
//
// Each goroutine has its own clone. Everything that it returns depends only on
// the decisions in force, not on those that were undone.
type Evidence interface {
	Hypothesis() *merge.Hypothesis
	// Mass is the amount of evidence in a blue node's tree. A node without any
	// is left undecided.
	Mass(b merge.Blue) int32
	// Weigh estimates, by red node, the bits that a merge would gain: minus
	// infinity if it is known to fail. The next call overwrites them.
	Weigh(b merge.Blue) []float32
	// Merge returns the bits gained, or changes nothing if labels clash.
	Merge(r merge.Red, b merge.Blue) (bits float32, ok bool)
	// Steps is a clock of the work done, in the steps of package work.
	Steps() int64
	Mark() Mark
	Undo(to Mark)
	Clone() Evidence
	// Automaton returns the minimal automaton of a hypothesis with nothing left to decide.
	Automaton() *automaton.Automaton
	// Cost ranks the minimal consistent automata: less is better. Only finitely
	// many cost less than a given one.
	Cost(a *automaton.Automaton) float64
	// Prior draws a guess at the target, given the states of the best automaton so far.
	Prior(rng *rand.Rand, states int) Prior
}

// Mark is a moment to which evidence can return.
type Mark struct {
	merge.Mark
	Writes int // to the evidence's own counts
}

// Prior weighs decisions before the evidence is heard. If the target has n
// states and uniformly random transitions, a blue node is a given red one with
// probability 1/n, and none of r red ones with probability (n-r)/n.
type Prior struct {
	States float64 // n
	// BitsPerMass caps the reward for a promotion, for a new state that explains
	// only a few examples would merely memorise them.
	BitsPerMass float64
	// The search is decided, and its beam narrows, once its leader has this
	// many red nodes or no blue node of this mass.
	LateReds  int
	LightMass int32
	// An opening is decided after this many moves.
	OpeningMoves int
}

// fewReds is the number of red nodes up to which a search never narrows or
// forgets, since deciding so few costs little.
const fewReds = 4

// decision returns the bits that every decision costs.
func (p Prior) decision() float32 { return float32(math.Log2(max(p.States, 1))) }

// promotion returns the bits by which a promotion is likelier than a given merge.
func (p Prior) promotion(reds int, mass int32) float32 {
	return float32(min(math.Log2(max(p.States-float64(reds), 1)), p.BitsPerMass*float64(mass)-1))
}

// between draws a number whose logarithm is uniform.
func between(rng *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, rng.Float64())
}
