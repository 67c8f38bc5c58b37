package parallel

// Waking a sleeping core can take longer than a loop of a few hundred
// microseconds. A team's helpers therefore spin for a moment between loops, and a
// loop waits only for helpers that have taken a part of it.

import (
	"runtime"
	"sync/atomic"
	"time"
)

// patience is how long a helper spins before it sleeps.
const patience = 300 * time.Microsecond

// leadPatience is how long a loop spins for its helpers, which may be waiting for
// their job's turn on a busy server.
const leadPatience = 2 * time.Millisecond

// Team runs many short loops, one after another.
type Team struct {
	current atomic.Pointer[loop]
	wake    []chan struct{} // by helper
	helped  chan struct{}   // says that a helper has done its part of some loop
}

type loop struct {
	workers    int
	n          int64
	body       func(worker, i int)
	next, done atomic.Int64
}

// InTeam calls lead with a team of workers, the calling goroutine first among them.
func InTeam(workers int, lead func(*Team)) {
	team := &Team{wake: make([]chan struct{}, workers-1), helped: make(chan struct{}, 1)}
	tasks := []func(){func() {
		defer func() {
			for _, wake := range team.wake {
				close(wake)
			}
		}()
		lead(team)
	}}
	for i := range team.wake {
		team.wake[i] = make(chan struct{}, 1)
		tasks = append(tasks, func() { team.help(i + 1) })
	}
	Do(tasks...)
}

// For is the function For on the first workers of the team.
func (t *Team) For(workers, n int, body func(worker, i int)) {
	l := &loop{workers: workers, n: int64(n), body: body}
	if workers > 1 {
		t.current.Store(l)
		for _, wake := range t.wake[:workers-1] {
			select {
			case wake <- struct{}{}:
			default:
			}
		}
	}
	l.work(0)
	if l.done.Load() == l.n {
		return
	}
	for start := time.Now(); l.done.Load() < l.n && time.Since(start) < leadPatience; {
		runtime.Gosched()
	}
	for l.done.Load() < l.n {
		<-t.helped
	}
}

func (t *Team) help(worker int) {
	wake := t.wake[worker-1]
	for range wake {
		if l := t.current.Load(); worker < l.workers {
			t.helpWith(l, worker)
		}
		for start := time.Now(); len(wake) == 0 && time.Since(start) < patience; {
			runtime.Gosched()
		}
	}
}

func (t *Team) helpWith(l *loop, worker int) {
	defer func() { // also after a panic
		select {
		case t.helped <- struct{}{}:
		default:
		}
	}()
	l.work(worker)
}

func (l *loop) work(worker int) {
	var taken int64
	defer func() { l.done.Add(taken) }() // also after a panic, which InTeam raises again
	for i := l.next.Add(1) - 1; i < l.n; i = l.next.Add(1) - 1 {
		taken++
		l.body(worker, int(i))
	}
}
