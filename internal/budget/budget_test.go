package budget

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
)

func reason(err error) string {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known.Reason
	}
	return ""
}

// hold runs a call that has so many bytes for a time.
func hold(ctx context.Context, m *Memory, bytes int64, duration time.Duration) error {
	return m.Run(ctx, func(ctx context.Context) error {
		if err := Reserve(ctx, Work, bytes); err != nil {
			return err
		}
		time.Sleep(duration)
		return nil
	})
}

func TestWorkThatDoesNotFitWaitsBrieflyOrIsRefused(t *testing.T) {
	for _, test := range []struct {
		name   string
		held   time.Duration // for so long another call has all that a large one may
		bytes  int64
		waits  time.Duration
		reason string
	}{
		{"room comes in time", time.Second, 1000, time.Second, ""},
		{"room comes too late", time.Minute, 1000, patience, "MEMORY_BUSY"},
		{"a small call", time.Minute, 75, 0, ""},
		{"it could never fit", time.Minute, 6751, 0, fault.LimitExceeded},
	} {
		synctest.Test(t, func(t *testing.T) {
			m := NewMemory(10_000)
			other := make(chan error)
			go func() { other <- hold(t.Context(), m, 6750, test.held) }()
			synctest.Wait()
			start := time.Now()
			err := hold(t.Context(), m, test.bytes, 0)
			if reason(err) != test.reason || time.Since(start) != test.waits {
				t.Errorf("%s: %v after %v", test.name, err, time.Since(start))
			}
			if err := <-other; err != nil || m.reserved != 0 {
				t.Errorf("%s: the other call ended with %v, and %d bytes are still reserved", test.name, err, m.reserved)
			}
		})
	}
}

func TestAJobFailsEvenIfItIgnoresARefusal(t *testing.T) {
	for want, ask := range map[string]func(context.Context, int64) error{fault.LimitExceeded: Need, "": Want} {
		err := NewMemory(10_000).Run(t.Context(), func(ctx context.Context) error {
			return Job(ctx, func(ctx context.Context) error {
				_ = ask(ctx, 10_000)
				return nil
			})
		})
		if reason(err) != want {
			t.Errorf("got %v, want the reason %q", err, want)
		}
	}
}

func TestAGoroutineThatOutlivesItsCallReservesNothing(t *testing.T) {
	m := NewMemory(10_000)
	var kept context.Context
	_ = m.Run(t.Context(), func(ctx context.Context) error {
		kept = ctx
		return Reserve(ctx, Held, 100)
	})
	Release(kept, Held)
	if err := Reserve(kept, Held, 10); err == nil || m.reserved != 0 {
		t.Errorf("got %v, with %d bytes reserved", err, m.reserved)
	}
}

func TestACallThatOutgrowsItsEstimateIsStoppedAndAnIdleOneIsNot(t *testing.T) {
	const limit = 128 << 20
	m := NewMemory(limit)
	go m.Enforce(t.Context())
	err := m.Run(t.Context(), func(idle context.Context) error {
		if err := Reserve(idle, Held, limit/4); err != nil {
			return err
		}
		err := m.Run(t.Context(), func(ctx context.Context) error {
			var hoard [][]byte
			err := Need(ctx, 1<<20)
			for err == nil && len(hoard)<<20 < limit {
				hoard = append(hoard, make([]byte, 1<<20))
				err = ctx.Err()
			}
			for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); err = ctx.Err() {
				runtime.GC()
			}
			runtime.KeepAlive(hoard)
			return err
		})
		if reason(err) != "MEMORY_BUSY" {
			t.Errorf("the hoarding call ended with %v", err)
		}
		return idle.Err()
	})
	if err != nil {
		t.Errorf("the idle call ended with %v", err)
	}
}

func TestLongTasksTakeEqualTurnsAndAShortOneDoesNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cores, long, duration = 2, 12, 6 * time.Second
		cpu := NewCPU(cores)
		var running atomic.Int32
		// run does steps of a millisecond, and counts them.
		run := func(ctx context.Context, most int) (steps int) {
			ctx, rest := cpu.Share(ctx)
			defer rest()
			for steps < most && ctx.Err() == nil {
				running.Add(1)
				time.Sleep(time.Millisecond)
				running.Add(-1)
				steps++
				_ = work.Yield(ctx)
			}
			return steps
		}
		ctx, cancel := context.WithTimeout(t.Context(), duration)
		defer cancel()
		var tasks sync.WaitGroup
		for range long {
			tasks.Go(func() {
				fair := int(duration.Milliseconds()) * cores / long
				if steps := run(ctx, 1<<30); steps < fair*9/10 || steps > fair*11/10 {
					t.Errorf("a task ran for %d ms, and its share is %d ms", steps, fair)
				}
			})
		}
		time.Sleep(3*time.Second + turnTime/2 + time.Millisecond/2)
		if n := running.Load(); n != cores {
			t.Errorf("%d long tasks run on %d cores", n, cores)
		}
		start := time.Now()
		run(ctx, 200)
		if took := time.Since(start); took != 200*time.Millisecond {
			t.Errorf("200 ms of work took %v", took)
		}
		tasks.Wait()
	})
}
