package pattern

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/cli/feed"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

type patternFeed = feed.Feed[*patternv1.Examples, client.PatternConjecture]

// patternLearn is the command `pattern learn`.
type patternLearn struct {
	*app.App
	feed      patternFeed
	text      textFlags
	negatives []string
	from      string
	rounds    uint32
	config    *patternv1.Config
	ids       sync.Map                          // of FASTA sequences, by their places
	records   atomic.Pointer[patternv1.Records] // how the files are read
	shown     *patternv1.Model                  // the last model of a followed stream
}

func learnCommand(a *app.App) *cobra.Command {
	l := &patternLearn{App: a, config: new(patternv1.Config)}
	cmd := &cobra.Command{
		Use:   "learn FILE...",
		Short: "Learn the patterns of lines of text",
		Long: `Learn the patterns of lines of text: a log, file names, identifiers, sequences.

By default the patterns are the templates that a reader would see. With
--max-patterns K they are a minimal union of at most K patterns, with its
guarantees. In a pattern, <*> is any string, <+> a non-empty one, and <+3> one
of at least three symbols.`,
		Example: `  conjecture pattern learn server.log -o model.json
  ls photos | conjecture pattern learn - --max-patterns 1
  conjecture pattern learn today.log --from model.json --negative alarms.log
  tail -f server.log | conjecture pattern learn - --follow`,
		RunE: l.run,
	}
	flags, c := cmd.Flags(), l.config
	flags.SortFlags = false
	flags.StringArrayVarP(&l.feed.Outputs, "output", "o", nil, "write the model to `FILE`, as JSON")
	flags.Uint32Var(&c.MaxPatterns, "max-patterns", 0, "find a minimal union of at most `K` patterns")
	app.EnumFlag(cmd, &c.Variables, "variables", "the kinds of variable (default mixed)")
	app.EnumFlag(cmd, &c.Unit, "unit", "the symbols of a line (default char)")
	flags.Uint32Var(&c.Cap, "cap", 0, "generalise as far as it takes to stay within `N` patterns")
	flags.StringVar(&l.from, "from", "", "start from the saved or edited `MODEL`, whose patterns stay pinned")
	flags.StringArrayVar(&l.negatives, "negative", nil, "a `FILE` of lines that no pattern may match")
	flags.Float64Var(&c.Support, "support", 0, "with K: cover at least this `SHARE` of the lines, and name the others (default 1)")
	flags.Uint64Var(&c.Seed, "seed", 0, "the `NUMBER` that random choices follow")
	flags.Uint32Var(&l.rounds, "repair-rounds", 0, "with K: try up to `N` other covers for a smaller one (default 128)")
	l.feed.AddFlags(cmd)
	l.text.addFlags(cmd)
	return cmd
}

func (l *patternLearn) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 && len(l.negatives) == 0 && l.feed.Study == "" {
		return app.UsageError(cmd, errors.New("missing FILE"))
	}
	if err := l.configure(cmd, paths); err != nil {
		return err
	}
	hinted := map[string]bool{} // a study has a file read more than once
	l.text.Hint = func(message string) {
		if !hinted[message] {
			hinted[message] = true
			l.Notef("%s", message)
		}
	}
	l.text.Records = l.config.Pinned.GetRecords()
	l.text.OnRecords = l.records.Store
	if l.config.Support != 0 {
		l.text.OnID = func(place text.Place, id string) { l.ids.Store(place.String(), id) }
	}
	for _, path := range paths {
		l.feed.Sources = append(l.feed.Sources, l.text.source(path, false))
	}
	// Negatives go first, so that they hold throughout a stream that never ends.
	for i, path := range l.negatives {
		l.feed.Sources = slices.Insert(l.feed.Sources, i, l.text.source(path, true))
	}
	l.feed.Open = l.open
	l.feed.Follow = l.follow
	l.feed.Finish = l.finish
	l.feed.Unit = "patterns"
	l.feed.Size = func(c client.PatternConjecture) int { return len(c.GetModel().GetPatterns()) }
	return l.feed.Run(cmd.Context(), l.App)
}

func (l *patternLearn) configure(cmd *cobra.Command, paths []string) (err error) {
	for name, value := range map[string]uint32{"max-patterns": l.config.MaxPatterns, "cap": l.config.Cap} {
		if cmd.Flags().Changed(name) && value == 0 {
			return fmt.Errorf("--%s must be at least 1", name)
		}
	}
	if cmd.Flags().Changed("support") && l.config.Support == 0 {
		return errors.New("--support must be above 0")
	}
	if cmd.Flags().Changed("repair-rounds") {
		l.config.RepairRounds = &l.rounds
	}
	if l.from == "" {
		return nil
	}
	if err := app.CheckStandardInput(slices.Concat(paths, l.negatives, []string{l.from})...); err != nil {
		return err
	}
	l.config.Pinned, err = loadPatterns(cmd.Context(), l.from)
	return err
}

func (l *patternLearn) open(ctx context.Context, options client.PatternOptions) (*client.Stream[*patternv1.Examples, client.PatternConjecture], error) {
	c, err := l.Connect()
	if err != nil {
		return nil, err
	}
	stream, err := c.Patterns().Learn(ctx, l.config, options)
	if err != nil {
		return nil, err
	}
	return stream.Stream, nil
}

// addRecords notes in a model how its files were read, so that other commands read theirs alike.
func (l *patternLearn) addRecords(model *patternv1.Model) {
	const versionWithRecords = 2
	if records := l.records.Load(); records != nil && model != nil {
		model.Records = records
		model.Version = max(model.Version, versionWithRecords)
	}
}

// follow prints what a conjecture changes, and keeps the model's files up to date.
func (l *patternLearn) follow(c client.PatternConjecture) error {
	l.addRecords(c.Model)
	for _, path := range l.feed.Outputs {
		if path != "-" {
			if err := SavePatterns(l.App, path, c.Model); err != nil {
				return err
			}
		}
	}
	if l.JSON {
		return printPatternJSON(l.App, c, true, c.GetRevision().GetCause() == commonv1.Cause_CAUSE_FLUSHED)
	}
	l.Printf("%s: %s\n", l.feed.Headline(c.Revision), app.Counted(len(c.Model.Patterns), "pattern"))
	printChanges(l.App, l.shown, c.Model)
	l.shown = c.Model
	return nil
}

// finish keeps as much of the result as it can, even if one file fails.
func (l *patternLearn) finish(c client.PatternConjecture) (err error) {
	l.addRecords(c.GetModel())
	for _, path := range l.feed.Outputs {
		err = cmp.Or(err, SavePatterns(l.App, path, c.Model))
	}
	switch {
	case slices.Contains(l.feed.Outputs, "-"), l.JSON && l.feed.Following():
	case l.JSON:
		err = cmp.Or(err, printPatternJSON(l.App, c, false, true))
	default:
		if l.feed.Following() {
			l.Printf("\n")
		}
		PrintPatternConjecture(l.App, c)
		l.printStrays(c.GetStrays())
	}
	return err
}

// printStrays names the lines that --support has left uncovered.
func (l *patternLearn) printStrays(strays []*patternv1.Stray) {
	const shownStrays, shownCharacters = 20, 40
	if len(strays) == 0 {
		return
	}
	l.Printf("\nLeft uncovered: %s\n", app.Counted(len(strays), "line"))
	for _, stray := range strays[:min(len(strays), shownStrays)] {
		place := l.feed.Place(stray.Position)
		if id, found := l.ids.Load(place); found {
			place = fmt.Sprintf("%s (%s)", place, id)
		}
		l.Printf("  %s: %s\n", safe.Line(place), safe.Line(safe.Short(string(stray.Line), shownCharacters)))
	}
	if len(strays) > shownStrays {
		l.Printf("  and %d more, which --json lists\n", len(strays)-shownStrays)
	}
}
