// Exact times `conjecture dfa learn --algorithm exact`, whole process, beside
// another finder of smallest automata.
//
// The peer reads {train}, in Abbadingo's format, and may write {model}.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/bench/problem"
)

var (
	samples  = flag.String("samples", "", "a directory of .train files")
	only     = flag.String("only", "", "a regular expression for the names of the files to take")
	limit    = flag.Duration("limit", time.Minute, "the time that each program gets for a file")
	peer     = flag.String("peer", "", "the peer's command line")
	peerSize = flag.String("peer-size", `size (\d+)`, "a regular expression whose last match in the peer's output is its number of states")
)

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	files, err := problem.Files(*samples)
	wanted, onlyErr := regexp.Compile(*only)
	size, sizeErr := regexp.Compile(*peerSize)
	if err := errors.Join(err, onlyErr, sizeErr); err != nil {
		return err
	}
	harness.Header("Sample", "States", "Lower bound", "Time and memory", "Peer's states", "Peer", "Ratio")
	for _, file := range files {
		if !wanted.MatchString(problem.Name(file)) {
			continue
		}
		ours, err := harness.Run(ctx, harness.Command{conjecture, "dfa", "learn", file, "--algorithm", "exact", "--budget", limit.String(), "--json"})
		if err != nil {
			return err
		}
		var found struct {
			Model      struct{ States int }
			LowerBound int
		}
		if err := json.Unmarshal([]byte(ours.Stdout), &found); err != nil {
			return err
		}
		theirs, err := runPeer(ctx, harness.Line(*peer, "{train}", file, "{model}", filepath.Join(scratch, "model")), size, ours)
		if err != nil {
			return err
		}
		harness.Row(append([]any{problem.Name(file), found.Model.States, found.LowerBound, ours}, theirs...)...)
	}
	return nil
}

// runPeer returns the peer's cells of a row.
func runPeer(ctx context.Context, command harness.Command, size *regexp.Regexp, ours harness.Result) ([]any, error) {
	if len(command) == 0 {
		return []any{"", "", ""}, nil
	}
	limited, cancel := context.WithTimeout(ctx, *limit)
	defer cancel()
	theirs, err := harness.Run(limited, command)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return []any{"", "over " + limit.String(), "over " + harness.Ratio(*limit, ours.Wall)}, nil
	}
	if err != nil {
		return nil, err
	}
	matches := size.FindAllStringSubmatch(theirs.Stdout, -1)
	if len(matches) == 0 {
		return nil, fmt.Errorf("the peer's output has no match for %s", size)
	}
	last := matches[len(matches)-1]
	return []any{last[len(last)-1], theirs, harness.Ratio(theirs.Wall, ours.Wall)}, nil
}
