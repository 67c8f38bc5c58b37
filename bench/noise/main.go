// Noise measures `conjecture dfa learn --noise`, whole process, on samples with
// some labels flipped, and on clean ones beside the default learner.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/problem"
)

var (
	sizes     = flag.String("random", "20:5000 32:5000 50:5000", "random problems, as STATES:STRINGS")
	firstSeed = flag.Int("seed", 1, "the seed of the first random problem, and of StaMinA's split and flips")
	count     = flag.Int("count", 10, "random problems of each size")
	stamina   = flag.String("stamina", "", "a directory with StaMinA's training sets, as N.train")
	flipped   = flag.Float64("flip", 0.1, "the share of labels to flip")
	stated    = flag.String("noise", "0.1", "the value of --noise")
	budget    = flag.String("budget", "30s", "the time for each problem; empty for the default work")
)

// solvedScore is Abbadingo One's mark for a solution.
const solvedScore = 0.99

// setting is a column of the tables.
type setting struct {
	title           string
	noisy, tolerant bool
}

var settings = []setting{
	{"Flipped labels, --noise", true, true},
	{"Flipped labels, default", true, false},
	{"Clean, --noise", false, true},
	{"Clean, default", false, false},
}

// source is a problem. It writes PREFIX.train, with a share of its labels flipped, and PREFIX.test.
type source struct {
	name  string
	write func(prefix string, flip float64) error
}

type bench struct{ conjecture, scratch string }

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	b := bench{conjecture: conjecture, scratch: scratch}
	if *stamina == "" {
		for size := range strings.FieldsSeq(*sizes) {
			states, words, _ := strings.Cut(size, ":")
			title := fmt.Sprintf("Accuracy, %s states and %s strings", states, words)
			if err := b.table(ctx, title, random(ctx, size), func(s problem.Scores) float64 { return s.Accuracy }); err != nil {
				return err
			}
		}
		return nil
	}
	files, err := problem.Files(*stamina)
	if err != nil {
		return err
	}
	return b.table(ctx, "Score, StaMinA", software(files), problem.Scores.Harmonic)
}

func random(ctx context.Context, size string) (sources []source) {
	for seed := *firstSeed; seed < *firstSeed+*count; seed++ {
		sources = append(sources, source{fmt.Sprint("seed ", seed), func(prefix string, flip float64) error {
			_, err := problem.Generate(ctx, size, seed, prefix, flip)
			return err
		}})
	}
	return sources
}

func software(files []string) (sources []source) {
	for _, file := range files {
		sources = append(sources, source{problem.Name(file), func(prefix string, flip float64) error {
			train, test, err := problem.Split(file, *firstSeed)
			if err != nil {
				return err
			}
			rng := rand.New(rand.NewPCG(uint64(*firstSeed), 1))
			for i, row := range train.Rows {
				if rng.Float64() < flip {
					train.Rows[i] = map[bool]string{true: "0", false: "1"}[problem.Positive(row)] + row[1:]
				}
			}
			return errors.Join(train.Write(prefix+".train"), test.Write(prefix+".test"))
		}})
	}
	return sources
}

func (b bench) table(ctx context.Context, title string, sources []source, measure func(problem.Scores) float64) error {
	header := []any{title}
	for _, s := range settings {
		header = append(header, s.title)
	}
	harness.Header(header...)
	columns := make([]struct {
		sum    float64
		solved int
		walls  []time.Duration
	}, len(settings))
	for _, source := range sources {
		row := []any{source.name}
		for i, s := range settings {
			scores, wall, err := b.try(ctx, source, s)
			if err != nil {
				return err
			}
			c, score := &columns[i], measure(scores)
			c.sum += score
			c.walls = append(c.walls, wall)
			if score >= solvedScore {
				c.solved++
			}
			row = append(row, fmt.Sprintf("%.4f in %s", score, harness.Duration(wall)))
		}
		harness.Row(row...)
	}
	row := []any{"All"}
	for _, c := range columns {
		row = append(row, fmt.Sprintf("mean %.3f, %d of %d at %v, median %s",
			c.sum/float64(len(sources)), c.solved, len(sources), solvedScore, harness.Duration(harness.Median(c.walls))))
	}
	harness.Row(row...)
	return nil
}

func (b bench) try(ctx context.Context, source source, s setting) (problem.Scores, time.Duration, error) {
	prefix, model := filepath.Join(b.scratch, "problem"), filepath.Join(b.scratch, "model.json")
	command := harness.Command{b.conjecture, "dfa", "learn", prefix + ".train", "-o", model}
	if s.tolerant {
		command = append(command, "--noise", *stated)
	}
	if s.tolerant && *budget != "" {
		command = append(command, "--budget", *budget)
	}
	flip := 0.0
	if s.noisy {
		flip = *flipped
	}
	if err := source.write(prefix, flip); err != nil {
		return problem.Scores{}, 0, err
	}
	cost, err := harness.Run(ctx, command)
	if err != nil {
		return problem.Scores{}, 0, err
	}
	scores, err := problem.Evaluate(ctx, b.conjecture, model, prefix+".test")
	return scores, cost.Wall, err
}
