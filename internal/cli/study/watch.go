package study

import (
	"cmp"
	"context"
	"time"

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
			changes := changePrinter{App: a}
			for state, err := range c.AwaitStudy(ctx, args[0]) {
				if ctx.Err() != nil {
					break
				}
				if err == nil {
					err = cmp.Or(changes.print(state), a.Out.Flush())
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

// changePrinter prints a line for each state of a study that reads differently from the last.
type changePrinter struct {
	*app.App
	last string
}

func (p *changePrinter) print(state client.StudyState) error {
	if p.JSON {
		return printStudyJSON(p.App, state)
	}
	text := describeExamples(state.Study)
	if search := state.Study.Search; search != nil {
		text += "; search " + describeSearch(search)
	}
	if text == p.last && state.Conjecture == nil {
		return nil
	}
	when := time.Now() // a search's progress does not change the study's own time
	if p.last == "" {
		when = state.Study.UpdateTime.AsTime()
	}
	p.last = text
	p.Printf("%s  %s", localTime(when), text)
	switch c := state.Conjecture.(type) {
	case *dfav1.Conjecture:
		p.Printf("; conjecture %d: %s", state.Study.Revision, dfa.DescribeAutomaton(c.Model))
		if level := c.GetTrust().GetLevel(); level != dfav1.TrustLevel_TRUST_LEVEL_UNSPECIFIED {
			p.Printf(", trust %s", app.EnumWord(level))
		}
	case *patternv1.Conjecture:
		p.Printf("; conjecture %d: %s", state.Study.Revision, app.Counted(len(c.GetModel().GetPatterns()), "pattern"))
	}
	p.Printf("\n")
	return nil
}
