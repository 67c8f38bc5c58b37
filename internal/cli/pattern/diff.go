package pattern

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// patternDiff is the command `pattern diff`.
type patternDiff struct {
	*app.App
	text textFlags
}

func diffCommand(a *app.App) *cobra.Command {
	d := &patternDiff{App: a}
	var once sync.Once // each log is read twice
	d.text.Hint = func(message string) { once.Do(func() { d.Notef("%s", message) }) }
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "List the events that are new, gone, or changed in rate",
		Long: `List the events that are new, gone, or changed in rate, each with a line of its
own. Exit with 1 if there are any.

OLD and NEW are logs, or models if their names end in .json. A model has no
lines and no counts, so rates are compared between two logs alone.`,
		Example: `  conjecture pattern diff monday.log tuesday.log
  conjecture pattern diff normal.json today.log`,
		Args: app.Takes("OLD", "NEW"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			differences, err := d.compare(cmd.Context(), paths)
			if err != nil {
				return err
			}
			return d.print(differences)
		},
	}
	d.text.addFlags(cmd)
	return cmd
}

// log can be read more than once.
type log = iter.Seq2[*patternv1.Examples, error]

func (d *patternDiff) compare(ctx context.Context, paths []string) ([]*patternv1.Difference, error) {
	c, _, err := patternModels(ctx, d.App, nil, paths...)
	if err != nil {
		return nil, err
	}
	var sides [2]*patternv1.DiffSide
	var logs [2]log
	config := new(patternv1.Config)
	for i, path := range paths {
		if files.Ext(path) == ".json" && d.text.Format == "" {
			config.Pinned, err = loadPatterns(ctx, path)
			if err != nil {
				return nil, fmt.Errorf("%w (if it is a log, give --format)", err)
			}
			sides[i] = &patternv1.DiffSide{Model: config.Pinned}
		}
	}
	d.text.Records = config.Pinned.GetRecords()
	for i, path := range paths {
		if sides[i] == nil {
			logs[i], err = d.open(ctx, path)
		}
		if err != nil {
			return nil, err
		}
	}
	if sides[0] == nil || sides[1] == nil {
		model, err := learnTogether(ctx, c, config, logs[:])
		if err != nil {
			return nil, err
		}
		for i, each := range logs {
			if each != nil {
				sides[i], err = c.Summarise(ctx, model, each)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return c.Diff(ctx, sides[0], sides[1])
}

// open returns a log. One that comes through a pipe is held in memory.
func (d *patternDiff) open(ctx context.Context, path string) (log, error) {
	batches := d.text.source(path, false).Batches(ctx, nil)
	info, err := os.Stat(path)
	if path != "-" && err == nil && info.Mode().IsRegular() {
		return batches, nil
	}
	var held []*patternv1.Examples
	for batch, err := range batches {
		if err != nil {
			return nil, err
		}
		held = append(held, batch)
	}
	return func(yield func(*patternv1.Examples, error) bool) {
		for _, batch := range held {
			if !yield(batch, nil) {
				return
			}
		}
	}, nil
}

// learnTogether learns one model from the logs that are not nil.
func learnTogether(ctx context.Context, c *client.Patterns, config *patternv1.Config, logs []log) (*patternv1.Model, error) {
	var refused error
	stream, err := c.Learn(ctx, config, client.PatternOptions{
		Pace: commonv1.Pace_PACE_ON_FLUSH,
		OnRefusal: func(r *commonv1.Refusal) {
			refused = cmp.Or(refused, fmt.Errorf("line %d of the logs: %s", r.Position, r.Message))
		},
	})
	if err != nil {
		return nil, err
	}
	defer stream.Cancel()
	for _, each := range logs {
		if each == nil {
			continue
		}
		for batch, err := range each {
			if err == nil {
				err = stream.Send(batch)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	conjecture, err := stream.Close()
	if err != nil {
		return nil, err
	}
	return conjecture.Model, refused
}

func (d *patternDiff) print(differences []*patternv1.Difference) error {
	if len(differences) == 0 && !d.JSON {
		d.Printf("No event is new, gone, or changed in rate.\n")
	}
	for _, each := range differences {
		if d.JSON {
			if err := d.PrintJSON(differenceFields(each)); err != nil {
				return err
			}
			continue
		}
		d.Printf("%-5s  %s%s\n", app.EnumWord(each.Kind), showPattern(each.Pattern.Text), describeCounts(each))
		if each.Line != nil && string(each.Line) != each.Pattern.Text {
			d.Printf("       %s\n", showPattern(string(each.Line)))
		}
	}
	if len(differences) > 0 {
		return app.ErrNo
	}
	return nil
}

func describeCounts(d *patternv1.Difference) string {
	switch {
	case d.Factor > 0:
		return fmt.Sprintf("  (from %s to %s: %.3g times its rate)", app.Counted(*d.OldCount, "line"), app.Counted(*d.NewCount, "line"), d.Factor)
	case d.GetOldCount()+d.GetNewCount() > 0:
		return fmt.Sprintf("  (%s)", app.Counted(d.GetOldCount()+d.GetNewCount(), "line"))
	}
	return ""
}

func differenceFields(d *patternv1.Difference) map[string]any {
	fields := map[string]any{}
	if d.Line != nil {
		fields = LineFields(string(d.Line))
	}
	fields["kind"] = app.EnumWord(d.Kind)
	fields["pattern"] = d.Pattern.Text
	fields["old_count"] = d.OldCount
	fields["new_count"] = d.NewCount
	if d.Factor > 0 {
		fields["factor"] = d.Factor
	}
	return fields
}
