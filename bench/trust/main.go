// Trust fits and checks the weights by which a conjecture estimates its own accuracy.
//
// It learns from problems of several kinds, tests each result on fresh words, and fits
// the weights of internal/trust to the measures that the conjectures report. To show
// how they carry over, it also fits them with each kind left out, and tests on that kind.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/problem"
	"github.com/conjecture-lab/conjecture/internal/trust"
)

var (
	stamina   = flag.String("stamina", "", "a directory with StaMinA's training sets, as N.train")
	languages = flag.String("languages", "", "a directory with acceptors, as NAME.att")
	protocols = flag.String("protocols", "", "a directory with Mealy machines, as NAME.dot")
	seed      = flag.Uint64("seed", 1, "the seed of all problems")
	work      = flag.String("work", "150", "the units of work that auto gets for each problem")
	saved     = flag.String("trials", "", "a file that keeps the trials; if it exists, nothing is learned")
)

// trial is what one learner made of one problem.
type trial struct {
	Kind, Name string
	Measures   trust.Measures
	Accuracy   float64 // on the test set, with an acceptor's labels weighing the same
}

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	trials, err := loadOrRun(ctx, conjecture, scratch)
	if err != nil {
		return err
	}
	report("The program's weights", trials, func(string) trust.Weights { return trust.Fitted })
	report("Fitted without the kind", trials, func(kind string) trust.Weights {
		return fit(slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return t.Kind == kind }))
	})
	fmt.Printf("\nFitted on all: %+.2f\n", fit(trials))
	return nil
}

func loadOrRun(ctx context.Context, conjecture, scratch string) (trials []trial, err error) {
	text, err := os.ReadFile(*saved)
	if err == nil {
		return trials, json.Unmarshal(text, &trials)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	b := &bench{conjecture: conjecture, scratch: scratch}
	if err := b.all(ctx); err != nil || *saved == "" {
		return b.trials, err
	}
	text, err = json.Marshal(b.trials)
	if err != nil {
		return nil, err
	}
	return b.trials, os.WriteFile(*saved, text, 0o600)
}

type bench struct {
	conjecture, scratch string
	trials              []trial
}

// try runs edsm and auto on a sample, and tests both results.
func (b *bench) try(ctx context.Context, kind, name, train, test, machine string) error {
	model := filepath.Join(b.scratch, "model.json")
	for _, learner := range []string{"edsm", "auto"} {
		result, err := harness.Run(ctx, harness.Command{
			b.conjecture, "dfa", "learn", train, "--machine", machine, "--algorithm", learner, "--work", *work, "--json", "-o", model,
		})
		if err != nil {
			return err
		}
		var conjecture struct {
			Trust struct{ Measures *trust.Measures }
		}
		if err := json.Unmarshal([]byte(result.Stdout), &conjecture); err != nil {
			return err
		}
		if conjecture.Trust.Measures == nil { // it claims no accuracy
			continue
		}
		scores, err := problem.Evaluate(ctx, b.conjecture, model, test)
		if err != nil {
			return err
		}
		if machine == "acceptor" {
			scores.Accuracy = (scores.Recall + scores.Specificity) / 2
		}
		b.trials = append(b.trials, trial{kind, name + " by " + learner, *conjecture.Trust.Measures, scores.Accuracy})
	}
	return nil
}
