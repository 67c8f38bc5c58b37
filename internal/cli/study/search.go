package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// studySearch is the command `study search`.
type studySearch struct {
	*app.App
	request commonv1.StartSearchRequest
	detach  bool
	outputs []string
}

func searchCommand(a *app.App) *cobra.Command {
	s := &studySearch{App: a}
	cmd := &cobra.Command{
		Use:   "search NAME",
		Short: "Search for a better automaton, on every server of the store",
		Long: `Search for a better automaton, on every server of the store.

The search is a number of attempts, each with a seed of its own and the same
work. Better results become the study's conjectures, and one with strong trust
ends the later attempts. The result does not depend on who ran them.

The search outlives this command. Without --server, the command itself runs
attempts for as long as it waits; give it again to go on.`,
		Example: `  conjecture dfa learn hard.train --study hard --algorithm edsm
  conjecture study search hard --attempts 8 --work 10000 -o model.json
  conjecture study search hard --attempts 400 --detach --server lab:7350`,
		Args: app.Takes("NAME"),
		RunE: withClient(a, s.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Uint32Var(&s.request.Attempts, "attempts", 0, "make at most `N` attempts (default 16)")
	flags.Uint64Var(&s.request.Work, "work", 0, "give each `N` units of work (default as for dfa learn --algorithm search)")
	flags.Uint64Var(&s.request.Seed, "seed", 0, "the `NUMBER` that the first attempt's seed is; the others count on")
	flags.BoolVar(&s.detach, "detach", false, "start the search and return")
	flags.StringArrayVarP(&s.outputs, "output", "o", nil, "write the model to `FILE`, as learn does; may be repeated")
	cmd.MarkFlagsMutuallyExclusive("detach", "output")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("attempts") && s.request.Attempts == 0 || flags.Changed("work") && s.request.Work == 0 {
			return errors.New("--attempts and --work must be at least 1")
		}
		for _, path := range s.outputs {
			if err := app.CheckOutput(path); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

func (s *studySearch) run(ctx context.Context, c *client.Client, args []string) error {
	s.request.Name = args[0]
	study, err := c.StartSearch(ctx, &s.request)
	if err != nil {
		return err
	}
	if s.detach {
		if s.Address == "" {
			s.Notef("The attempts wait for `conjecture serve` on this store, or for this command without --detach.")
		}
		return printSearch(s.App, study)
	}
	search, err := s.await(ctx, c, study.Name)
	if ctx.Err() != nil {
		s.Notef("The search is not cancelled: `study show` has its best so far, and `study cancel` ends it.")
	}
	if err != nil {
		return err
	}
	if err := failureOf(search); err != nil {
		return err
	}
	state, err := c.StudyAt(ctx, study.Name, search.BestRevision)
	for i := 0; i < len(s.outputs) && err == nil; i++ {
		err = saveStudyModel(s.App, s.outputs[i], state)
	}
	if err != nil || slices.Contains(s.outputs, "-") {
		return err
	}
	return printStudy(s.App, state)
}

// failureOf returns the error of a search that has ended without a result. One that was
// cancelled has its best so far, as a learner has after Ctrl-C.
func failureOf(search *commonv1.Search) error {
	code := codes.FailedPrecondition
	switch search.GetState() {
	case commonv1.SearchState_SEARCH_STATE_FINISHED:
		return nil
	case commonv1.SearchState_SEARCH_STATE_CANCELLED:
		if search.BestRevision > 0 {
			return nil
		}
	case commonv1.SearchState_SEARCH_STATE_FAILED:
		code = codes.Internal
		if search.PastLimit {
			code = codes.ResourceExhausted
		}
	}
	return status.Errorf(code, "the search has no result: %s", describeSearch(search))
}

// await shows a study's search until it has ended.
func (s *studySearch) await(ctx context.Context, c *client.Client, name string) (*commonv1.Search, error) {
	progress := app.Progress{Stderr: s.Stderr}
	defer progress.Start()()
	for state, err := range c.WatchStudy(ctx, name) {
		search := state.Study.GetSearch()
		if err != nil || search.GetState() != commonv1.SearchState_SEARCH_STATE_RUNNING {
			return search, err
		}
		progress.Show(float64(search.Done)/float64(search.Needed), fmt.Sprintf("%d of %s done", search.Done, app.Counted(search.Needed, "attempt")))
	}
	return nil, ctx.Err()
}

func cancelCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:     "cancel NAME",
		Short:   "End a study's search, and keep its best result so far",
		Example: `  conjecture study cancel hard`,
		Args:    app.Takes("NAME"),
		RunE: withClient(a, func(ctx context.Context, c *client.Client, args []string) error {
			study, err := c.CancelSearch(ctx, args[0])
			if err != nil {
				return err
			}
			return printSearch(a, study)
		}),
	}
}

func printSearch(a *app.App, study *commonv1.Study) error {
	switch {
	case a.JSON:
		return printStudyJSON(a, client.StudyState{Study: study})
	case study.Search == nil:
		a.Printf("Study %q has had no search.\n", study.Name)
	default:
		a.Printf("The search of study %q is %s.\n", study.Name, describeSearch(study.Search))
	}
	return nil
}

func describeSearch(s *commonv1.Search) string {
	causes := map[commonv1.SearchState]string{commonv1.SearchState_SEARCH_STATE_OUTDATED: "the examples have changed"}
	text := app.EnumWord(s.GetState())
	if cause := cmp.Or(s.GetFailure(), causes[s.GetState()]); cause != "" {
		text += " (" + safe.Line(cause) + ")"
	}
	text += fmt.Sprintf(", with %d of %s done", s.GetDone(), app.Counted(s.GetNeeded(), "attempt"))
	if s.GetNeeded() < s.GetAttempts() {
		text += fmt.Sprintf(" and %d no longer needed", s.Attempts-s.Needed)
	}
	return text
}
