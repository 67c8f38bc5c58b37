package store

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// idleWorkers leave the attempts to the test.
func idleWorkers(t *testing.T) Workers {
	return Workers{Until: t.Context(), Count: 1, Logger: slog.New(slog.DiscardHandler), Run: func(ctx context.Context, _ Attempt) error {
		<-ctx.Done()
		return ctx.Err()
	}}
}

func testAttempts(t *testing.T, location string) {
	const attempts = 6
	ctx, s := t.Context(), open(t, location)
	check(t, claim(t, s, "a", Claimant{}).AppendBatch(ctx, nil, 1, 0))
	queue, err := s.Queue(ctx, idleWorkers(t))
	check(t, err)
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		scores := make([]Score, attempts)
		for i := range scores {
			scores[i] = Score{Bits: float64(random.IntN(3)), Decisive: random.IntN(8) == 0}
		}
		// One worker that takes the attempts in turn is the reference.
		want := slices.IndexFunc(scores, func(s Score) bool { return s.Decisive })
		needed := want + 1
		if want < 0 {
			want = slices.Index(scores, slices.MinFunc(scores, func(a, b Score) int { return cmp.Compare(a.Bits, b.Bits) }))
			needed = attempts
		}

		check(t, queue.Start(ctx, get(t, s, "a"), attempts, 1, seed))
		id := get(t, s, "a").Search.ID
		for _, job := range random.Perm(2 * attempts) {
			_, err := s.Offer(ctx, id, job%attempts, scores[job%attempts])
			check(t, err)
			check(t, s.MarkDone(ctx, id, job%attempts))
		}
		if got := get(t, s, "a").Search; got.State != Finished || got.Best != want || got.Needed != needed || got.Done != needed {
			t.Errorf("scores %v: got %+v, want attempt %d of %d", scores, got, want, needed)
		}
		check(t, queue.Drop(ctx, id, 0))
	}
	if left, err := s.exists(ctx, `SELECT 1 FROM river_job WHERE state = 'available'`); left || err != nil {
		t.Errorf("dropped attempts are still queued: %v", err)
	}
}

func testConcurrentQueues(t *testing.T, location string) {
	var starting sync.WaitGroup
	for range 4 {
		s := open(t, location)
		starting.Go(func() {
			if _, err := s.Queue(t.Context(), idleWorkers(t)); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
}

// River rescues the running jobs that its query for stuck ones returns.
func testRenewal(t *testing.T, location string) {
	ctx, s := t.Context(), open(t, location)
	check(t, claim(t, s, "a", Claimant{}).AppendBatch(ctx, nil, 1, 0))
	queue, err := s.Queue(ctx, idleWorkers(t))
	check(t, err)
	check(t, queue.Start(ctx, get(t, s, "a"), 1, 1, 0))
	awaitStuck := func(horizon time.Time, want int) []*rivertype.JobRow {
		for ; ; time.Sleep(5 * time.Millisecond) {
			jobs, err := queue.db.queue().GetExecutor().JobGetStuck(ctx, &riverdriver.JobGetStuckParams{Max: copies, StuckHorizon: horizon})
			check(t, err)
			if len(jobs) == want {
				return jobs
			}
		}
	}
	job := awaitStuck(time.Now().Add(time.Hour), 1)[0]
	horizon := job.AttemptedAt.Add(50 * time.Millisecond)
	awaitStuck(horizon, 1)
	go queue.keepRenewing(ctx, job.ID, 20*time.Millisecond)
	awaitStuck(horizon, 0)
	awaitStuck(time.Now().Add(time.Minute), 1)
}
