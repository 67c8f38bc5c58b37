package search

// A round runs a beam from the prefix tree, some times wider than the last, and
// then repairs its result for as long as that pays. Since the widths grow
// geometrically, the narrow rounds cost little beside the one that succeeds.

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/suffix"
)

const (
	firstWidth = 8
	widening   = 4
	// maxWidth bounds the memory of a beam to about a hundred megabytes.
	maxWidth    = 1 << 18
	repairWidth = 8
	// Beside an opening runs a beam this many times narrower that takes the heaviest blue
	// node first. A wrong merge that draws a whole beam after it seldom does so in both orders.
	secondShare = 8
	// Past this share of the budget a beam narrows, so as to finish and be repaired.
	hurryFraction = 0.92
	// Repairs end once minRepairs have been in vain, and have taken patience
	// times the work of the round's beam.
	minRepairs = 8
	patience   = 0.04
	// Mending ends once this share of all work so far has been in vain.
	mendShare = 0.2
	// Repairs run side by side, in batches that grow with each round.
	firstBatch, batchGrowth, maxBatch = 4, 2, 64
	// cloneBytes bounds the memory of a track's hypotheses after the second.
	cloneBytes = 256 << 20
)

// Track is a search on one kind of evidence. Its results depend on the work that
// it is allowed and on its random numbers, not on the number of cores.
type Track struct {
	ctx     context.Context
	meter   *anytime.Meter
	rng     *rand.Rand
	better  func(*automaton.Automaton)
	clones  []Evidence      // all at the prefix tree, between uses
	indexes []*suffix.Index // likewise; none if rounds have no opening
	panel   panel

	best                *automaton.Automaton
	cost                float64 // of the best
	width               int     // of the last beam
	price               float64 // the share of the budget that it took, for each unit of width
	batch               int
	steps               uint64
	vain                int
	roomy, roomyOpening bool // in the last round: all beams, and the opening
	polled              bool // the best has been put to a poll
}

// NewTrack takes over evidence that has made no decision. The track tries to beat
// a first automaton, and calls better with each that takes the best one's place.
func NewTrack(ctx context.Context, meter *anytime.Meter, rng *rand.Rand, e Evidence,
	first *automaton.Automaton, better func(*automaton.Automaton)) *Track {
	return &Track{
		ctx: ctx, meter: meter, rng: rng, better: better, clones: []Evidence{e},
		best: first, cost: e.Cost(first), batch: firstBatch,
	}
}

// Vain counts the rounds since the last one that lowered the cost.
func (t *Track) Vain() int { return t.vain }

// Roomy reports whether the last round had room for every likely hypothesis, so
// that a wider one would find no more.
func (t *Track) Roomy() bool { return t.roomy }

// Offer makes an automaton the best, if it costs less.
func (t *Track) Offer(a *automaton.Automaton) { t.offer(a, t.clones[0].Cost(a)) }

func (t *Track) offer(a *automaton.Automaton, cost float64) {
	if cost < t.cost {
		t.best, t.cost, t.vain, t.polled = a, cost, 0, false
		t.better(a)
	}
	t.panel.add(a, cost, t.cost)
}

// Round runs the next round, or as much of it as the budget allows.
func (t *Track) Round() {
	bytes := t.clones[0].Hypothesis().Bytes()
	if t.indexes != nil {
		bytes += t.indexes[0].Bytes()
	}
	for len(t.clones) < min(parallel.Workers(), 2+int(cloneBytes/bytes)) {
		t.clones = append(t.clones, t.clones[0].Clone())
	}
	t.vain++
	steps, start := t.steps, t.meter.Fraction()
	t.width = nextWidth(t.width, t.price, hurryFraction-start)
	found := t.runWide()
	effort := uint64(patience * float64(t.steps-steps))
	t.price = (t.meter.Fraction() - start) / float64(t.width)
	if found != nil {
		t.Offer(found)
		t.repair(found, minRepairs, effort, 0)
	}
	if t.vain > 0 {
		t.repair(t.best, minRepairs, effort, 0)
	}
	t.batch = min(t.batch+batchGrowth, maxBatch)
}

// runWide runs the round's beams: one that takes the heaviest blue node first and, if
// there is an index, an opening. That gets most of the width, for as long as it can use it.
func (t *Track) runWide() (found *automaton.Automaton) {
	prior, width := t.prior(t.rng), t.width
	if t.indexes != nil && !t.roomyOpening {
		width /= secondShare
	}
	t.roomy = false
	if width >= firstWidth {
		wide := t.wideBeam(width)
		found = finish(wide, t.clones, prior)
		t.roomy = !wide.crowded
	}
	if t.indexes == nil {
		return found
	}
	if found != nil {
		t.Offer(found)
	}
	wide := t.wideBeam(t.width)
	if opened := t.open(wide, prior); found == nil || opened != nil && opened.States() <= found.States() {
		found = opened
	}
	t.roomyOpening = !wide.crowded
	t.roomy = t.roomy && t.roomyOpening
	return found
}

// wideBeam prepares a beam that spends the budget, and narrows when that runs out.
func (t *Track) wideBeam(width int) *beam {
	stage, b := fmt.Sprintf("keeping the %d likeliest hypotheses", width), t.newBeam(width)
	b.spend = func(steps uint64) bool {
		t.spend(steps, stage)
		if t.meter.Fraction() > hurryFraction {
			b.width = min(b.width, repairWidth)
		}
		return !t.meter.Done()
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
func (t *Track) newBeam(width int) *beam {
	return &beam{width: width, maxReds: 2*t.best.States() + fewReds, cancelled: func() bool { return t.ctx.Err() != nil }}
}

func (t *Track) prior(rng *rand.Rand) Prior { return t.clones[0].Prior(rng, t.best.States()) }

func (t *Track) spend(steps uint64, stage string) {
	t.steps += steps
	t.meter.Spend(steps, stage)
}

// Mend is for a best automaton that has a part of the target. It repairs it with more patience.
func (t *Track) Mend() { t.repair(t.best, minRepairs, uint64(mendShare*float64(t.steps)), 0) }

// Greedy makes the likeliest decision each time. It returns nil if that takes more
// than a number of steps, or the context ends. It leaves the evidence as it was.
func Greedy(ctx context.Context, e Evidence, prior Prior, maxSteps uint64) *automaton.Automaton {
	var spent uint64
	greedy := beam{
		width: 1, maxReds: math.MaxInt,
		cancelled: func() bool { return ctx.Err() != nil },
		spend: func(steps uint64) bool {
			spent += steps
			return spent <= maxSteps
		},
	}
	return finish(&greedy, []Evidence{e}, prior)
}
