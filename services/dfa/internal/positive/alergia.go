package positive

// Statistical merging follows Carrasco and Oncina's ALERGIA: merge a blue node
// into a red one if words go on from both alike, else promote it. It departs
// from ALERGIA in three ways, each of which pays on small samples.
//
//   - It takes the blue node that most words pass, and the red one that fits
//     best, where ALERGIA takes the first of each.
//   - It compares two nodes by a Bayes factor, not by Hoeffding's bound, which
//     finds no difference among nodes with few visits.
//   - A likeness further on counts little for a merge, because promoting the node
//     and merging its successors would explain that likeness as well.
//
// A decision compares the blue node's tree, to a fixed depth, with each red node
// that might fit, and gives up on one at the first clear difference.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// horizon is how many symbols ahead two nodes are compared.
	horizon = 16
	// A comparison follows only the steps that one visit in so many takes. The
	// others are many, and tell little beside these.
	rarestStep = 512
	// clearDifference is the log Bayes factor of one pair that rules a merge out.
	clearDifference = -8
	// compareSteps is the work of comparing one pair.
	compareSteps = 16
	// After so much work no node is promoted. On random words merging could go
	// on promoting, at a cost that grows with the square of their number.
	leastMergeSteps     = 200_000_000
	mergeStepsPerPrefix = 100
)

// mergeParams says how readily nodes are merged, in log odds.
type mergeParams struct {
	creditAhead float64 // the most that one successor's likeness counts
	threshold   float64 // what the merge of a node with one visit must exceed
	// caution raises the threshold with the logarithm of the visits. A wrong merge
	// of a busy node spoils much, and a needless promotion of one costs little.
	caution float64
}

// paramSets holds the parameters that do best alone, and two more sets for small samples.
var paramSets = []mergeParams{{2, -2, 1.5}, {2, -1, 0}, {1, 0, 0}}

// params returns those that do best alone. A large sample of walks has the
// evidence to tell more states apart, so a likeness further on counts less.
func (t *tree) params() mergeParams {
	params := paramSets[0]
	if t.walks {
		params.creditAhead = 1
	}
	return params
}

// alwaysTried is how many of the first red nodes are compared with every blue
// one. The others must be known to take its most frequent step.
const alwaysTried = 64

// Alergia merges the states from which the positives go on alike. States that
// differ only in their frequencies stay apart, so the result need not be minimal.
func Alergia(ctx context.Context, examples *sample.Snapshot, options Options) (Result, error) {
	t, err := newTree(ctx, examples, options)
	if err != nil {
		return Result{}, err
	}
	meter := work.NewMeter(ctx)
	return t.result(meter, t.alergia(meter, t.budget, t.params()), 0)
}

// merger is a tree in the course of being merged: see fold.go.
type merger struct {
	*tree
	mergeParams
	meter *work.Meter
	reds  []*node
	blues []blue
	ids   int // of blue nodes, given so far
	// laterReds lists by symbol, and last for stopping, the red nodes from
	// alwaysTried on that are known to take that step.
	laterReds [][]*node

	// Of the present comparison.
	total      float64 // its log Bayes factors, with no limit on the credit
	ahead      []pair
	leastTaken int64
}

type pair struct{ into, from *node }

// alergia returns a trim automaton that counts the weights of words, or nil if
// the meter stops.
func (t *tree) alergia(meter, budget *work.Meter, params mergeParams) *automaton.Automaton {
	m := &merger{tree: t, mergeParams: params, meter: meter, laterReds: make([][]*node, len(t.alphabet)+1)}
	allowed := budget.Part(leastMergeSteps + mergeStepsPerPrefix*int64(len(t.symbols)))
	defer budget.Join(allowed)
	m.promote(t.root())
	for len(m.blues) > 0 {
		for _, b := range m.takeBusiestBlues() {
			before := meter.Spent()
			if allowed.Done() {
				m.settle(b.node)
			} else {
				m.decide(b.node)
			}
			allowed.Spend(int(meter.Spent() - before))
			if meter.Done() {
				return nil
			}
		}
	}
	return m.automaton()
}

// takeBusiestBlues removes the blue nodes with over half the visits of the busiest,
// and returns them in falling order. Deciding them together saves a search for each.
func (m *merger) takeBusiestBlues() (round []blue) {
	var most int64
	for _, b := range m.blues {
		most = max(most, b.visits)
	}
	others := m.blues[:0]
	for _, b := range m.blues {
		if b.visits > most/2 {
			round = append(round, b)
		} else {
			others = append(others, b)
		}
	}
	m.blues = others
	slices.SortFunc(round, func(a, b blue) int {
		return cmp.Or(cmp.Compare(b.visits, a.visits), cmp.Compare(a.id, b.id))
	})
	return round
}

// decide merges a blue node into the red one that is most like it, among those
// that the odds favour, or promotes it.
func (m *merger) decide(b *node) {
	var best *node
	bestTotal := math.Inf(-1)
	m.leastTaken = b.visits / rarestStep
	threshold := m.threshold + m.caution*math.Log(float64(b.visits))
	try := func(reds []*node) {
		for _, r := range reds {
			m.total = 0
			m.ahead = m.ahead[:0]
			if m.compare(r, b, horizon) > threshold && m.total > bestTotal {
				best, bestTotal = r, m.total
			}
		}
	}
	try(m.reds[:min(len(m.reds), alwaysTried)])
	try(m.laterReds[m.usualStep(b)])
	if best == nil {
		m.promote(b)
	} else {
		m.merge(best, b)
	}
}

// settle merges a blue node into the early red one whose next step is most like its own.
func (m *merger) settle(b *node) {
	best, bestOdds := m.reds[0], math.Inf(-1)
	for _, r := range m.reds[:min(len(m.reds), alwaysTried)] {
		m.ahead = m.ahead[:0]
		if odds := m.compareStep(r, b); odds > bestOdds {
			best, bestOdds = r, odds
		}
	}
	m.meter.Spend(alwaysTried * compareSteps)
	m.merge(best, b)
}

// noteStep keeps laterReds up to date.
func (m *merger) noteStep(red *node, step automaton.Symbol) {
	if red.red >= alwaysTried {
		m.laterReds[step] = append(m.laterReds[step], red)
	}
}

// stop stands for the end of a word, as one more symbol.
func (m *merger) stop() automaton.Symbol { return automaton.Symbol(len(m.laterReds) - 1) }

// usualStep returns what most words do next at a node.
func (m *merger) usualStep(n *node) automaton.Symbol {
	usual, most := m.stop(), n.stops
	for child := range m.children(n) {
		if child.taken > most {
			usual, most = child.symbol, child.taken
		}
	}
	return usual
}

// compare returns the log odds that two nodes are one state.
func (m *merger) compare(into, from *node, depth int) float64 {
	first := len(m.ahead)
	odds := m.compareStep(into, from)
	if odds < clearDifference || !m.meter.Spend(compareSteps) {
		return math.Inf(-1)
	}
	m.total += odds
	for i, end := first, len(m.ahead); i < end && depth > 0 && !math.IsInf(odds, -1); i++ {
		odds += min(m.creditAhead, m.compare(m.ahead[i].into, m.ahead[i].from, depth-1))
	}
	m.ahead = m.ahead[:first]
	return odds
}

// compareStep returns the log Bayes factor of two nodes' next step alone, and
// lists the pairs of successors that lie ahead.
func (m *merger) compareStep(into, from *node) float64 {
	a, b := into.passage, from.passage
	factor := m.prior.stopsAlike(a, b)
	if !m.walks && a.stops > 0 && b.stops > 0 && factor.belowOne() {
		factor = product{factor: 1} // how often words stop depends on where the sample was cut off
	}
	factor.rise(symbolWeight, symbolWeight+float64(a.steps()), b.steps())
	for child := range m.children(from) {
		if other := m.child(into, child.symbol); other != nil {
			weight := m.prior.Symbols[child.symbol]
			factor.rise(weight+float64(other.taken), weight, child.taken)
			if child.taken >= m.leastTaken {
				m.ahead = append(m.ahead, pair{other.target(), child})
			}
		}
	}
	return factor.log()
}
