package auto

import (
	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/beam"
)

const (
	// The search that has the best result gets this many times the work of any other.
	leaderShare = 4
	// A search ends after so many rounds in vain: if its result is strong, and if
	// its beam is wider than it needs to be.
	strongRounds, exhaustiveRounds = 2, 3
	// On random labels a search saves up to this many states, or this share of them.
	luckyStates, luckyShare = 10, 0.1
)

// search is a beam search on one kind of evidence, and the family that it improves.
type search struct {
	*beam.Search
	family *rated
	first  int  // the states that it began with
	random bool // its target is taken for a random acceptor
}

// beams runs rounds of the searches until the work is spent or more seems pointless.
// With a budget, the other sources get further turns too.
func (l *learner) beams(m *work.Meter) {
	if l.convinced() || m.Done() {
		return
	}
	m = m.Part(l.plan.beams)
	var searches []*search
	// Where EDSM could not finish, no beam could.
	if l.pool.byLabels.Automaton != nil && l.race.edsm.h == nil && l.prefixTree() != nil {
		random := l.examples.Kind() == automaton.Acceptor && !l.pool.traces()
		s := l.newSearch(m, beam.NewLabelEvidence(l.prefixTree()), &l.pool.byLabels)
		s.random = random
		s.Opening = random
		searches = append(searches, s)
	}
	if l.walks != nil {
		searches = append(searches, l.newSearch(m, l.walks, &l.pool.byWalks))
	}
	for !m.Done() && !l.convinced() {
		s := l.next(searches)
		if s == nil {
			return
		}
		s.round()
		if l.plan.beams == work.Unlimited && l.pool.best().Trust.Level < trust.Strong && l.sourcesAreBehind(m) {
			l.sources(m, l.sourceSteps)
		}
	}
}

func (l *learner) newSearch(m *work.Meter, e beam.Evidence, family *rated) *search {
	better := func(a *automaton.Automaton) { l.pool.replace(family, l.pool.rateWithPruning(a, ByBeam)) }
	return &search{Search: beam.NewSearch(m, l.rng, e, family.Automaton, better), family: family, first: family.Automaton.States()}
}

// sourcesAreBehind reports whether the other sources have had less than their share of a budget.
func (l *learner) sourcesAreBehind(m *work.Meter) bool {
	beams := m.Spent() - l.sourceSteps
	if l.pool.best().Automaton == l.pool.bySources.Automaton {
		return l.sourceSteps/leaderShare < beams
	}
	return l.sourceSteps < beams/leaderShare
}

// next returns the search that is most behind with its share of the work, or nil if all is over.
func (l *learner) next(searches []*search) (next *search) {
	best := l.pool.best()
	var least int64
	for _, s := range searches {
		steps, leads := s.Steps(), s.family.Automaton.Equal(best.Automaton)
		if leads {
			steps /= leaderShare
		}
		if s.settled() || !leads && best.Trust.Level == trust.Strong {
			continue
		}
		if next == nil || steps < least {
			next = s
			least = steps
		}
	}
	return next
}

func (s *search) round() {
	s.Round()
	switch {
	case s.family.Trust.Level >= trust.Fair:
		s.Polish()
		if s.random && s.family.Trust.Level == trust.Strong {
			s.Poll()
		}
	case s.halfway():
		s.Mend()
	}
}

// settled reports whether further rounds are unlikely to improve the search's result.
func (s *search) settled() bool {
	switch {
	case s.family.Automaton.States() == 1:
		return true
	case s.family.Trust.Level == trust.Strong:
		return s.Stalled() >= strongRounds
	}
	return s.Exhaustive() && s.Stalled() >= exhaustiveRounds && !s.halfway()
}

// halfway reports whether the search has saved more states than luck would, but is not yet trusted.
func (s *search) halfway() bool {
	saved := s.first - s.family.Automaton.States()
	return s.family.Trust.Level < trust.Fair && saved > max(luckyStates, int(luckyShare*float64(s.first)))
}
