// Dfa times `conjecture dfa learn`, whole process, beside a peer for each of
// rpni and edsm, and runs the default learner on the Abbadingo One problems.
//
// A peer is a command line with {train} and {test} in it, whose output ends with its accuracy.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/problem"
)

var (
	rpniPeer  = flag.String("rpni-peer", "", "the peer for rpni")
	edsmPeer  = flag.String("edsm-peer", "", "the peer for edsm")
	rpniSizes = flag.String("rpni", "512:115000 512:1000000", "problems for rpni, as STATES:STRINGS")
	edsmSizes = flag.String("edsm", "256:28413 512:60000 512:87500", "problems for edsm, as STATES:STRINGS")
	seed      = flag.Int("seed", 1, "the problems' seed")
	rounds    = flag.Int("rounds", 3, "runs of each command, of which the median counts")
	abbadingo = flag.String("abbadingo", "", "a directory with Abbadingo One's train.1, train.2, ...")
)

type bench struct {
	conjecture, scratch, model, server string
}

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	b := bench{conjecture: conjecture, scratch: scratch, model: filepath.Join(scratch, "model.json")}
	if *abbadingo != "" {
		return b.competition(ctx)
	}
	return b.random(ctx)
}

func (b bench) random(ctx context.Context) error {
	server, stop, err := harness.ServeConjecture(ctx, b.conjecture, b.scratch)
	if err != nil {
		return err
	}
	defer stop()
	b.server = server
	harness.Header("Learner", "States:strings", "Conjecture", "Accuracy", "Through a server",
		"Peer", "Accuracy", "Faster", "Faster through a server", "Less memory")
	for _, learner := range []struct{ name, sizes, peer string }{{"rpni", *rpniSizes, *rpniPeer}, {"edsm", *edsmSizes, *edsmPeer}} {
		for size := range strings.FieldsSeq(learner.sizes) {
			if err := b.compare(ctx, learner.name, learner.peer, size); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b bench) compare(ctx context.Context, learner, peer, size string) error {
	prefix := filepath.Join(b.scratch, "problem")
	train, test := prefix+".train", prefix+".test"
	if _, err := problem.Generate(ctx, size, *seed, prefix, 0); err != nil {
		return err
	}
	learn := harness.Command{b.conjecture, "dfa", "learn", train, "--algorithm", learner, "-o", b.model}
	commands := []harness.Command{learn, append(learn, "--server", b.server)}
	if peer != "" {
		commands = append(commands, harness.Line(peer, "{train}", train, "{test}", test))
	}
	results, err := harness.Compare(ctx, *rounds, commands...)
	if err != nil {
		return err
	}
	scores, err := problem.Evaluate(ctx, b.conjecture, b.model, test)
	if err != nil {
		return err
	}
	ours, served := results[0], results[1]
	row := []any{learner, size, ours, scores.Accuracy, served.Wall}
	if peer != "" {
		theirs := results[2]
		output := strings.TrimSpace(theirs.Stdout)
		accuracy, err := strconv.ParseFloat(output[strings.LastIndexAny(output, " \n")+1:], 64)
		if err != nil {
			return fmt.Errorf("the peer's output does not end with its accuracy: %w", err)
		}
		row = append(row, theirs, accuracy, harness.Ratio(theirs.Wall, ours.Wall),
			harness.Ratio(theirs.Wall, served.Wall), harness.Ratio(theirs.PeakBytes, ours.PeakBytes))
	}
	harness.Row(row...)
	return nil
}

// competition learns the problems that EDSM is known to solve. Their test labels
// were never published, so a solution shows in its size.
func (b bench) competition(ctx context.Context) error {
	harness.Header("Abbadingo problem", "Target's states", "States found", "Time and memory")
	for _, p := range []struct {
		name   string
		states int
	}{{"1", 63}, {"2", 138}, {"3", 260}, {"r", 499}, {"4", 68}, {"6", 262}, {"s", 506}} {
		train := filepath.Join(*abbadingo, "train."+p.name)
		results, err := harness.Compare(ctx, *rounds, harness.Command{b.conjecture, "dfa", "learn", train, "--format", "abbadingo", "-o", b.model})
		if err != nil {
			return err
		}
		data, err := os.ReadFile(b.model)
		if err != nil {
			return err
		}
		var model struct{ States int }
		if err := json.Unmarshal(data, &model); err != nil {
			return err
		}
		harness.Row(strings.ToUpper(p.name), p.states, model.States, results[0])
	}
	return nil
}
