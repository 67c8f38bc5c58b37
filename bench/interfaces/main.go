// Interfaces times each feature through each interface that users call, on a
// small input and a large one. It makes its own inputs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/client"
)

var (
	python = flag.String("python", "", "a Python with grpcio, after `make python` (default: leave Python out)")
	only   = flag.String("only", "", "a regular expression for the features to time")
	rounds = flag.Int("rounds", 3, "runs of each job, of which the median counts")
	seed   = flag.Uint64("seed", 1, "the seed of the inputs")
)

// feature makes a job of a given size, in the feature's own unit.
type feature struct {
	name, unit   string
	small, large int
	job          func(in *inputs, size int) job
}

// job is the same work through each interface that offers it.
type job struct {
	client func(context.Context, *client.Client) error
	grpc   *call
	args   []string // of the command line
}

// freshName, in args, stands for a study that no earlier run has filled.
const freshName = "{study}"

type bench struct {
	conjecture, scratch string
	address             string
	conn                *grpc.ClientConn
	client              *client.Client
}

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) (err error) {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	b := bench{conjecture: conjecture, scratch: scratch}
	if err := os.Setenv("XDG_DATA_HOME", scratch); err != nil {
		return err
	}
	address, stop, err := harness.ServeConjecture(ctx, conjecture, scratch)
	if err != nil {
		return err
	}
	defer stop()
	b.address = address
	b.client, err = client.Dial(address)
	if err != nil {
		return err
	}
	b.conn, err = grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}

	features := slices.DeleteFunc(slices.Concat(dfaFeatures, patternFeatures), func(f feature) bool { return !wanted.MatchString(f.name) })
	return b.timeFeatures(ctx, features)
}

func (b *bench) timeFeatures(ctx context.Context, features []feature) error {
	harness.Header("Feature", "Input", "Go client", "gRPC", "Command line", "Python")
	for _, f := range features {
		name := "`" + f.name + "`"
		for _, size := range []int{f.small, f.large} {
			in := &inputs{rng: rand.New(rand.NewPCG(*seed, 0)), folder: b.scratch}
			cells, err := b.measure(ctx, f.job(in, size))
			if err := errors.Join(in.err, err); err != nil {
				return fmt.Errorf("%s on %d %s: %w", f.name, size, f.unit, err)
			}
			harness.Row(append([]any{name, fmt.Sprint(size, " ", f.unit)}, cells...)...)
			name = ""
		}
	}
	return nil
}

// timer does a job once, and returns how long that took.
type timer func() (time.Duration, error)

// measure returns a row's cells: the median of some runs.
func (b *bench) measure(ctx context.Context, j job) (cells []any, err error) {
	for _, once := range []timer{
		stopwatch(func() error { return j.client(ctx, b.client) }),
		b.inGo(ctx, j.grpc),
		func() (time.Duration, error) {
			command := append(harness.Command{b.conjecture}, j.args...)
			if i := slices.Index(command, freshName); i >= 0 {
				command[i] = fmt.Sprint("study-", time.Now().UnixNano())
			}
			result, err := harness.Run(ctx, command)
			return result.Wall, err
		},
		b.inPython(ctx, j.grpc),
	} {
		if once == nil {
			cells = append(cells, "")
			continue
		}
		times := make([]time.Duration, *rounds)
		for i := range times {
			times[i], err = once()
			if err != nil {
				return nil, err
			}
		}
		cells = append(cells, harness.Duration(harness.Median(times)))
	}
	return cells, nil
}

func stopwatch(work func() error) timer {
	return func() (time.Duration, error) {
		start := time.Now()
		err := work()
		return time.Since(start), err
	}
}
