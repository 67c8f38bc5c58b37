package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// ErrDraining ends the streams of a server that shuts down.
var ErrDraining = fault.New(fault.Unavailable, "SHUTTING_DOWN", "the server is shutting down")

var errPanic = errors.New("internal error; the server's log has the details")

// Hub is what the streams of one server share.
type Hub struct {
	limits   limits.Limits
	store    *store.Store
	logger   *slog.Logger
	kinds    []Kind
	searches chan struct{} // holds a token for each heavy job that runs
	draining context.Context
	drain    context.CancelFunc
}

// NewHub returns a hub whose streams keep to the limits. Without a store it refuses studies.
func NewHub(limits limits.Limits, store *store.Store, logger *slog.Logger) *Hub {
	h := &Hub{limits: limits, store: store, logger: logger, searches: make(chan struct{}, limits.Searches)}
	h.draining, h.drain = context.WithCancel(context.Background())
	return h
}

// Register lets the hub export and retract the examples of a service's studies.
// It is called before the server serves.
func (h *Hub) Register(kind Kind) { h.kinds = append(h.kinds, kind) }

func (h *Hub) kindOf(study *store.Study) (Kind, error) {
	for _, kind := range h.kinds {
		if kind.Name() == study.Service {
			return kind, nil
		}
	}
	return nil, fault.New(fault.Precondition, "WRONG_SERVICE",
		"study %q belongs to the %s service, which this server does not run", study.Name, study.Service)
}

// Drain tells every stream to answer the flush that it owes, if any, and to
// end as unavailable. It does not wait.
func (h *Hub) Drain() { h.drain() }

// Draining is closed by Drain.
func (h *Hub) Draining() <-chan struct{} { return h.draining.Done() }

// Infer is a stream of one batch and a flush, which a refusal fails. Config and
// examples may be nil.
func (h *Hub) Infer(ctx context.Context, kind Kind, config, examples proto.Message) (*Result, error) {
	learner, err := kind.NewLearner(config)
	if err != nil {
		return nil, err
	}
	count, err := countExamples(kind, examples)
	if err != nil {
		return nil, err
	}
	if count > 0 {
		refusals, err := h.add(learner, 0, count, examples)
		if err != nil {
			return nil, err
		}
		if len(refusals) > 0 {
			return nil, RefusalError(refusals[0])
		}
	}
	result, err := h.run(ctx, learner.Revise(true), silence{})
	if err != nil {
		return nil, err
	}
	return result.revised(1, uint64(count), true), nil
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

// add gives a learner the count examples that follow an offset, within the limits.
func (h *Hub) add(learner Learner, offset uint64, count int, examples proto.Message) ([]*commonv1.Refusal, error) {
	if offset+uint64(count) > h.limits.Examples {
		return nil, fault.Limitf("the stream has more than %d examples (--max-examples)", h.limits.Examples)
	}
	refusals, err := learner.Add(offset+1, examples)
	if err != nil {
		return nil, err
	}
	if learner.Bytes() > h.limits.StreamBytes {
		return nil, fault.Limitf("the stream needs more than %d bytes of memory (--max-stream-memory)", h.limits.StreamBytes)
	}
	return refusals, nil
}

// run runs a job, if it is light or a search slot is free.
func (h *Hub) run(ctx context.Context, job Job, reporter Reporter) (*Result, error) {
	if job.Heavy {
		select {
		case h.searches <- struct{}{}:
			defer func() { <-h.searches }()
		default:
			return nil, fault.Limitf("the server already runs %d searches (--max-searches)", h.limits.Searches)
		}
	}
	result, err := job.Run(ctx, reporter)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return result, err
}

// guard turns a panic into an error. gRPC's recovery sees only the handler's goroutine.
func (h *Hub) guard(task func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			h.logger.Error("panic in a stream", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = errPanic
		}
	}()
	return task()
}

// present reports whether a message is neither nil nor a nil pointer.
func present(message proto.Message) bool {
	return message != nil && message.ProtoReflect().IsValid()
}

func countExamples(kind Kind, examples proto.Message) (int, error) {
	if !present(examples) {
		return 0, nil
	}
	return kind.Len(examples)
}
