package beam

import (
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/gibbs"
)

const (
	polishRepairs = 256
	// A poll votes on this many new words for each example, and at most on pollWords.
	wordsPerExample, pollWords = 12, 1 << 14
	// pollSteps ends the ballots on a large automaton early.
	pollSteps = 2000 * work.StepsPerUnit
)

// Polish is for a best automaton that is nearly right. It repairs it with more
// patience, and then chooses among those that tie with it, unless a poll has.
func (s *Search) Polish(m *work.Meter) {
	defer s.use(s.meter)
	s.use(m)
	s.repair(s.best, polishRepairs, 0, ensembleSlack)
	if !s.polled {
		s.prefer(s.ensemble.consensus(s.meter.Context(), s.clones[0].Hypothesis().Sample(), s.cost))
	}
}

// Poll is for a best automaton that is right but for its rarest transitions, if the
// target is a random acceptor. It leaves them to the votes of package gibbs.
func (s *Search) Poll(m *work.Meter) {
	defer s.use(s.meter)
	s.use(m)
	if s.polled || s.meter.Done() {
		return
	}
	examples := s.clones[0].Hypothesis().Sample()
	poll := gibbs.New(examples, s.best, spliceWords(examples, min(wordsPerExample*examples.Len(), pollWords)), s.rng.Uint64())
	if poll == nil {
		return
	}
	const stage = "settling rare transitions"
	for since := s.steps; !poll.Closed() && s.steps-since < pollSteps; {
		s.spend(int64(poll.Ballot(s.meter.Context())), stage)
		if s.meter.Done() {
			return
		}
	}
	a, steps := poll.Verdict(s.meter.Context())
	s.spend(int64(steps), stage)
	s.Offer(a)
	s.prefer(a)
	s.polled = true
}

func (s *Search) use(m *work.Meter) { s.meter = m }

// prefer puts an automaton of the least cost in the best one's place. It may be nil.
func (s *Search) prefer(a *automaton.Automaton) {
	if a != nil && !a.Equal(s.best) {
		s.best = a
		s.better(a)
	}
}
