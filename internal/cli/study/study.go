// Package study holds the commands under "conjecture study".
package study

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/cli/dfa"
	"github.com/conjecture-lab/conjecture/internal/cli/feed"
	"github.com/conjecture-lab/conjecture/internal/cli/pattern"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func Command(a *app.App) *cobra.Command {
	cmd := app.Group("study", "Look at and correct stored studies",
		listCommand(a),
		showCommand(a),
		watchCommand(a),
		searchCommand(a),
		cancelCommand(a),
		exportCommand(a),
		retractCommand(a),
		keepCommand(a),
		deleteCommand(a),
	)
	cmd.Long = `Look at and correct stored studies.

A study keeps a learner's configuration, examples and conjectures. Either learn
command creates one, or adds to it, with --study NAME.`
	return cmd
}

// withClient makes a command's RunE of a function that needs the services.
func withClient(a *app.App, run func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.Connect()
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
}

func listCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the studies",
		Example: `  conjecture study list --server localhost:7350`,
		Args:    app.Takes(),
		RunE: withClient(a, func(ctx context.Context, c *client.Client, _ []string) error {
			rows := [][]string{{"name", "service", "examples", "refused", "retracted", "updated"}}
			for s, err := range c.Studies(ctx) {
				if err == nil && a.JSON {
					err = a.PrintJSON(s)
				}
				if err != nil {
					return err
				}
				rows = append(rows, []string{safe.Line(s.Name), safe.Line(s.Service), fmt.Sprint(s.Examples),
					fmt.Sprint(s.Refused), fmt.Sprint(s.Retracted), localTime(s.UpdateTime.AsTime())})
			}
			if len(rows) == 1 {
				a.Notef("There are no studies. A learn command makes one with --study NAME.")
			} else if !a.JSON {
				a.Printf("%s", app.Aligned(rows))
			}
			return nil
		}),
	}
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func showCommand(a *app.App) *cobra.Command {
	var revision uint64
	var outputs []string
	cmd := &cobra.Command{
		Use:   "show NAME",
		Short: "Print a study and its newest conjecture",
		Example: `  conjecture study show login
  conjecture study show login -o model.json
  conjecture study show login --revision 3`,
		Args: app.Takes("NAME"),
		RunE: withClient(a, func(ctx context.Context, c *client.Client, args []string) error {
			state, err := c.StudyAt(ctx, args[0], revision)
			for i := 0; i < len(outputs) && err == nil; i++ {
				err = saveStudyModel(a, outputs[i], state)
			}
			if err != nil || slices.Contains(outputs, "-") {
				return err
			}
			return printStudy(a, state)
		}),
	}
	cmd.Flags().Uint64Var(&revision, "revision", 0, "show the earlier conjecture with this `NUMBER`")
	cmd.Flags().StringArrayVarP(&outputs, "output", "o", nil, "write the model to `FILE`, as learn does; may be repeated")
	return cmd
}

func saveStudyModel(a *app.App, path string, state client.StudyState) error {
	switch c := state.Conjecture.(type) {
	case *dfav1.Conjecture:
		return dfa.SaveAutomaton(a, path, c.Model)
	case *patternv1.Conjecture:
		return pattern.SavePatterns(a, path, c.Model)
	}
	return fmt.Errorf("study %q has no conjecture yet", state.Study.GetName())
}

func printStudy(a *app.App, state client.StudyState) error {
	if a.JSON {
		return printStudyJSON(a, state)
	}
	s := state.Study
	config, err := s.Config.UnmarshalNew()
	if err != nil {
		return err
	}
	settings, err := json.Marshal(app.ProtoJSON{Message: config})
	if err != nil {
		return err
	}
	const shownSettings = 200 // characters; a configuration can hold a model
	a.Printf("Study %q (%s): %s\n", s.Name, safe.Line(s.Service), describeExamples(s))
	a.Printf("Created %s, updated %s\n", localTime(s.CreateTime.AsTime()), localTime(s.UpdateTime.AsTime()))
	a.Printf("Configuration: %s\n", safe.Short(safe.Line(string(settings)), shownSettings))
	if s.Retention != nil || s.Dropped > 0 {
		a.Printf("Keeps: %s\n", describeRetention(s))
	}
	if s.Search != nil {
		a.Printf("Search: %s\n", describeSearch(s.Search))
	}
	if s.Search.GetUnbeaten() {
		a.Printf("No attempt has beaten conjecture %d, which is from before it\n", s.Search.BestRevision)
	} else if s.Search.GetBestRevision() > 0 {
		a.Printf("Its best is conjecture %d, which dfa learn repeats with --work %d --seed %d\n", s.Search.BestRevision, s.Search.Work, s.Search.BestSeed)
	}
	if c, ok := state.Conjecture.(feed.Revised); ok {
		a.Printf("\nConjecture %d of %d, after %s:\n", c.GetRevision().GetNumber(), s.Revision, app.Counted(c.GetRevision().GetExamples(), "example"))
	}
	switch c := state.Conjecture.(type) {
	case *dfav1.Conjecture:
		dfa.PrintDFAConjecture(a, c, func(position uint64) string { return fmt.Sprint("example ", position) })
	case *patternv1.Conjecture:
		counts, _ := state.Counts.(*patternv1.Counts)
		pattern.PrintPatternConjecture(a, client.PatternConjecture{Conjecture: c, Counts: counts})
	}
	if !s.Flushed {
		a.Printf("\nThe study has not been learned whole since it last changed: `conjecture %s learn --study NAME` does that.\n", safe.Line(s.Service))
	}
	return nil
}

func printStudyJSON(a *app.App, state client.StudyState) error {
	fields := map[string]app.ProtoJSON{"study": {Message: state.Study}}
	if state.Conjecture != nil {
		fields["conjecture"] = app.ProtoJSON{Message: state.Conjecture}
	}
	if state.Counts != nil {
		fields["counts"] = app.ProtoJSON{Message: state.Counts}
	}
	return a.PrintJSON(fields)
}

func describeExamples(s *commonv1.Study) string {
	var leftOut []string
	if s.Refused > 0 {
		leftOut = append(leftOut, fmt.Sprint(s.Refused, " refused"))
	}
	if s.Retracted > 0 {
		leftOut = append(leftOut, fmt.Sprint(s.Retracted, " retracted"))
	}
	if len(leftOut) == 0 {
		return app.Counted(s.Examples, "example")
	}
	return fmt.Sprintf("%s, of which %s", app.Counted(s.Examples, "example"), strings.Join(leftOut, " and "))
}

func retractCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "retract NAME POSITION...",
		Short: "Take wrong examples back, and learn again without them",
		Long: `Take wrong examples back, and learn again as if they had never been sent.

An example that was refused for contradicting one of them then counts.
Positions are counted from 1; "study export NAME --positions" shows them.`,
		Example: `  conjecture study retract login 17 240`,
		Args: func(cmd *cobra.Command, args []string) error {
			return app.Takes("NAME", "POSITION")(cmd, args[:min(len(args), 2)])
		},
		RunE: withClient(a, func(ctx context.Context, c *client.Client, args []string) (err error) {
			positions := make([]uint64, len(args)-1)
			for i, arg := range args[1:] {
				positions[i], err = strconv.ParseUint(arg, 10, 64)
				if err != nil {
					return fmt.Errorf("%q is no position: `study export NAME --positions` shows them", arg)
				}
			}
			if _, err := c.Retract(ctx, args[0], positions...); err != nil {
				return err
			}
			state, err := c.StudyAt(ctx, args[0], 0)
			if err != nil {
				return err
			}
			return printStudy(a, state)
		}),
	}
}

func deleteCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:     "delete NAME",
		Short:   "Delete a study and its examples for good",
		Example: `  conjecture study export login -o login.jsonl && conjecture study delete login`,
		Args:    app.Takes("NAME"),
		RunE: withClient(a, func(ctx context.Context, c *client.Client, args []string) error {
			warning, err := c.EraseStudy(ctx, args[0])
			if err != nil {
				return err
			}
			if warning != "" {
				a.Notef("conjecture: the study is deleted, but %s", safe.Line(warning))
			}
			if a.JSON {
				return a.PrintJSON(map[string]string{"deleted": args[0]})
			}
			a.Printf("Deleted study %q.\n", args[0])
			return nil
		}),
	}
}
