// Package harness measures whole processes, and prints Markdown tables.
package harness

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Command is a program and its arguments.
type Command []string

// Line makes a command of a line that the user gave, such as a peer's. It splits
// at spaces, then replaces each placeholder by the value after it:
//
//	Line("java EdFold {train}", "{train}", path)
func Line(line string, placeholdersAndValues ...string) Command {
	replacer := strings.NewReplacer(placeholdersAndValues...)
	command := Command(strings.Fields(line))
	for i, word := range command {
		command[i] = replacer.Replace(word)
	}
	return command
}

// Result is the cost of a run, or the median cost of several.
type Result struct {
	Wall, CPU time.Duration
	// PeakBytes is the resident memory. Linux counts in the peak of the process
	// that started the command, so a benchmark should keep its own memory small.
	PeakBytes      int64
	Stdout, Stderr string
}

// MiB returns the peak memory in mebibytes.
func (r Result) MiB() float64 { return float64(r.PeakBytes) / (1 << 20) }

// Run runs a command to its end. It is an error if the command fails, but the
// result is filled in all the same.
func Run(ctx context.Context, command Command) (Result, error) {
	var stdout, stderr bytes.Buffer
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Stdout, process.Stderr = &stdout, &stderr
	start := time.Now()
	err := process.Run()
	result := Result{Wall: time.Since(start), Stdout: stdout.String(), Stderr: stderr.String()}
	if state := process.ProcessState; state != nil {
		result.CPU = state.UserTime() + state.SystemTime()
		result.PeakBytes = peakBytes(state)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, strings.TrimSpace(result.Stderr))
	}
	return result, nil
}

// Compare runs the commands in turn, several times over, so that a drift in the
// machine's speed touches all alike. It returns each one's medians and last output.
func Compare(ctx context.Context, rounds int, commands ...Command) ([]Result, error) {
	runs := make([][]Result, len(commands))
	for range rounds {
		for i, command := range commands {
			result, err := Run(ctx, command)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], result)
		}
	}
	medians := make([]Result, len(commands))
	for i, results := range runs {
		medians[i] = Medians(results)
	}
	return medians, nil
}

// Medians returns the median of each cost, with the last run's output.
func Medians(results []Result) Result {
	var walls, cpus []time.Duration
	var peaks []int64
	for _, r := range results {
		walls = append(walls, r.Wall)
		cpus = append(cpus, r.CPU)
		peaks = append(peaks, r.PeakBytes)
	}
	medians := results[len(results)-1]
	medians.Wall = Median(walls)
	medians.CPU = Median(cpus)
	medians.PeakBytes = Median(peaks)
	return medians
}

// Median returns the middle value, the greater of two. There must be one.
func Median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

var program = flag.String("conjecture", "", "the program to measure (default: build it)")

// Main parses the flags, runs a benchmark with the program to measure and a scratch
// directory, and exits if it fails.
func Main(run func(ctx context.Context, conjecture, scratch string) error) {
	flag.Parse()
	if err := setUp(run); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// setUp builds the program as the Makefile does, unless one is given.
func setUp(run func(ctx context.Context, conjecture, scratch string) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	scratch, err := os.MkdirTemp("", "conjecture-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if *program != "" {
		return run(ctx, *program, scratch)
	}
	path := filepath.Join(scratch, "conjecture")
	if err := os.Setenv("CGO_ENABLED", "0"); err != nil {
		return err
	}
	if _, err := Run(ctx, Command{"go", "build", "-tags", "grpcnotrace", "-o", path, "github.com/conjecture-lab/conjecture/cmd/conjecture"}); err != nil {
		return err
	}
	return run(ctx, path, scratch)
}
