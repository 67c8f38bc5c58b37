package pattern

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/cli/app"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func exportCommand(a *app.App) *cobra.Command {
	var output string
	var syntax patternv1.Syntax
	cmd := &cobra.Command{
		Use:   "export MODEL",
		Short: "Print the patterns as regular expressions, globs, grok or Loki patterns",
		Long: `Print each pattern on a line, with its constants escaped. The most specific
comes first, so the first expression that matches a line is the line's pattern.
Regular expressions and grok capture each field under its name. A pattern that
Loki's syntax cannot express is left out, with a message.`,
		Example: `  conjecture pattern export model.json
  conjecture pattern export model.json --syntax grok`,
		Args: app.Takes("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, models, err := patternModels(cmd.Context(), a, args)
			err = cmp.Or(err, app.CheckOutput(output, args...))
			if err != nil {
				return err
			}
			expressions, err := c.Export(cmd.Context(), models[0], syntax)
			if err != nil {
				return err
			}
			return writeExpressions(a, output, expressions)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the expressions to `FILE`, not to standard output")
	app.EnumFlag(cmd, &syntax, "syntax", "the syntax to write (default re2)")
	return cmd
}

func writeExpressions(a *app.App, output string, expressions []*patternv1.Expression) error {
	var lines []string
	for _, e := range expressions {
		switch {
		case a.JSON && output == "":
			if err := a.PrintJSON(e); err != nil {
				return err
			}
		case e.Omitted != "":
			a.Notef("Left out, because %s: %s", e.Omitted, showPattern(e.Pattern.Text))
		default:
			lines = append(lines, e.Text+string(e.Raw))
		}
	}
	return writeLines(a, output, lines)
}
