// Logs times `conjecture pattern learn` and `conjecture pattern match`, whole
// process, on a log beside a peer, on a longer log, on many templates and on noise.
//
// The generator is a command line with {lines} in it that prints a log. The peer
// is a command line with {log} in it that learns from that file.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/conjecture-lab/conjecture/bench/harness"
)

var (
	binary    = flag.String("conjecture", "", "the program to measure (default: build it)")
	generator = flag.String("generator", "", "the command that prints a log")
	peer      = flag.String("peer", "", "the command that learns from a log")
	lines     = flag.Int("lines", 1_000_000, "lines of each input")
	longer    = flag.Int("longer", 10, "how many times as long the longer log is, or 0 for none")
	templates = flag.Int("templates", 10_000, "templates of the input that has many")
	seed      = flag.Uint64("seed", 1, "for the templates and the noise")
	rounds    = flag.Int("rounds", 5, "runs of each command, of which the median counts")
)

type bench struct {
	conjecture, log, model string
	base                   cost // of the log, to compare the other inputs with
}

// cost is what one input took.
type cost struct {
	lines        int
	learn, match harness.Result
}

func main() {
	flag.Parse()
	harness.Main(run)
}

func run(ctx context.Context, scratch string) (err error) {
	if *generator == "" {
		return errors.New("give -generator")
	}
	b := bench{log: filepath.Join(scratch, "lines.log"), model: filepath.Join(scratch, "model.json")}
	b.conjecture, err = harness.Conjecture(ctx, *binary, scratch)
	if err != nil {
		return err
	}
	if err := b.generate(ctx, *lines); err != nil {
		return err
	}
	if err := b.besidePeer(ctx); err != nil {
		return err
	}
	harness.Header("Input", "Lines", "Patterns", "Learn", "Time per line", "Match", "Time per line", "Lines matched a second")
	if err := b.measure(ctx, "log", *lines); err != nil {
		return err
	}
	for _, input := range synthetic(*seed, *templates) {
		if err := errors.Join(input.write(b.log, *lines), b.measure(ctx, input.name, *lines)); err != nil {
			return err
		}
	}
	if *longer == 0 {
		return nil
	}
	if err := b.generate(ctx, *longer**lines); err != nil {
		return err
	}
	return b.measure(ctx, "log", *longer**lines)
}

// writingTo sends a command's output to a file, so that it does not pass through the benchmark's memory.
func writingTo(path string, command harness.Command) harness.Command {
	return append(harness.Command{"sh", "-c", `exec "$@" >"$0"`, path}, command...)
}

func (b *bench) generate(ctx context.Context, lines int) error {
	_, err := harness.Run(ctx, writingTo(b.log, harness.Line(*generator, "{lines}", strconv.Itoa(lines))))
	return err
}

func (b *bench) learn() harness.Command {
	return writingTo(os.DevNull, harness.Command{b.conjecture, "pattern", "learn", b.log, "-o", b.model})
}

func (b *bench) besidePeer(ctx context.Context) error {
	if *peer == "" {
		return nil
	}
	results, err := harness.Compare(ctx, *rounds, b.learn(), writingTo(os.DevNull, harness.Line(*peer, "{log}", b.log)))
	if err != nil {
		return err
	}
	ours, theirs := results[0], results[1]
	harness.Header("Lines", "Conjecture", "Peer", "Speed", "Memory")
	harness.Row(*lines, ours, theirs, harness.Ratio(theirs.Wall, ours.Wall), float64(ours.PeakBytes)/float64(theirs.PeakBytes))
	return nil
}

// measure learns from the log file and matches it, and prints a row. The first input is the base of the ratios.
func (b *bench) measure(ctx context.Context, name string, lines int) error {
	match := writingTo(os.DevNull, harness.Command{b.conjecture, "pattern", "match", b.model, b.log})
	results, err := harness.Compare(ctx, *rounds, b.learn(), match)
	if err != nil {
		return err
	}
	var model struct{ Patterns []struct{} }
	data, err := os.ReadFile(b.model)
	err = errors.Join(err, json.Unmarshal(data, &model))
	if err != nil {
		return err
	}
	c := cost{lines, results[0], results[1]}
	if b.base.lines == 0 {
		b.base = c
	}
	perLine := func(r, base harness.Result) string {
		return harness.Ratio(r.Wall.Seconds()/float64(lines), base.Wall.Seconds()/float64(b.base.lines))
	}
	harness.Row(name, lines, len(model.Patterns), c.learn, perLine(c.learn, b.base.learn), c.match, perLine(c.match, b.base.match),
		fmt.Sprintf("%.1f million", float64(lines)/c.match.Wall.Seconds()/1e6))
	return nil
}
