package patterns

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// patience is the number of steps without gain after which a tree with pure
// leaves is taken for the shortest.
const patience = 12

// After so many steps without gain, the last few wrong labels get their full weight.
const insistAfter = 5

// Labels with fewer bits could not pay for a whole rule, so they get that weight at once.
const fewBits = 200

// rowsPerStep operations on a row take as long as a step of package work.
const rowsPerStep = 8

// Search is an iterated local search over models. A step adds a pattern or, once
// that fails, drops some and finds others. It can be stopped and continued.
type Search struct {
	corpus  *corpus.Corpus
	code    code
	data    *data
	rng     *rand.Rand
	model   model
	stalled int // steps since the last gain
	scratch []pattern

	meter *work.Meter
	work  int64 // operations on a row that the meter has not been charged with
}

// New starts a search from the tree without patterns.
func New(c *corpus.Corpus, seed uint64) *Search {
	s := &Search{corpus: c, code: newCode(&c.Alphabet), rng: rand.New(rand.NewPCG(seed, 1))}
	s.data = newData(c, nil, 0, &s.work)
	if c.LabelBits() < fewBits {
		s.data.weight = corpus.ErrorWeight
	}
	s.model = s.fit(nil)
	return s
}

// Run searches until the meter stops it or it is Settled.
func (s *Search) Run(m *work.Meter) {
	s.meter = m
	for !s.spent() && !s.Settled() {
		s.step()
		if s.stalled == insistAfter && s.data.weight < corpus.ErrorWeight && s.nearlyPure() {
			s.data.weight = corpus.ErrorWeight
			s.model = s.fit(s.model.tests)
			s.stalled = 0
		}
	}
}

// nearlyPure reports whether a few labels are left to explain, but not many.
func (s *Search) nearlyPure() bool {
	left := s.labelBits()
	return left > 0 && left < s.corpus.LabelBits()/4
}

// labelBits is the information that the tree leaves in the labels.
func (s *Search) labelBits() (bits float64) {
	for _, leaf := range s.data.mixedLeaves(nil, s.model.root) {
		bits += score.Information(leaf.counts[:s.data.outputs])
	}
	return bits
}

// spent charges the meter, and reports whether to stop.
func (s *Search) spent() bool {
	steps := s.work / rowsPerStep
	s.work = 0
	return !s.meter.Spend(int(steps))
}

// Settled reports whether the tree explains every label, and no shorter one is in sight.
func (s *Search) Settled() bool { return s.stalled >= patience && s.Pure() }

// Pure reports whether the tree explains every label.
func (s *Search) Pure() bool { return s.pure(s.model) }

// Insists reports whether the search puts explaining every label before being short.
func (s *Search) Insists() bool { return s.data.weight > 1 }

// Bits is the length of the best description so far: of the tree, and of the labels given it.
func (s *Search) Bits() float64 { return s.model.bits - (s.data.weight-1)*s.labelBits() }

func (s *Search) pure(m model) bool { return len(s.data.mixedLeaves(nil, m.root)) == 0 }

func (s *Search) step() {
	var next model
	if len(s.model.tests) > 0 && (s.stalled >= 3 || s.pure(s.model)) {
		next = s.regrow(s.model)
	} else {
		next = s.extend(s.model)
		if len(next.tests) > len(s.model.tests) && next.bits < s.model.bits+10 {
			next = s.refit(next)
		}
	}
	s.stalled++
	if next.bits < s.model.bits-epsilon {
		s.model = next
		s.stalled = 0
	}
}

// extend adds a pattern, whether or not it pays.
func (s *Search) extend(m model) model {
	c := s.newClimber(m)
	if c == nil {
		return m
	}
	allowed := edits{sets: s.rng.IntN(3) == 0, counts: s.rng.IntN(3) == 0, gaps: s.rng.IntN(2) == 0, tiers: s.rng.IntN(2) == 0}
	seed := c.best(c.seeds(allowed), s.data.all, allowed.counts)
	if !seed.valid() {
		return m
	}
	p := c.climb(seed.pattern, allowed)
	if s.rng.IntN(2) == 0 {
		p = c.climb(p, allEdits)
	}
	return s.with(m, p)
}

// refit climbs from each pattern in turn, given the others.
func (s *Search) refit(m model) model {
	for _, t := range m.tests {
		if s.spent() {
			break
		}
		others := s.without(m, slices.IndexFunc(m.tests, func(u test) bool { return u.equal(t.pattern) }))
		c := s.newClimber(others)
		if c == nil {
			continue
		}
		if p := c.climb(t.pattern, allEdits); !p.equal(t.pattern) {
			if next := s.with(others, p); next.bits < m.bits {
				m = next
			}
		}
	}
	return s.prune(m)
}

// regrow drops some patterns, and adds others while they pay.
func (s *Search) regrow(from model) model {
	m := from
	dropped := 1 + s.rng.IntN(2)
	if s.rng.IntN(6) == 0 {
		dropped = 1 + s.rng.IntN(len(m.tests))
	}
	for range min(dropped, len(m.tests)) {
		m = s.without(m, s.rng.IntN(len(m.tests)))
	}
	if s.rng.IntN(2) == 0 {
		m = s.refit(m)
	}
	for misses := 0; misses < 2 && !s.spent(); {
		if next := s.prune(s.extend(m)); next.bits < m.bits-epsilon {
			m = next
		} else {
			misses++
		}
	}
	if m.bits < 1.5*from.bits+50 && math.Abs(m.bits-from.bits) > epsilon {
		m = s.refit(m)
	}
	return m
}
