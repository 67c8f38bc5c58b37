package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// ErrDraining ends the streams of a server that shuts down.
var ErrDraining = fault.New(fault.Unavailable, "SHUTTING_DOWN", "the server is shutting down")

var errPanic = errors.New("internal error; the server's log has the details")

// Manager is what the streams of one server share.
type Manager struct {
	Memory *budget.Memory
	CPU    *budget.CPU

	limits   limits.Limits
	store    *store.Store
	logger   *slog.Logger
	services map[string]studyService // by name
	searches chan struct{}           // holds a token for each heavy job that runs
	draining context.Context
	drain    context.CancelFunc
}

// studyService is what any Loop does for the stored studies of its kind.
type studyService interface {
	export(ctx context.Context, study *store.Study, visit func(Run) error) error
	retract(ctx context.Context, study *store.Study, positions []uint64) error
	retain(ctx context.Context, study *store.Study, retention store.Retention) error
	checkSearch(study *store.Study) error
	searchable() bool
	attempt(ctx context.Context, study *store.Study, number int) error
}

// NewManager returns a manager whose streams keep to the limits. Without a store it refuses studies.
func NewManager(limits limits.Limits, store *store.Store, logger *slog.Logger) *Manager {
	m := &Manager{
		Memory:   budget.NewMemory(limits.Memory),
		CPU:      budget.NewCPU(parallel.Workers()),
		limits:   limits,
		store:    store,
		logger:   logger,
		services: map[string]studyService{},
		searches: make(chan struct{}, limits.Searches),
	}
	m.draining, m.drain = context.WithCancel(context.Background())
	return m
}

func (m *Manager) serviceOf(study *store.Study) (studyService, error) {
	if service := m.services[study.Service]; service != nil {
		return service, nil
	}
	return nil, fault.New(fault.Precondition, "WRONG_SERVICE",
		"study %q belongs to the %s service, which this server does not run", study.Name, study.Service)
}

// EnforceMemory holds the whole process to the limit on memory, until Drain.
func (m *Manager) EnforceMemory() { go m.Memory.Enforce(m.draining) }

// Drain tells every stream to answer the flush that it owes, if any, and to
// end as unavailable. It does not wait.
func (m *Manager) Drain() { m.drain() }

// Draining is closed by Drain.
func (m *Manager) Draining() <-chan struct{} { return m.draining.Done() }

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

// Snapshot returns one of a study's last revisions.
func (m *Manager) Snapshot(ctx context.Context, study *store.Study, revision uint64) (*commonv1.Snapshot, error) {
	data, err := m.store.Conjecture(ctx, study, revision)
	if err != nil {
		return nil, err
	}
	var snapshot commonv1.Snapshot
	if err := proto.Unmarshal(data, &snapshot); err != nil {
		return nil, store.Damaged(study, err)
	}
	return &snapshot, nil
}
