package study

import (
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

func TestWatchPrintsEachStepOfASearchOnceWithItsOwnTime(t *testing.T) {
	var out strings.Builder
	changes := changePrinter{App: app.New(&out, nil)}
	for _, done := range []uint32{0, 0, 1, 1} {
		search := &commonv1.Search{State: commonv1.SearchState_SEARCH_STATE_RUNNING, Attempts: 2, Needed: 2, Done: done}
		if err := changes.print(client.StudyState{Study: &commonv1.Study{Search: search}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := changes.Out.Flush(); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	const date = len("2006-01-02")
	if len(lines) != 2 || lines[0][:date] == lines[1][:date] {
		t.Errorf("got %q", lines)
	}
}
