package score

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// WalkModel explains positive words as random walks on an acceptor. A state accepts
// or not, with even odds. If it accepts, its chance of stopping has a beta prior.
// Its next symbol has a Dirichlet prior of total weight 1, so a few visits suggest
// that a symbol never seen there is impossible. With those probabilities integrated
// out, the cost of the walks is a sum over states and transitions of terms that
// depend only on counts.
type WalkModel struct {
	Stop, GoOn float64   // the beta prior, as numbers of imagined visits
	Symbols    []float64 // the Dirichlet prior, by symbol
}

// UniformWalks returns the model in which no symbol is favoured, and one visit in
// eight to an accepting state is expected to stop.
func UniformWalks(symbols int) WalkModel {
	m := WalkModel{Stop: 1, GoOn: 7, Symbols: make([]float64, symbols)}
	for s := range m.Symbols {
		m.Symbols[s] = 1 / float64(symbols)
	}
	return m
}

// StateBits returns the term of a state at which so many walks stopped, and so many went on.
func (m WalkModel) StateBits(stops, steps int64) float64 {
	stopping := Log2Rising(m.Stop+m.GoOn, stops+steps) - Log2Rising(m.Stop, stops) - Log2Rising(m.GoOn, steps)
	if stops == 0 { // the state may also reject
		stopping = -math.Log2(1 + math.Exp2(-stopping))
	}
	return 1 + stopping + Log2Rising(1, steps)
}

// TransitionBits returns the term of a transition that so many walks took.
func (m WalkModel) TransitionBits(symbol automaton.Symbol, steps int64) float64 {
	return -Log2Rising(m.Symbols[symbol], steps)
}

// Bits returns the cost of the walks that an acceptor's frequencies count. It includes
// saying which states accept and which transitions exist, but not where they lead.
func (m WalkModel) Bits(a *automaton.Automaton) (bits float64) {
	for q := range a.States() {
		var steps int64
		for e := a.First[q]; e < a.First[q+1]; e++ {
			bits += m.TransitionBits(a.Edges[e].Symbol, int64(a.EdgeCounts[e]))
			steps += int64(a.EdgeCounts[e])
		}
		bits += m.StateBits(int64(a.StopCounts[q]), steps)
	}
	return bits
}

// tabulated is the count below which WalkTerms looks terms up.
const tabulated = 1 << 12

// WalkTerms is a model that favours no symbol, with its terms in tables for an inner loop.
type WalkTerms struct {
	model                 WalkModel
	transition            [tabulated]float64
	neverStops            [tabulated]float64 // a state's term if no walk stops
	byVisit, byStop, byGo [tabulated]float64 // and its parts otherwise
}

// Terms tabulates a model that favours no symbol.
func (m WalkModel) Terms() *WalkTerms {
	t := &WalkTerms{model: m}
	for n := range int64(tabulated) {
		t.transition[n] = m.TransitionBits(0, n)
		t.neverStops[n] = m.StateBits(0, n)
		t.byVisit[n] = 1 + Log2Rising(m.Stop+m.GoOn, n)
		t.byStop[n] = -Log2Rising(m.Stop, n)
		t.byGo[n] = Log2Rising(1, n) - Log2Rising(m.GoOn, n)
	}
	return t
}

// StateBits is WalkModel.StateBits.
func (t *WalkTerms) StateBits(stops, steps int32) float64 {
	switch {
	case stops+steps >= tabulated:
		return t.model.StateBits(int64(stops), int64(steps))
	case stops == 0:
		return t.neverStops[steps]
	}
	return t.byVisit[stops+steps] + t.byStop[stops] + t.byGo[steps]
}

// TransitionBits is WalkModel.TransitionBits.
func (t *WalkTerms) TransitionBits(steps int32) float64 {
	if steps >= tabulated {
		return t.model.TransitionBits(0, int64(steps))
	}
	return t.transition[steps]
}
