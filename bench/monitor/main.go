// Monitor measures `conjecture dfa monitor` on traces, one on each line with spaces
// between its events, such as Loghub's HDFS blocks as Landauer et al. give them.
//
// False alarms are those of five-fold cross-validation on the normal traces. Recall is
// that of the model of all normal traces. F1 is for a log with -population normal traces.
// Speed is that of a table of events in which 1,000 normal traces at a time are mixed.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
)

var (
	normal     = flag.String("normal", "", "a file of normal traces")
	abnormal   = flag.String("abnormal", "", "a file of abnormal traces")
	population = flag.Float64("population", 552_640, "the number of normal traces at which F1 is given")
	seeds      = flag.Int("seeds", 3, "how many times to cross-validate")
	events     = flag.Int("events", 3_000_000, "the events to time, or 0")
)

const folds = 5

func main() { harness.Main(run) }

type bench struct {
	conjecture, scratch string
}

func (b bench) path(name string) string { return filepath.Join(b.scratch, name) }

func (b bench) command(line, file string) harness.Command {
	return harness.Line("{conjecture} dfa "+line, "{conjecture}", b.conjecture, "{model}", b.path("model.json"), "{file}", b.path(file))
}

func (b bench) runOn(ctx context.Context, line string, traces []string) (string, error) {
	if err := os.WriteFile(b.path("traces.txt"), []byte("+ "+strings.Join(traces, "\n+ ")+"\n"), 0o600); err != nil {
		return "", err
	}
	result, err := harness.Run(ctx, b.command(line, "traces.txt"))
	return result.Stdout, err
}

// unusual learns from some traces, and counts how many of others are unusual.
func (b bench) unusual(ctx context.Context, train, test []string) (float64, error) {
	if _, err := b.runOn(ctx, "learn {file} -o {model}", train); err != nil {
		return 0, err
	}
	out, err := b.runOn(ctx, "monitor {model} {file} --json", test)
	return float64(strings.Count(out, `"anomalous":true`)), err
}

func readTraces(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	return strings.Split(strings.TrimSpace(string(data)), "\n"), err
}

func run(ctx context.Context, conjecture, scratch string) error {
	b := bench{conjecture, scratch}
	normals, err := readTraces(*normal)
	if err != nil {
		return err
	}
	abnormals, err := readTraces(*abnormal)
	if err != nil {
		return err
	}
	var falseAlarms float64
	for seed := range uint64(*seeds) {
		shuffled := slices.Clone(normals)
		rand.New(rand.NewPCG(seed, 1)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		for fold := range folds {
			from, to := fold*len(shuffled)/folds, (fold+1)*len(shuffled)/folds
			alarms, err := b.unusual(ctx, slices.Concat(shuffled[:from], shuffled[to:]), shuffled[from:to])
			if err != nil {
				return err
			}
			falseAlarms += alarms / float64(*seeds*len(normals))
		}
	}
	found, err := b.unusual(ctx, normals, abnormals)
	if err != nil {
		return err
	}
	f1 := 2 * found / (found + float64(len(abnormals)) + falseAlarms**population)
	harness.Header("False alarms", "Recall", "F1")
	harness.Row(fmt.Sprintf("%.3f%%", 100*falseAlarms), fmt.Sprintf("%.4f", found/float64(len(abnormals))), fmt.Sprintf("%.3f", f1))
	if *events == 0 {
		return nil
	}
	return b.timeEvents(ctx, normals)
}

func (b bench) timeEvents(ctx context.Context, traces []string) error {
	random := rand.New(rand.NewPCG(0, 2))
	open := make([]struct {
		id   int
		rest []string
	}, 1000)
	file, err := os.Create(b.path("events.csv"))
	if err != nil {
		return err
	}
	table := bufio.NewWriter(file)
	fmt.Fprintln(table, "time,trace,event")
	now := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range *events {
		t := &open[random.IntN(len(open))]
		for len(t.rest) == 0 {
			t.id = i
			t.rest = strings.Fields(traces[random.IntN(len(traces))])
		}
		now = now.Add(time.Millisecond)
		fmt.Fprintf(table, "%s,blk_%d,%s\n", now.Format("2006-01-02T15:04:05.000Z"), t.id, t.rest[0])
		t.rest = t.rest[1:]
	}
	if err := errors.Join(table.Flush(), file.Close()); err != nil {
		return err
	}
	costs, err := harness.Compare(ctx, 3, b.command("monitor {model} {file} --idle 30s --json", "events.csv"))
	if err != nil {
		return err
	}
	harness.Header("Events", "Time", "Processor time", "Events a second", "Peak memory")
	c := costs[0]
	harness.Row(*events, harness.Duration(c.Wall), harness.Duration(c.CPU), int(float64(*events)/c.Wall.Seconds()), fmt.Sprintf("%.0f MiB", c.MiB()))
	return nil
}
