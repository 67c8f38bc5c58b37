package noise

import (
	"cmp"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// tree is a sample's prefix tree before any merge, with every label that a
// prefix was given. It runs whole automata on the sample.
type tree struct {
	kind              automaton.Kind
	alphabet, outputs []string
	rate              float64
	links             merge.Links
	ballots           []ballot  // sorted by label
	votes             []float64 // by label
	total             float64   // of all votes
	labelled          int       // nodes with a vote
	traces            *traces   // nil unless the positive words look like walks
}

// ballot says how often a prefix came with a label.
type ballot struct {
	node  merge.Node
	label automaton.Label
	votes int64
}

func newTree(h *merge.Hypothesis, rate float64) *tree {
	t := &tree{kind: h.Sample().Kind(), alphabet: h.Sample().Alphabet(), outputs: h.Sample().Outputs(), rate: rate, links: h.Links()}
	t.votes = make([]float64, max(len(t.outputs), 2))
	latest := make([]int, h.Nodes()) // by node: its last ballot, plus one
	for example, path := range h.Paths() {
		for length, label := range example.Labels() {
			n := path[length]
			if latest[n] == 0 {
				t.labelled++
			}
			if latest[n] == 0 || t.ballots[latest[n]-1].label != label {
				t.ballots = append(t.ballots, ballot{node: n, label: label})
				latest[n] = len(t.ballots)
			}
			t.ballots[latest[n]-1].votes += int64(example.Count)
			t.votes[label] += float64(example.Count)
			t.total += float64(example.Count)
		}
	}
	slices.SortStableFunc(t.ballots, func(a, b ballot) int { return cmp.Compare(a.label, b.label) })
	return t
}

// run is an automaton's run on all prefixes.
type run struct{ merge.Run }

func (t *tree) run(a *automaton.Automaton) run { return run{t.links.Run(a)} }

// holder returns the state or, in a Mealy machine, the edge that has a node's
// label, and the place of that label.
func (r run) holder(n merge.Node) (int32, *automaton.Label) {
	if r.Kind == automaton.Mealy {
		return r.EdgeOf[n], &r.Edges[r.EdgeOf[n]].Output
	}
	return r.StateOf[n], &r.Labels[r.StateOf[n]]
}

// label returns what the automaton says of a node.
func (r run) label(n merge.Node) automaton.Label {
	if r.StateOf[n] == automaton.None {
		return r.Default()
	}
	_, label := r.holder(n)
	return *label
}

// constant returns the best automaton with one state.
func (t *tree) constant() *automaton.Automaton {
	d := automaton.Draft{Kind: t.kind, Alphabet: t.alphabet, Outputs: t.outputs, Labels: []automaton.Label{automaton.None}}
	for symbol := range d.Alphabet {
		d.Transitions = append(d.Transitions, automaton.Transition{Symbol: automaton.Symbol(symbol), Output: automaton.None})
	}
	return t.elect(d.Build())
}

// elect gives each holder of a new automaton the label with most votes, the least
// of equals, and minimises it. The automaton must have a run on every word.
func (t *tree) elect(a *automaton.Automaton) *automaton.Automaton {
	type poll struct {
		label       automaton.Label // being counted
		votes, most int64
	}
	r, polls := t.run(a), make([]poll, max(a.States(), len(a.Edges)))
	for _, b := range t.ballots {
		holder, label := r.holder(b.node)
		p := &polls[holder]
		if p.label != b.label {
			p.label = b.label
			p.votes = 0
		}
		p.votes += b.votes
		if p.votes > p.most {
			p.most = p.votes
			*label = b.label
		}
	}
	return a.Minimise()
}

// errors counts the votes that an automaton overrules.
func (t *tree) errors(r run) (wrong float64) {
	for _, b := range t.ballots {
		if r.label(b.node) != b.label {
			wrong += float64(b.votes)
		}
	}
	return wrong
}

// cost returns the bits that describe an automaton and then the labels.
func (t *tree) cost(a *automaton.Automaton) float64 {
	// Rejecting everything takes no bits to describe, but nobody expects it more
	// than an automaton with two states. Among those, size only breaks ties.
	const twoStateBits, tieBreak = 6, 0.01
	size, r := score.Table(a), t.run(a)
	return max(size, twoStateBits+tieBreak*size) + t.errorBits(t.errors(r)) - t.traces.saving(r)
}

// errorBits returns the bits that say which votes are wrong, and what they say
// instead. The rate is the stated one or, at a price, the one observed. A lower
// rate is cheap to name, so the first errors in a sample that is otherwise clean
// cost most. A higher one contradicts the user, and is dear and bounded.
func (t *tree) errorBits(wrong float64) float64 {
	const (
		contradictionBits = 20
		mostFactor        = 4
	)
	observed := wrong / max(t.total, 1)
	price := math.Log2(1+t.rate*t.total) / 2
	if observed > t.rate {
		observed = max(t.rate, min(observed, mostFactor*t.rate, t.mostWrong()/t.total))
		price = price + contradictionBits
	}
	return min(t.bitsAt(t.rate, wrong, t.total), price+t.bitsAt(observed, wrong, t.total))
}

// mostWrong is the most votes that can be put down to noise of an unstated rate:
// half of those that one label for all would overrule. Past that, noise would be
// blamed for a label that is merely rare.
func (t *tree) mostWrong() float64 { return (t.total - slices.Max(t.votes)) / 2 }

// plausiblyWrong is the most votes that the stated noise explains.
func (t *tree) plausiblyWrong() float64 {
	const deviations = 2.5
	expected := t.rate * t.total
	return expected + deviations*math.Sqrt(expected*(1-t.rate))
}

// bitsAt returns the information in some wrong votes among others, at a rate of noise.
func (t *tree) bitsAt(rate, wrong, votes float64) float64 {
	bits := -(votes - wrong) * math.Log2(1-rate)
	if wrong > 0 {
		bits += wrong * math.Log2(float64(len(t.votes)-1)/rate)
	}
	return bits
}
