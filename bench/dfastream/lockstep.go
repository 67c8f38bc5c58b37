package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/problem"
	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// lockStep sends a problem to rpni one example at a time, and waits for each answer.
func lockStep(ctx context.Context, c *client.Client, scratch string) error {
	prefix := filepath.Join(scratch, "problem")
	if _, err := problem.Generate(ctx, *size, *seed, prefix, 0); err != nil {
		return err
	}
	data, err := os.ReadFile(prefix + ".train")
	if err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
	stream, err := c.DFA().Learn(ctx, &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_RPNI},
		client.DFAOptions{Pace: commonv1.Pace_PACE_EVERY_MESSAGE})
	if err != nil {
		return err
	}
	defer stream.Cancel()
	var changes []int // how many examples had been sent at each change of mind
	start := time.Now()
	for i, line := range lines {
		fields := strings.Fields(line)
		before := stream.Latest()
		example := &dfav1.Example{Text: strings.Join(fields[2:], ""), Accept: new(fields[0] == "1")}
		if err := sendAll(stream, &dfav1.Examples{List: []*dfav1.Example{example}}); err != nil {
			return err
		}
		if stream.Latest() != before {
			changes = append(changes, i+1)
		}
	}
	ours := time.Since(start)
	row := []any{len(lines), len(changes), stream.Latest().GetModel().GetStates(), ours}
	if *peer != "" {
		theirs, runs, err := rerun(ctx, lines, changes, prefix+"-part.train")
		if err != nil {
			return err
		}
		row = append(row, theirs, runs, harness.Ratio(theirs, ours))
	}
	harness.Header("Strings in lock step", "Changes of mind", "Final states", "Conjecture", "Peer at each change", "Peer runs timed", "Faster")
	harness.Row(row...)
	return nil
}

// rerun returns the time that the peer takes on the examples up to each change.
func rerun(ctx context.Context, lines []string, changes []int, path string) (total time.Duration, runs int, err error) {
	runs = min(*peerRuns, len(changes))
	if runs == 0 {
		runs = len(changes)
	}
	for run := range runs {
		part := lines[:changes[(2*run+1)*len(changes)/(2*runs)]]
		if err := os.WriteFile(path, fmt.Appendf(nil, "%d 2\n%s\n", len(part), strings.Join(part, "\n")), 0o600); err != nil {
			return 0, 0, err
		}
		result, err := harness.Run(ctx, harness.Line(*peer, "{train}", path))
		if err != nil {
			return 0, 0, err
		}
		total += result.Wall
	}
	return total * time.Duration(len(changes)) / time.Duration(runs), runs, nil
}
