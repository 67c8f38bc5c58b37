// Query measures what it costs to learn Mealy machines by asking them. The
// machines come from DOT files, or are random, and the service runs in process.
//
// The cost is inputs plus resets until a conjecture first equals the machine, or
// with -to-the-end until the learner stops. Each seed shuffles the inputs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/machine"
	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

var (
	seeds    = flag.Uint64("seeds", 31, "runs on each machine")
	first    = flag.Uint64("first", 1, "the first seed")
	toTheEnd = flag.Bool("to-the-end", false, "let the learner decide when to stop")
	most     = flag.Uint64("most", 2_000_000, "otherwise, give up at this cost")
	noise    = flag.Float64("noise", 0, "the share of outputs that come back as TIMEOUT, which the learner is told")
	systems  = flag.Int("systems", 1, "copies that answer in parallel")
	delay    = flag.Duration("delay", 0, "the time that a step takes")
	from     = flag.String("from", "", `the hint: a DOT file, or "original" for the machine before -change`)
	change   = flag.Int("change", 0, "give so many random transitions another target")
)

var errRight = errors.New("the conjecture is right")

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if flag.NArg() == 0 || *seeds == 0 {
		return errors.New("give one or more machines, each as MODEL.dot or as STATES,INPUTS,OUTPUTS")
	}
	c, err := embedded.Start(embedded.Options{})
	if err != nil {
		return err
	}
	defer c.Close()
	harness.Header("Machine", "Median cost", "Most", "Exact", "Median time")
	var logCost, share float64
	for _, name := range flag.Args() {
		var costs []uint64
		var times []time.Duration
		exact := 0
		for seed := *first; seed < *first+*seeds; seed++ {
			o, err := learn(ctx, c.DFA(), name, seed)
			if err != nil {
				return fmt.Errorf("%s, seed %d: %w", name, seed, err)
			}
			costs = append(costs, o.cost)
			times = append(times, o.time)
			if o.exact {
				exact++
			}
		}
		harness.Row(strings.TrimSuffix(filepath.Base(name), ".dot"), harness.Median(costs), slices.Max(costs),
			fmt.Sprintf("%d of %d", exact, *seeds), harness.Median(times))
		logCost += math.Log(float64(harness.Median(costs))) / float64(flag.NArg())
		share += float64(exact) / float64(*seeds) / float64(flag.NArg())
	}
	harness.Row("Geometric mean", int(math.Round(math.Exp(logCost))), "", share, "")
	return nil
}

type outcome struct {
	cost  uint64
	exact bool
	time  time.Duration
}

func learn(ctx context.Context, d *client.DFA, name string, seed uint64) (o outcome, err error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	original, err := load(ctx, name, rng)
	if err != nil {
		return o, err
	}
	target := machine.New(proto.CloneOf(original))
	for range *change {
		to := &target.Targets[rng.IntN(len(target.Targets))]
		*to = (*to + 1 + rng.Uint32N(max(target.States-1, 1))) % target.States
	}
	settings := &dfav1.QuerySettings{Inputs: slices.Clone(original.Alphabet), Seed: seed, Noise: *noise}
	rng.Shuffle(len(settings.Inputs), reflect.Swapper(settings.Inputs))
	switch *from {
	case "":
	case "original":
		settings.Hint = original
	default:
		settings.Hint, err = load(ctx, *from, rng)
		if err != nil {
			return o, err
		}
	}
	var options client.QueryOptions
	if !*toTheEnd {
		settings.MaxCost = *most
		options.OnProgress = func(state client.QueryState, revised bool) error {
			if revised && o.cost == 0 && target.Equals(machine.New(state.Conjecture.Model)) {
				o.cost = state.Cost.Inputs + state.Cost.Resets
				return errRight
			}
			return nil
		}
	}
	var copies []client.System
	for range *systems {
		copies = append(copies, &system{machine: target, rng: rand.New(rand.NewPCG(seed, rng.Uint64()))})
	}
	start := time.Now()
	state, err := d.Query(ctx, settings, options, copies...)
	o.time = time.Since(start)
	if errors.Is(err, errRight) {
		o.exact = true
		return o, nil
	}
	if err != nil {
		return o, err
	}
	o.cost = state.Cost.Inputs + state.Cost.Resets
	o.exact = target.Equals(machine.New(state.Conjecture.Model))
	return o, nil
}

// load reads a DOT file, or makes a random machine of a given size.
func load(ctx context.Context, name string, rng *rand.Rand) (*dfav1.Model, error) {
	var states, inputs, outputs int
	if _, err := fmt.Sscanf(name, "%d,%d,%d", &states, &inputs, &outputs); err == nil {
		return machine.Random(rng, states, inputs, outputs), nil
	}
	return machine.Read(ctx, name)
}
