package auto

// After the first round of every source, the rest of the work goes to searches that take
// turns: a beam on label evidence, one on walk evidence and, if there is a budget,
// package source with more work and new seeds.

import (
	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/beam"
)

const (
	// The most promising search gets this many times the work of any other.
	leaderShare = 4
	// A search ends after so many rounds in vain: if its result is strong, and if more
	// work would not widen it.
	strongRounds, exhaustiveRounds = 2, 3
	// On random labels a beam saves up to this many states, or this share of them.
	luckyStates, luckyShare = 10, 0.1
)

// search improves one family of the pool, a round at a time.
type search interface {
	family() *rated
	steps() int64
	round()
	// settled reports whether further rounds are unlikely to improve the family.
	settled() bool
}

// search runs rounds until the work is spent or more seems pointless.
func (l *learner) search(m *work.Meter) {
	rounds := m.Part(l.plan.beams)
	// By default a beam's last round may take all of its work, for polishing has its own.
	polishing := rounds
	if l.plan.beams != work.Unlimited {
		polishing = m.Part(l.plan.beams)
	}
	searches := []search{&beamSearch{l: l, rounds: rounds, polishing: polishing, best: &l.pool.byLabels}}
	if l.walks != nil {
		searches = append(searches, &beamSearch{l: l, rounds: rounds, polishing: polishing, best: &l.pool.byWalks, evidence: l.walks})
	}
	if l.plan.beams == work.Unlimited {
		searches = append(searches, &sourceSearch{l: l, m: rounds, spent: l.plan.sources})
	}
	for !rounds.Done() && !l.convinced() {
		s := l.next(searches)
		if s == nil {
			return
		}
		s.round()
	}
}

// next returns the search that is most behind with its share of the work, or nil if all is over.
func (l *learner) next(searches []search) (next search) {
	best, leader := l.pool.best(), &l.pool.byLabels
	switch {
	case l.plan.sourcesFirst:
		leader = &l.pool.bySources
	case l.pool.byWalks.beats(*leader):
		leader = &l.pool.byWalks
	}
	var least int64
	for _, s := range searches {
		a := s.family().Automaton
		if s.settled() || best.Trust.Level == trust.Strong && (a == nil || !a.Equal(best.Automaton)) {
			continue
		}
		steps := s.steps()
		if s.family() == leader {
			steps /= leaderShare
		}
		if next == nil || steps < least {
			next = s
			least = steps
		}
	}
	return next
}

// sourceSearch doubles the work of package source in each round.
type sourceSearch struct {
	l       *learner
	m       *work.Meter
	spent   int64
	stalled int
}

func (s *sourceSearch) family() *rated { return &s.l.pool.bySources }
func (s *sourceSearch) steps() int64   { return s.spent }

func (s *sourceSearch) round() {
	before := s.l.pool.best()
	s.l.sources(s.m, s.l.examples, s.spent)
	s.spent *= 2
	s.stalled++
	if s.l.pool.best().beats(before) {
		s.stalled = 0
	}
}

func (s *sourceSearch) settled() bool {
	return s.stalled >= exhaustiveRounds || s.stalled > 0 && s.family().Trust.Level == trust.Strong
}

// beamSearch is a beam on one kind of evidence. That on label evidence first lets EDSM
// finish, for until then no beam could.
type beamSearch struct {
	l                 *learner
	rounds, polishing *work.Meter
	best              *rated
	evidence          beam.Evidence // nil for labels

	beam  *beam.Search // nil before its first round
	first int          // the states that it began with
}

func (s *beamSearch) family() *rated { return s.best }

func (s *beamSearch) steps() int64 {
	switch {
	case s.beam != nil:
		return s.beam.Steps()
	case s.waiting():
		return s.l.race.edsm.spent
	}
	return 0
}

func (s *beamSearch) waiting() bool { return s.evidence == nil && s.l.race.edsm.h != nil }

func (s *beamSearch) round() {
	l := s.l
	if s.waiting() {
		s.rounds.Stage("merging states")
		l.race.run(s.rounds, 2*max(l.race.edsm.spent, l.plan.brief))
		l.offerMerged()
		return
	}
	if s.beam == nil && !s.begin() {
		return
	}
	s.beam.Round()
	switch {
	case s.best.Trust.Level >= trust.Fair:
		s.beam.Polish(s.polishing)
		if s.beam.Opening && s.best.Trust.Level == trust.Strong {
			s.beam.Poll(s.polishing)
		}
	case s.halfway():
		s.beam.Mend()
	}
}

// begin fails if the context has ended.
func (s *beamSearch) begin() bool {
	l, e := s.l, s.evidence
	if e == nil {
		if l.prefixTree() == nil {
			return false
		}
		e = beam.NewLabelEvidence(l.prefixTree())
	}
	s.first = s.best.Automaton.States()
	s.beam = beam.NewSearch(s.rounds, l.rng, e, s.best.Automaton, func(a *automaton.Automaton) {
		l.pool.replace(s.best, l.pool.rateWithPruning(a, ByBeam))
	})
	s.beam.Opening = l.examples.Kind() == automaton.Acceptor && !l.pool.traces()
	return true
}

func (s *beamSearch) settled() bool {
	switch {
	case s.waiting():
		return s.l.plan.beams != work.Unlimited
	case s.l.plan.beams != work.Unlimited && s.l.pool.tracesExplained():
		return true
	case s.best.Automaton.States() == 1:
		return true
	case s.evidence == nil && s.l.walks != nil && s.best.Rating.Bits-s.best.Trust.Measures.ModelBits > s.l.pool.byWalks.Rating.Bits:
		// Label evidence shortens the automaton, and even one of no bits would lose.
		return true
	case s.beam == nil:
		return false
	case s.best.Trust.Level == trust.Strong:
		return s.beam.Stalled() >= strongRounds
	}
	return s.beam.Exhaustive() && s.beam.Stalled() >= exhaustiveRounds && !s.halfway()
}

// halfway reports whether the beam has saved more states than luck would, but is not yet trusted.
func (s *beamSearch) halfway() bool {
	saved := s.first - s.best.Automaton.States()
	return s.best.Trust.Level < trust.Fair && saved > max(luckyStates, int(luckyShare*float64(s.first)))
}
