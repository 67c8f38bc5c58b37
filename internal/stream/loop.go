package stream

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// BytesPerExample is what a learner needs for a new example, or for its refusal.
// The example's own text is covered by the reservation for its request.
const BytesPerExample = 200

// Loop runs the streams of one Kind.
type Loop[C proto.Message, E Examples[E], R Result] struct {
	*Manager
	kind Kind[C, E, R]
}

// NewLoop returns the loop of a kind, and lets the manager export and retract
// that kind's studies. It is called before the server serves.
func NewLoop[C proto.Message, E Examples[E], R Result](manager *Manager, kind Kind[C, E, R]) *Loop[C, E, R] {
	l := &Loop[C, E, R]{Manager: manager, kind: kind}
	manager.services[kind.Name()] = l
	return l
}

// With returns a loop for a variant of the kind, such as one with another learner.
func (l *Loop[C, E, R]) With(kind Kind[C, E, R]) *Loop[C, E, R] {
	return &Loop[C, E, R]{Manager: l.Manager, kind: kind}
}

// Infer is a stream of one batch and a flush, which a refusal fails. Config and
// examples may be nil.
func (l *Loop[C, E, R]) Infer(ctx context.Context, config C, examples E) (*Revised[R], error) {
	learner, err := l.kind.NewLearner(config)
	if err != nil {
		return nil, err
	}
	count, err := countExamples(examples)
	if err != nil {
		return nil, err
	}
	if count > 0 {
		refusals, err := l.add(ctx, learner, 0, examples)
		if err != nil {
			return nil, err
		}
		if len(refusals) > 0 {
			return nil, RefusalError(refusals[0])
		}
	}
	result, err := l.run(ctx, learner.Revise(true), silence[R]{})
	if err != nil {
		return nil, err
	}
	return revised(result, 1, uint64(count), true), nil
}

// RefusalError makes an error of a refusal, for a call that has no other way to report it.
func RefusalError(refusal *commonv1.Refusal) error {
	kind, other := fault.Invalid, ""
	if refusal.GetReason() == fault.LimitExceeded {
		kind = fault.Exhausted
	}
	if refusal.GetOtherPosition() != 0 {
		other = fmt.Sprintf(" (see example %d)", refusal.GetOtherPosition())
	}
	return fault.New(kind, refusal.GetReason(), "example %d: %s%s", refusal.GetPosition(), refusal.GetMessage(), other)
}

// add gives a learner the examples that follow an offset, within the limits, and
// puts what it then holds on the call's account.
func (l *Loop[C, E, R]) add(ctx context.Context, learner Learner[E, R], offset uint64, examples E) ([]*commonv1.Refusal, error) {
	if offset+uint64(examples.Len()) > l.limits.Examples {
		return nil, fault.Limitf("the stream has more than %d examples (--max-examples)", l.limits.Examples)
	}
	if err := budget.Hold(ctx, int64(examples.Len())*BytesPerExample); err != nil {
		return nil, err
	}
	refusals, err := learner.Add(offset+1, examples)
	if err != nil {
		return nil, err
	}
	if learner.Bytes() > l.limits.StreamBytes {
		return nil, fault.Limitf("the stream needs more than %d bytes of memory (--max-stream-memory)", l.limits.StreamBytes)
	}
	return refusals, budget.Reserve(ctx, budget.Held, learner.Bytes()+int64(len(refusals))*BytesPerExample)
}

// run runs a job within the budgets.
func (l *Loop[C, E, R]) run(ctx context.Context, job Job[R], reporter Reporter[R]) (R, error) {
	var none R
	if job.Heavy {
		select {
		case l.searches <- struct{}{}:
			defer func() { <-l.searches }()
		default:
			return none, fault.Limitf("the server already runs %d searches (--max-searches)", l.limits.Searches)
		}
	}
	var result R
	err := budget.Job(ctx, func(ctx context.Context) (err error) {
		ctx, rest := l.CPU.Share(ctx)
		defer rest()
		result, err = job.Run(ctx, reporter)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// countExamples counts a batch's examples, or says why the batch is malformed.
func countExamples[E Examples[E]](examples E) (int, error) {
	if err := examples.Check(); err != nil {
		return 0, fault.Invalidf("examples: %w", err)
	}
	return examples.Len(), nil
}
