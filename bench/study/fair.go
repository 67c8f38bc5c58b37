package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

const (
	longJobs      = 12
	longJobWords  = 200_000
	shortJobWords = 8000
	shortJobPause = 50 * time.Millisecond
)

// fair times a short job, alone and beside default learns on random labels.
func (b bench) fair(ctx context.Context) error {
	harness.Header("A short job", "Runs", "Median", "Slowest", "Server's peak memory")
	for _, others := range []int{0, longJobs} {
		var times []time.Duration
		peak, err := b.withServer(ctx, func(_ string, c *client.Client) (err error) {
			times, err = timeShortJobs(ctx, c, others)
			return err
		})
		if err != nil {
			return err
		}
		slices.Sort(times)
		harness.Row(fmt.Sprint("beside ", others, " long ones"), len(times), times[len(times)/2], times[len(times)-1], peak)
	}
	return nil
}

// timeShortJobs begins once the server has the examples of all the others, which start again when they end.
func timeShortJobs(ctx context.Context, c *client.Client, others int) (times []time.Duration, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	long, ctx := errgroup.WithContext(ctx)
	coins := randomLabels(rand.New(rand.NewPCG(4, 4)), longJobWords)
	var sent atomic.Int32
	for range others {
		long.Go(func() (err error) {
			for err == nil {
				err = learnLong(ctx, c, coins, &sent)
			}
			return err
		})
	}
	for int(sent.Load()) < others && ctx.Err() == nil {
		time.Sleep(shortJobPause)
	}
	words := firstWords(shortJobWords)
	for end := time.Now().Add(*duration); time.Now().Before(end); time.Sleep(shortJobPause) {
		start := time.Now()
		if _, err := c.DFA().Infer(ctx, nil, words); err != nil {
			cancel()
			return nil, fmt.Errorf("the short job: %w; the long ones: %v", err, long.Wait()) //nolint:errorlint // It may be nil.
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}

func learnLong(ctx context.Context, c *client.Client, examples *dfav1.Examples, sent *atomic.Int32) error {
	s, err := c.DFA().Learn(ctx, nil, client.DFAOptions{Pace: commonv1.Pace_PACE_ON_FLUSH})
	if err != nil {
		return err
	}
	if s.Send(examples) == nil && s.Sync() == nil { // closing reports their errors too
		sent.Add(1)
	}
	_, err = s.Close()
	return err
}

// randomLabels returns words that no small automaton fits.
func randomLabels(random *rand.Rand, count int) *dfav1.Examples {
	sample := randomWords(random, count)
	for i := range sample.Packed.Accept {
		sample.Packed.Accept[i] = random.IntN(2) == 0
	}
	return sample
}
