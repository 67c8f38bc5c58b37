// Diff plants seeded changes in Mealy machines, and counts how often "dfa diff"
// reports exactly those. Without -models it takes random machines.
//
// A mutant is used only if all its states are reachable and differ in behaviour.
// Otherwise the planted changes are not those between the minimal machines.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/machine"
	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

var (
	models  = flag.String("models", "", "the DOT files, as a pattern such as 'models/*.dot'")
	states  = flag.Int("states", 1000, "states of a random machine")
	inputs  = flag.Int("inputs", 20, "inputs of a random machine")
	changes = flag.Int("changes", 5, "changes in each mutant")
	mutants = flag.Int("mutants", 100, "mutants of each machine")
	seed    = flag.Uint64("seed", 1, "seed of the mutants")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	c, err := embedded.Start(embedded.Options{})
	if err != nil {
		return err
	}
	defer c.Close()
	b := bench{c.DFA(), rand.New(rand.NewPCG(*seed, 0))}
	harness.Header("Machine", "States", "Exact", "Other, no longer", "Longer", "Slowest")
	if *models == "" {
		return b.measure(ctx, "random", machine.Random(b.rng, *states, *inputs, 2))
	}
	paths, err := filepath.Glob(*models)
	if err != nil || len(paths) == 0 {
		return fmt.Errorf("no file matches %s", *models)
	}
	for _, path := range paths {
		model, err := machine.Read(ctx, path)
		if err == nil && model.Machine == dfav1.Machine_MACHINE_MEALY {
			err = b.measure(ctx, strings.TrimSuffix(filepath.Base(path), ".dot"), model)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

type bench struct {
	service *client.DFA
	rng     *rand.Rand
}

func (b bench) measure(ctx context.Context, name string, model *dfav1.Model) error {
	model, err := b.service.Minimize(ctx, &dfav1.MinimizeRequest{Model: model})
	if err != nil {
		return err
	}
	var exact, other, longer int
	var slowest time.Duration
	for range *mutants {
		mutant, planted, err := b.minimalMutant(ctx, model)
		if err != nil {
			return err
		}
		start := time.Now()
		response, err := b.service.Diff(ctx, &dfav1.DiffRequest{Left: model, Right: mutant})
		if err != nil {
			return err
		}
		slowest = max(slowest, time.Since(start))
		switch found := changesOf(response.Diff); {
		case maps.Equal(found, planted):
			exact++
		case size(found) <= size(planted):
			other++
		default:
			longer++
		}
	}
	harness.Row(name, model.States, exact, other, longer, slowest)
	return nil
}

func (b bench) minimalMutant(ctx context.Context, model *dfav1.Model) (*dfav1.Model, map[change]int, error) {
	const attempts = 10_000
	for range attempts {
		mutant, planted := mutate(b.rng, model, *changes)
		minimal, err := b.service.Minimize(ctx, &dfav1.MinimizeRequest{Model: mutant})
		if err != nil || minimal.States == mutant.States {
			return mutant, planted, err
		}
	}
	return nil, nil, fmt.Errorf("none of %d mutants is minimal", attempts)
}

func changesOf(d *dfav1.Diff) map[change]int {
	found := map[change]int{}
	for _, c := range d.Changes {
		source := newState
		if c.Left.State != nil {
			source = int(*c.Left.State)
		}
		found[change{c.Kind, source, c.GetSymbol()}]++
	}
	return found
}

func size(changes map[change]int) (n int) {
	for _, count := range changes {
		n += count
	}
	return n
}
