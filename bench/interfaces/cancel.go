package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
)

// moments is how many times a job is cancelled, evenly through its run.
const moments = 5

// timeCancelling cancels each learner on its largest input, and times how long
// the server takes to be back at the number of goroutines that it had before.
func (b *bench) timeCancelling(ctx context.Context, features []feature) error {
	harness.Header("Learner", "Input", "Whole run", "Slowest stop")
	for _, f := range features {
		if !strings.Contains(f.name, "learn") {
			continue
		}
		j := f.job(b.inputs(), 10*f.large)
		whole, err := stopwatch(func() error { return j.client(ctx, b.client) })()
		if err != nil {
			return err
		}
		var slowest time.Duration
		for moment := range time.Duration(moments) {
			stop, err := b.cancelAfter(ctx, j, whole*(2*moment+1)/(2*moments))
			if err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			slowest = max(slowest, stop)
		}
		harness.Row("`"+f.name+"`", fmt.Sprint(10*f.large, " ", f.unit), harness.Duration(whole), harness.Duration(slowest))
	}
	return nil
}

func (b *bench) cancelAfter(ctx context.Context, j job, delay time.Duration) (time.Duration, error) {
	time.Sleep(100 * time.Millisecond) // for the last run's goroutines to end
	idle, err := b.goroutines()
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { _ = j.client(ctx, b.client) }() // it ends as cancelled
	time.Sleep(delay)
	cancel()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(time.Millisecond) {
		if count, err := b.goroutines(); err != nil || count <= idle {
			return time.Since(start), err
		}
	}
	return 0, errors.New("a goroutine has leaked")
}

// goroutines reads the server's number of goroutines from its metrics.
func (b *bench) goroutines() (int, error) {
	response, err := http.Get("http://" + b.metrics + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var count string
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if value, found := strings.CutPrefix(lines.Text(), "go_goroutines "); found {
			count = value
		}
	}
	return strconv.Atoi(count)
}
