package monitor

import (
	"cmp"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Anomaly is what is unusual about a trace.
type Anomaly int

// The anomalies, numbered as in the schema.
const (
	Normal   Anomaly = iota
	NewStep          // no normal trace takes the step there
	RareStep         // the step is improbable, or ends an improbable run
	OddCounts
)

// Detector judges traces, an event at a time. It is for one goroutine.
type Detector struct {
	// Threshold is the least score of an unusual trace.
	Threshold float32

	steps   *steps
	excess  []float64 // steps.excessBits, by step
	profile *Profile  // nil if the model has none, and so is space
	space   *space
	first   []int // by prefix, its first child
	// strict makes every trace unusual that the model rejects.
	strict bool
	// ceilings has, for each place of a count vector, a count that is unusual
	// whatever else the trace holds or will hold.
	ceilings []uint32
}

// NewDetector takes a trim deterministic acceptor, its profile or nil, and the
// share of normal traces that may be called unusual.
func NewDetector(model *automaton.Automaton, profile *Profile, falseAlarms float64) (*Detector, error) {
	s := newSteps(model)
	d := &Detector{Threshold: float32(-math.Log2(falseAlarms)), steps: s, profile: profile, strict: true}
	var events, traces float64
	for step, count := range s.counts {
		d.excess = append(d.excess, s.excessBits(count, s.from[step]))
		events += float64(count)
		if s.symbol(int32(step)) == End {
			traces += float64(count)
		}
	}
	if model.StopCounts == nil {
		clear(d.excess)
		return d, nil
	}
	if profile == nil {
		// Under the model, an order score of h has a chance of at most 2^-h for each event.
		d.Threshold += float32(math.Log2((events + 1) / (traces + 1)))
		return d, nil
	}
	return d, d.useProfile(falseAlarms)
}

func (d *Detector) useProfile(falseAlarms float64) (err error) {
	p := d.profile
	// Rejected traces are spared only where the sample shows that too many normal
	// ones are rejected. A small sample cannot, and two more may be chance.
	allowed := falseAlarms * float64(p.Traces)
	d.strict = allowed < 1 || float64(p.Rejected) <= allowed+2
	d.first, err = firstChildren(p.Prefixes)
	if err != nil {
		return err
	}
	d.space, err = newSpace(p.Counts, p.Traces, len(d.steps.model.Alphabet))
	if err != nil {
		return err
	}
	// A count that is k above all usual ones is at least k²/(S + I)ᵢᵢ away from them.
	for i := range len(p.Counts.Symbols) + 1 {
		most := slices.MaxFunc(p.Counts.Usual, func(a, b []uint32) int { return cmp.Compare(a[i], b[i]) })[i]
		variance := p.Counts.Scatter[i*(i+3)/2] + 1
		k := 1.0
		for k < 1<<30 && d.rank(countsScore, d.space.score(k*k/variance)) < d.Threshold {
			k = math.Ceil(1.1 * k)
		}
		d.ceilings = append(d.ceilings, most+uint32(k))
	}
	return nil
}

// rank turns a score into -log2 of the share of normal traces that are as unusual.
func (d *Detector) rank(kind int, score float32) float32 {
	if d.profile == nil {
		return score
	}
	return d.profile.Tails[scoreKinds].bits(d.profile.Tails[kind].bits(score))
}

// Trace is what a detector keeps of a trace. Its size does not depend on the length.
type Trace struct {
	Score   float32 // so far
	Anomaly Anomaly // the first one
	Step    uint64  // the steps so far, or from 1 the one that went wrong

	place
	wrongAt     place // before the step that went wrong
	wrongSymbol automaton.Symbol
	sum         float64
	peaks       [scoreKinds]float32
	counts      []uint32
}

// place is a state of the model and a frequent prefix. Each is None once the trace has left them.
type place struct {
	state  automaton.State
	prefix int32
}

// Start makes t an empty trace, and keeps its memory.
func (d *Detector) Start(t *Trace) {
	*t = Trace{counts: slices.Grow(t.counts[:0], len(d.ceilings))[:len(d.ceilings)]}
	clear(t.counts)
	if d.profile == nil {
		t.prefix = automaton.None
	}
}

// Add takes a trace's next symbol, which is None if the model does not have it.
func (d *Detector) Add(t *Trace, symbol automaton.Symbol) {
	d.take(t, symbol)
	if d.space != nil {
		place := d.space.place[1+symbol]
		t.counts[place]++
		if t.counts[place] == d.ceilings[place] {
			d.alarm(t, OddCounts, d.Threshold)
		}
	}
}

// End judges a trace as a whole.
func (d *Detector) End(t *Trace) {
	d.take(t, End)
	if d.space != nil {
		d.space.locate(t.counts)
		_, squared := d.space.nearest(automaton.None)
		d.raise(t, countsScore, d.space.score(squared), OddCounts)
	}
}

func (d *Detector) take(t *Trace, symbol automaton.Symbol) {
	if t.Anomaly == Normal {
		t.Step++
		t.wrongAt, t.wrongSymbol = t.place, symbol
	}
	if t.prefix != automaton.None {
		d.takeInTree(t, symbol)
	}
	if t.state != automaton.None {
		d.takeInModel(t, symbol)
	}
}

func (d *Detector) children(prefix int32) []Prefix {
	return d.profile.Prefixes[d.first[prefix]:d.first[prefix+1]]
}

func (d *Detector) takeInTree(t *Trace, symbol automaton.Symbol) {
	for i, child := range d.children(t.prefix) {
		if child.Symbol == symbol {
			t.prefix = int32(d.first[t.prefix] + i)
			return
		}
	}
	if node := d.profile.Prefixes[t.prefix]; node.Children > 0 {
		d.raise(t, noveltyScore, novelty(node.Traces, node.Children), NewStep)
	}
	t.prefix = automaton.None
}

func (d *Detector) takeInModel(t *Trace, symbol automaton.Symbol) {
	step := d.steps.end(t.state)
	if symbol != End {
		step = d.steps.model.Find(t.state, symbol)
	}
	if step == automaton.None || !d.steps.possible(step) {
		d.raise(t, orderScore, float32(t.sum+d.steps.excessBits(0, t.state)), NewStep)
		if d.strict {
			d.alarm(t, NewStep, d.Threshold)
		}
		t.state = automaton.None
		return
	}
	t.sum = max(0, t.sum+d.excess[step])
	d.raise(t, orderScore, float32(t.sum), RareStep)
	if symbol != End {
		t.state = d.steps.model.Edges[step].To
	}
}

func (d *Detector) raise(t *Trace, kind int, score float32, anomaly Anomaly) {
	if score > t.peaks[kind] {
		t.peaks[kind] = score
		d.alarm(t, anomaly, d.rank(kind, score))
	}
}

func (d *Detector) alarm(t *Trace, anomaly Anomaly, rank float32) {
	t.Score = max(t.Score, rank)
	if rank >= d.Threshold && t.Anomaly == Normal {
		t.Anomaly = anomaly
	}
}

// Expected lists what normal traces do at the step at which a trace went wrong,
// the likeliest first. End may be among them. It is for NewStep and RareStep.
func (d *Detector) Expected(t *Trace) (symbols []automaton.Symbol) {
	counts := map[automaton.Symbol]int64{}
	if at := t.wrongAt; at.prefix != automaton.None && len(d.children(at.prefix)) > 0 {
		for _, child := range d.children(at.prefix) {
			counts[child.Symbol] = int64(child.Traces)
		}
	} else {
		for _, step := range d.steps.out(at.state) {
			counts[d.steps.symbol(step)] = d.steps.counts[step]
		}
	}
	for symbol, count := range counts {
		if count > 0 && symbol != t.wrongSymbol {
			symbols = append(symbols, symbol)
		}
	}
	slices.SortFunc(symbols, func(a, b automaton.Symbol) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	return symbols
}

// Differences compares a trace's counts so far with those of the nearest normal trace.
func (d *Detector) Differences(t *Trace) []Difference { return d.space.differences(t.counts) }
