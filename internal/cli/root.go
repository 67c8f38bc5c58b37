package cli

import (
	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/cli/dfa"
	"github.com/conjecture-lab/conjecture/internal/cli/pattern"
	"github.com/conjecture-lab/conjecture/internal/cli/study"
	"github.com/conjecture-lab/conjecture/internal/version"
)

func rootCommand(a *app.App) *cobra.Command {
	clients := []*cobra.Command{
		dfa.Command(a),
		pattern.Command(a),
		study.Command(a),
	}
	a.AddFlags(clients...)
	root := app.Group("conjecture", "Learn automata and patterns from examples", append(clients, serveCommand())...)
	root.Long = `Conjecture learns automata and patterns from examples.

Results go to standard output, messages to standard error. FILE may be - for
standard input, and may be compressed with gzip.

Exit codes: 0 success, 1 the answer is no, 2 a wrong flag, file or example,
3 past a limit, 4 a server out of reach or failing, 130 interrupted.`
	root.Example = `  conjecture dfa learn traces.txt -o model.json
  conjecture dfa classify model.json new-traces.txt
  conjecture pattern learn server.log`
	root.Version = version.String()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetFlagErrorFunc(app.UsageError)
	root.PersistentFlags().BoolVar(&a.JSON, "json", false, "print results as JSON, one value a line")
	return root
}
