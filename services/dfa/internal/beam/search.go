package beam

// A round runs a beam from the prefix tree, some times wider than the last, and
// then repairs its result for as long as that pays. Since the widths grow
// geometrically, the narrow rounds cost little beside the one that succeeds.

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/suffix"
)

const (
	firstWidth = 8
	widening   = 4
	// maxWidth bounds the memory of a beam to about a hundred megabytes.
	maxWidth    = 1 << 18
	repairWidth = 8
	// Past this share of the budget a beam narrows, so as to finish and be repaired.
	hurryFraction = 0.92
	// Repairs end once minRepairs have been in vain, and have taken patience
	// times the work of the round's beam.
	minRepairs = 8
	patience   = 0.04
	// Mending ends once this share of all work so far has been in vain.
	mendShare = 0.2
	// So many repairs run side by side.
	batchSize = 4
	// cloneBytes bounds the memory of a search's hypotheses after the second.
	cloneBytes = 256 << 20
)

// Search is a search on one kind of evidence. Its results depend on the work that
// it is allowed and on its random numbers, not on the number of cores.
type Search struct {
	// Opening begins each round with the beam of opening.go. It suits label evidence
	// for a random acceptor.
	Opening bool

	meter   *work.Meter
	rng     *rand.Rand
	better  func(*automaton.Automaton)
	clones  []Evidence      // all at the prefix tree, between uses
	indexes []*suffix.Index // likewise; none if rounds have no opening

	best                          *automaton.Automaton
	cost                          float64 // of the best
	width                         int     // of the last beam
	price                         float64 // the share of the budget that it took, for each unit of width
	steps                         int64
	stalled                       int
	exhaustive, openingExhaustive bool // the last plain beam, and the last opening, had room to spare
	polled                        bool // the best has been put to a poll
}

// NewSearch takes over evidence that has made no decision. The search tries to beat
// a first automaton, and calls better with each that takes the best one's place.
func NewSearch(meter *work.Meter, rng *rand.Rand, e Evidence,
	first *automaton.Automaton, better func(*automaton.Automaton)) *Search {
	return &Search{
		meter: meter, rng: rng, better: better, clones: []Evidence{e},
		best: first, cost: e.Cost(first),
	}
}

// Steps returns the work done so far.
func (s *Search) Steps() int64 { return s.steps }

// Stalled counts the rounds since the last one that lowered the cost.
func (s *Search) Stalled() int { return s.stalled }

// Exhaustive reports whether the last round had room for every likely hypothesis, so
// that a wider one would find no more.
func (s *Search) Exhaustive() bool { return s.exhaustive }

// Offer makes an automaton the best, if it costs less.
func (s *Search) Offer(a *automaton.Automaton) { s.offer(a, s.clones[0].Cost(a)) }

func (s *Search) offer(a *automaton.Automaton, cost float64) {
	if cost < s.cost {
		s.best = a
		s.cost = cost
		s.stalled = 0
		s.polled = false
		s.better(a)
	}
}

// Round runs the next round, or as much of it as the budget allows.
func (s *Search) Round() {
	s.prepareOpening()
	bytes := s.clones[0].Hypothesis().Bytes()
	if s.indexes != nil {
		bytes += s.indexes[0].Bytes()
	}
	for len(s.clones) < min(parallel.Workers(), 2+int(cloneBytes/bytes)) {
		s.clones = append(s.clones, s.clones[0].Clone())
	}
	s.stalled++
	steps, start := s.steps, s.meter.Fraction()
	s.width = nextWidth(s.width, s.price, hurryFraction-start)
	found := s.runWide()
	effort := int64(patience * float64(s.steps-steps))
	s.price = (s.meter.Fraction() - start) / float64(s.width)
	if found != nil {
		s.Offer(found)
		s.repair(found, minRepairs, effort)
	}
	if s.stalled > 0 {
		s.repair(s.best, minRepairs, effort)
	}
}

// runWide runs the round's beam. If there is an index, that is an opening, until an
// opening has had more room than it needs.
func (s *Search) runWide() (found *automaton.Automaton) {
	prior, wide := s.prior(s.rng), s.wideBeam(s.width)
	if s.indexes != nil && !s.openingExhaustive {
		found = s.open(wide, prior)
		s.openingExhaustive = !wide.crowded
		return found
	}
	found = finish(wide, s.clones, prior)
	s.exhaustive = !wide.crowded
	return found
}

// wideBeam prepares a beam that spends the budget, and narrows when that runs out.
func (s *Search) wideBeam(width int) *beam {
	stage := fmt.Sprintf("keeping the %d likeliest hypotheses", width)
	b := s.newBeam(width)
	b.spend = func(steps int64) bool {
		s.spend(steps, stage)
		if s.meter.Fraction() > hurryFraction {
			b.width = min(b.width, repairWidth)
		}
		return !s.meter.Done()
	}
	return b
}

// nextWidth widens a beam, given the share of the budget that the last one took
// for each unit of width, and the share that is left. One wide beam finds more
// than two narrow ones, so the last that fits takes all that is left.
func nextWidth(width int, price, left float64) int {
	next := float64(width * widening)
	if price > 0 && left < price*next*(1+widening) {
		next = left / price
	}
	return int(min(max(next, firstWidth), maxWidth))
}

// newBeam prepares a beam that gives up on automata far larger than the best.
func (s *Search) newBeam(width int) *beam {
	return &beam{width: width, maxReds: 2*s.best.States() + fewReds, cancelled: func() bool { return work.Yield(s.meter.Context()) != nil }}
}

func (s *Search) prior(rng *rand.Rand) Prior { return s.clones[0].Prior(rng, s.best.States()) }

func (s *Search) spend(steps int64, stage string) {
	s.steps += steps
	s.meter.Stage(stage)
	s.meter.Spend(int(steps))
}

// Mend is for a best automaton that has a part of the target. It repairs it with more patience.
func (s *Search) Mend() { s.repair(s.best, minRepairs, int64(mendShare*float64(s.steps))) }

// Greedy makes the likeliest decision each time. It returns nil if the meter stops it.
// It leaves the evidence as it was.
func Greedy(m *work.Meter, e Evidence, prior Prior) *automaton.Automaton {
	greedy := beam{
		width: 1, maxReds: math.MaxInt,
		cancelled: func() bool { return work.Yield(m.Context()) != nil },
		spend:     func(steps int64) bool { return m.Spend(int(steps)) },
	}
	return finish(&greedy, []Evidence{e}, prior)
}
