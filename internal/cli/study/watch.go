package study

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/cli/dfa"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func watchCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "watch NAME",
		Short: "Print a line whenever a study changes, until Ctrl-C",
		Long: `Print a line whenever a study changes, until Ctrl-C.

If there is no such study yet, the command waits for it.`,
		Example: `  conjecture study watch login --json`,
		Args:    app.Takes("NAME"),
		RunE: withClient(a, func(ctx context.Context, c *client.Client, args []string) error {
			_, err := c.Study(ctx, args[0])
			if status.Code(err) == codes.NotFound && !a.JSON {
				a.Printf("Waiting for study %q.\n", args[0])
				if err := a.Out.Flush(); err != nil {
					return err
				}
			}
			for state, err := range c.AwaitStudy(ctx, args[0]) {
				if ctx.Err() != nil {
					break
				}
				if err == nil {
					err = cmp.Or(printStudyChange(a, state), a.Out.Flush())
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func printStudyChange(a *app.App, state client.StudyState) error {
	if a.JSON {
		return printStudyJSON(a, state)
	}
	a.Printf("%s  %s", localTime(state.Study.UpdateTime.AsTime()), describeExamples(state.Study))
	if search := state.Study.Search; search != nil {
		a.Printf("; search %s", describeSearch(search))
	}
	switch c := state.Conjecture.(type) {
	case *dfav1.Conjecture:
		a.Printf("; conjecture %d: %s", state.Study.Revision, dfa.DescribeAutomaton(c.Model))
		if level := c.GetTrust().GetLevel(); level != dfav1.TrustLevel_TRUST_LEVEL_UNSPECIFIED {
			a.Printf(", trust %s", app.EnumWord(level))
		}
	case *patternv1.Conjecture:
		a.Printf("; conjecture %d: %s", state.Study.Revision, app.Counted(len(c.GetModel().GetPatterns()), "pattern"))
	}
	a.Printf("\n")
	return nil
}
