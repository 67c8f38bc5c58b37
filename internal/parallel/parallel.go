// Package parallel runs a learner's work on all cores. A panic in a worker is
// raised again in the caller, where the server's recovery can see it.
package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Workers is the number of goroutines that For uses at most.
func Workers() int { return runtime.GOMAXPROCS(0) }

// Do runs the tasks at once, the first in the calling goroutine, and waits for all.
func Do(tasks ...func()) {
	var (
		group   sync.WaitGroup
		failure atomic.Pointer[string]
	)
	run := func(task func()) {
		defer func() {
			if cause := recover(); cause != nil {
				failure.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
			}
		}()
		task()
	}
	if len(tasks) == 0 {
		return
	}
	for _, task := range tasks[1:] {
		group.Go(func() { run(task) })
	}
	run(tasks[0])
	group.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}

// For calls body(worker, i) for each i below n, on at most workers goroutines.
// Calls with the same worker never overlap, so it can index scratch space.
func For(workers, n int, body func(worker, i int)) {
	var next atomic.Int64
	tasks := make([]func(), min(workers, n))
	for worker := range tasks {
		tasks[worker] = func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				body(worker, i)
			}
		}
	}
	Do(tasks...)
}
