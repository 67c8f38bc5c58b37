// Positives measures `conjecture dfa learn` on the positive words of StaMinA's
// training sets, whole process, beside other learners of probabilistic automata.
// Each model is scored on held-out positive and negative words.
//
// A peer is NAME;LEARN;CLASSIFY. LEARN is timed, reads {train} and may write {model}.
// CLASSIFY prints a 1 or a 0 for each word of {test}. Both files are in Abbadingo's format.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/problem"
)

var (
	stamina = flag.String("stamina", "", "a directory with StaMinA's training sets, as N.train")
	seed    = flag.Int("seed", 1, "the seed of the split")
	rounds  = flag.Int("rounds", 3, "runs of each learner, of which the median counts")
	named   = flag.String("algorithms", "", "further values of --algorithm to measure, such as \"alergia k-testable\"")
	peers   []learner
)

type learner struct{ name, learn, classify string }

func main() {
	flag.Func("peer", "NAME;LEARN;CLASSIFY, once for each peer", func(value string) error {
		parts := strings.Split(value, ";")
		if len(parts) != 3 {
			return errors.New("want NAME;LEARN;CLASSIFY")
		}
		peers = append(peers, learner{parts[0], parts[1], parts[2]})
		return nil
	})
	harness.Main(run)
}

func run(ctx context.Context, conjecture, scratch string) error {
	files, err := problem.Files(*stamina)
	if err != nil {
		return err
	}
	var learners []learner
	for algorithm := range strings.FieldsSeq("auto " + *named) {
		learners = append(learners, learner{
			algorithm, "{conjecture} dfa learn {train} -o {model} --algorithm " + algorithm, "{conjecture} dfa classify {model} {test}",
		})
	}
	learners = append(learners, peers...)
	header := []any{"Problem"}
	for _, l := range learners {
		header = append(header, l.name)
	}
	harness.Header(header...)
	totals := make([]trial, len(learners))
	for _, file := range files {
		trials, err := compete(ctx, conjecture, scratch, file, learners)
		if err != nil {
			return err
		}
		printRow(problem.Name(file), trials)
		for i, t := range trials {
			totals[i] = trial{totals[i].score + t.score/float64(len(files)), totals[i].wall + t.wall}
		}
	}
	printRow("Mean score, total time", totals)
	return nil
}

type trial struct {
	score float64
	wall  time.Duration
}

// printRow shows each learner's time as a multiple of the first one's too.
func printRow(title string, trials []trial) {
	row := []any{title}
	for _, t := range trials {
		row = append(row, fmt.Sprintf("%.3f in %s (%s)", t.score, harness.Duration(t.wall), harness.Ratio(t.wall, trials[0].wall)))
	}
	harness.Row(row...)
}

func compete(ctx context.Context, conjecture, scratch, file string, learners []learner) ([]trial, error) {
	train, test, err := problem.Split(file, *seed)
	if err != nil {
		return nil, err
	}
	train.Rows = slices.DeleteFunc(train.Rows, func(row string) bool { return !problem.Positive(row) })
	trainPath := filepath.Join(scratch, "train.dat")
	testPath := filepath.Join(scratch, "test.dat")
	if err := errors.Join(train.Write(trainPath), test.Write(testPath)); err != nil {
		return nil, err
	}
	command := func(line string) harness.Command {
		return harness.Line(line, "{conjecture}", conjecture, "{train}", trainPath, "{test}", testPath, "{model}", filepath.Join(scratch, "model.json"))
	}
	var trials []trial
	for _, l := range learners {
		costs, err := harness.Compare(ctx, *rounds, command(l.learn))
		if err != nil {
			return nil, err
		}
		verdicts, err := harness.Run(ctx, command(l.classify))
		if err != nil {
			return nil, err
		}
		scores, err := test.Score(verdicts.Stdout)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.name, err)
		}
		trials = append(trials, trial{scores.Harmonic(), costs[0].Wall})
	}
	return trials, nil
}
