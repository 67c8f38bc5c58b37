package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/cli/dfa"
	"github.com/conjecture-lab/conjecture/internal/cli/pattern"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// studyExport is the command `study export`.
type studyExport struct {
	*app.App
	output              dfa.SampleOutput
	positions, negative bool
}

func exportCommand(a *app.App) *cobra.Command {
	e := &studyExport{App: a}
	cmd := &cobra.Command{
		Use:   "export NAME",
		Short: "Write a study's examples in a form that learn reads",
		Example: `  conjecture study export login -o login.csv
  conjecture study export logs --negative -o alarms.log
  conjecture study export login --positions | grep refused`,
		Args: app.Takes("NAME"),
		RunE: withClient(a, e.run),
	}
	e.output.AddFlags(cmd)
	cmd.Flags().BoolVar(&e.negative, "negative", false, "for patterns: write the negative lines, not the positive ones")
	cmd.Flags().BoolVar(&e.positions, "positions", false, "list every example, refused and retracted ones too, with its position and file")
	cmd.MarkFlagsMutuallyExclusive("positions", "negative")
	cmd.MarkFlagsMutuallyExclusive("positions", "format")
	return cmd
}

func (e *studyExport) run(ctx context.Context, c *client.Client, args []string) error {
	study, err := c.Study(ctx, args[0])
	if err != nil {
		return err
	}
	each := func(visit func(client.StudyExamples) error) error {
		for run, err := range c.ExportStudy(ctx, study.Name, e.positions) {
			if err == nil {
				err = visit(run)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if study.Dropped > 0 && !e.negative {
		e.Notef("The study has dropped the positive lines up to position %d, so they are not written.", study.Dropped)
	}
	var config dfav1.Config
	switch isDFA := study.Config.UnmarshalTo(&config) == nil; {
	case e.positions:
		return e.WriteTo(e.output.Path, func(w io.Writer) error {
			return each(func(run client.StudyExamples) error { return e.list(w, run) })
		})
	case isDFA && e.negative:
		return errors.New("--negative is for a study of patterns; an automaton's examples carry their labels")
	case isDFA:
		return dfa.WriteSample(e.App, e.output, config.Machine, false, func(emit func(*dfav1.Examples) error) error {
			return each(func(run client.StudyExamples) error { return emit(run.Examples.(*dfav1.Examples)) })
		})
	case e.output.Format != "":
		return errors.New("a study of patterns is exported as lines: leave out --format")
	}
	return e.exportLines(each)
}

// exportLines writes the positive lines, or the negative ones, as `pattern learn` takes them from separate files.
func (e *studyExport) exportLines(each func(func(client.StudyExamples) error) error) error {
	others := 0
	err := pattern.StreamLines(e.App, e.output.Path, func(emit func(string) error) error {
		return each(func(run client.StudyExamples) error {
			batch := run.Examples.(*patternv1.Examples)
			for i, line := range batch.All() {
				if batch.IsNegative(i) != e.negative {
					others++
				} else if err := emit(line); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err == nil && others > 0 && !e.negative {
		e.Notef("The study also has %s: export again with --negative.", app.Counted(others, "negative line"))
	}
	return err
}

// list writes a line for each example of a run.
func (e *studyExport) list(w io.Writer, run client.StudyExamples) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	write := func(i int, text string, example any) (err error) {
		position := run.Offset + uint64(i) + 1
		standing := app.EnumWord(run.Standing)
		if e.JSON {
			return encoder.Encode(map[string]any{"position": position, "standing": standing, "source": run.Source, "example": example})
		}
		_, err = fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", position, standing, safe.Line(run.Source), text)
		return err
	}
	switch batch := run.Examples.(type) {
	case *dfav1.Examples:
		for i, example := range batch.All() {
			if err := write(i, dfa.ShowExample(example), app.ProtoJSON{Message: example}); err != nil {
				return err
			}
		}
	case *patternv1.Examples:
		for i, line := range batch.All() {
			sign, fields := "+ ", pattern.LineFields(line)
			if batch.IsNegative(i) {
				sign, fields["negative"] = "- ", true
			}
			if err := write(i, sign+safe.Line(line), fields); err != nil {
				return err
			}
		}
	}
	return nil
}
