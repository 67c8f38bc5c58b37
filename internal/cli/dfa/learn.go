package dfa

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/cli/feed"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

type dfaFeed = feed.Feed[*dfav1.Examples, *dfav1.Conjecture]

// dfaLearn is the command `dfa learn`.
type dfaLearn struct {
	*app.App
	feed                 dfaFeed
	sample               sampleFlags
	positives, negatives []string
	config               *dfav1.Config
	order                orderFlags
	picture              pictureFlags
	detach               detachFlags
	budget               time.Duration
	work                 uint64
}

func learnCommand(a *app.App) *cobra.Command {
	l := &dfaLearn{App: a, config: new(dfav1.Config)}
	cmd := &cobra.Command{
		Use:   "learn FILE...",
		Short: "Learn an automaton from labelled words",
		Long: `Learn an automaton from labelled words.

A file's format follows its extension: .train, .test and .dat are Abbadingo;
.csv, .tsv, .jsonl and .fasta are what they say; .txt and standard input have
a sign and then the symbols on each line, as in "+ open read close".`,
		Example: `  conjecture dfa learn traces.txt -o model.json -o model.svg
  conjecture dfa learn sparse.train --budget 30s
  conjecture dfa learn --positive good.txt --negative bad.txt
  conjecture dfa learn events.csv --machine mealy
  tail -f traces.txt | conjecture dfa learn - --follow`,
		RunE: l.run,
	}
	flags, c := cmd.Flags(), l.config
	flags.SortFlags = false
	flags.StringArrayVarP(&l.feed.Outputs, "output", "o", nil, "write the model to `FILE`.json, .dot, .gv or .svg; may be repeated")
	l.picture.addFlags(cmd)
	app.EnumFlag(cmd, &c.Algorithm, "algorithm", "the learner (default auto, or search if there is a budget)")
	app.EnumFlag(cmd, &c.Machine, "machine", "what the examples show (default acceptor)")
	flags.DurationVar(&l.budget, "budget", 0, "work for at most this much `TIME`, such as 30s")
	flags.Uint64Var(&l.work, "work", 0, "do at most `N` units of work, with the same result on any machine")
	flags.Float64Var(&c.Noise, "noise", 0, "tolerate this `RATE` of wrong labels, such as 0.05")
	flags.Uint64Var(&c.Seed, "seed", 0, "the `NUMBER` that random choices follow")
	flags.Uint32Var(&c.K, "k", 0, "for k-testable: the window's `LENGTH`, if not the learner's choice")
	l.order.add(cmd)
	app.EnumFlag(cmd, &c.Block, "block", "for rpni-quotient, the admissible block to merge into")
	flags.BoolVar(&c.Complete, "complete", false, "add the rejecting sink, so that no transition is missing")
	flags.BoolVar(&c.Trace, "trace", false, "print the merges and promotions behind the result")
	l.feed.AddFlags(cmd)
	l.detach.add(cmd)
	flags.StringArrayVar(&l.positives, "positive", nil, "a `FILE` of words to accept, with no labels")
	flags.StringArrayVar(&l.negatives, "negative", nil, "a `FILE` of words to reject, with no labels")
	l.sample.addFlags(cmd)
	return cmd
}

func (l *dfaLearn) run(cmd *cobra.Command, paths []string) error {
	if len(paths)+len(l.positives)+len(l.negatives) == 0 && l.feed.Study == "" {
		return app.UsageError(cmd, errors.New("missing FILE"))
	}
	if err := l.configure(cmd); err != nil {
		return err
	}
	f := &l.feed
	var stored dfav1.Config
	if err := feed.StudyConfig(cmd.Context(), l.App, f.Study, &stored); err != nil {
		return err
	}
	l.sample.Machine = cmp.Or(l.config.Machine, stored.Machine)
	alphabet, err := l.studyAlphabet(cmd.Context())
	if err != nil {
		return err
	}
	l.sample.Earlier = sample.FilesWith(alphabet)
	for labels, paths := range [][]string{sample.FromFile: paths, sample.AllPositive: l.positives, sample.AllNegative: l.negatives} {
		for _, path := range paths {
			f.Sources = append(f.Sources, sampleSource(l.App, path, l.sample, sample.Labels(labels)))
		}
	}
	f.Open = l.open
	f.Follow = l.follow
	f.Finish = l.finish
	f.Size = func(c *dfav1.Conjecture) int { return int(c.GetModel().GetStates()) }
	f.Unit = "states"
	f.Advice = map[string]string{"CONTRADICTION": "; if labels can be wrong, say how often with --noise RATE"}
	if err := l.configureDetach(cmd); err != nil {
		return err
	}
	return f.Run(cmd.Context(), l.App)
}

// studyAlphabet returns the symbols of the study's newest conjecture, if there is one.
func (l *dfaLearn) studyAlphabet(ctx context.Context) ([]string, error) {
	if l.feed.Study == "" {
		return nil, nil
	}
	c, err := l.Connect()
	if err != nil {
		return nil, err
	}
	state, err := c.StudyAt(ctx, l.feed.Study, 0)
	if status.Code(err) == codes.NotFound {
		return nil, nil
	}
	newest, _ := state.Conjecture.(*dfav1.Conjecture)
	return newest.GetModel().GetAlphabet(), err
}

// configure checks the flags that the service does not see as they were given.
func (l *dfaLearn) configure(cmd *cobra.Command) (err error) {
	l.config.Order, err = l.order.message(l.config.Seed)
	if err != nil {
		return err
	}
	switch timed, worked := cmd.Flags().Changed("budget"), cmd.Flags().Changed("work"); {
	case timed && worked:
		return errors.New("give --budget or --work, not both")
	case timed:
		l.config.Budget = &dfav1.Budget{Limit: &dfav1.Budget_Time{Time: durationpb.New(l.budget)}}
	case worked:
		l.config.Budget = &dfav1.Budget{Limit: &dfav1.Budget_Work{Work: l.work}}
	}
	if len(l.negatives) > 0 && !l.config.Machine.IsAcceptor() {
		return errors.New("a machine with outputs has no negative examples: leave out --negative")
	}
	return cmp.Or(checkModelOutputs(l.feed.Outputs), l.picture.check(l.feed.Outputs))
}

func (l *dfaLearn) open(ctx context.Context, options client.DFAOptions) (*client.Stream[*dfav1.Examples, *dfav1.Conjecture], error) {
	c, err := l.Connect()
	if err != nil {
		return nil, err
	}
	stream, err := c.DFA().Learn(ctx, l.config, options)
	if err != nil {
		return nil, err
	}
	return stream.Stream, nil
}

// follow prints a conjecture, and keeps the model's files up to date.
func (l *dfaLearn) follow(c *dfav1.Conjecture) error {
	for _, path := range l.feed.Outputs {
		// A picture waits for the end: an early guess may be too large to draw.
		if path != "-" && !isPicture(path) {
			if err := SaveAutomaton(l.App, path, c.Model); err != nil {
				return err
			}
		}
	}
	line := l.feed.Headline(c.Revision) + ": " + DescribeAutomaton(c.Model)
	switch {
	case slices.Contains(l.feed.Outputs, "-"): // standard output is the model's alone
		l.Notef("%s", line)
	case l.JSON:
		return l.PrintJSON(c)
	default:
		l.Printf("%s\n", line)
	}
	return nil
}

// finish keeps as much of the result as it can, even if one file fails.
func (l *dfaLearn) finish(c *dfav1.Conjecture) (err error) {
	noteUnusedOrder(l.App, l.config.Order, c.Model)
	l.noteMarks(c.Model.Alphabet)
	l.noteLookalikes(c.Model.Alphabet)
	l.noteLookalikes(c.Model.OutputAlphabet)
	for _, path := range l.feed.Outputs {
		err = cmp.Or(err, l.picture.save(l.App, path, c.Model))
	}
	switch {
	case slices.Contains(l.feed.Outputs, "-"), l.JSON && l.feed.Following():
	case l.JSON:
		err = cmp.Or(err, l.PrintJSON(c))
	default:
		if l.feed.Following() {
			l.Printf("\n")
		}
		PrintDFAConjecture(l.App, c, l.feed.Place)
	}
	err = cmp.Or(err, l.Out.Flush())
	if err == nil {
		l.advise(c)
	}
	return err
}

// noteMarks points out a symbol that was probably meant for the empty word.
func (l *dfaLearn) noteMarks(alphabet []string) {
	greek := slices.DeleteFunc(slices.Clone(alphabet), func(name string) bool {
		return !strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(unicode.Greek, r) })
	})
	if len(greek) == 1 && slices.Contains([]string{"ε", "ϵ", "λ"}, greek[0]) {
		l.Notef("%s counts as a symbol. For the empty word, write nothing.", greek[0])
	}
}

// noteLookalikes points out two names that were probably meant to be one.
func (l *dfaLearn) noteLookalikes(names []string) {
	seen := make(map[string]string, len(names))
	for _, name := range names {
		key := norm.NFKC.String(name)
		if utf8.RuneCountInString(key) > 2 { // a and A are often meant to differ
			key = strings.ToLower(strings.TrimSuffix(key, "."))
		}
		if other, taken := seen[key]; taken {
			l.Notef("%+q and %+q look alike, but count as different.", other, name)
			return
		}
		seen[key] = name
	}
}

// manySymbols is more than a set of events usually has.
const manySymbols = 30

// advise says what to try next.
func (l *dfaLearn) advise(c *dfav1.Conjecture) {
	if !isPrintable(c.Model) && len(l.feed.Outputs) == 0 && !l.JSON {
		l.Notef(tooLargeToPrint)
	}
	if l.config.Trace && len(c.Trace) == 0 && c.Algorithm != dfav1.Algorithm_ALGORITHM_RPNI && c.Algorithm != dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT {
		l.Notef("This result has no trace: choose --algorithm rpni or edsm for one.")
	}
	if c.GetRevision().GetExamples() < l.feed.Stream.Acknowledged() {
		return // the trust knows nothing of the later examples
	}
	if c.GetTrust().GetLevel() != dfav1.TrustLevel_TRUST_LEVEL_WEAK {
		return
	}
	symbols := len(c.Model.GetAlphabet())
	if symbols > manySymbols && uint64(2*symbols) > c.GetSampleSize() {
		l.Notef("There are almost as many symbols as examples. If the words are text, read them with --split chars.")
	}
	searched := l.config.Budget != nil || l.config.Noise > 0 || c.GetGuarantee().GetMinimum() ||
		len(c.GetModel().GetStopCounts()) > 0 || // only the learners of positives count, and they gain nothing by a budget
		slices.Contains([]dfav1.Algorithm{dfav1.Algorithm_ALGORITHM_SEARCH, dfav1.Algorithm_ALGORITHM_EXACT}, l.config.Algorithm)
	if !searched {
		l.Notef("The result looks weak: add examples, or search longer with --budget 30s.")
	}
}
