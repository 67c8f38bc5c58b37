package search

import (
	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/gibbs"
)

const (
	polishRepairs = 256
	// A poll votes on this many new words for each example, and at most on pollWords.
	wordsPerExample, pollWords = 12, 1 << 14
	// pollSteps ends the ballots on a large automaton early.
	pollSteps = 2000 * anytime.StepsPerUnit
)

// Polish is for a best automaton that is nearly right. It repairs it with more
// patience, and then chooses among those that tie with it, unless a poll has.
func (t *Track) Polish() {
	t.repair(t.best, polishRepairs, 0, panelSlack)
	if !t.polled {
		t.prefer(t.panel.favourite(t.ctx, t.clones[0].Hypothesis().Sample(), t.cost))
	}
}

// Poll is for a best automaton that is right but for its rarest transitions, if the
// target is a random acceptor. It leaves them to the votes of package gibbs.
func (t *Track) Poll() {
	if t.polled || t.meter.Done() {
		return
	}
	examples := t.clones[0].Hypothesis().Sample()
	poll := gibbs.New(examples, t.best, probe(examples, min(wordsPerExample*examples.Len(), pollWords)), t.rng.Uint64())
	if poll == nil {
		return
	}
	const stage = "settling rare transitions"
	for since := t.steps; !poll.Closed() && t.steps-since < pollSteps; {
		t.spend(poll.Ballot(t.ctx), stage)
		if t.meter.Done() {
			return
		}
	}
	a, steps := poll.Verdict(t.ctx)
	t.spend(steps, stage)
	t.Offer(a)
	t.prefer(a)
	t.polled = true
}

// prefer puts an automaton of the least cost in the best one's place. It may be nil.
func (t *Track) prefer(a *automaton.Automaton) {
	if a != nil && !a.Equal(t.best) {
		t.best = a
		t.better(a)
	}
}
