// Score runs `conjecture pattern learn` and `pattern match`, with default settings,
// on labelled logs, and prints the measures of package logscore.
//
//	go run ./bench/logs/score [-raw] SYSTEM...
//
// A system is a log in Loghub's form, NAME.csv, or a gettext catalogue, NAME.mo.
// NAME.mo:en stands for a catalogue's English originals.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/internal/logscore"
)

var (
	raw = flag.Bool("raw", false, "learn from the lines of NAME.log, with their headers")
)

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	systems, err := logscore.Open(flag.Args(), *raw)
	if err != nil || len(systems) == 0 {
		return errors.Join(errors.New("give labelled logs"), err)
	}
	var all []logscore.Scores
	for _, system := range systems {
		scores, err := system.Score(learner(ctx, conjecture, filepath.Join(scratch, "model.json")))
		if err != nil {
			return err
		}
		fmt.Printf("%-20s %v\n", system.Name, scores)
		all = append(all, scores)
	}
	fmt.Printf("%-20s %v\n", "mean", logscore.Mean(all))
	return nil
}

func learner(ctx context.Context, conjecture, model string) logscore.Learner {
	pipe := func(lines []string, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, conjecture, append(args, "--format", "lines")...)
		cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
		cmd.Stderr = os.Stderr
		return cmd.Output()
	}
	return func(learned, matched []string) (matches []logscore.Match, err error) {
		if _, err := pipe(learned, "pattern", "learn", "-", "-o", model); err != nil {
			return nil, err
		}
		out, err := pipe(matched, "pattern", "match", model, "-")
		for line := range bytes.Lines(out) {
			var m logscore.Match
			err = errors.Join(err, json.Unmarshal(line, &m))
			matches = append(matches, m)
		}
		return matches, err
	}
}
