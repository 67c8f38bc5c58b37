package pattern

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// patternModels loads a command's models, and connects. others are its other inputs.
func patternModels(a *app.App, ctx context.Context, paths []string, others ...string) (*client.Patterns, []*patternv1.Model, error) {
	err := app.CheckStandardInput(slices.Concat(paths, others)...)
	models := make([]*patternv1.Model, len(paths))
	for i := 0; i < len(paths) && err == nil; i++ {
		models[i], err = loadPatterns(ctx, paths[i])
	}
	if err != nil {
		return nil, nil, err
	}
	c, err := a.Connect()
	if err != nil {
		return nil, nil, err
	}
	return c.Patterns(), models, nil
}

// pairFlags say how a command's two arguments are read.
type pairFlags struct {
	alphabet string
	inline   bool
}

func (f *pairFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.alphabet, "alphabet", "", "lines are made of these `SYMBOLS` alone, such as abc")
	cmd.Flags().BoolVar(&f.inline, "patterns", false, "each argument is a pattern, not a model's file")
}

func patternPair(a *app.App, ctx context.Context, f pairFlags, args []string) (*client.Patterns, []*patternv1.Model, error) {
	if !f.inline {
		return patternModels(a, ctx, args)
	}
	c, _, err := patternModels(a, ctx, nil)
	return c, []*patternv1.Model{client.NewPatternModel(args[0]), client.NewPatternModel(args[1])}, err
}

func compareCommand(a *app.App) *cobra.Command {
	var flags pairFlags
	cmd := &cobra.Command{
		Use:   "compare MODEL MODEL",
		Short: "Say whether two models match the same lines",
		Long: `Say whether two models match the same lines, and whether either includes the
other. If they differ, print a line that tells them apart, and exit with 1.`,
		Example: `  conjecture pattern compare monday.json tuesday.json
  conjecture pattern compare --patterns '<*>ab<*>' '<*>a<*>b<*>' --alphabet ab`,
		Args: app.Takes("MODEL", "MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, models, err := patternPair(a, cmd.Context(), flags, args)
			if err != nil {
				return err
			}
			answer, err := c.Compare(cmd.Context(), models[0], models[1], flags.alphabet)
			if err != nil {
				return err
			}
			verdict := map[bool]string{true: "Equivalent", false: "Different"}[answer.Equivalent]
			return answerInclusion(a, answer, answer.Equivalent, verdict+"\n"+
				describeInclusion(answer.RightInLeft, args[0], args[1])+describeInclusion(answer.LeftInRight, args[1], args[0]))
		},
	}
	flags.addFlags(cmd)
	return cmd
}

func includesCommand(a *app.App) *cobra.Command {
	var flags pairFlags
	cmd := &cobra.Command{
		Use:   "includes OUTER INNER",
		Short: "Say whether one model matches every line that another does",
		Long: `Say whether OUTER matches every line that INNER does, and whether that holds
syntactically, pattern by pattern. If it does not hold, print a line that only
INNER matches, and exit with 1.`,
		Example: `  conjecture pattern includes allowed.json observed.json
  conjecture pattern includes --patterns '<*>.jpg' 'img_<+3>.jpg'`,
		Args: app.Takes("OUTER", "INNER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, models, err := patternPair(a, cmd.Context(), flags, args)
			if err != nil {
				return err
			}
			answer, err := c.Includes(cmd.Context(), models[0], models[1], flags.alphabet)
			if err != nil {
				return err
			}
			return answerInclusion(a, answer, answer.Included, describeInclusion(answer, args[0], args[1]))
		},
	}
	flags.addFlags(cmd)
	return cmd
}

func answerInclusion(a *app.App, answer any, yes bool, forPeople string) (err error) {
	if a.JSON {
		err = a.PrintJSON(answer)
	} else {
		a.Printf("%s", forPeople)
	}
	if err == nil && !yes {
		return app.ErrNo
	}
	return err
}

func describeInclusion(answer *patternv1.Inclusion, outer, inner string) string {
	outer, inner = safe.Line(outer), safe.Line(inner)
	switch {
	case answer.GetSyntactic():
		return fmt.Sprintf("%s includes %s, syntactically\n", outer, inner)
	case answer.GetIncluded():
		return fmt.Sprintf("%s includes %s, though not syntactically\n", outer, inner)
	}
	return fmt.Sprintf("%s does not include %s, which alone matches %s\n", outer, inner, strconv.Quote(string(answer.GetWitness())))
}

func sampleCommand(a *app.App) *cobra.Command {
	var output string
	request := new(patternv1.SampleRequest)
	cmd := &cobra.Command{
		Use:   "sample MODEL",
		Short: "Print a characteristic set: lines that force a model",
		Long: `Print a characteristic set of a model of k patterns: lines such that any k
patterns that match them all match every line that the model does.

By default it uses k + 2 symbols that no pattern has. With --alphabet it is the
set of all substitutions of those symbols, which is far larger.`,
		Example: `  conjecture pattern sample model.json | conjecture pattern learn - --max-patterns 2
  conjecture pattern sample model.json --alphabet abcd --substitution one-or-two`,
		Args: app.Takes("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, models, err := patternModels(a, cmd.Context(), args)
			err = cmp.Or(err, app.CheckOutput(output, args...))
			if err != nil {
				return err
			}
			request.Model = models[0]
			lines, err := c.Sample(cmd.Context(), request)
			if err != nil {
				return err
			}
			return writeLines(a, output, lines)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the lines to `FILE`, not to standard output")
	cmd.Flags().StringVar(&request.Alphabet, "alphabet", "", "substitute these `SYMBOLS`, such as abc")
	app.EnumFlag(cmd, &request.Substitution, "substitution", "how many symbols stand for a variable (default mixed)")
	cmd.Flags().Uint64Var(&request.Limit, "limit", 0, "refuse a set of more than `N` substitutions (default 1000000)")
	return cmd
}

// writeLines writes users' bytes as they are, for another program to read, but not to a terminal.
func writeLines(a *app.App, path string, lines []string) error {
	return StreamLines(a, path, func(emit func(string) error) (err error) {
		for i := 0; i < len(lines) && err == nil; i++ {
			err = emit(lines[i])
		}
		return err
	})
}

// StreamLines is writeLines for the lines that produce passes to emit.
func StreamLines(a *app.App, path string, produce func(emit func(line string) error) error) error {
	toFile := path != "" && path != "-"
	if a.JSON && !toFile {
		return produce(func(line string) error { return a.PrintJSON(LineFields(line)) })
	}
	escape := !toFile && term.IsTerminal(int(os.Stdout.Fd()))
	return a.WriteTo(path, func(w io.Writer) error {
		return produce(func(line string) error {
			if strings.Contains(line, "\n") {
				return fmt.Errorf("%.100q holds a line break: use --json", line)
			}
			if escape {
				line = safe.Line(line)
			}
			_, err := io.WriteString(w, line+"\n")
			return err
		})
	})
}

// LineFields are a line as JSON, which needs base64 for bytes that are not UTF-8.
func LineFields(line string) map[string]any {
	fields := map[string]any{"line": line}
	if !utf8.ValidString(line) {
		fields["line_base64"] = base64.StdEncoding.EncodeToString([]byte(line))
	}
	return fields
}

func exportCommand(a *app.App) *cobra.Command {
	var output string
	var syntax patternv1.Syntax
	cmd := &cobra.Command{
		Use:   "export MODEL",
		Short: "Print the patterns as regular expressions or globs",
		Long: `Print each pattern on a line, with its constants escaped. The most specific
comes first, so the first expression that matches a line is the line's pattern.
A regular expression has a group for each variable.`,
		Example: `  conjecture pattern export model.json
  conjecture pattern export model.json --syntax glob`,
		Args: app.Takes("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, models, err := patternModels(a, cmd.Context(), args)
			err = cmp.Or(err, app.CheckOutput(output, args...))
			if err != nil {
				return err
			}
			expressions, err := c.Export(cmd.Context(), models[0], syntax)
			var lines []string
			for _, e := range expressions {
				lines = append(lines, e.Text+string(e.Raw))
				if a.JSON && output == "" {
					err = cmp.Or(err, a.PrintJSON(e))
				}
			}
			if err != nil || a.JSON && output == "" {
				return err
			}
			return writeLines(a, output, lines)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the expressions to `FILE`, not to standard output")
	app.EnumFlag(cmd, &syntax, "syntax", "the syntax to write (default re2)")
	return cmd
}
