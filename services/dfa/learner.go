package dfa

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	"github.com/conjecture-lab/conjecture/internal/work"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/learn"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// interimWork is what an anytime learner spends on a revision between
	// flushes, so that a refuted conjecture is replaced within moments.
	interimWork = 400
	// An improvable conjecture is revised when the sample has grown by one part in
	// this many, which keeps the cost of all such revisions linear.
	growthParts = 4
)

// learner is a stream's state: every example, and the conjecture, which it
// keeps until one of them refutes it.
type learner struct {
	*intake
	held     *revision       // nil before the first
	checker  *sample.Checker // of the held automaton; made when first needed
	checked  int             // distinct examples that were tested against it
	refuting int             // the index of the first that refutes it, or None
}

// revision is what a job found, and from what.
type revision struct {
	outcome  *learn.Outcome
	distinct int    // examples of the sample
	total    uint64 // with repeats
	batch    bool   // it is the result of batch learning
}

// result is what a job returns.
type result struct {
	conjecture *dfav1.Conjecture
	state      *revision // nil for an improvement on the way
}

func (r *result) RefutedBy() uint64 { return r.conjecture.GetRevision().GetRefutedBy() }

func (r *result) Messages(revision *commonv1.Revision) (conjecture, counts proto.Message) {
	return r.revised(revision), nil
}

// revised returns the conjecture as one revision.
func (r *result) revised(revision *commonv1.Revision) *dfav1.Conjecture {
	conjecture := stream.ShallowCopy(r.conjecture)
	conjecture.Revision = revision
	return conjecture
}

func newLearner(config learn.Config, limits limits.Limits) *learner {
	return &learner{intake: newIntake(config, limits), refuting: automaton.None}
}

func (l *learner) Add(first uint64, examples *dfav1.Examples) ([]*commonv1.Refusal, error) {
	return l.add(first, examples)
}

func (l *learner) Bytes() int64 { return l.store.Bytes() }

func (l *learner) Stale() bool {
	if l.held == nil {
		return l.store.Len() > 0
	}
	grown := l.store.Total() - l.held.total
	return l.refuted() || l.held.outcome.Improvable && grown > l.held.total/growthParts
}

// refuted tests the examples that came since the last test.
func (l *learner) refuted() bool {
	if l.held != nil && l.refuting == automaton.None && l.checked < l.store.Len() {
		if l.checker == nil {
			l.checker = l.store.Checker(l.held.outcome.Automaton)
		}
		l.refuting, l.checked = l.checker.Refuting(l.checked), l.store.Len()
	}
	return l.refuting != automaton.None
}

func (l *learner) Revise(flush bool) stream.Job[*result] {
	job := learn.Job{Config: l.config, Sample: l.store.Snapshot(), MaxBytes: l.limits.StreamBytes, Interim: !flush && !l.config.Anytime()}
	next := revision{distinct: l.store.Len(), total: l.store.Total(), batch: flush || !job.Anytime()}
	if !next.batch {
		job.Budget.Work = min(interimWork, cmp.Or(job.Budget.Work, interimWork))
	}
	if l.held != nil {
		job.Earlier = l.held.outcome
	}
	unchanged := l.held != nil && l.held.batch && l.held.total == next.total
	l.refuted()
	refuting := l.refuting

	return stream.Job[*result]{
		Heavy: flush && job.Anytime() && !unchanged,
		Run: func(ctx context.Context, reporter stream.Reporter[*result]) (_ *result, err error) {
			job.Better = func(better *learn.Outcome) {
				reporter.Improved(&result{conjecture: conjectureToProto(better, job.Sample, refuting)})
				refuting = automaton.None // the next one replaces a conjecture that nothing refutes
			}
			job.Progress = func(p work.Progress) {
				reporter.Progress(&commonv1.Progress{Spent: p.Fraction, Message: p.Stage})
			}
			next.outcome = job.Earlier
			if !unchanged {
				next.outcome, err = job.Run(ctx)
				if err != nil {
					return nil, err
				}
			}
			next.batch = next.batch && !next.outcome.Hurried
			return &result{conjecture: conjectureToProto(next.outcome, job.Sample, refuting), state: &next}, nil
		},
	}
}

func (l *learner) Adopt(result *result) bool {
	next := result.state
	changed := l.held == nil || !structure(l.held.outcome).Equal(structure(next.outcome))
	l.held = next
	l.checker = nil
	l.checked = next.distinct
	l.refuting = automaton.None
	return changed
}

// structure returns an automaton without its frequencies, which are no change of mind.
func structure(outcome *learn.Outcome) *automaton.Automaton {
	a := *outcome.Automaton
	a.EdgeCounts = nil
	a.StopCounts = nil
	return &a
}
