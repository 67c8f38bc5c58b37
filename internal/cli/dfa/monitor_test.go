package dfa

import (
	"testing"
	"time"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func TestSilenceMovesTheClockOnFromTheLatestEvent(t *testing.T) {
	for _, c := range []struct {
		times []float64
		want  float64
	}{{[]float64{500, 700, 600}, 703}, {nil, 5}} {
		var clock streamClock
		tick := new(dfav1.MonitorRequest)
		clock.stamp(tick, time.Second)
		if tick.Now != nil {
			t.Errorf("the clock runs before the first event: %v", *tick.Now)
		}
		clock.stamp(&dfav1.MonitorRequest{Events: &dfav1.Events{Times: c.times}}, time.Second)
		clock.stamp(tick, 3*time.Second)
		if tick.GetNow() != c.want {
			t.Errorf("after %v: got %v, want %v", c.times, tick.GetNow(), c.want)
		}
	}
}
