package budget

// The Go scheduler shares the cores among all goroutines alike, so a short job
// beside many long ones would get a small part of one core. Here only as many jobs
// run as there are cores: those that have run least of late. A new job therefore
// goes first, and long ones take turns. The others wait where they spend
// on a work.Meter, or call work.Yield.

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/conjecture-lab/conjecture/internal/work"
)

const (
	// turnTime is how often the running tasks are chosen anew. A task that is done
	// within that time costs nothing, and waits for nobody.
	turnTime = 20 * time.Millisecond
	// A task that is older than shortTime lets other goroutines run at each yield.
	shortTime = time.Second
	// halfLife is how fast it is forgotten that a task has run, so that none starves.
	halfLife = 10 * time.Second
)

// CPU shares the cores among tasks.
type CPU struct {
	cores   int
	started atomic.Int32 // tasks, listed or not

	mu     sync.Mutex
	tasks  []*task // that have run for a turn or more
	chosen time.Time
	timer  *time.Timer
}

// NewCPU returns the budget of so many cores.
func NewCPU(cores int) *CPU { return &CPU{cores: cores} }

// task is one job, on any number of goroutines.
type task struct {
	cpu    *CPU
	start  time.Time
	listed atomic.Bool                   // or stopped
	resume atomic.Pointer[chan struct{}] // nil while the task may run
	usage  float64                       // seconds that it has run, less what is forgotten; guarded by the CPU's lock
}

// Share returns a context whose work takes turns, and a function to call whenever
// that work is over. The next yield then begins a new task, unless ctx has ended.
func (c *CPU) Share(ctx context.Context) (shared context.Context, rest func()) {
	var current atomic.Pointer[task]
	rest = func() {
		if t := current.Swap(nil); t != nil {
			t.stop()
		}
	}
	return work.WithYield(ctx, func() {
		if t := current.Load(); t != nil {
			t.yield(ctx)
			return
		}
		c.started.Add(1)
		if !current.CompareAndSwap(nil, &task{cpu: c, start: time.Now()}) {
			c.started.Add(-1)
		}
		if ctx.Err() != nil {
			rest()
		}
	}), rest
}

// yield returns when the task may go on, or ctx has ended.
func (t *task) yield(ctx context.Context) {
	if t.cpu.started.Load() == 1 {
		return
	}
	if !t.listed.Load() {
		if time.Since(t.start) < turnTime {
			return
		}
		t.cpu.list(t)
	}
	if resume := t.resume.Load(); resume != nil {
		select {
		case <-*resume:
		case <-ctx.Done():
		}
		return
	}
	if time.Since(t.start) > shortTime {
		runtime.Gosched() // for short tasks, and for the network
	}
}

// stop ends a task. A goroutine that outlives it waits no more.
func (t *task) stop() {
	c := t.cpu
	c.started.Add(-1)
	if !t.listed.Swap(true) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tasks = slices.DeleteFunc(c.tasks, func(other *task) bool { return other == t })
	t.allow(true)
	c.choose()
}

func (c *CPU) list(t *task) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !t.listed.Swap(true) {
		c.account()
		t.usage = min(time.Since(t.start), halfLife).Seconds()
		c.tasks = append(c.tasks, t)
		c.choose()
	}
}

// account brings the tasks' usage up to date.
func (c *CPU) account() {
	now := time.Now()
	elapsed := now.Sub(c.chosen).Seconds()
	kept := math.Exp2(-elapsed / halfLife.Seconds())
	for _, t := range c.tasks {
		t.usage *= kept
		if t.resume.Load() == nil {
			t.usage += halfLife.Seconds() / math.Ln2 * (1 - kept)
		}
	}
	c.chosen = now
}

// choose lets the tasks of least usage run, until the next turn.
func (c *CPU) choose() {
	c.account()
	slices.SortStableFunc(c.tasks, func(a, b *task) int { return cmp.Compare(a.usage, b.usage) })
	for i, t := range c.tasks {
		t.allow(i < c.cores)
	}
	if len(c.tasks) > c.cores && c.timer == nil {
		c.timer = time.AfterFunc(turnTime, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.timer = nil
			c.choose()
		})
	}
}

func (t *task) allow(run bool) {
	switch resume := t.resume.Load(); {
	case run && resume != nil:
		t.resume.Store(nil)
		close(*resume)
	case !run && resume == nil:
		t.resume.Store(new(make(chan struct{})))
	}
}
