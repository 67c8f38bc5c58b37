package mealy

// Real machines repeat themselves. Most inputs leave the state as it is or lead to
// a sink, an output tends to lead to one place, and states and inputs come in
// families that act alike. So a transition is predicted from the known ones in its
// row and column of the table, each with a vote that grows with how alike the two
// states, or the two inputs, are elsewhere.

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const unknown = automaton.None

// Votes count as so many transitions.
const (
	rowWeight     = 32.0 // that of a state that is alike in every way
	columnWeight  = 16.0 // likewise, of an input
	commuteWeight = 2.0
	outputWeight  = 1.0 // of all transitions with the same output
	generalWeight = 2.0 // of all transitions, beside those with the same output
	newStateOdds  = 0.1
)

// cell is a transition, of which either part may be unknown.
type cell struct {
	output automaton.Label
	target automaton.State
}

// targets counts where some transitions lead.
type targets struct {
	all, loops float64
	into       []float64 // by state, without the loops
}

func (t *targets) add(from, to automaton.State) {
	t.all++
	if from == to {
		t.loops++
		return
	}
	for len(t.into) <= int(to) {
		t.into = append(t.into, 0)
	}
	t.into[to]++
}

// partial is a machine that is being written down, and predicts its own rest.
type partial struct {
	inputNames, outputNames []string
	rows                    [][]cell // by state and input
	parents                 []edge   // by state: the transition that it was made for
	all                     targets
	byOutput                []targets
	outputs                 []float64 // how many transitions have each
	known                   float64   // their sum
	steps                   int       // work that has not been charged
}

// edge names a transition.
type edge struct {
	from  automaton.State
	input automaton.Symbol
}

func newPartial(inputs, outputs []string) *partial {
	p := &partial{inputNames: inputs, outputNames: outputs, byOutput: make([]targets, len(outputs)), outputs: make([]float64, len(outputs))}
	p.addState(edge{unknown, unknown})
	return p
}

func (p *partial) addState(parent edge) automaton.State {
	p.rows = append(p.rows, slices.Repeat([]cell{{unknown, unknown}}, len(p.inputNames)))
	p.parents = append(p.parents, parent)
	return automaton.State(len(p.rows) - 1)
}

func (p *partial) setOutput(e edge, output automaton.Label) {
	p.rows[e.from][e.input].output = output
	p.outputs[output]++
	p.known++
}

// setTarget adds a state if the target is the next number.
func (p *partial) setTarget(e edge, target automaton.State) {
	if int(target) == len(p.rows) {
		p.addState(e)
	}
	c := &p.rows[e.from][e.input]
	c.target = target
	p.all.add(e.from, target)
	p.byOutput[c.output].add(e.from, target)
}

// likeness counts the places in which two rows or columns agree and differ.
type likeness struct{ same, different float64 }

// compare takes transitions that leave states q and r.
func (l *likeness) compare(c, d cell, q, r automaton.State) {
	switch {
	case c.output == unknown || d.output == unknown:
	case c.output != d.output:
		l.different++
	case c.target == d.target || c.target == unknown || d.target == unknown || c.target == q && d.target == r:
		l.same++
	default:
		l.same += 0.5
		l.different += 0.5
	}
}

// vote is the eighth power of the share that agrees.
func (l likeness) vote() float64 {
	share := (l.same + 1) / (l.same + l.different + 2)
	square := share * share
	return square * square * square * square
}

func (p *partial) rowVote(q, r automaton.State) float64 {
	var l likeness
	for input, c := range p.rows[q] {
		l.compare(c, p.rows[r][input], q, r)
	}
	p.steps += 4 + len(p.inputNames)/3
	return rowWeight * l.vote()
}

func (p *partial) columnVote(a, b automaton.Symbol) float64 {
	var l likeness
	for q, row := range p.rows {
		l.compare(row[a], row[b], int32(q), int32(q))
	}
	p.steps += 4 + len(p.rows)/3
	return columnWeight * l.vote()
}

// predictOutput returns the probability of each output on a transition.
func (p *partial) predictOutput(e edge) []float64 {
	votes := make([]float64, len(p.outputs))
	for output, n := range p.outputs {
		votes[output] = (n + 1) / (p.known + float64(len(votes)))
	}
	for r, row := range p.rows {
		if output := row[e.input].output; output != unknown {
			votes[output] += p.rowVote(e.from, int32(r))
		}
	}
	for input, c := range p.rows[e.from] {
		if c.output != unknown {
			votes[c.output] += p.columnVote(e.input, int32(input))
		}
	}
	p.steps += len(votes)
	return normalise(votes)
}

// predictTarget returns the probability of each target of a transition with an
// output. The last is that of a new state.
func (p *partial) predictTarget(e edge, output automaton.Label) []float64 {
	states := len(p.rows)
	votes := slices.Repeat([]float64{1}, states+1)
	votes[states] = newStateOdds * (p.all.all + 10)
	votes[e.from]++
	p.all.addTo(votes, e.from)
	scale(normalise(votes), generalWeight)
	p.byOutput[output].addTo(votes, e.from)
	scale(normalise(votes), outputWeight)
	for r, row := range p.rows {
		c := row[e.input]
		if c.output != output || c.target == unknown {
			continue
		}
		if int(c.target) == r {
			c.target = e.from
		}
		votes[c.target] += p.rowVote(e.from, int32(r))
	}
	for input, c := range p.rows[e.from] {
		if c.output == output && c.target != unknown {
			votes[c.target] += p.columnVote(e.input, int32(input))
		}
	}
	// Inputs that concern different parts of a system commute.
	if parent := p.parents[e.from]; parent.from != unknown {
		if c := p.rows[parent.from][e.input]; c.output == output && c.target != unknown && c.target != parent.from {
			if d := p.rows[c.target][parent.input]; d.target != unknown {
				votes[d.target] += commuteWeight
			}
		}
	}
	p.steps += 2 * states
	return normalise(votes)
}

func (t *targets) addTo(votes []float64, from automaton.State) {
	votes[from] += t.loops
	for q, n := range t.into {
		votes[q] += n
	}
}

func normalise(votes []float64) []float64 {
	sum := 0.0
	for _, vote := range votes {
		sum += vote
	}
	scale(votes, 1/sum)
	return votes
}

func scale(votes []float64, factor float64) {
	for i := range votes {
		votes[i] *= factor
	}
}

func likeliest(votes []float64) int32 { return int32(slices.Index(votes, slices.Max(votes))) }

// describe writes a machine down, breadth first. It returns what was written, with
// the states numbered as in the machine, and the bits.
func describe(a *automaton.Automaton) (p *partial, bits float64) {
	p = newPartial(a.Alphabet, a.Outputs)
	for q := range automaton.State(a.States()) {
		for _, t := range a.Out(q) {
			e := edge{q, t.Symbol}
			bits -= math.Log2(p.predictOutput(e)[t.Output])
			p.setOutput(e, t.Output)
		}
		for _, t := range a.Out(q) {
			e := edge{q, t.Symbol}
			bits -= math.Log2(p.predictTarget(e, t.Output)[t.To])
			p.setTarget(e, t.To)
		}
	}
	return p, bits
}

// complete returns the machine with the likeliest guess for each unknown transition.
func (p *partial) complete() *automaton.Automaton {
	draft := automaton.Draft{Kind: automaton.Mealy, Alphabet: p.inputNames, Outputs: p.outputNames, Labels: make([]automaton.Label, len(p.rows))}
	for q, row := range p.rows {
		for input, c := range row {
			e := edge{int32(q), int32(input)}
			if c.output == unknown {
				c.output = likeliest(p.predictOutput(e))
				c.target = likeliest(p.predictTarget(e, c.output)[:len(p.rows)])
			}
			draft.Transitions = append(draft.Transitions, automaton.Transition{From: e.from, Symbol: e.input, To: c.target, Output: c.output})
		}
	}
	return draft.Build()
}
