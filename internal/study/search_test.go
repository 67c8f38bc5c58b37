package study_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

// endless is more work than any test waits for.
const endless = 1 << 30

var edsm = &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_EDSM}

// randomLabels is a sample on which no search gets strong trust.
func randomLabels() (examples []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, word := range random.Perm(4000)[:200] {
		examples = append(examples, fmt.Sprintf("%c%b", "+-"[random.IntN(2)], word))
	}
	return examples
}

func startSearch(t *testing.T, c *client.Client, name string, attempts uint32, work uint64) {
	t.Helper()
	_, err := c.StartSearch(t.Context(), &commonv1.StartSearchRequest{Name: name, Attempts: attempts, Work: work, Seed: 7})
	check(t, err)
}

func awaitSearch(t *testing.T, c *client.Client, name string) *commonv1.Search {
	t.Helper()
	for state, err := range c.WatchStudy(t.Context(), name) {
		check(t, err)
		if search := state.Study.Search; search.State != commonv1.SearchState_SEARCH_STATE_RUNNING {
			return search
		}
	}
	return nil
}

func newestModel(t *testing.T, c *client.Client, name string) *dfav1.Model {
	t.Helper()
	state, err := c.StudyAt(t.Context(), name, 0)
	check(t, err)
	return state.Conjecture.(*dfav1.Conjecture).Model
}

func TestASearchHasOneResultHoweverItIsRun(t *testing.T) {
	const attempts, work = 6, 40
	examples := randomLabels()
	alone := serve(t, newPath(t))
	add(t, alone, "hard", edsm, examples...)
	startSearch(t, alone, "hard", attempts, work)
	search := awaitSearch(t, alone, "hard")
	if search.State != commonv1.SearchState_SEARCH_STATE_FINISHED || search.Done != attempts {
		t.Fatalf("got %v", search)
	}
	want := newestModel(t, alone, "hard")

	config := &dfav1.Config{Seed: search.BestSeed, Budget: &dfav1.Budget{Limit: &dfav1.Budget_Work{Work: work}}}
	again, err := alone.DFA().Infer(t.Context(), config, sample(examples...))
	check(t, err)
	if !proto.Equal(again.Model, want) {
		t.Errorf("seed %d does not repeat the result", search.BestSeed)
	}

	// The server that starts the search stops at once, and two others go on.
	path := newPath(t)
	first, err := embedded.Start(embedded.Options{Store: path})
	check(t, err)
	add(t, first.Client, "hard", edsm, examples...)
	startSearch(t, first.Client, "hard", attempts, work)
	check(t, first.Close())
	second, third := serve(t, path), serve(t, path)
	startSearch(t, second, "hard", attempts, work)
	startSearch(t, third, "hard", attempts, work)
	if got := awaitSearch(t, third, "hard"); got.BestSeed != search.BestSeed || !proto.Equal(newestModel(t, second, "hard"), want) {
		t.Errorf("got %v, but alone %v", got, search)
	}
}

func TestAStrongResultEndsTheLaterAttempts(t *testing.T) {
	c := serve(t, newPath(t))
	var examples []string
	for word := range 500 {
		examples = append(examples, fmt.Sprintf("%c%b", "+--"[word%3], word))
	}
	add(t, c, "easy", edsm, examples...)
	startSearch(t, c, "easy", 200, endless)
	if got := awaitSearch(t, c, "easy"); got.State != commonv1.SearchState_SEARCH_STATE_FINISHED || got.Needed != 1 || got.BestSeed != 7 {
		t.Errorf("got %v", got)
	}
}

// Each next search could not finish if the endless attempts kept their workers.
func TestWhatEndsASearchFreesItsWorkers(t *testing.T) {
	c, ctx := serve(t, newPath(t)), t.Context()
	add(t, c, "next", edsm, "+a", "-b")
	for name, test := range map[string]struct {
		end  func(name string) error
		want commonv1.SearchState
	}{
		"cancel": {func(name string) error {
			_, err := c.CancelSearch(ctx, name)
			return err
		}, commonv1.SearchState_SEARCH_STATE_CANCELLED},
		"retract": {func(name string) error {
			_, err := c.Retract(ctx, name, 1)
			return err
		}, commonv1.SearchState_SEARCH_STATE_OUTDATED},
		"add": {func(name string) error {
			add(t, c, name, nil, "+0")
			return nil
		}, commonv1.SearchState_SEARCH_STATE_OUTDATED},
		"delete": {end: func(name string) error { return c.DeleteStudy(ctx, name) }},
	} {
		add(t, c, name, edsm, randomLabels()...)
		startSearch(t, c, name, 50, endless)
		_, err := c.StartSearch(ctx, &commonv1.StartSearchRequest{Name: name})
		wantError(t, err, codes.FailedPrecondition, "cancel that search first")
		startSearch(t, c, "next", 1, 1)
		check(t, test.end(name))
		awaitSearch(t, c, "next")
		if study, _ := c.Study(ctx, name); study.GetSearch().GetState() != test.want {
			t.Errorf("after %s: %v", name, study)
		}
	}
}

func TestWhatCannotBeSearchedIsRefused(t *testing.T) {
	c := serve(t, newPath(t))
	add(t, c, "noisy", &dfav1.Config{Noise: 0.1, Budget: &dfav1.Budget{Limit: &dfav1.Budget_Work{Work: 1}}}, "+a", "-b")
	addLines(t, c, "log", "a line")
	for name, code := range map[string]codes.Code{"noisy": codes.InvalidArgument, "log": codes.FailedPrecondition, "none": codes.NotFound} {
		_, err := c.StartSearch(t.Context(), &commonv1.StartSearchRequest{Name: name})
		wantError(t, err, code, "")
	}
}

func TestAFinishedSearchIsNotRunAgain(t *testing.T) {
	c := serve(t, newPath(t))
	add(t, c, "hard", edsm, randomLabels()...)
	search := func() uint64 {
		startSearch(t, c, "hard", 1, 5)
		return awaitSearch(t, c, "hard").BestRevision
	}
	first := search()
	if again := search(); again != first {
		t.Errorf("the result was revision %d, and is now %d", first, again)
	}
	add(t, c, "hard", nil, "+0")
	if after := search(); after <= first {
		t.Errorf("a new example left the result at revision %d", after)
	}
}

func TestASearchKeepsABetterConjectureFromBeforeIt(t *testing.T) {
	c := serve(t, newPath(t))
	add(t, c, "hard", edsm, randomLabels()...)
	startSearch(t, c, "hard", 2, 100)
	good := awaitSearch(t, c, "hard")
	if good.Unbeaten {
		t.Fatalf("the search is no better than edsm: %v", good)
	}
	want := newestModel(t, c, "hard")
	startSearch(t, c, "hard", 2, 1)
	got := awaitSearch(t, c, "hard")
	if !got.Unbeaten || got.BestRevision != good.BestRevision || !proto.Equal(newestModel(t, c, "hard"), want) {
		t.Errorf("got %v after %v", got, good)
	}
}

func TestAConjectureCountsOnlyTheExamplesThatItWasLearnedFrom(t *testing.T) {
	c := serve(t, newPath(t))
	add(t, c, "small", edsm, "+a", "-b", "+a", "-c")
	_, err := c.Retract(t.Context(), "small", 2)
	check(t, err)
	state, err := c.StudyAt(t.Context(), "small", 0)
	check(t, err)
	if size := state.Conjecture.(*dfav1.Conjecture).GetSampleSize(); size != 3 {
		t.Errorf("got %d examples", size)
	}
}
