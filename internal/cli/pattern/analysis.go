package pattern

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// patternModels loads a command's models, and connects. others are its other inputs.
func patternModels(ctx context.Context, a *app.App, paths []string, others ...string) (*client.Patterns, []*patternv1.Model, error) {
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

func patternPair(ctx context.Context, a *app.App, f pairFlags, args []string) (*client.Patterns, []*patternv1.Model, error) {
	if !f.inline {
		return patternModels(ctx, a, args)
	}
	c, _, err := patternModels(ctx, a, nil)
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
			c, models, err := patternPair(cmd.Context(), a, flags, args)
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
			c, models, err := patternPair(cmd.Context(), a, flags, args)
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
			c, models, err := patternModels(cmd.Context(), a, args)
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
