package anytime

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkEndsARun(t *testing.T) {
	for _, test := range []struct {
		budget Budget
		units  uint64
	}{{Budget{Work: 3}, 3}, {Budget{}, DefaultWork}, {Budget{Work: 5, Time: time.Hour}, 5}} {
		_, meter, cancel := Start(context.Background(), Options{Budget: test.budget})
		defer cancel()
		meter.Spend(test.units*StepsPerUnit-1, "")
		if meter.Done() {
			t.Errorf("%+v: done a step early", test.budget)
		}
		meter.Spend(1, "")
		if !meter.Done() || meter.Fraction() != 1 {
			t.Errorf("%+v: done %v at fraction %v", test.budget, meter.Done(), meter.Fraction())
		}
	}
}

func TestTimeEndsARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reports []Progress
		ctx, meter, cancel := Start(context.Background(), Options{
			Budget:   Budget{Time: 4 * time.Second},
			Progress: func(p Progress) { reports = append(reports, p) },
		})
		defer cancel()
		time.Sleep(time.Second)
		meter.Spend(2*DefaultWork*StepsPerUnit, "first")
		meter.Spend(1, "too soon after the first")
		if want := (Progress{2 * DefaultWork, 0.25, "first"}); meter.Done() || len(reports) != 1 || reports[0] != want {
			t.Errorf("done %v with reports %+v, want only %+v", meter.Done(), reports, want)
		}
		<-ctx.Done()
		if !meter.Done() {
			t.Error("not done at the deadline")
		}
	})
}
