// Languages scores the default learner on known languages and Mealy machines. Each
// argument is a target: the name of a format such as date, an acceptor in AT&T text
// form, or a Mealy machine in a .dot file. Without any, it takes all the formats.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/languages/target"
	"github.com/conjecture-lab/conjecture/bench/machine"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

var (
	flags     = flag.String("flags", "", "further flags for dfa learn")
	words     = flag.Int("words", 1000, "the words or walks in each sample")
	steps     = flag.Int("steps", 0, "the steps of each walk in a sample (default: 5 to 30, as in the tests)")
	positives = flag.Bool("positives", false, "learn from the positive words alone")
	seed      = flag.Uint64("seed", 1, "seed of the samples")
	seeds     = flag.Uint64("seeds", 1, "samples of each target")
)

const (
	solved = 0.99
	// misleading is how far a stated accuracy may be above the measured one.
	misleading = 0.05
	// A walk has between so many steps.
	shortest, longest = 5, 30
	testWalks         = 2000
)

var columns = []any{"Target", "Short", "Long", "Near", "Solved", "Misled", "Modest", "States", "Seconds", "CPU seconds", "Description"}

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	targets := flag.Args()
	if len(targets) == 0 {
		targets = target.Names()
	}
	harness.Header(columns...)
	var rows [][]float64
	for _, path := range targets {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		hash := fnv.New64()
		hash.Write([]byte(name))
		for i := range *seeds {
			t := trial{conjecture: conjecture, file: filepath.Join(scratch, "sample.jsonl"), rng: rand.New(rand.NewPCG(hash.Sum64(), *seed+i))}
			row, err := t.measure(ctx, path)
			if err != nil {
				return err
			}
			rows = append(rows, row)
			printRow(name, row, t.learned.Description)
		}
	}
	printRow("mean", means(rows), "")
	return nil
}

// trial is one sample of one target.
type trial struct {
	conjecture, file string
	rng              *rand.Rand
	learned          dfav1.Conjecture
	cost             harness.Result
}

// measure returns the numbers of a row. Those that do not apply are NaN.
func (t *trial) measure(ctx context.Context, path string) ([]float64, error) {
	score := t.scoreLanguage
	if filepath.Ext(path) == ".dot" {
		score = t.scoreMealy
	}
	accuracies, err := score(ctx, path)
	if err != nil {
		return nil, err
	}
	short, trust := accuracies[0], t.learned.GetTrust()
	return append(accuracies[:],
		indicator(short >= solved), indicator(trust.GetAccuracy() > short+misleading),
		indicator(short >= solved && trust.GetLevel() != dfav1.TrustLevel_TRUST_LEVEL_STRONG),
		float64(t.learned.Model.States), t.cost.Wall.Seconds(), t.cost.CPU.Seconds()), nil
}

func (t *trial) scoreLanguage(ctx context.Context, language string) (accuracies [3]float64, err error) {
	sets, err := target.Draw(t.rng, language, *words)
	if err != nil {
		return accuracies, err
	}
	if *positives {
		sets.Train = slices.DeleteFunc(sets.Train, func(e target.Example) bool { return e.Label == 0 })
	}
	m, err := learn(ctx, t, sets.Train, "acceptor")
	if err != nil {
		return accuracies, err
	}
	for i, examples := range [][]target.Example{sets.Short, sets.Long, sets.Near} {
		accuracies[i] = share(examples, func(e target.Example) bool { return m.Accepts(e.Text) == (e.Label == 1) })
	}
	return accuracies, nil
}

func (t *trial) scoreMealy(ctx context.Context, path string) (accuracies [3]float64, err error) {
	model, err := machine.Read(ctx, path)
	if err != nil {
		return accuracies, err
	}
	system := machine.New(model)
	test := system.Walks(t.rng, testWalks, shortest, longest)
	train := system.Walks(t.rng, *words, shortest, longest)
	if *steps > 0 {
		train = system.Walks(t.rng, *words, *steps, *steps)
	}
	m, err := learn(ctx, t, train, "mealy")
	if err != nil {
		return accuracies, err
	}
	return [3]float64{share(test, m.Follows), math.NaN(), math.NaN()}, nil
}

func learn[Example any](ctx context.Context, t *trial, examples []Example, kind string) (_ machine.Table, err error) {
	var lines bytes.Buffer
	for _, example := range examples {
		if err := json.NewEncoder(&lines).Encode(example); err != nil {
			return machine.Table{}, err
		}
	}
	if err := os.WriteFile(t.file, lines.Bytes(), 0o600); err != nil {
		return machine.Table{}, err
	}
	t.cost, err = harness.Run(ctx, append(harness.Command{t.conjecture, "dfa", "learn", t.file, "--machine", kind, "--json"}, strings.Fields(*flags)...))
	if err != nil {
		return machine.Table{}, err
	}
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal([]byte(t.cost.Stdout), &t.learned); err != nil {
		return machine.Table{}, fmt.Errorf("the output of dfa learn: %w", err)
	}
	return machine.New(t.learned.Model), nil
}

// share returns that of the examples which are right, or NaN if there are none.
func share[Example any](examples []Example, right func(Example) bool) float64 {
	sum := 0.0
	for _, example := range examples {
		sum += indicator(right(example))
	}
	return sum / float64(len(examples))
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func means(rows [][]float64) []float64 {
	means := make([]float64, len(rows[0]))
	for column := range means {
		n := 0.0
		for _, row := range rows {
			if !math.IsNaN(row[column]) {
				means[column] += row[column]
				n++
			}
		}
		means[column] /= n
	}
	return means
}

func printRow(name string, row []float64, description string) {
	cells := []any{name}
	for _, x := range row {
		if math.IsNaN(x) {
			cells = append(cells, "")
		} else {
			cells = append(cells, fmt.Sprintf("%.4g", x))
		}
	}
	harness.Row(append(cells, description)...)
}
