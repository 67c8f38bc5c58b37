package search

// In the model behind walk evidence, each state chooses its next symbol from a
// distribution with a sparse Dirichlet prior. It accepts or not by the toss of a
// coin, and if it does, a walk stops there with a probability that has a Beta
// prior. With those integrated out, the likelihood is a product over states and
// transitions of terms that depend only on counts.

import "math"

const (
	// concentration is the Dirichlet prior's total weight: about the number of
	// symbols that a state is expected to favour.
	concentration = 1
	// goOnWeight is the Beta prior's weight for going on, against one for stopping.
	goOnWeight = 7
)

// tabulated is the count below which the terms of the likelihood are looked up.
const tabulated = 1 << 12

// walkModel holds the terms of the marginal likelihood, in bits.
type walkModel struct {
	symbol, state     rising // the Dirichlet's numerator, by transition, and denominator
	stop, goOn, visit rising // likewise the Beta's
	// silent is the chance that no walk stops: the state rejects, or all went on.
	silent []float64
}

// rising is the logarithm of x(x+1)...(x+n-1), as a function of n.
type rising struct {
	x     float64
	table []float64
}

func newRising(x float64) rising {
	r := rising{x, make([]float64, tabulated)}
	for n := 1; n < tabulated; n++ {
		r.table[n] = r.table[n-1] + math.Log2(x+float64(n-1))
	}
	return r
}

func (r *rising) at(n int32) float64 {
	if n < tabulated {
		return r.table[n]
	}
	return r.compute(n)
}

func (r *rising) compute(n int32) float64 {
	high, _ := math.Lgamma(r.x + float64(n))
	low, _ := math.Lgamma(r.x)
	return (high - low) / math.Ln2
}

func newWalkModel(symbols int) *walkModel {
	silent := make([]float64, tabulated)
	for n := range silent {
		silent[n] = math.Log2((1 + goOnWeight/(goOnWeight+float64(n))) / 2)
	}
	return &walkModel{
		silent: silent,
		symbol: newRising(concentration / float64(max(symbols, 1))),
		state:  newRising(concentration),
		stop:   newRising(1),
		goOn:   newRising(goOnWeight),
		visit:  newRising(1 + goOnWeight),
	}
}

// visits counts what walks did at a state.
type visits struct{ stopped, left int32 }

func (v visits) total() int32         { return v.stopped + v.left }
func (v visits) plus(w visits) visits { return visits{v.stopped + w.stopped, v.left + w.left} }

// stateBits returns the terms of the log likelihood that belong to a state, as
// opposed to its transitions.
func (m *walkModel) stateBits(v visits) float64 {
	if v.stopped == 0 {
		return m.silent[min(v.left, tabulated-1)] - m.state.at(v.left)
	}
	return m.stop.at(v.stopped) + m.goOn.at(v.left) - m.visit.at(v.stopped+v.left) - 1 - m.state.at(v.left)
}
