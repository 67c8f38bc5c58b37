package dfa

// With --detach, `dfa learn` stores its files and then does what `study search --detach` does.

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// detachFlags ask for a search that outlives the command.
type detachFlags struct {
	on       bool
	attempts uint32
}

func (d *detachFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&d.on, "detach", false, "with --study: store the examples, start a search as study search does, and return")
	cmd.Flags().Uint32Var(&d.attempts, "attempts", 0, "with --detach: make at most `N` attempts, each with the given --work (default 16)")
}

// configureDetach has the feed start a search in place of learning, if that is wanted.
func (l *dfaLearn) configureDetach(cmd *cobra.Command) error {
	if err := l.checkDetach(cmd); err != nil || !l.detach.on {
		return err
	}
	request := &commonv1.StartSearchRequest{Name: l.feed.Study, Attempts: l.detach.attempts, Work: l.work, Seed: l.config.Seed}
	// Work and seed are the search's, so the next search of the study may have others.
	l.config.Budget = nil
	l.config.Seed = 0
	l.feed.StoreOnly = true
	l.feed.Finish = func(*dfav1.Conjecture) error { return l.startSearch(cmd.Context(), request) }
	return nil
}

func (l *dfaLearn) checkDetach(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case !l.detach.on && given("attempts"):
		return errors.New("--attempts needs --detach; `conjecture study search NAME --attempts N` waits for the result")
	case !l.detach.on:
		return nil
	case l.feed.Study == "":
		return errors.New("--detach needs --study NAME, which keeps the search and its result")
	case given("attempts") && l.detach.attempts == 0, given("work") && l.work == 0:
		return errors.New("--attempts and --work must be at least 1")
	case given("budget"):
		return errors.New("--detach takes --work and --attempts in place of --budget, so that the result can be repeated")
	case given("output"):
		return errors.New("--detach returns before there is a model: `conjecture study show NAME -o FILE` writes it later")
	}
	for _, flag := range []string{"noise", "follow", "every", "plot", "trace"} {
		if given(flag) {
			return fmt.Errorf("--detach does not go with --%s", flag)
		}
	}
	return nil
}

func (l *dfaLearn) startSearch(ctx context.Context, request *commonv1.StartSearchRequest) error {
	study, err := l.Client.StartSearch(ctx, request)
	if err != nil {
		return err
	}
	search := study.GetSearch()
	if l.Address == "" && search.GetState() == commonv1.SearchState_SEARCH_STATE_RUNNING {
		l.Notef("The attempts wait for `conjecture serve` on this store, or for `conjecture study search NAME --attempts %d --work %d --seed %d`.",
			search.Attempts, search.Work, search.Seed)
	}
	if l.JSON {
		return l.PrintJSON(map[string]app.ProtoJSON{"study": {Message: study}})
	}
	l.Printf("The search of study %q is %s, with %s. `study watch` follows it, and `study show` has its best so far.\n",
		study.Name, app.EnumWord(search.GetState()), app.Counted(search.GetAttempts(), "attempt"))
	return nil
}
