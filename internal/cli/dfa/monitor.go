package dfa

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func monitorCommand(a *app.App) *cobra.Command {
	var flags sampleFlags
	var dot dotFlags
	var idle time.Duration
	config := new(dfav1.MonitorConfig)
	cmd := &cobra.Command{
		Use:   "monitor MODEL FILE",
		Short: "Report the traces that are unusual for a model",
		Long: `Print a line for each unusual trace: the step at which it went wrong, what
normal traces do there, and a score. With --json, print a line for every trace.
MODEL is learned from normal traces alone, and holds the threshold.

An event table on a pipe, or with --end or --idle, is followed row by row: its
traces may be mixed, and each is reported as soon as it goes wrong.`,
		Example: `  conjecture dfa learn last-week.csv -o normal.json
  conjecture dfa monitor normal.json today.csv
  tail -n +1 -f events.csv | conjecture dfa monitor normal.json - --end logout --idle 30m`,
		Args: app.Takes("MODEL", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if config.FalseAlarms == 0 {
				return errors.New("--false-alarms must be between 0 and 1")
			}
			if cmd.Flags().Changed("idle") {
				config.Idle = durationpb.New(idle)
			}
			model, err := loadModelFor(cmd.Context(), a, args[0], args[1], dot)
			if err != nil {
				return err
			}
			flags.forModel(model)
			flags.Labels = sample.Ignored
			return monitor(cmd.Context(), a, model, config, args[1], flags.Options)
		},
	}
	cmd.Flags().Float64Var(&config.FalseAlarms, "false-alarms", 0.002, "the `SHARE` of normal traces that may be called unusual")
	cmd.Flags().StringArrayVar(&config.EndSymbols, "end", nil, "an `EVENT` that is the last of its trace; may be repeated")
	cmd.Flags().DurationVar(&idle, "idle", 0, "end a trace that has had no event for this `TIME`, such as 30m")
	cmd.Flags().Uint32Var(&config.MaxOpen, "max-open", 100_000, "with more than `N` open traces, drop the one that has been idle longest")
	flags.addFlags(cmd)
	dot.addFlags(cmd)
	return cmd
}

func monitor(ctx context.Context, a *app.App, model *dfav1.Model, config *dfav1.MonitorConfig, path string, options sample.Options) error {
	c, err := a.Connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in, err := files.Open(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	options.Note = func(message string) { a.Notef("%s", message) }
	source := &traceSource{in: in, config: config}
	printer := &tracePrinter{asJSON: a.JSON}
	err = c.DFA().Monitor(ctx, model, config, source.requests(ctx, options), func(request *dfav1.MonitorRequest, verdicts []*dfav1.TraceVerdict) error {
		for _, v := range verdicts {
			line := 0
			if request.Words != nil {
				line, v.Trace = source.nextWord()
			}
			printer.print(a.Out, v, line)
		}
		return a.Out.Flush()
	})
	if app.HasReason(err, "EVENT_OUT_OF_ORDER") {
		return fmt.Errorf("%s: %s: sort the rows by time, or take them as they come with --time-column none", in.Name, status.Convert(err).Message())
	}
	if err != nil {
		return err
	}
	if printer.dropped > 0 {
		a.Notef("%s dropped before the end: end traces with --end or --idle, or raise --max-open", app.Counted(printer.dropped, "trace"))
	}
	if model.Profile == nil {
		a.Notef("the model has no profile of normal traces, so only order was judged: for one, learn it from normal traces alone and save it as .json")
	}
	if !a.JSON {
		a.Printf("%s, %d unusual\n", app.Counted(printer.traces, "trace"), printer.unusual)
	}
	return nil
}
