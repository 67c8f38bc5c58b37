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

// Manager is what the streams of one server share.
type Manager struct {
	limits   limits.Limits
	store    *store.Store
	logger   *slog.Logger
	kinds    []Kind
	searches chan struct{} // holds a token for each heavy job that runs
	draining context.Context
	drain    context.CancelFunc
}

// NewManager returns a manager whose streams keep to the limits. Without a store it refuses studies.
func NewManager(limits limits.Limits, store *store.Store, logger *slog.Logger) *Manager {
	m := &Manager{limits: limits, store: store, logger: logger, searches: make(chan struct{}, limits.Searches)}
	m.draining, m.drain = context.WithCancel(context.Background())
	return m
}

// Register lets the manager export and retract the examples of a service's studies.
// It is called before the server serves.
func (m *Manager) Register(kind Kind) { m.kinds = append(m.kinds, kind) }

func (m *Manager) kindOf(study *store.Study) (Kind, error) {
	for _, kind := range m.kinds {
		if kind.Name() == study.Service {
			return kind, nil
		}
	}
	return nil, fault.New(fault.Precondition, "WRONG_SERVICE",
		"study %q belongs to the %s service, which this server does not run", study.Name, study.Service)
}

// Drain tells every stream to answer the flush that it owes, if any, and to
// end as unavailable. It does not wait.
func (m *Manager) Drain() { m.drain() }

// Draining is closed by Drain.
func (m *Manager) Draining() <-chan struct{} { return m.draining.Done() }

// Infer is a stream of one batch and a flush, which a refusal fails. Config and
// examples may be nil.
func (m *Manager) Infer(ctx context.Context, kind Kind, config, examples proto.Message) (*Result, error) {
	learner, err := kind.NewLearner(config)
	if err != nil {
		return nil, err
	}
	count, err := countExamples(kind, examples)
	if err != nil {
		return nil, err
	}
	if count > 0 {
		refusals, err := m.add(learner, 0, count, examples)
		if err != nil {
			return nil, err
		}
		if len(refusals) > 0 {
			return nil, RefusalError(refusals[0])
		}
	}
	result, err := m.run(ctx, learner.Revise(true), silence{})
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
func (m *Manager) add(learner Learner, offset uint64, count int, examples proto.Message) ([]*commonv1.Refusal, error) {
	if offset+uint64(count) > m.limits.Examples {
		return nil, fault.Limitf("the stream has more than %d examples (--max-examples)", m.limits.Examples)
	}
	refusals, err := learner.Add(offset+1, examples)
	if err != nil {
		return nil, err
	}
	if learner.Bytes() > m.limits.StreamBytes {
		return nil, fault.Limitf("the stream needs more than %d bytes of memory (--max-stream-memory)", m.limits.StreamBytes)
	}
	return refusals, nil
}

// run runs a job, if it is light or a search slot is free.
func (m *Manager) run(ctx context.Context, job Job, reporter Reporter) (*Result, error) {
	if job.Heavy {
		select {
		case m.searches <- struct{}{}:
			defer func() { <-m.searches }()
		default:
			return nil, fault.Limitf("the server already runs %d searches (--max-searches)", m.limits.Searches)
		}
	}
	result, err := job.Run(ctx, reporter)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return result, err
}

// guard turns a panic into an error. gRPC's recovery sees only the handler's goroutine.
func (m *Manager) guard(task func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			m.logger.Error("panic in a stream", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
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
