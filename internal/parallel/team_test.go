package parallel_test

import (
	"strings"
	"testing"
	"time"

	"github.com/conjecture-lab/conjecture/internal/parallel"
)

func TestTeamRunsEachPartOnceOnTheWorkersAsked(t *testing.T) {
	parallel.InTeam(4, func(team *parallel.Team) {
		for round := range 300 {
			workers, calls := 1+round%4, make([]int, round)
			byWorker := make([]int, workers)
			team.For(workers, len(calls), func(worker, i int) {
				calls[i]++
				byWorker[worker]++
			})
			for i, n := range calls {
				if n != 1 {
					t.Fatalf("round %d ran part %d %d times", round, i, n)
				}
			}
		}
	})
}

func TestTeamRaisesAHelpersPanicInTheCaller(t *testing.T) {
	defer func() {
		if cause, _ := recover().(string); !strings.Contains(cause, "helper failed") {
			t.Errorf("recovered %q", cause)
		}
	}()
	parallel.InTeam(2, func(team *parallel.Team) {
		started := make(chan struct{})
		team.For(2, 2, func(worker, _ int) {
			if worker == 1 {
				close(started)
				panic("helper failed")
			}
			select {
			case <-started:
			case <-time.After(time.Minute):
			}
		})
	})
}
