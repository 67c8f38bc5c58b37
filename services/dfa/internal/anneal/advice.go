package anneal

// Few of all possible redirections help, and trying one takes a pass over the words.
// One backward pass estimates them all: it says where each word would end if it
// were in any other state at any one of its steps.

import (
	"cmp"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

const (
	// Once in so many moves, so many words suggest so many redirections.
	adviceEvery, adviceWords, adviceMoves = 500, 1500, 64
)

type redirection struct {
	class    int
	from, to int32
}

// advise returns the redirections that seem to shorten the labels' code most.
func (a *Annealer) advise(t *table.Table) (advice []redirection) {
	c := a.corpus
	states := t.States()
	costs := make([][MaxStates]float32, c.Outputs) // of each label in each state
	for q, counts := range t.Counts(c) {
		total := 0
		for _, count := range counts {
			total += count
		}
		for label := range costs {
			costs[label][q] = float32(math.Log2(float64(total+c.Outputs) / float64(counts[label]+1)))
		}
	}
	a.meter.Spend(c.Length / 3)
	totals := make([][MaxStates]float32, len(t.Next)*states) // by class and source, then target
	var path []int32
	first := a.rng.IntN(len(c.Words))
	for i := range min(adviceWords, len(c.Words)) {
		i = (first + i) % len(c.Words)
		word := c.Words[i]
		path = append(path[:0], 0)
		for j, symbol := range word {
			path = append(path, t.Step(path[j], int(symbol)))
		}
		after := costs[c.Labels[i]] // by state: the cost of the label, from this step on
		for j, symbol := range slices.Backward(word) {
			class := int(t.Class[symbol])
			total := &totals[class*states+int(path[j])]
			var before [MaxStates]float32
			same := true
			for q, next := range t.Next[class] {
				total[q%MaxStates] += after[q%MaxStates]
				before[q%MaxStates] = after[uint32(next)%MaxStates]
				same = same && before[q%MaxStates] == before[0]
			}
			a.meter.Spend(2 + states/4)
			if same { // the rest of the word synchronises the table
				break
			}
			after = before
		}
	}
	gain := func(r redirection) float32 {
		total := &totals[r.class*states+int(r.from)]
		return total[t.Next[r.class][r.from]] - total[r.to]
	}
	for class := range t.Next {
		for from := range int32(states) {
			for to := range int32(states) {
				if r := (redirection{class, from, to}); gain(r) > 0 {
					advice = append(advice, r)
				}
			}
		}
	}
	slices.SortStableFunc(advice, func(r, s redirection) int { return cmp.Compare(gain(s), gain(r)) })
	return advice[:min(len(advice), adviceMoves)]
}
