package stream

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/limits"
)

func TestWhileMemoryIsBusyARevisionIsPutOffAndAFlushIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		manager := newTestManager(func(l *limits.Limits) { l.Memory = 10_000 })
		greedy := longest{work: func(ctx context.Context, _ bool, _ Reporter[*line]) {
			if budget.Need(ctx, 5000) == nil {
				time.Sleep(20 * time.Second)
			}
		}}
		first := dial(t, manager, greedy, latest)
		first.send(lines("a"))
		synctest.Wait()

		patient, hasty := dial(t, manager, greedy, latest), dial(t, manager, greedy, onFlush)
		patient.send(lines("b"))
		hasty.send(flushRequest())
		hasty.endsWith(budget.Busy)
		patient.expect(1, "#1 IMPROVED 1 b")
	})
}
