// Package monitor tells unusual traces from normal ones, given only normal ones.
//
// A trace gets three scores, since each catches faults that the others miss:
//
//   - order: the most bits that any stretch of it costs under the model, less what
//     it would cost as random symbols (Page's CUSUM);
//   - novelty: how often its longest known prefix was seen without the step that it
//     then takes, which a model that has joined that prefix with others cannot say;
//   - counts: how far its count vector is from the nearest normal one.
//
// Each score is then ranked among those of the normal traces, which were scored as
// if they had not been in the sample. The best of the three ranks is ranked once
// more, and that gives the share of normal traces that are as unusual.
package monitor

import (
	"cmp"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// The scores of a trace.
const (
	orderScore = iota
	noveltyScore
	countsScore
	scoreKinds
)

// End stands for the end of a trace where a symbol is expected.
const End automaton.Symbol = automaton.None - 1

// mostScored bounds the traces that are scored for a profile. At the default rate,
// some 30 of them are then above the threshold.
const mostScored = 1 << 14

// Profile is what a detector knows of the normal traces beside the model's counts.
type Profile struct {
	Traces   int // that were scored
	Rejected int // of these, by the model without them
	// Tails has the distribution of each score, and last that of the best rank.
	Tails    [scoreKinds + 1]Tail
	Prefixes []Prefix
	Counts   Counts
}

// normal is a distinct trace that is scored, and the number of those it stands for.
type normal struct {
	word   []automaton.Symbol
	weight int
	scores [scoreKinds]float32
}

// NewProfile takes a deterministic acceptor with the counts of the sample's positives.
func NewProfile(model *automaton.Automaton, examples *sample.Snapshot) *Profile {
	steps := newSteps(model)
	var total uint64
	for _, stops := range model.StopCounts {
		total += stops
	}
	// Taking every so many of the sorted traces does not depend on their arrival.
	stride := max((total+mostScored-1)/mostScored, 1)
	var normals []normal
	var passed uint64
	p := new(Profile)
	for e := range examples.All() {
		if e.Label != automaton.Accept {
			continue
		}
		if weight := int((passed+e.Count)/stride - passed/stride); weight > 0 {
			normals = append(normals, normal{word: slices.Clone(e.Word), weight: weight})
			p.Traces += weight
		}
		passed += e.Count
	}
	p.Prefixes = newPrefixes(normals, p.Traces)
	var path []int32
	for i := range normals {
		path = steps.path(path[:0], normals[i].word)
		score, rejected := steps.orderWithout(path)
		normals[i].scores[orderScore] = score
		if rejected {
			p.Rejected += normals[i].weight
		}
	}
	p.Counts = newCounts(steps, normals)
	for kind := range scoreKinds {
		p.Tails[kind] = newTail(normals, func(n *normal) float32 { return n.scores[kind] })
	}
	p.Tails[scoreKinds] = newTail(normals, func(n *normal) (best float32) {
		for kind, score := range n.scores {
			// A new trace is counted beside those that reach its score, and this one is among them.
			best = max(best, float32(math.Log2(float64(p.Traces+1)/float64(p.Tails[kind].reaching(score)))))
		}
		return best
	})
	return p
}

// Tail is a distribution: Traces[i] have Scores[i] or more, and the scores fall.
// Low scores are thinned out, so that counts are right to within a tenth.
type Tail struct {
	Scores []float32
	Traces []uint32
}

func newTail(normals []normal, score func(*normal) float32) (t Tail) {
	weights := map[float32]int{}
	for i := range normals {
		weights[score(&normals[i])] += normals[i].weight
	}
	scores := make([]float32, 0, len(weights))
	for s := range weights {
		scores = append(scores, s)
	}
	slices.SortFunc(scores, func(a, b float32) int { return cmp.Compare(b, a) })
	reaching, kept := 0, 0
	for i, s := range scores {
		reaching += weights[s]
		if 10*reaching > 11*kept || i == len(scores)-1 {
			t.Scores = append(t.Scores, s)
			t.Traces = append(t.Traces, uint32(reaching))
			kept = reaching
		}
	}
	return t
}

// reaching counts the traces that have a score or more.
func (t Tail) reaching(score float32) uint32 {
	i, _ := slices.BinarySearchFunc(t.Scores, score, func(s, score float32) int {
		if s >= score {
			return -1
		}
		return 1
	})
	if i == 0 {
		return 0
	}
	return t.Traces[i-1]
}

// bits returns -log2 of the share of normal traces that reach a score. Beyond
// the highest one, each further bit of the score is taken to halve that share.
func (t Tail) bits(score float32) float32 {
	all := float64(t.Traces[len(t.Traces)-1] + 1)
	return float32(math.Log2(all/float64(t.reaching(score)+1))) + max(0, score-t.Scores[0])
}
