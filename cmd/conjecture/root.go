package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/version"
)

func (a *app) rootCommand() *cobra.Command {
	clients := []*cobra.Command{
		a.dfaCommand(),
		a.patternCommand(),
		a.studyCommand(),
	}
	a.addFlags(clients...)
	root := group("conjecture", "Learn automata and patterns from examples", append(clients, serveCommand())...)
	root.Long = `Conjecture learns automata and patterns from examples.

Results go to standard output, messages to standard error. FILE may be - for
standard input, and may be compressed with gzip.

Exit codes: 0 success, 1 the answer is no, 2 a wrong flag, file or example,
3 past a limit, 4 a server out of reach or failing, 130 interrupted.`
	root.Example = `  conjecture dfa learn traces.txt -o model.json
  conjecture dfa classify model.json new-traces.txt
  conjecture pattern learn server.log`
	root.Version = version.String()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(usageError)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON, one value a line")
	return root
}

func (a *app) dfaCommand() *cobra.Command {
	return group("dfa", "Learn, apply and study finite automata",
		a.dfaLearnCommand(),
		a.dfaClassifyCommand(),
		a.dfaEvaluateCommand(),
		a.dfaSampleCommand(),
		a.dfaCheckCommand(),
		a.dfaPresentCommand(),
		a.dfaCompareCommand(),
		a.dfaMinimizeCommand(),
		a.dfaRegexCommand(),
		a.dfaOrderCommand(),
	)
}

func (a *app) patternCommand() *cobra.Command {
	return group("pattern", "Learn and match patterns in lines of text",
		a.patternLearnCommand(),
		a.patternMatchCommand(),
		a.patternCompareCommand(),
		a.patternIncludesCommand(),
		a.patternSampleCommand(),
		a.patternExportCommand(),
	)
}

// group returns a command that only holds others. Cobra's own would answer a
// mistyped subcommand with its help and exit code 0.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:                        name,
		Short:                      short,
		Args:                       cobra.ArbitraryArgs,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
				return fmt.Errorf("unknown command %q: did you mean %q?", args[0], similar[0])
			}
			return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// takes requires one argument for each name.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, fmt.Errorf("missing %s", strings.Join(names[len(args):], " and ")))
		case len(args) > len(names):
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
}
