package dfa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// targetFlags say whom a characteristic sample is for.
type targetFlags struct {
	learnerFlags
	maxStates, maxSize, maxWords uint32
}

func (f *targetFlags) add(cmd *cobra.Command) {
	f.learnerFlags.add(cmd, "the learner that the sample is for (default rpni, which also serves auto)")
	maxStatesFlag(cmd, &f.maxStates)
	cmd.Flags().Uint32Var(&f.maxSize, "max-size", 0, "refuse a sample of more than `N` examples (default 10000000)")
	cmd.Flags().Uint32Var(&f.maxWords, "max-words", 0, "refuse an exponential sample that must cover more than `N` words (default 50000)")
}

func target(a *app.App, f targetFlags, model *dfav1.Model) (*dfav1.Target, error) {
	order, err := f.order.message(f.seed)
	if err != nil {
		return nil, err
	}
	noteUnusedOrder(a, order, model)
	return &dfav1.Target{
		Model: model, Algorithm: rpniLearners[f.algorithm], Order: order,
		MaxStates: f.maxStates, MaxSize: f.maxSize, MaxWords: f.maxWords,
	}, nil
}

// emitAll is a producer for WriteSample.
func emitAll(batches iter.Seq2[*dfav1.Examples, error]) func(emit func(*dfav1.Examples) error) error {
	return func(emit func(*dfav1.Examples) error) error {
		for batch, err := range batches {
			if err == nil {
				err = emit(batch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func sampleCommand(a *app.App) *cobra.Command {
	var flags targetFlags
	var output SampleOutput
	var dot dotFlags
	cmd := &cobra.Command{
		Use:   "sample MODEL",
		Short: "Write a sample that forces a learner to find a model",
		Long: `Write a characteristic sample: from it, and from any more words over the model's
symbols, "dfa learn" with the same learner and order returns the minimal automaton.

MODEL is JSON or DOT. Learn from the sample of a machine with outputs with --machine.`,
		Example: `  conjecture dfa sample model.json | conjecture dfa learn -
  conjecture dfa sample model.dot --algorithm rpni-quotient --order colex -o sample.csv`,
		Args: app.Takes("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			service, model, err := withModel(cmd.Context(), a, args[0], dot, output.Path)
			if err != nil {
				return err
			}
			target, err := target(a, flags, model)
			if err != nil {
				return err
			}
			return WriteSample(a, output, model.Machine, false, emitAll(service.Sample(cmd.Context(), target)))
		},
	}
	output.AddFlags(cmd)
	dot.addFlags(cmd)
	flags.add(cmd)
	return cmd
}

func presentCommand(a *app.App) *cobra.Command {
	request := new(dfav1.PresentRequest)
	var output SampleOutput
	var dot dotFlags
	cmd := &cobra.Command{
		Use:   "present MODEL",
		Short: "List all words with a model's labels, without end",
		Long: `List labelled words so that each comes sooner or later: a complete presentation.

In shortlex order each word comes once. Random words have uniform symbols; walks
follow the model's transitions, which suits protocols, where nearly all uniform
words are rejected. Both repeat words, and take every 16th from the shortlex list.`,
		Example: `  conjecture dfa present model.json | conjecture dfa learn - --follow
  conjecture dfa present model.json --order random --seed 7 --limit 10000 -o sample.train
  conjecture dfa present tls.dot --order walks --mean-length 20 --limit 5000`,
		Args: app.Takes("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			flags := cmd.Flags()
			if flags.Changed("limit") && request.Limit == 0 || flags.Changed("mean-length") && request.MeanLength == 0 {
				return errors.New("--limit and --mean-length must be at least 1")
			}
			if flags.Changed("seed") || flags.Changed("mean-length") {
				request.Presentation = cmp.Or(request.Presentation, dfav1.Presentation_PRESENTATION_RANDOM)
			}
			var service *client.DFA
			service, request.Model, err = withModel(cmd.Context(), a, args[0], dot, output.Path)
			if err != nil {
				return err
			}
			return WriteSample(a, output, request.Model.Machine, request.Limit == 0, emitAll(service.Present(cmd.Context(), request)))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Uint64Var(&request.Limit, "limit", 0, "stop after `N` examples")
	app.EnumFlag(cmd, &request.Presentation, "order", "how words come (default shortlex, or random with --seed or --mean-length)")
	flags.Uint64Var(&request.Seed, "seed", 0, "the `NUMBER` that random words follow")
	flags.Uint32Var(&request.MeanLength, "mean-length", 0, "the mean `LENGTH` of random words (default 10)")
	output.AddFlags(cmd)
	dot.addFlags(cmd)
	return cmd
}

// dfaCheck is the command `dfa check`.
type dfaCheck struct {
	*app.App
	flags   targetFlags
	sample  sampleFlags
	dot     dotFlags
	output  SampleOutput
	options client.CheckOptions
	lines   text.Index
}

func checkCommand(a *app.App) *cobra.Command {
	c := &dfaCheck{App: a}
	cmd := &cobra.Command{
		Use:   "check MODEL FILE",
		Short: "Say what a sample lacks to force a model",
		Long: `Check that a sample is characteristic of a model, and exit with 1 if it is not.

A characteristic sample forces the learner to find the model, whatever examples
are added. One that is not may still lead to the model, but by luck.`,
		Example: `  conjecture dfa check model.json traces.txt
  conjecture dfa check model.json traces.txt -o missing.txt
  conjecture dfa check model.dot sample.csv --algorithm rpni-quotient --order colex`,
		Args: app.Takes("MODEL", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0], args[1]) },
	}
	cmd.Flags().StringVarP(&c.output.Path, "output", "o", "", "write the missing examples to `FILE`, in its extension's format")
	cmd.Flags().Uint32Var(&c.options.MaxGaps, "max-gaps", 0, "list `N` gaps (default 20)")
	c.flags.add(cmd)
	c.sample.addFlags(cmd)
	c.dot.addFlags(cmd)
	return cmd
}

func (c *dfaCheck) run(ctx context.Context, modelPath, samplePath string) error {
	if err := cmp.Or(app.CheckStandardInput(modelPath, samplePath), app.CheckOutput(c.output.Path, samplePath)); err != nil {
		return err
	}
	service, model, err := withModel(ctx, c.App, modelPath, c.dot, c.output.Path)
	if err != nil {
		return err
	}
	target, err := target(c.App, c.flags, model)
	if err != nil {
		return err
	}
	c.sample.forModel(model)
	var report *dfav1.SampleReport
	check := func(emit func(*dfav1.Examples) error) (err error) {
		c.options.OnMissing = emit
		report, err = service.CheckSample(ctx, target, sampleSource(c.App, samplePath, c.sample, sample.FromFile).Batches(ctx, &c.lines), c.options)
		if refusals := report.GetRefusals(); len(refusals) > 0 {
			return c.refused(refusals[0])
		}
		return err
	}
	if c.output.Path == "" {
		err = check(nil)
	} else {
		err = WriteSample(c.App, c.output, model.Machine, false, check)
	}
	switch {
	case err != nil, c.output.Path == "-":
	case c.JSON:
		err = c.PrintJSON(report)
	default:
		c.print(report)
	}
	if err == nil && !report.GetCharacteristic() {
		return app.ErrNo
	}
	return err
}

func (c *dfaCheck) refused(refusal *commonv1.Refusal) error {
	place := c.lines.Place(refusal.Position)
	if refusal.OtherPosition > 0 {
		return fmt.Errorf("%s: %s (see line %d)", place, refusal.Message, c.lines.Place(refusal.OtherPosition).Line)
	}
	return fmt.Errorf("%s: %s", place, refusal.Message)
}

func (c *dfaCheck) print(report *dfav1.SampleReport) {
	learner := app.EnumWord(cmp.Or(rpniLearners[c.flags.algorithm], dfav1.Algorithm_ALGORITHM_RPNI))
	switch {
	case report.GetCharacteristic():
		c.Printf("The sample is characteristic: from it and any superset, %s under this order finds the model.\n", learner)
		return
	case report.Gaps[0].Lack == dfav1.Lack_LACK_WRONG_LABEL:
		c.Printf("The sample is not characteristic: the model disagrees with %s.\n", app.Counted(report.GapCount, "example"))
	default:
		c.Printf("The sample is not characteristic for %s: it has %s, which %s would close.\n",
			learner, app.Counted(report.GapCount, "gap"), app.Counted(report.MissingCount, "more example"))
	}
	for _, gap := range report.Gaps {
		c.Printf("  %s\n", c.describe(gap))
	}
	if more := report.GapCount - uint64(len(report.Gaps)); more > 0 {
		c.Printf("  and %d more\n", more)
	}
	if report.MissingCount > 0 && c.output.Path == "" {
		c.Printf("Write the missing examples to a file with -o.\n")
	}
}

func (c *dfaCheck) describe(gap *dfav1.Gap) string {
	word := func(e *dfav1.Example) string { return bracketed(e, shownWord) }
	var add []string
	for _, example := range gap.Add {
		add = append(add, word(example)+" ("+verdictOn(example)+")")
	}
	remedy := ": add " + strings.Join(add, " and ")
	switch gap.Lack {
	case dfav1.Lack_LACK_WRONG_LABEL:
		return fmt.Sprintf("line %d: the model has %s (%s)", c.lines.Place(gap.Position).Line, word(gap.Word), verdictOn(gap.Word))
	case dfav1.Lack_LACK_UNLABELLED:
		return word(gap.Word) + " has no label" + remedy
	case dfav1.Lack_LACK_UNREACHED:
		return "nothing leads on from " + word(gap.Word) + remedy
	}
	return "nothing tells " + word(gap.Word) + " from " + word(gap.Other) + remedy
}
