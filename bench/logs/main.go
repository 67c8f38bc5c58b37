// Logs times `conjecture pattern learn` and `conjecture pattern match`, whole
// process: on messages and on raw lines, each beside a peer, on many templates, on
// noise, and on a longer log.
//
//	go run ./bench/logs [-peer COMMAND] SYSTEM.csv...
//
// The logs are drawn from labelled systems in Loghub's form. The peer is a
// command line with {log} in it that learns from that file.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/internal/logscore"
)

var (
	keep      = flag.String("keep", "", "only write the two logs, into this directory")
	peer      = flag.String("peer", "", "the command that learns from a log")
	lines     = flag.Int("lines", 1_000_000, "lines of each input")
	longer    = flag.Int("longer", 10, "how many times as long the longer log is, or 0 for none")
	templates = flag.Int("templates", 10_000, "templates of the input that has many")
	seed      = flag.Uint64("seed", 1, "for the inputs")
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

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	messages, err := logscore.Open(flag.Args(), false)
	if err != nil || len(messages) == 0 {
		return errors.Join(errors.New("give labelled logs"), err)
	}
	raw, err := logscore.Open(flag.Args(), true)
	if err != nil {
		return err
	}
	logs := []input{labelled("messages", messages, *seed), labelled("raw", raw, *seed)}
	if *keep != "" {
		return errors.Join(logs[0].write(filepath.Join(*keep, "messages.log"), *lines), logs[1].write(filepath.Join(*keep, "raw.log"), *lines))
	}
	b := bench{conjecture: conjecture, log: filepath.Join(scratch, "lines.log"), model: filepath.Join(scratch, "model.json")}
	if err := b.besidePeer(ctx, logs); err != nil {
		return err
	}
	harness.Header("Input", "Lines", "Patterns", "Learn", "Time per line", "Match", "Time per line", "Lines matched a second")
	for _, input := range append(logs, synthetic(*seed, *templates)...) {
		if err := b.measure(ctx, input, *lines); err != nil {
			return err
		}
	}
	if *longer == 0 {
		return nil
	}
	return b.measure(ctx, logs[1], *longer**lines)
}

// writingTo sends a command's output to a file, so that it does not pass through the benchmark's memory.
func writingTo(path string, command harness.Command) harness.Command {
	return append(harness.Command{"sh", "-c", `exec "$@" >"$0"`, path}, command...)
}

func (b *bench) learn() harness.Command {
	return writingTo(os.DevNull, harness.Command{b.conjecture, "pattern", "learn", b.log, "-o", b.model})
}

func (b *bench) besidePeer(ctx context.Context, logs []input) error {
	if *peer == "" {
		return nil
	}
	harness.Header("Input", "Lines", "Conjecture", "Peer", "Speed", "Memory")
	for _, log := range logs {
		if err := log.write(b.log, *lines); err != nil {
			return err
		}
		results, err := harness.Compare(ctx, *rounds, b.learn(), writingTo(os.DevNull, harness.Line(*peer, "{log}", b.log)))
		if err != nil {
			return err
		}
		ours, theirs := results[0], results[1]
		harness.Row(log.name, *lines, ours, theirs, harness.Ratio(theirs.Wall, ours.Wall), float64(ours.PeakBytes)/float64(theirs.PeakBytes))
	}
	return nil
}

// measure learns from an input and matches it, and prints a row. The first input is the base of the ratios.
func (b *bench) measure(ctx context.Context, in input, lines int) error {
	if err := in.write(b.log, lines); err != nil {
		return err
	}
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
	harness.Row(in.name, lines, len(model.Patterns), c.learn, perLine(c.learn, b.base.learn), c.match, perLine(c.match, b.base.match),
		fmt.Sprintf("%.1f million", float64(lines)/c.match.Wall.Seconds()/1e6))
	return nil
}
