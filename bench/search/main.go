// Search measures how little data `conjecture dfa learn` needs, whole process.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/problem"
)

var (
	sizes     = flag.String("random", "", "random problems, as STATES:STRINGS, such as \"64:1521 128:4382\"")
	firstSeed = flag.Int("seed", 1, "the seed of the first random problem, and of StaMinA's split")
	count     = flag.Int("count", 20, "random problems of each size")
	stamina   = flag.String("stamina", "", "a directory with StaMinA's training sets, as N.train")
	abbadingo = flag.String("abbadingo", "", "a directory with Abbadingo One's train.5, train.7, ...")
	unsolved  = flag.String("problems", "5 7", "the Abbadingo problems")
	budget    = flag.String("budget", "30s", "the time that search gets for each problem; 0 leaves search out")
	work      = flag.Uint64("work", 0, "units of work to give in place of time")
)

// solvedAccuracy is Abbadingo One's mark for a solution.
const solvedAccuracy = 0.99

type bench struct {
	conjecture, scratch string
}

// trial is what one learner made of one problem.
type trial struct {
	cost           harness.Result
	Model          struct{ States int }
	problem.Scores // on the test set
}

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) (err error) {
	if *sizes == "" && *stamina == "" && *abbadingo == "" {
		return errors.New("give -random, -stamina or -abbadingo")
	}
	b := &bench{conjecture: conjecture, scratch: scratch}
	for _, part := range []struct {
		source string
		run    func(context.Context) error
	}{{*sizes, b.random}, {*stamina, b.software}, {*abbadingo, b.competition}} {
		if part.source == "" {
			continue
		}
		if err := part.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

func learners() []string {
	if *budget == "0" {
		return []string{"edsm", "auto"}
	}
	return []string{"edsm", "auto", "search"}
}

func (b *bench) learn(ctx context.Context, learner, train string) (t trial, model string, err error) {
	model = filepath.Join(b.scratch, "model.json")
	command := harness.Command{b.conjecture, "dfa", "learn", train, "--format", "abbadingo", "--algorithm", learner, "--json", "-o", model}
	if learner == "search" && *work > 0 {
		command = append(command, "--work", fmt.Sprint(*work))
	} else if learner == "search" {
		command = append(command, "--budget", *budget)
	}
	t.cost, err = harness.Run(ctx, command)
	if err != nil {
		return t, "", err
	}
	return t, model, json.Unmarshal([]byte(t.cost.Stdout), &t)
}

// compete runs each learner on PREFIX.train, and tests it on PREFIX.test.
func (b *bench) compete(ctx context.Context, prefix string) (trials []trial, err error) {
	for _, learner := range learners() {
		t, model, err := b.learn(ctx, learner, prefix+".train")
		if err != nil {
			return nil, err
		}
		t.Scores, err = problem.Evaluate(ctx, b.conjecture, model, prefix+".test")
		if err != nil {
			return nil, err
		}
		trials = append(trials, t)
	}
	return trials, nil
}

// table prints a row for each problem, with each learner's score, and adds them up.
type table struct {
	score    func(trial) float64
	sums     []float64
	solved   []int
	problems int
}

func newTable(title string, score func(trial) float64) *table {
	header := []any{title}
	for _, learner := range learners() {
		header = append(header, learner)
	}
	harness.Header(append(header, "Last one's time and memory", "CPU")...)
	return &table{score: score, sums: make([]float64, len(learners())), solved: make([]int, len(learners()))}
}

func (t *table) add(name string, trials []trial) {
	row := []any{name}
	for i, trial := range trials {
		score := t.score(trial)
		t.sums[i] += score
		if score >= solvedAccuracy {
			t.solved[i]++
		}
		row = append(row, fmt.Sprintf("%.4f, %d states", score, trial.Model.States))
	}
	last := trials[len(trials)-1].cost
	harness.Row(append(row, last, last.CPU)...)
	t.problems++
}

func (t *table) finish() {
	row := []any{"All"}
	for i, sum := range t.sums {
		row = append(row, fmt.Sprintf("mean %.3f, %d of %d at 0.99", sum/float64(t.problems), t.solved[i], t.problems))
	}
	harness.Row(append(row, "", "")...)
}

func (b *bench) random(ctx context.Context) error {
	prefix := filepath.Join(b.scratch, "problem")
	for size := range strings.FieldsSeq(*sizes) {
		states, words, _ := strings.Cut(size, ":")
		results := newTable(fmt.Sprintf("Accuracy, %s states and %s strings", states, words), func(t trial) float64 { return t.Accuracy })
		for seed := *firstSeed; seed < *firstSeed+*count; seed++ {
			target, err := problem.Generate(ctx, size, seed, prefix, 0)
			if err != nil {
				return err
			}
			trials, err := b.compete(ctx, prefix)
			if err != nil {
				return err
			}
			results.add(fmt.Sprintf("seed %d, %s", seed, target), trials)
		}
		results.finish()
	}
	return nil
}

// competition searches problems whose test labels were never published, so that
// a solution shows only in its size.
func (b *bench) competition(ctx context.Context) error {
	published := map[string]int{"5": 130, "7": 65, "8": 125}
	harness.Header("Abbadingo problem", "Target's states", "States found", "Time and memory", "CPU")
	for name := range strings.FieldsSeq(*unsolved) {
		t, _, err := b.learn(ctx, "search", filepath.Join(*abbadingo, "train."+name))
		if err != nil {
			return err
		}
		harness.Row(name, published[name], t.Model.States, t.cost, t.cost.CPU)
	}
	return nil
}
