package study

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/stream"
)

func TestALimitCountsOnlyWhereTheSearchWasAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &Worker{manager: stream.NewManager(limits.Default(), nil, slog.New(slog.DiscardHandler))}
		study := &store.Study{ID: 1, Search: store.Search{ID: 20}}
		tooLarge := fault.Limitf("too large")
		for _, test := range []struct {
			asked int64
			want  error
		}{{0, store.ErrBusy}, {19, store.ErrBusy}, {20, tooLarge}} {
			w.asked.Store(study.ID, test.asked)
			if got := w.refuse(t.Context(), study, tooLarge); !errors.Is(got, test.want) {
				t.Errorf("asked for search %d: got %v, want %v", test.asked, got, test.want)
			}
		}
	})
}
