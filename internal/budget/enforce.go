package budget

// Near its memory limit the Go runtime collects without pause, so the size of the
// live heap is fresh just when it matters. If that is too large, some estimate
// was too low, and calls are stopped, one at a time, until the rest fit.

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/conjecture-lab/conjecture/internal/limits"
)

const (
	// liveShare of the runtime's limit may be live. Beyond that it would do little but collect.
	liveShare = 0.9
	// A process that has been quiet for quietTime returns its free memory to the system.
	quietTime = 2 * time.Second
	// stopTime is how long a stopped call is given to end, before the next is chosen.
	stopTime = time.Second
)

// Enforce holds the whole process to the limit, until ctx ends. It sets the
// runtime's memory limit, unless GOMEMLIMIT is lower.
func (m *Memory) Enforce(ctx context.Context) {
	runtimeLimit := max(m.limit-limits.ForeignBytes, m.limit/2)
	before := debug.SetMemoryLimit(min(runtimeLimit, debug.SetMemoryLimit(-1)))
	defer debug.SetMemoryLimit(before)
	m.heapLimit.Store(share(runtimeLimit, liveShare))
	defer m.heapLimit.Store(0)

	collected := make(chan struct{}, 1)
	afterCollection(collected)
	ticker := time.NewTicker(quietTime)
	defer ticker.Stop()
	var busiest int64 // the most that was reserved since memory was last returned
	for {
		select {
		case <-ctx.Done():
			return
		case <-collected:
			afterCollection(collected)
			m.shed(m.heapLimit.Load())
		case <-ticker.C:
			peak := m.takePeak()
			busiest = max(busiest, peak)
			if peak < busiest/4 {
				debug.FreeOSMemory()
				debug.FreeOSMemory() // pools give up their buffers at the second collection
				busiest = peak
			}
		}
	}
}

// afterCollection sends on a channel when the next garbage collection has ended.
func afterCollection(collected chan struct{}) {
	runtime.AddCleanup(new(*byte), func(collected chan struct{}) { collected <- struct{}{} }, collected)
}

func (m *Memory) takePeak() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	peak := m.peak
	m.peak = m.reserved
	return peak
}

// heapHasRoom reports whether a large allocation would fit. What other calls have
// released is garbage until the next collection, so it starts one if that may help.
func (m *Memory) heapHasRoom(bytes int64) bool {
	most := m.heapLimit.Load()
	if most == 0 || bytes <= m.Small() || withStacks(allocatedHeap)+bytes <= most {
		return true
	}
	runtime.GC()
	return withStacks(liveHeap)+bytes <= most
}

// shed stops calls until no more than so many bytes are live.
func (m *Memory) shed(most int64) {
	if withStacks(liveHeap) <= most {
		return
	}
	// A collection counts all that was allocated while it ran, so it takes a second to be sure.
	runtime.GC()
	for withStacks(liveHeap) > most {
		a := m.suspect()
		if a == nil {
			return
		}
		a.stop(m.noRoom(a))
		select {
		case <-a.ended:
		case <-time.After(stopTime):
		}
		runtime.GC()
	}
}

// The runtime's names for its measures of the heap.
const (
	liveHeap      = "/gc/heap/live:bytes" // as of the last collection
	allocatedHeap = "/memory/classes/heap/objects:bytes"
)

// withStacks returns a measure of the heap, plus the goroutines' stacks.
func withStacks(heap string) int64 {
	samples := []metrics.Sample{{Name: heap}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

// suspect returns the call to stop next: the one that has reserved most for what
// it is doing now or, if all are idle, for its examples.
func (m *Memory) suspect() (chosen *account) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for a := range m.accounts {
		if a.stopped {
			continue
		}
		if chosen == nil || a.active() > chosen.active() || a.active() == chosen.active() && a.total() > chosen.total() {
			chosen = a
		}
	}
	if chosen != nil {
		chosen.stopped = true
	}
	return chosen
}
