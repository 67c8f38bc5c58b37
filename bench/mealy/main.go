// Mealy learns Mealy machines, given as DOT files, back from seeded
// random walks, beside a peer. It finds how many walks each learner needs for the
// exact machine, and times both, whole process.
//
// The peer is a command line. It reads {traces}, JSON Lines with "inputs" and
// "outputs", and writes {model} as DOT.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/machine"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

var (
	models = flag.String("models", "", "the DOT files, as a pattern such as 'models/*.dot'")
	peer   = flag.String("peer", "", "the peer")
	seed   = flag.Uint64("seed", 1, "seed of the walks")
	most   = flag.Int("most", 25_600, "give up past this many walks")
	timed  = flag.Int("timed", 25_000, "time both learners on this many walks")
	rounds = flag.Int("rounds", 3, "runs of each timing, of which the median counts")
)

// fewest is the first number of walks tried. Each next one is twice as large.
const fewest = 25

type bench struct {
	conjecture, target, traces string
	walks                      []machine.Walk
}

// learner is a command, and the model that it writes.
type learner struct {
	command harness.Command
	model   string
}

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	paths, _ := filepath.Glob(*models)
	if len(paths) == 0 || *peer == "" {
		return errors.New("give -peer, and -models that matches some DOT files")
	}
	traces := filepath.Join(scratch, "traces.jsonl")
	ourModel := filepath.Join(scratch, "ours.json")
	theirModel := filepath.Join(scratch, "theirs.dot")
	ours := learner{harness.Command{conjecture, "dfa", "learn", traces, "--machine", "mealy", "-o", ourModel}, ourModel}
	theirs := learner{harness.Line(*peer, "{traces}", traces, "{model}", theirModel), theirModel}
	harness.Header("Machine", "States", "Walks needed", "By the peer", fmt.Sprint("Time on ", *timed), "Peer", "Faster")
	for _, path := range paths {
		target, err := machine.Read(ctx, path)
		if err != nil {
			return err
		}
		if target.Machine != dfav1.Machine_MACHINE_MEALY {
			continue
		}
		b := bench{conjecture, path, traces, randomWalks(target, max(*most, *timed))}
		cells, err := b.measure(ctx, ours, theirs)
		if err != nil {
			return err
		}
		harness.Row(append([]any{strings.TrimSuffix(filepath.Base(path), ".dot"), target.States}, cells...)...)
	}
	return nil
}

// randomWalks returns walks of 5 to 30 steps. Nearly any
// input closes a TLS connection, so that millions of uniform walks miss the end of
// the handshake. Each step is therefore drawn, at even odds, from all transitions
// or from those that keep out of a sink.
func randomWalks(m *dfav1.Model, n int) []machine.Walk {
	canLeave := make([]bool, m.States)
	for i, source := range m.Sources {
		canLeave[source] = canLeave[source] || m.Targets[i] != source
	}
	onward := make([][]string, m.States)
	for i, source := range m.Sources {
		if canLeave[m.Targets[i]] {
			onward[source] = append(onward[source], m.Alphabet[m.Symbols[i]])
		}
	}
	rng := rand.New(rand.NewPCG(*seed, 0))
	return machine.New(m).WalksBy(rng, n, 5, 30, func(q uint32) []string {
		if len(onward[q]) > 0 && rng.IntN(2) == 0 {
			return onward[q]
		}
		return m.Alphabet
	})
}

func (b bench) measure(ctx context.Context, ours, theirs learner) (cells []any, err error) {
	for _, l := range []learner{ours, theirs} {
		needed, err := b.needs(ctx, l)
		if err != nil {
			return nil, err
		}
		if needed > *most {
			cells = append(cells, fmt.Sprint("over ", *most))
		} else {
			cells = append(cells, needed)
		}
	}
	if err := b.write(*timed); err != nil {
		return nil, err
	}
	results, err := harness.Compare(ctx, *rounds, ours.command, theirs.command)
	if err != nil {
		return nil, err
	}
	return append(cells, results[0].Wall, results[1].Wall, harness.Ratio(results[1].Wall, results[0].Wall)), nil
}

// write waits for the disk. Otherwise a learner that syncs its model would wait for the traces too.
func (b bench) write(walks int) error {
	file, err := os.OpenFile(b.traces, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	lines := bufio.NewWriter(file)
	encoder := json.NewEncoder(lines)
	encoder.SetEscapeHTML(false)
	for _, walk := range b.walks[:walks] {
		_ = encoder.Encode(walk) // an error sticks until the flush
	}
	return errors.Join(lines.Flush(), file.Sync(), file.Close())
}

// needs returns the first number of walks from which a learner finds the target.
func (b bench) needs(ctx context.Context, l learner) (n int, err error) {
	for n = fewest; n <= *most; n *= 2 {
		if err := b.write(n); err != nil {
			return 0, err
		}
		if _, err := harness.Run(ctx, l.command); err != nil {
			return 0, err
		}
		_, err := harness.Run(ctx, harness.Command{b.conjecture, "dfa", "compare", b.target, l.model})
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
			return n, err
		}
	}
	return n, nil
}
