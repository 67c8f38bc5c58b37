package positive

// Every choice in this package rests on score.WalkModel, with both of its priors
// centred on the frequencies of the whole sample. Logarithms here are natural.

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// The weights of the priors, as numbers of imagined observations.
const (
	stopWeight   = 2
	symbolWeight = 1 // as score.WalkModel has it
)

// largeWiringShare is the part of its wiring that an automaton for a large tree
// pays for. Merging leaves spare states there, yet its result tells more than one
// that forbids nothing. At half this share, random words seem to have structure.
const largeWiringShare = 0.6

type prior struct{ score.WalkModel }

func newPrior(t *tree) prior {
	p := prior{score.WalkModel{Stop: stopWeight, Symbols: make([]float64, len(t.alphabet))}}
	for _, symbol := range t.symbols {
		p.Symbols[symbol]++
	}
	edges := float64(len(t.symbols))
	var steps float64
	for i := range t.len() {
		steps += float64(t.weight(i)) * float64(t.words[i].length)
	}
	for s, count := range p.Symbols {
		p.Symbols[s] = symbolWeight * (count + 1) / (edges + float64(len(p.Symbols)))
	}
	// Half of the states accept, so they stop twice as often as the average one.
	words := float64(max(t.words[t.len()].weightBefore, 1))
	p.GoOn = stopWeight * max(1, (steps-words)/(2*words))
	return p
}

// passage counts the visits to a state, and those of them that stop there.
type passage struct{ visits, stops int64 }

func (p *passage) add(other passage) {
	p.visits += other.visits
	p.stops += other.stops
}

func (p passage) steps() int64 { return p.visits - p.stops }

// neverStops is the chance that so many visits to an accepting state all go on.
// The closed form holds for a stopWeight of 2.
func (p prior) neverStops(visits int64) float64 {
	n := p.GoOn + float64(visits)
	return p.GoOn * (p.GoOn + 1) / (n * (n + 1))
}

// accepts is the chance that a state accepts.
func (p prior) accepts(a passage) float64 {
	if a.stops > 0 {
		return 1
	}
	never := p.neverStops(a.visits)
	return never / (1 + never)
}

// stopsAlike is the Bayes factor for one state against two, by their stops alone.
func (p prior) stopsAlike(a, b passage) product {
	if a.stops+b.stops == 0 {
		return product{factor: 2 * (1 + p.neverStops(a.visits+b.visits)) / ((1 + p.neverStops(a.visits)) * (1 + p.neverStops(b.visits)))}
	}
	odds := product{factor: 2 * p.accepts(a) * p.accepts(b)}
	odds.rise(stopWeight+float64(a.stops), stopWeight, b.stops)
	odds.rise(p.GoOn+float64(a.steps()), p.GoOn, b.steps())
	odds.rise(stopWeight+p.GoOn, stopWeight+p.GoOn+float64(a.visits), b.visits)
	return odds
}

// logPosterior is the probability of an automaton and of the words that it has
// counted, by the likelier of two ways to draw them.
func (t *tree) logPosterior(a *automaton.Automaton) float64 {
	likelihood := -math.Ln2 * t.prior.Bits(a)
	if !t.weighted {
		likelihood = max(likelihood, logListing(a, t.lengths))
	}
	wiring := math.Ln2 * score.Wiring(a.States(), len(a.Edges))
	if !t.small() {
		wiring *= largeWiringShare
	}
	return likelihood - wiring
}

// logRising is the natural logarithm of a rising factorial.
func logRising(x float64, n int64) float64 { return math.Ln2 * score.Log2Rising(x, n) }

// product is factor times e to the exponent. Most counts are small, and
// multiplying them out is many times cheaper than adding logarithms.
type product struct{ factor, exponent float64 }

// rise multiplies by the rising factorial of x, and divides by that of y.
func (p *product) rise(x, y float64, n int64) {
	const (
		mostTerms = 8     // each between 1e-9 and 1e16
		roomy     = 1e100 // leaves room for their quotient in a float64
	)
	if n > mostTerms || p.factor > roomy || p.factor < 1/roomy {
		p.exponent += logRising(x, n) - logRising(y, n)
		return
	}
	above, below := 1.0, 1.0
	for range n {
		above, below = above*x, below*y
		x, y = x+1, y+1
	}
	p.factor *= above / below
}

func (p product) log() float64 { return p.exponent + math.Log(p.factor) }

func (p product) belowOne() bool {
	if p.exponent == 0 {
		return p.factor < 1
	}
	return p.log() < 0
}
