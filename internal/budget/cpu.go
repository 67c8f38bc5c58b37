package budget

// The Go scheduler shares the cores among all goroutines alike, so a short job
// beside many long ones would get a small part of one core. Here a job runs
// freely at first. After that it runs only in its turn, and no more jobs have a
// turn than there are cores. Jobs wait where their meters call Yield.

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// headStart is how long a task runs before it has to take turns.
	headStart = 100 * time.Millisecond
	// turnTime is how long a turn lasts if other tasks wait.
	turnTime = 20 * time.Millisecond
)

// CPU shares the cores among tasks, in turns.
type CPU struct {
	turns chan struct{} // holds a token for each task whose turn it is; senders queue in order
	tasks atomic.Int32
}

// NewCPU returns the budget of so many cores.
func NewCPU(cores int) *CPU { return &CPU{turns: make(chan struct{}, cores)} }

// Task is one job, on any number of goroutines.
type Task struct {
	cpu *CPU

	mu      sync.Mutex // held while the task waits, so that all its goroutines do
	hasTurn bool
	stopped bool
	until   time.Time // when the head start or the turn ends
}

// Start begins a task. It must be ended with Stop.
func (c *CPU) Start() *Task {
	c.tasks.Add(1)
	return &Task{cpu: c, until: time.Now().Add(headStart)}
}

// Yield returns when the task may go on, or ctx has ended.
func (t *Task) Yield(ctx context.Context) {
	if t.cpu.tasks.Load() == 1 {
		return
	}
	if t.awaitTurn(ctx) {
		runtime.Gosched() // for tasks in their head start, and for the network
	}
}

func (t *Task) awaitTurn(ctx context.Context) (hasTurn bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped || time.Now().Before(t.until) {
		return t.hasTurn
	}
	t.endTurn()
	select {
	case t.cpu.turns <- struct{}{}:
		t.hasTurn = true
		t.until = time.Now().Add(turnTime)
	case <-ctx.Done():
	}
	return t.hasTurn
}

func (t *Task) endTurn() {
	if t.hasTurn {
		<-t.cpu.turns
		t.hasTurn = false
	}
}

// Stop ends a task. A meter that outlives it yields no more.
func (t *Task) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endTurn()
	t.stopped = true
	t.cpu.tasks.Add(-1)
}
