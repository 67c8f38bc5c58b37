package search

import (
	"context"
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/suffix"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/trust"
)

const (
	// The evidence that leads gets this many times the work of the other.
	leaderShare = 4
	// certainAccuracy is an estimate that leaves nothing to search for.
	certainAccuracy = 0.999
	// A search ends after so many rounds in vain: if its result is strong, and if
	// its beam is wider than it needs to be.
	strongRounds, roomyRounds = 2, 3
	// On random labels a search saves up to this many states, or this share of them.
	luckyStates, luckyShare = 10, 0.1
)

// Search starts from Auto's result and improves on it until the budget is spent,
// the context ends, or further work seems pointless. It then returns the best
// result, and fails only if it has none. A budget of work neither counts nor
// limits Auto's. Each better result goes to better, which may be nil.
func Search(ctx context.Context, examples *sample.Snapshot, order merge.Order, options anytime.Options,
	better func(Result)) (Result, error) {
	limited, meter, cancel := anytime.Start(ctx, options)
	defer cancel()
	tree, err := merge.New(ctx, examples, merge.Options{Weights: true})
	if err != nil {
		return Result{}, err
	}
	scratch := tree.Clone()
	first, err := race(limited, scratch, order)
	if err != nil {
		return interrupted(ctx, first, scratch)
	}
	s := &search{ctx: limited, meter: meter, rng: rand.New(rand.NewPCG(options.Seed, 0)), better: better}
	s.walks = mayBeWalks(examples, first)
	if s.walks {
		first = prune(examples, first)
	}
	labels := newLabelEvidence(tree)
	l := s.add(labels, first, certainAccuracy)
	l.random = !s.walks && examples.Kind() == automaton.Acceptor
	if l.random && !l.settled() {
		if x := suffix.New(limited, examples, labels.priors.learnable); x != nil {
			l.indexes = []*suffix.Index{x}
		}
	}
	if s.walks && first.Trust.Accuracy < convincing {
		if e, byWalks, _ := walkGreedily(limited, examples); byWalks.Automaton != nil {
			// Past this accuracy a lower cost only buys states that model frequencies.
			s.add(e, byWalks, convincing)
		}
	}
	s.publish()
	for l := s.next(); l != nil && !meter.Done(); l = s.next() {
		l.Round()
		switch {
		case l.result.Learner == ByRPNI: // it wins its ties, which keeps its guarantee
		case l.result.Trust.Level >= trust.Fair:
			l.Polish()
			if l.random && l.result.Trust.Level == trust.Strong {
				l.Poll()
			}
		case l.halfway():
			l.Mend()
		}
	}
	return s.best, nil
}

// interrupted makes the best of a race that did not end. Even an unfinished
// hypothesis agrees with the sample.
func interrupted(ctx context.Context, best Result, unfinished *merge.Hypothesis) (Result, error) {
	if best.Automaton == nil {
		if ctx.Err() != nil {
			return Result{}, ctx.Err()
		}
		best = Result{Automaton: unfinished.Automaton().Trim(), Learner: ByEDSM, Trust: trust.Assessment{
			Level: trust.Weak, Reason: "the budget ended before a first automaton was finished",
		}}
	}
	best.Cut = true
	return best, nil
}

type search struct {
	ctx    context.Context
	meter  *anytime.Meter
	rng    *rand.Rand
	better func(Result)
	walks  bool    // the words may be random walks
	lines  []*line // label evidence first
	best   Result
}

// line is a track, and what is known of its best automaton.
type line struct {
	*Track
	result Result
	first  int     // the states that it began with
	random bool    // its target is taken for a random acceptor
	enough float64 // an estimated accuracy that settles the line
}

func (s *search) add(e Evidence, first Result, enough float64) *line {
	l := &line{result: first, first: first.Automaton.States(), enough: enough}
	l.Track = NewTrack(s.ctx, s.meter, s.rng, e, first.Automaton, func(a *automaton.Automaton) {
		examples := e.Hypothesis().Sample()
		l.result = assess(examples, a, BySearch)
		if s.walks {
			l.result = prune(examples, l.result)
		}
		s.publish()
	})
	s.lines = append(s.lines, l)
	return l
}

// publish announces the result of the leading line, if it is new.
func (s *search) publish() {
	best := s.lines[0].result
	if len(s.lines) > 1 {
		best = choose(best, s.lines[1].result)
	}
	if best.Automaton == s.best.Automaton {
		return
	}
	s.best = best
	if s.better != nil {
		s.better(best)
	}
}

// next returns the line that is most behind with its share of the work, or nil
// if the search is over.
func (s *search) next() (next *line) {
	var least uint64
	for _, l := range s.lines {
		steps := l.steps
		if l.result.Automaton == s.best.Automaton {
			if l.settled() && l.result.Trust.Level == trust.Strong {
				return nil
			}
			steps /= leaderShare
		}
		if !l.settled() && (next == nil || steps < least) {
			next, least = l, steps
		}
	}
	return next
}

// settled reports whether further rounds are unlikely to improve the line's result.
func (l *line) settled() bool {
	switch r := l.result; {
	case r.Automaton.States() == 1 || r.Trust.Accuracy >= l.enough:
		return true
	case r.Trust.Level == trust.Strong:
		return l.Vain() >= strongRounds
	}
	return l.Roomy() && l.Vain() >= roomyRounds && !l.halfway()
}

// halfway reports whether the line has saved more states than luck would, but is not yet trusted.
func (l *line) halfway() bool {
	saved := l.first - l.result.Automaton.States()
	return l.result.Trust.Level < trust.Fair && saved > max(luckyStates, int(luckyShare*float64(l.first)))
}
