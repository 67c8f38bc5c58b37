package study

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	day      = 24 * time.Hour
	mostDays = 100_000 // a time.Duration holds little more
)

func keepCommand(a *app.App) *cobra.Command {
	var retention commonv1.Retention
	var days float64
	cmd := &cobra.Command{
		Use:   "keep NAME",
		Short: "Keep only the last lines of a study of patterns",
		Long: `Keep only the last lines of a study of patterns, from now on.

Older lines are dropped for good. They still count for the patterns, through the
learner's summary, but can be neither exported nor retracted. Negative lines
are always kept.`,
		Example: `  conjecture study keep logs --lines 1000000
  conjecture study keep logs --days 30
  conjecture study keep logs --all`,
		Args: app.Takes("NAME"),
		RunE: withClient(a, func(ctx context.Context, c *client.Client, args []string) error {
			if days > 0 {
				retention.Age = durationpb.New(time.Duration(days * float64(day)))
			}
			study, err := c.SetRetention(ctx, args[0], &retention)
			if err != nil {
				return err
			}
			if a.JSON {
				return printStudyJSON(a, client.StudyState{Study: study})
			}
			a.Printf("Study %q keeps %s.\n", study.Name, describeRetention(study))
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Uint64Var(&retention.Examples, "lines", 0, "keep at most the last `N` lines")
	flags.Float64Var(&days, "days", 0, "keep only the lines that were stored in the last `N` days")
	all := flags.Bool("all", false, "drop no more lines")
	cmd.MarkFlagsMutuallyExclusive("all", "lines")
	cmd.MarkFlagsMutuallyExclusive("all", "days")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case flags.Changed("lines") && retention.Examples == 0:
			return errors.New("--lines must be at least 1")
		case flags.Changed("days") && !(days > 0 && days <= mostDays):
			return fmt.Errorf("--days must be above 0 and at most %d", mostDays)
		case !*all && retention.Examples == 0 && days == 0:
			return errors.New("give --lines N, --days N or --all")
		}
		return nil
	}
	return cmd
}

func describeRetention(s *commonv1.Study) string {
	var limits []string
	if lines := s.Retention.GetExamples(); lines > 0 {
		limits = append(limits, "at most the last "+app.Counted(lines, "line"))
	}
	if age := s.Retention.GetAge().AsDuration(); age > 0 {
		limits = append(limits, fmt.Sprintf("only lines of the last %.4g days", float64(age)/float64(day)))
	}
	text := strings.Join(limits, ", and ")
	if len(limits) == 0 {
		text = "all further lines"
	}
	if s.Dropped > 0 {
		text += fmt.Sprintf(", with a summary of the first %s", app.Counted(s.Dropped, "line"))
	}
	return text
}
