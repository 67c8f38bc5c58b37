package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

const (
	lessonSize     = 1000 // words teach a stream the target before it is timed
	requestSize    = 10   // words
	streamsPerConn = 50
	setupsAtOnce   = 64
)

// crowd is one load of concurrent streams in lock step.
type crowd struct {
	name     string
	studies  bool
	searches int
}

func (b bench) concurrent(ctx context.Context) error {
	harness.Header(fmt.Sprint(*streams, " streams"), "Requests a second", "Median", "p99", "Server's peak memory")
	for _, load := range []crowd{
		{name: "in memory"},
		{name: "each a study", studies: true},
		{name: "in memory, beside a search", searches: 1},
		{name: "in memory, beside eight searches", searches: 8},
	}[:min(*rows, 4)] {
		var latencies []time.Duration
		peak, err := b.withServer(ctx, func(address string, c *client.Client) (err error) {
			latencies, err = b.runCrowd(ctx, address, c, load)
			return err
		})
		if err != nil {
			return err
		}
		slices.Sort(latencies)
		n := len(latencies)
		harness.Row(load.name, int(float64(n)/duration.Seconds()), latencies[n/2], latencies[n*99/100], peak)
	}
	return nil
}

func (b bench) runCrowd(ctx context.Context, address string, c *client.Client, load crowd) ([]time.Duration, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	all := make([]*client.DFAStream, *streams)
	names := make([]string, *streams)
	var setup errgroup.Group
	setup.SetLimit(setupsAtOnce)
	for first := 0; first < *streams; first += streamsPerConn {
		conn, err := client.Dial(address, client.WithToken(b.token))
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		for i := first; i < min(first+streamsPerConn, *streams); i++ {
			if load.studies {
				names[i] = studyName()
			}
			setup.Go(func() (err error) {
				all[i], err = openTaught(ctx, conn, names[i])
				return err
			})
		}
	}
	if err := setup.Wait(); err != nil {
		return nil, err
	}
	for range load.searches {
		if err := startSearch(ctx, c); err != nil {
			return nil, err
		}
	}
	latencies := make([][]time.Duration, len(all))
	var timing errgroup.Group
	for i, s := range all {
		timing.Go(func() (err error) {
			latencies[i], err = timeRequests(s, rand.New(rand.NewPCG(2, uint64(i))))
			return err
		})
	}
	err := timing.Wait()
	for i := 0; i < len(names) && load.studies; i++ {
		setup.Go(func() error { return c.DeleteStudy(ctx, names[i]) })
	}
	return slices.Concat(latencies...), cmp.Or(err, setup.Wait())
}

func openTaught(ctx context.Context, c *client.Client, study string) (*client.DFAStream, error) {
	s, err := c.DFA().Learn(ctx, nil, client.DFAOptions{Pace: commonv1.Pace_PACE_EVERY_MESSAGE, Study: study})
	if err != nil {
		return nil, err
	}
	if err := s.Send(firstWords(lessonSize)); err != nil {
		return nil, err
	}
	return s, s.Sync()
}

// firstWords returns the shortest words, which teach the target quickly.
func firstWords(count int) *dfav1.Examples {
	words := new(dfav1.Examples)
	for n := 2; n < count+2; n++ { // n in binary, less its leading 1, counts through all words
		word := fmt.Sprintf("%b", n)[1:]
		words.List = append(words.List, &dfav1.Example{Text: word, Accept: new((n-1<<len(word))%modulus == 0)})
	}
	return words
}

// timeRequests sends at random moments. Each latency counts from when its
// request was due, so a stall counts against every request that it delays.
func timeRequests(s *client.DFAStream, random *rand.Rand) (latencies []time.Duration, err error) {
	start := time.Now()
	for due := start; ; {
		due = due.Add(time.Duration(random.ExpFloat64() * float64(*interval)))
		if due.Sub(start) > *duration {
			return latencies, nil
		}
		batch := randomWords(random, requestSize)
		time.Sleep(time.Until(due))
		if err := s.Send(batch); err != nil {
			return nil, err
		}
		if err := s.Sync(); err != nil {
			return nil, err
		}
		latencies = append(latencies, time.Since(due))
	}
}

// startSearch starts a search that outlasts the benchmark, since its labels are random.
func startSearch(ctx context.Context, c *client.Client) error {
	running := make(chan struct{}, 1)
	config := &dfav1.Config{Budget: &dfav1.Budget{Limit: &dfav1.Budget_Time{Time: durationpb.New(time.Hour)}}}
	s, err := c.DFA().Learn(ctx, config, client.DFAOptions{Pace: commonv1.Pace_PACE_ON_FLUSH, OnProgress: func(*commonv1.Progress) {
		select {
		case running <- struct{}{}:
		default:
		}
	}})
	if err != nil {
		return err
	}
	if err := s.Send(randomLabels(rand.New(rand.NewPCG(3, 3)), 300)); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() {
		_, err := s.Close()
		ended <- err
	}()
	select {
	case <-running:
		return nil
	case err := <-ended:
		return fmt.Errorf("the search has ended early: %v", err) //nolint:errorlint // It may be nil.
	}
}
