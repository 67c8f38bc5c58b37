package study

import (
	"cmp"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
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

func TestWatchPrintsAConjecturesTrustIfItHasAny(t *testing.T) {
	for level, want := range map[dfav1.TrustLevel]string{
		dfav1.TrustLevel_TRUST_LEVEL_STRONG:      "symbols, trust strong\n",
		dfav1.TrustLevel_TRUST_LEVEL_WEAK:        "symbols, trust weak\n",
		dfav1.TrustLevel_TRUST_LEVEL_UNSPECIFIED: "symbols\n",
	} {
		var out strings.Builder
		changes := changePrinter{App: app.New(&out, nil)}
		conjecture := &dfav1.Conjecture{Model: &dfav1.Model{States: 1}, Trust: &dfav1.Trust{Level: level}}
		err := changes.print(client.StudyState{Study: &commonv1.Study{Revision: 2}, Conjecture: conjecture})
		if err := cmp.Or(err, changes.Out.Flush()); err != nil || !strings.HasSuffix(out.String(), want) {
			t.Errorf("got %q and %v, want %q", &out, err, want)
		}
	}
}
