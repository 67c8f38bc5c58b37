package beam

import (
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/gibbs"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	polishRepairs = 256
	// A poll votes on this many new words for each example, and at most on pollWords.
	wordsPerExample, pollWords = 12, 1 << 14
	// A new word has at most so many symbols.
	spliceLength = 64
	// pollSteps ends the ballots on a large automaton early.
	pollSteps = 2000 * work.StepsPerUnit
)

// Polish is for a best automaton that is nearly right. It repairs it with more patience,
// and charges that to a meter of its own.
func (s *Search) Polish(m *work.Meter) {
	defer s.use(s.meter)
	s.use(m)
	s.repair(s.best, polishRepairs, 0)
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
	if !a.Equal(s.best) { // it ties with the best, and is the likelier
		s.best = a
		s.better(a)
	}
	s.polled = true
}

func (s *Search) use(m *work.Meter) { s.meter = m }

// spliceWords makes at most n words like the sample's: the first half of one, and the
// second half of another.
func spliceWords(examples *sample.Snapshot, n int) (words [][]automaton.Symbol) {
	var halved [][]automaton.Symbol
	rank, stride := 0, examples.Len()/n+1
	for example := range examples.All() {
		if rank%stride == 0 {
			halved = append(halved, slices.Clone(example.Word[:min(len(example.Word), spliceLength)]))
		}
		rank++
	}
	rng := rand.New(rand.NewPCG(0, 0))
	for range min(n, len(halved)*len(halved)) {
		u := halved[rng.IntN(len(halved))]
		v := halved[rng.IntN(len(halved))]
		words = append(words, slices.Concat(u[:len(u)/2], v[len(v)/2:]))
	}
	return words
}
