package positive

// The model behind every choice in this package is a probabilistic automaton
// whose probabilities are integrated out. A state accepts or not, with even
// odds. If it accepts, its chance of stopping has a beta prior. Its next symbol
// has a Dirichlet prior of little weight, so a few visits suffice to suggest that
// a symbol never seen there is impossible. Both priors are centred on the
// frequencies of the whole sample. All logarithms are natural.

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

// The weights of the priors, as numbers of imagined observations.
const (
	stopWeight   = 2
	symbolWeight = 1
)

// largeWiringShare is the part of its wiring that an automaton for a large tree
// pays for. Merging leaves spare states there, yet its result tells more than one
// that forbids nothing. At half this share, random words seem to have structure.
const largeWiringShare = 0.6

type prior struct {
	goOn    float64   // the weight of going on, against stopWeight
	symbols []float64 // adds up to symbolWeight
}

func newPrior(t *tree) prior {
	p := prior{symbols: make([]float64, len(t.alphabet))}
	var steps, edges float64
	for _, n := range t.nodes[merge.Root+1:] {
		if n.visits > 0 {
			p.symbols[n.symbol]++
			steps, edges = steps+float64(n.visits), edges+1
		}
	}
	for s, count := range p.symbols {
		p.symbols[s] = symbolWeight * (count + 1) / (edges + float64(len(p.symbols)))
	}
	// Half of the states accept, so they stop twice as often as the average one.
	words := float64(max(t.nodes[merge.Root].visits, 1))
	p.goOn = stopWeight * max(1, (steps-words)/(2*words))
	return p
}

// passage counts the visits to a state, and those of them that stop there.
type passage struct{ visits, stops int64 }

func (p passage) steps() int64 { return p.visits - p.stops }

// neverStops is the chance that so many visits to an accepting state all go on.
// The closed form holds for a stopWeight of 2.
func (p prior) neverStops(visits int64) float64 {
	n := p.goOn + float64(visits)
	return p.goOn * (p.goOn + 1) / (n * (n + 1))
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
	odds.rise(p.goOn+float64(a.steps()), p.goOn, b.steps())
	odds.rise(stopWeight+p.goOn, stopWeight+p.goOn+float64(a.visits), b.visits)
	return odds
}

// logStops is the probability that a state's visits stop as they did.
func (p prior) logStops(a passage) float64 {
	if a.stops == 0 {
		return math.Log((1 + p.neverStops(a.visits)) / 2)
	}
	return logRising(stopWeight, a.stops) + logRising(p.goOn, a.steps()) - logRising(stopWeight+p.goOn, a.visits) - math.Ln2
}

// logPosterior is the probability of an automaton and of the words that it has
// counted, by the likelier of two ways to draw them.
func (t *tree) logPosterior(a *automaton.Automaton) float64 {
	likelihood := t.prior.logWalks(a)
	if !t.weighted {
		likelihood = max(likelihood, logListing(a, t.lengths))
	}
	if len(t.nodes) > fewNodes {
		return likelihood - largeWiringShare*wiringCost(a)
	}
	return likelihood - wiringCost(a)
}

// logWalks is the probability of the words as random walks.
func (p prior) logWalks(a *automaton.Automaton) (sum float64) {
	for q := range a.States() {
		var steps int64
		for e := a.First[q]; e < a.First[q+1]; e++ {
			sum += logRising(p.symbols[a.Edges[e].Symbol], int64(a.EdgeCounts[e]))
			steps += int64(a.EdgeCounts[e])
		}
		stops := int64(a.StopCounts[q])
		sum += p.logStops(passage{steps + stops, stops}) - logRising(symbolWeight, steps)
	}
	return sum
}

// wiringCost is what it takes to say where each transition leads, in any
// numbering of the states.
func wiringCost(a *automaton.Automaton) float64 {
	numberings, _ := math.Lgamma(float64(a.States()))
	return float64(len(a.Edges))*math.Log(float64(a.States())) - numberings
}

// logRising is the logarithm of the rising factorial x(x+1)...(x+n-1).
func logRising(x float64, n int64) float64 {
	high, _ := math.Lgamma(x + float64(n))
	low, _ := math.Lgamma(x)
	return high - low
}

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
