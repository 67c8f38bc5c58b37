package study

import (
	"testing"

	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

func TestTheExitCodeSaysHowASearchEnded(t *testing.T) {
	for search, want := range map[*commonv1.Search]int{
		{State: commonv1.SearchState_SEARCH_STATE_FINISHED}:                   0,
		{State: commonv1.SearchState_SEARCH_STATE_CANCELLED, BestRevision: 2}: 0,
		{State: commonv1.SearchState_SEARCH_STATE_CANCELLED}:                  2,
		{State: commonv1.SearchState_SEARCH_STATE_OUTDATED, BestRevision: 2}:  2,
		{State: commonv1.SearchState_SEARCH_STATE_FAILED, PastLimit: true}:    3,
		{State: commonv1.SearchState_SEARCH_STATE_FAILED}:                     4,
	} {
		if code, message := app.Explain(t.Context(), failureOf(search)); code != want {
			t.Errorf("%v: got %d (%s), want %d", search, code, message, want)
		}
	}
}
