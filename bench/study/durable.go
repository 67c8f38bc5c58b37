package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// durable fills a study at the default pace, and reopens it on another server.
func (b bench) durable(ctx context.Context) error {
	harness.Header(fmt.Sprint("Study of ", *examples, " examples"), "Acknowledged a second", "Reopened in", "With its conjecture")
	err := fillAndReopen(ctx, b, "words", randomWords, func(c *client.Client, study string) (*client.Stream[*dfav1.Examples, *dfav1.Conjecture], error) {
		s, err := c.DFA().Learn(ctx, nil, client.DFAOptions{Study: study})
		if err != nil {
			return nil, err
		}
		return s.Stream, nil
	})
	if err != nil {
		return err
	}
	return fillAndReopen(ctx, b, "log lines", randomLines, func(c *client.Client, study string) (*client.Stream[*patternv1.Examples, client.PatternConjecture], error) {
		s, err := c.Patterns().Learn(ctx, nil, client.PatternOptions{Study: study})
		if err != nil {
			return nil, err
		}
		return s.Stream, nil
	})
}

func fillAndReopen[E client.Batch[E], C any](ctx context.Context, b bench, kind string,
	generate func(*rand.Rand, int) E, open func(c *client.Client, study string) (*client.Stream[E, C], error),
) error {
	random, study := rand.New(rand.NewPCG(1, 1)), studyName()
	var batches []E
	for left := *examples; left > 0; left -= *batchSize {
		batches = append(batches, generate(random, min(left, *batchSize)))
	}
	var filled, reopened, learned time.Duration
	_, err := b.withServer(ctx, func(_ string, c *client.Client) error {
		start := time.Now()
		s, err := open(c, study)
		for i := 0; i < len(batches) && err == nil; i++ {
			err = s.Send(batches[i])
		}
		if err == nil {
			err = s.Sync()
		}
		filled = time.Since(start)
		return err
	})
	if err != nil {
		return err
	}
	_, err = b.withServer(ctx, func(_ string, c *client.Client) error {
		start := time.Now()
		s, err := open(c, study)
		if err != nil {
			return err
		}
		reopened = time.Since(start)
		if s.Acknowledged() != uint64(*examples) {
			return fmt.Errorf("the study has %d examples", s.Acknowledged())
		}
		if _, err := s.Close(); err != nil {
			return err
		}
		learned = time.Since(start)
		return c.DeleteStudy(ctx, study)
	})
	if err == nil {
		harness.Row(kind, int(float64(*examples)/filled.Seconds()), reopened, learned)
	}
	return err
}
