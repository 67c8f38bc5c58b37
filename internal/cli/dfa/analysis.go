package dfa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// withModel loads a model and connects, once it has made sure of the outputs.
func withModel(ctx context.Context, a *app.App, path string, dot dotFlags, outputs ...string) (*client.DFA, *dfav1.Model, error) {
	for _, output := range outputs {
		if err := app.CheckOutput(output, path); err != nil {
			return nil, nil, err
		}
	}
	model, err := loadAutomaton(ctx, a, path, dot)
	if err != nil {
		return nil, nil, err
	}
	c, err := a.Connect()
	if err != nil {
		return nil, nil, err
	}
	return c.DFA(), model, nil
}

// withModels is withModel for the two models of a comparison.
func withModels(ctx context.Context, a *app.App, paths []string, dot dotFlags) (service *client.DFA, models [2]*dfav1.Model, err error) {
	if err := app.CheckStandardInput(paths...); err != nil {
		return nil, models, err
	}
	models[0], err = loadAutomaton(ctx, a, paths[0], dot)
	if err != nil {
		return nil, models, err
	}
	service, models[1], err = withModel(ctx, a, paths[1], dot.second())
	return service, models, err
}

func maxStatesFlag(cmd *cobra.Command, limit *uint32) {
	cmd.Flags().Uint32Var(limit, "max-states", 0, "give up on a non-deterministic model past `N` deterministic states (default 100000)")
}

// verdictOn says how a model has labelled a word.
func verdictOn(e *dfav1.Example) string {
	switch {
	case e.GetAccept():
		return "accepted"
	case e.Accept != nil:
		return "rejected"
	case len(e.Outputs) == 0:
		return "no output"
	}
	return "output " + safe.Symbol(e.Outputs[len(e.Outputs)-1])
}

func compareCommand(a *app.App) *cobra.Command {
	request := new(dfav1.CompareRequest)
	var dot dotFlags
	cmd := &cobra.Command{
		Use:   "compare MODEL MODEL",
		Short: "Find a shortest word that tells two models apart",
		Long: `Exit with 0 if two models are equivalent. Otherwise print a shortest word that
tells them apart, and exit with 1.

Symbols and outputs are matched by name. An acceptor rejects a word with a symbol
that it lacks. For Moore and Mealy machines, an unknown output differs from any other.`,
		Example: `  conjecture dfa compare learned.json reference.dot`,
		Args:    app.Takes("MODEL", "MODEL"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			service, models, err := withModels(cmd.Context(), a, args, dot)
			if err != nil {
				return err
			}
			request.Left, request.Right = models[0], models[1]
			response, err := service.Compare(cmd.Context(), request)
			if err != nil {
				return err
			}
			if err := printComparison(a, response, args[0], args[1]); err != nil || response.GetEquivalent() {
				return err
			}
			return app.ErrNo
		},
	}
	maxStatesFlag(cmd, &request.MaxStates)
	dot.addFlags(cmd)
	return cmd
}

func printComparison(a *app.App, response *dfav1.CompareResponse, left, right string) error {
	switch {
	case a.JSON:
		return a.PrintJSON(response)
	case response.GetEquivalent():
		a.Printf("The models are equivalent.\n")
	default:
		a.Printf("The models differ on: %s\n", safe.Word(response.Left.Word()))
		a.Printf("%s", app.Aligned([][]string{
			{"", safe.Line(left), verdictOn(response.Left)},
			{"", safe.Line(right), verdictOn(response.Right)},
		}))
	}
	return nil
}

func minimizeCommand(a *app.App) *cobra.Command {
	request := new(dfav1.MinimizeRequest)
	var dot dotFlags
	var outputs []string
	cmd := &cobra.Command{
		Use:     "minimize MODEL",
		Aliases: []string{"minimise"},
		Short:   "Make a model deterministic and minimal",
		Long: `Print the smallest deterministic machine that is equivalent to a model.

Its states are numbered breadth first, so equivalent models over the same symbols
give the same file. To convert or draw a model as it is, use "dfa draw".`,
		Example: `  conjecture dfa minimize nfa.json -o dfa.json
  conjecture dfa minimize model.dot --complete -o model.svg`,
		Args: app.Takes("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkModelOutputs(outputs); err != nil {
				return err
			}
			var service *client.DFA
			service, request.Model, err = withModel(cmd.Context(), a, args[0], dot, outputs...)
			if err != nil {
				return err
			}
			model, err := service.Minimize(cmd.Context(), request)
			if err != nil {
				return err
			}
			return finishMinimize(a, request.Model, model, outputs)
		},
	}
	cmd.Flags().StringArrayVarP(&outputs, "output", "o", nil, "write the model to `FILE`.json, .dot, .gv or .svg; may be repeated")
	cmd.Flags().BoolVar(&request.Complete, "complete", false, "add the sink, so that no transition is missing")
	maxStatesFlag(cmd, &request.MaxStates)
	dot.addFlags(cmd)
	return cmd
}

func finishMinimize(a *app.App, before, model *dfav1.Model, outputs []string) (err error) {
	for _, path := range outputs {
		err = cmp.Or(err, SaveAutomaton(a, path, model))
	}
	switch {
	case slices.Contains(outputs, "-"):
	case a.JSON:
		err = cmp.Or(err, a.PrintJSON(model))
	default:
		a.Printf("%s, from %s\n", DescribeAutomaton(model), app.Counted(before.States, "state"))
		if isPrintable(model) {
			a.Printf("\n")
			printAutomaton(a, model)
		} else if len(outputs) == 0 {
			a.Printf("\n%s\n", tooLargeToPrint)
		}
	}
	return err
}

func regexCommand(a *app.App) *cobra.Command {
	request := new(dfav1.ExportRegexRequest)
	var dot dotFlags
	var separator string
	cmd := &cobra.Command{
		Use:   "regex MODEL",
		Short: "Write a model's language as a regular expression",
		Long: `Print an anchored regular expression for the words that a model accepts.

It is in the syntax that RE2 and PCRE share; if all symbols are printable, grep -E,
Python and JavaScript read it too. Symbols of several characters have a space between them.`,
		Example: `  conjecture dfa regex model.json
  grep -Ev "$(conjecture dfa regex model.json --separator ,)" traces.csv`,
		Args: app.Takes("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("separator") {
				request.Separator = &separator
			}
			var service *client.DFA
			service, request.Model, err = withModel(cmd.Context(), a, args[0], dot)
			if err != nil {
				return err
			}
			response, err := service.ExportRegex(cmd.Context(), request)
			if err != nil {
				return err
			}
			if a.JSON {
				return a.PrintJSON(response)
			}
			a.Printf("%s\n", response.Regex)
			return nil
		},
	}
	cmd.Flags().StringVar(&separator, "separator", "", "the `CHARACTER` between symbols (default none if each is one character, else a space)")
	cmd.Flags().Uint32Var(&request.MaxBytes, "max-bytes", 0, "refuse an expression of more than `N` bytes (default 1048576)")
	dot.addFlags(cmd)
	return cmd
}

func orderCommand(a *app.App) *cobra.Command {
	var flags learnerFlags
	var symbols uint32
	cmd := &cobra.Command{
		Use:   "order [NAME]",
		Short: "Say what a merge order guarantees",
		Long: `Say whether a merge order is in Numai and Kobayashi's class O_R, which of its two
conditions fails, and whether the RPNI learners are sure to converge under it.`,
		Example: `  conjecture dfa order lex
  conjecture dfa order --order hash --order-front "a b" --algorithm rpni-quotient --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if cmd.Flags().Changed("order") {
					return app.UsageError(cmd, errors.New("give NAME or --order, not both"))
				}
				if err := cmd.Flags().Set("order", args[0]); err != nil {
					return err
				}
			}
			verdicts, err := judgeOrder(cmd.Context(), a, flags, symbols)
			if err != nil {
				return err
			}
			if !a.JSON {
				printVerdicts(a, verdicts)
				return nil
			}
			for _, verdict := range verdicts {
				err = cmp.Or(err, a.PrintJSON(verdict))
			}
			return err
		},
	}
	flags.add(cmd, "the learner (default both)")
	cmd.Flags().Uint32Var(&symbols, "symbols", 0, "the alphabet has `N` symbols; only 1 makes a difference (default any)")
	return cmd
}

func judgeOrder(ctx context.Context, a *app.App, flags learnerFlags, symbols uint32) (verdicts []*dfav1.JudgeOrderResponse, err error) {
	order, err := flags.order.message(flags.seed)
	if err != nil {
		return nil, err
	}
	c, err := a.Connect()
	if err != nil {
		return nil, err
	}
	names := []string{"rpni", "rpni-quotient"}
	if flags.algorithm != "" {
		names = []string{flags.algorithm}
	}
	for _, name := range names {
		verdict, err := c.DFA().JudgeOrder(ctx, &dfav1.JudgeOrderRequest{Order: order, Algorithm: rpniLearners[name], Symbols: symbols})
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, nil
}

func printVerdicts(a *app.App, verdicts []*dfav1.JudgeOrderResponse) {
	v := verdicts[0]
	answer := map[bool]string{true: "yes", false: "no"}
	class := answer[v.GetInClass()]
	for _, condition := range v.FailedConditions {
		class += fmt.Sprintf(", condition %d fails", condition)
	}
	rows := [][]string{
		{"In the class O_R:", class},
		{"Every word has finitely many predecessors:", answer[v.GetTypeOmega()]},
		{"Finitely many words precede their parents:", answer[v.GetFiniteViolators()]},
	}
	for _, v := range verdicts {
		rows = append(rows, []string{"Identification by " + app.EnumWord(v.Algorithm) + ":", app.EnumWord(v.Identification)})
	}
	a.Printf("%s\n", app.Aligned(rows))
	for _, v := range verdicts {
		a.Printf("%s.\n", safe.Line(v.Summary))
	}
}
