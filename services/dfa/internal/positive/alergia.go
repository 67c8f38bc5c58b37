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

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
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

// alwaysTried is how many of the first red nodes are compared with every blue
// one. The others must be known to take its most frequent step.
const alwaysTried = 64

// Alergia merges the states from which the positives go on alike. States that
// differ only in their frequencies stay apart, so the result need not be minimal.
func Alergia(ctx context.Context, examples *sample.Snapshot) (Result, error) {
	t, err := newTree(ctx, examples)
	if err != nil {
		return Result{}, err
	}
	a := t.alergia(ctx, paramSets[0])
	if a == nil {
		return Result{}, ctx.Err()
	}
	return Result{Automaton: t.withFrequencies(a)}, nil
}

// counts add up the weights of words.
type counts struct {
	passage
	taken int64 // of the transition that the node names
}

type merger struct {
	*merge.Hypothesis
	mergeParams
	prior  prior
	counts []counts // by node
	// laterReds lists by symbol, and last for stopping, the red nodes from
	// alwaysTried on that are known to take that step.
	laterReds [][]merge.Red

	// Of the present comparison.
	total      float64 // its log Bayes factors, with no limit on the credit
	ahead      []merge.Meeting
	leastTaken int64
}

// alergia returns a trim automaton that counts the weights of words, or nil if
// the context ends.
func (t *tree) alergia(ctx context.Context, params mergeParams) *automaton.Automaton {
	m := &merger{Hypothesis: t.hypothesis.Clone(), mergeParams: params, prior: t.prior, counts: make([]counts, len(t.nodes))}
	m.laterReds = make([][]merge.Red, len(t.alphabet)+1)
	for i, n := range t.nodes {
		m.counts[i] = counts{n.passage, n.visits}
	}
	for round := m.busiestBlues(); len(round) > 0; round = m.busiestBlues() {
		for _, b := range round {
			if ctx.Err() != nil {
				return nil
			}
			m.decide(b)
		}
	}
	return m.automaton()
}

// busiestBlues returns the blue nodes with over half the visits of the busiest,
// in falling order. Deciding them together saves a search for each.
func (m *merger) busiestBlues() (round []merge.Blue) {
	visits := func(b merge.Blue) int64 { return m.counts[b.Node].visits }
	var most int64
	for _, b := range m.Blues() {
		most = max(most, visits(b))
	}
	for _, b := range m.Blues() {
		if visits(b) > most/2 {
			round = append(round, b)
		}
	}
	slices.SortFunc(round, func(a, b merge.Blue) int {
		return cmp.Or(cmp.Compare(visits(b), visits(a)), cmp.Compare(a.ID, b.ID))
	})
	return round
}

// decide merges a blue node into the red one that is most like it, among those
// that the odds favour, or promotes it.
func (m *merger) decide(b merge.Blue) {
	best, bestTotal := merge.Red(automaton.None), math.Inf(-1)
	m.leastTaken = m.counts[b.Node].visits / rarestStep
	threshold := m.threshold + m.caution*math.Log(float64(m.counts[b.Node].visits))
	try := func(r merge.Red) {
		m.total, m.ahead = 0, m.ahead[:0]
		if m.compare(m.Node(r), b.Node, horizon) > threshold && m.total > bestTotal {
			best, bestTotal = r, m.total
		}
	}
	for r := range merge.Red(min(m.Reds(), alwaysTried)) {
		try(r)
	}
	for _, r := range m.laterReds[m.usualStep(b.Node)] {
		try(r)
	}
	m.apply(b, best)
}

// apply makes a decision, and keeps laterReds up to date.
func (m *merger) apply(b merge.Blue, into merge.Red) {
	others := len(m.Blues()) - 1
	if into != automaton.None {
		m.MergeBy(into, b, m.add)
	} else if r := m.Promote(b); r >= alwaysTried && m.counts[b.Node].stops > 0 {
		m.laterReds[m.stop()] = append(m.laterReds[m.stop()], r)
	}
	m.Commit()
	for _, added := range m.Blues()[others:] {
		if added.Parent >= alwaysTried {
			m.laterReds[added.Symbol] = append(m.laterReds[added.Symbol], added.Parent)
		}
	}
}

// stop stands for the end of a word, as one more symbol.
func (m *merger) stop() automaton.Symbol { return automaton.Symbol(len(m.laterReds) - 1) }

// usualStep returns what most words do next at a node.
func (m *merger) usualStep(n merge.Node) automaton.Symbol {
	usual, most := m.stop(), m.counts[n].stops
	for child := range m.Children(n) {
		if taken := m.counts[child.Edge].taken; taken > most {
			usual, most = child.Symbol, taken
		}
	}
	return usual
}

func (m *merger) add(met merge.Meeting) bool {
	from := m.counts[met.From]
	m.counts[met.Into].visits += from.visits
	m.counts[met.Into].stops += from.stops
	if met.Edge != 0 {
		m.counts[met.Edge].taken += from.taken
	}
	return true
}

// compare returns the log odds that two nodes are one state.
func (m *merger) compare(into, from merge.Node, depth int) float64 {
	first := len(m.ahead)
	odds := m.compareStep(into, from)
	if odds < clearDifference {
		return math.Inf(-1)
	}
	m.total += odds
	for i, end := first, len(m.ahead); i < end && depth > 0 && !math.IsInf(odds, -1); i++ {
		odds += min(m.creditAhead, m.compare(m.ahead[i].Into, m.ahead[i].From, depth-1))
	}
	m.ahead = m.ahead[:first]
	return odds
}

// compareStep returns the log Bayes factor of two nodes' next step alone, and
// lists the pairs of successors that lie ahead.
func (m *merger) compareStep(into, from merge.Node) float64 {
	a, b := m.counts[into], m.counts[from]
	factor := m.prior.stopsAlike(a.passage, b.passage)
	if a.stops > 0 && b.stops > 0 && factor.belowOne() {
		factor = product{factor: 1} // how often words stop depends on where the sample was cut off
	}
	factor.rise(symbolWeight, symbolWeight+float64(a.steps()), b.steps())
	for child := range m.Children(from) {
		if other, taken := m.Child(into, child.Symbol), m.counts[child.Edge].taken; other.Node != 0 && taken > 0 {
			weight := m.prior.Symbols[child.Symbol]
			factor.rise(weight+float64(m.counts[other.Edge].taken), weight, taken)
			if taken >= m.leastTaken {
				m.ahead = append(m.ahead, merge.Meeting{Into: other.Node, From: child.Node})
			}
		}
	}
	return factor.log()
}

// automaton returns the part of the hypothesis that positives use.
func (m *merger) automaton() *automaton.Automaton {
	a, nodes, edges := m.Export()
	d := a.Draft()
	d.StopCounts = make([]uint64, len(nodes))
	for q, n := range nodes {
		d.StopCounts[q] = uint64(m.counts[n].stops)
		d.Labels[q] = automaton.Label(min(m.counts[n].stops, 1))
	}
	for i, edge := range edges {
		d.Transitions[i].Count = uint64(m.counts[edge].taken)
	}
	d.Transitions = slices.DeleteFunc(d.Transitions, func(t automaton.Transition) bool { return t.Count == 0 })
	return d.Build()
}
