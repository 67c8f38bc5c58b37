package dfa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// dfaQuery is the command `dfa query`.
type dfaQuery struct {
	*app.App
	settings   *dfav1.QuerySettings
	inputsFile string
	addresses  []string
	copies     uint8
	protocol   lineProtocol
	study      string
	from       string
	traces     []string
	sample     sampleFlags
	outputs    []string
	follow     bool

	resetCost, extraStates uint32
	progress               app.Progress
	index                  text.Index // of the traces
}

func queryCommand(a *app.App) *cobra.Command {
	q := &dfaQuery{App: a, settings: &dfav1.QuerySettings{Machine: dfav1.Machine_MACHINE_MEALY}}
	cmd := &cobra.Command{
		Use:   "query (--inputs A,B,C | --inputs-file FILE) (-- COMMAND [ARG...] | --connect HOST:PORT)",
		Short: "Learn a live system by asking it",
		Long: `Learn a live system by asking it.

The system reads a line with an input, and writes a line with its output. At the
line RESET it goes back to its initial state, and writes any line. It gets many
thousands of inputs in every order, so use a copy that may come to harm.`,
		Example: `  conjecture dfa query --inputs connect,login,send,quit -o model.svg -- python3 adapter.py
  conjecture dfa query --inputs-file inputs.txt --connect localhost:9000 --study device
  conjecture dfa query --inputs-file inputs.txt --from old.json --systems 4 -- ./adapter`,
		RunE: q.run,
	}
	flags, s := cmd.Flags(), q.settings
	flags.SortFlags = false
	flags.StringSliceVar(&s.Inputs, "inputs", nil, "the system's inputs, as `A,B,C`")
	flags.StringVar(&q.inputsFile, "inputs-file", "", "a `FILE` with an input on each line")
	flags.StringArrayVar(&q.addresses, "connect", nil, "talk to the system at `HOST:PORT`; repeat it for copies that answer in parallel")
	flags.Uint8Var(&q.copies, "systems", 1, "run the command, or connect to each address, `N` times in parallel")
	flags.StringVar(&q.protocol.reset, "reset", "RESET", "the `WORD` that resets the system")
	flags.DurationVar(&q.protocol.timeout, "timeout", time.Minute, "give up if an answer takes longer than this `TIME`")
	app.EnumFlag(cmd, &s.Machine, "machine", "what to learn (default mealy)")
	flags.StringArrayVarP(&q.outputs, "output", "o", nil, "write the model to `FILE`.json, .dot, .gv or .svg; may be repeated")
	flags.BoolVar(&q.follow, "follow", false, "print each conjecture")
	flags.StringVar(&q.study, "study", "", "keep the answers in the study with this `NAME`, and use those that it has")
	flags.Uint64Var(&s.MaxCost, "max-cost", 0, "go on testing until `N` inputs and resets are spent, and no longer")
	flags.Uint32Var(&q.resetCost, "reset-cost", 1, "count a reset as `N` inputs")
	flags.Uint32Var(&q.extraStates, "extra-states", 0, "end with a complete test for systems of up to `K` more states")
	flags.Float64Var(&s.Noise, "noise", 0, "outvote this `RATE` of wrong outputs, such as 0.01")
	flags.Uint64Var(&s.Seed, "seed", 0, "the `NUMBER` that random choices follow")
	flags.StringVar(&q.from, "from", "", "take this `MODEL` of a similar system as a hint")
	flags.StringArrayVar(&q.traces, "traces", nil, "a `FILE` of the system's runs, which spare queries")
	q.sample.addFlags(cmd)
	return cmd
}

func (q *dfaQuery) run(cmd *cobra.Command, command []string) error {
	if err := q.checkFlags(cmd, command); err != nil {
		return app.UsageError(cmd, err)
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	if err := q.configure(ctx, cmd); err != nil {
		return err
	}
	c, err := q.Connect()
	if err != nil {
		return err
	}
	systems, closeAll, err := q.openSystems(ctx, command)
	defer closeAll()
	if err != nil {
		return err
	}
	q.progress.Stderr = q.Stderr
	stopProgress := q.progress.Start()
	state, err := c.DFA().Query(ctx, q.settings, q.options(ctx), systems...)
	stopProgress()
	return q.finish(state, err, cmd.Context().Err() != nil)
}

func (q *dfaQuery) checkFlags(cmd *cobra.Command, command []string) error {
	switch {
	case len(command) > 0 && cmd.ArgsLenAtDash() != 0:
		return fmt.Errorf("unexpected argument %q: the system's command comes after --", command[0])
	case (len(command) == 0) == (len(q.addresses) == 0):
		return errors.New("give either the system's command after --, or --connect")
	case (len(q.settings.Inputs) == 0) == (q.inputsFile == ""):
		return errors.New("give either --inputs or --inputs-file")
	case q.copies == 0, q.protocol.timeout <= 0, cmd.Flags().Changed("max-cost") && q.settings.MaxCost == 0:
		return errors.New("--systems, --timeout and --max-cost must be above 0")
	case strings.ContainsAny(q.protocol.reset, "\r\n"):
		return errors.New("the word of --reset must fit on a line")
	}
	return nil
}

// configure completes the settings, and checks the files before the system is started.
func (q *dfaQuery) configure(ctx context.Context, cmd *cobra.Command) (err error) {
	s := q.settings
	s.ResetCost = &q.resetCost
	if cmd.Flags().Changed("extra-states") {
		s.ExtraStates = &q.extraStates
	}
	q.sample.Machine = s.Machine
	q.protocol.verdicts = s.Machine == dfav1.Machine_MACHINE_ACCEPTOR
	sources := append([]string{q.inputsFile}, q.traces...)
	if err := app.CheckStandardInput(append(sources, q.from)...); err != nil {
		return err
	}
	for _, path := range q.outputs {
		if err := app.CheckOutput(path, sources...); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkModelOutputs(q.outputs), q.readInputs(ctx)); err != nil {
		return err
	}
	q.sample.Earlier = sample.FilesWith(s.Inputs)
	if q.from != "" {
		s.Hint, err = loadAutomaton(ctx, q.App, q.from, dotFlags{})
	}
	return err
}

// readInputs leaves the inputs in the settings, without the blanks around them.
func (q *dfaQuery) readInputs(ctx context.Context) error {
	lines := q.settings.Inputs
	if q.inputsFile != "" {
		in, err := files.Open(ctx, q.inputsFile)
		if err != nil {
			return err
		}
		defer in.Close()
		data, err := io.ReadAll(in)
		if err != nil {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
		lines = strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	}
	q.settings.Inputs = nil
	for _, line := range lines {
		switch input := strings.TrimSpace(line); {
		case input == "":
		case input == q.protocol.reset:
			return fmt.Errorf("the input %q is also the word that resets the system: choose another with --reset", input)
		case strings.ContainsAny(input, "\r\n") || !utf8.ValidString(input):
			return fmt.Errorf("the input %q is not one line of UTF-8", input)
		default:
			q.settings.Inputs = append(q.settings.Inputs, input)
		}
	}
	if len(q.settings.Inputs) == 0 {
		return fmt.Errorf("%s: there are no inputs", cmp.Or(q.inputsFile, "--inputs"))
	}
	return nil
}

// openSystems returns the copies of the system, and what ends those that have been opened.
func (q *dfaQuery) openSystems(ctx context.Context, command []string) (systems []client.System, closeAll func(), err error) {
	var opened []*lineSystem
	closeAll = func() {
		var closing sync.WaitGroup
		for _, s := range opened {
			closing.Go(func() { _ = s.close() }) // how it ends no longer matters
		}
		closing.Wait()
	}
	for i := range int(q.copies) * max(len(q.addresses), 1) {
		var s *lineSystem
		if len(command) > 0 {
			s, err = q.protocol.start(ctx, command, i, q.Stderr)
		} else {
			s, err = q.protocol.connect(ctx, q.addresses[i%len(q.addresses)])
		}
		if err != nil {
			return nil, closeAll, err
		}
		opened = append(opened, s)
		systems = append(systems, s)
	}
	return systems, closeAll, nil
}

func (q *dfaQuery) options(ctx context.Context) client.QueryOptions {
	options := client.QueryOptions{
		Study:      q.study,
		OnProgress: q.report,
		OnRefusal: func(r *commonv1.Refusal) error {
			message := r.Message
			if r.OtherPosition != 0 {
				message += fmt.Sprintf(" (%s)", q.index.Place(r.OtherPosition))
			}
			return fmt.Errorf("%s: %s", q.index.Place(r.Position), message)
		},
		OnReconnect: func(error) {
			q.progress.Aside(func() { q.Notef("The connection to the server is lost; trying again.") })
		},
	}
	if len(q.traces) > 0 {
		options.Examples = func(yield func(*dfav1.Examples, error) bool) {
			for _, path := range q.traces {
				for batch, err := range sampleSource(q.App, path, q.sample, sample.FromFile).Batches(ctx, &q.index) {
					if !yield(batch, err) {
						return
					}
				}
			}
		}
	}
	return options
}
