// Dfastream measures the Learn stream against a server in another process: the
// rate of agreeing examples in batches, the round trip of one beside a bare gRPC
// echo, and a whole rpni stream in lock step beside running a peer again at each
// change of mind.
//
// The peer is a command line with {train} in it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

var (
	examples  = flag.Int("examples", 3_000_000, "agreeing examples to send in batches")
	batchSize = flag.Int("batch", 1000, "examples in a batch")
	trips     = flag.Int("trips", 10_000, "round trips to time")
	size      = flag.String("random", "128:13894", "the problem of the rpni stream, as STATES:STRINGS")
	seed      = flag.Int("seed", 1, "seed of that problem")
	peer      = flag.String("peer", "", "the peer for rpni")
	peerRuns  = flag.Int("peer-runs", 100, "run the peer at this many evenly spread changes of mind, and scale up; 0 for all")
	echo      = flag.String("echo", "", "only serve the bare echo, on this address")
)

const (
	wordLength = 24
	modulus    = 7 // the target accepts the binary numbers that this divides
	// lessonSize examples teach the target, so that all later ones agree.
	lessonSize = 5000
)

func main() {
	flag.Parse()
	if *echo != "" {
		fmt.Fprintln(os.Stderr, serveEcho(*echo))
		os.Exit(1)
	}
	harness.Main(run)
}

func run(ctx context.Context, conjecture, scratch string) error {
	address, stop, err := harness.ServeConjecture(ctx, conjecture, scratch)
	if err != nil {
		return err
	}
	defer stop()
	c, err := client.Dial(address)
	if err != nil {
		return err
	}
	defer c.Close()
	harness.Header("Agreeing examples in batches", "Examples a second")
	for _, packed := range []bool{true, false} {
		if err := throughput(ctx, c, packed); err != nil {
			return err
		}
	}
	if err := roundTrips(ctx, address); err != nil {
		return err
	}
	return lockStep(ctx, c, scratch)
}

// draw returns a random word of a length, labelled by the target.
func draw(rng *rand.Rand, length int) *dfav1.Example {
	value := rng.Uint64N(1 << length)
	return &dfav1.Example{Text: fmt.Sprintf("%b", value|1<<length)[1:], Accept: new(value%modulus == 0)}
}

func lesson(rng *rand.Rand) *dfav1.Examples {
	batch := new(dfav1.Examples)
	for range lessonSize {
		batch.List = append(batch.List, draw(rng, rng.IntN(wordLength)))
	}
	return batch
}

// throughput sends examples, nearly all distinct, until the last has been tested.
func throughput(ctx context.Context, c *client.Client, packed bool) error {
	rng := rand.New(rand.NewPCG(1, 0))
	var batches []*dfav1.Examples
	var packer dfav1.Packer
	for range *examples / *batchSize {
		batch := new(dfav1.Examples)
		for range *batchSize {
			batch.List = append(batch.List, draw(rng, wordLength))
		}
		if packed {
			for _, example := range batch.List {
				packer.Add(example)
			}
			batch = packer.Take()
		}
		batches = append(batches, batch)
	}
	stream, err := c.DFA().Learn(ctx, nil, client.DFAOptions{Pace: commonv1.Pace_PACE_EVERY_MESSAGE})
	if err != nil {
		return err
	}
	defer stream.Cancel()
	if err := sendAll(stream, lesson(rng)); err != nil {
		return err
	}
	taught := stream.Latest()
	start := time.Now()
	if err := sendAll(stream, batches...); err != nil {
		return err
	}
	rate := float64(len(batches)**batchSize) / time.Since(start).Seconds()
	if stream.Latest() != taught {
		return errRefuted
	}
	harness.Row(map[bool]string{true: "packed", false: "a message each"}[packed], fmt.Sprintf("%.1f million", rate/1e6))
	return nil
}

var errRefuted = errors.New("an example that was meant to agree changed the conjecture")

// sendAll sends batches, and waits until the server has answered the last.
func sendAll(stream *client.DFAStream, batches ...*dfav1.Examples) error {
	for _, batch := range batches {
		if err := stream.Send(batch); err != nil {
			return err
		}
	}
	return stream.Sync()
}
