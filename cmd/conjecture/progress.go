package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/safe"
)

const (
	progressDelay = 200 * time.Millisecond // between drawings, so a quick job has none
	progressSteps = 1000
	progressText  = 50 // characters
)

// progress is a bar on standard error, which is drawn only on a terminal.
type progress struct {
	stderr *os.File

	mu   sync.Mutex
	poll func() (share float64, what string) // nil while there is nothing to show
	bar  *progressbar.ProgressBar            // nil while none is on the screen
}

// start draws the bar until the returned function is called.
func (p *progress) start() (stop func()) {
	if !term.IsTerminal(int(p.stderr.Fd())) {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(progressDelay); ; p.draw() {
			select {
			case <-ticks:
			case <-done:
				return
			}
		}
	}()
	return func() {
		close(done)
		p.watch(nil)
	}
}

// watch has the bar show what poll returns. A negative share is unknown.
func (p *progress) watch(poll func() (share float64, what string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.poll = poll
	if poll == nil {
		p.erase()
	}
}

// show is watch for a fixed state.
func (p *progress) show(share float64, what string) {
	p.watch(func() (float64, string) { return share, what })
}

// aside lets print write to the terminal while the bar is off it.
func (p *progress) aside(print func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	print()
}

// A bar that cannot be drawn is no reason to fail, so its errors are dropped.

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.poll == nil {
		return
	}
	share, what := p.poll()
	if p.bar != nil && (share < 0) != (p.bar.State().Max < 0) {
		p.erase()
	}
	if p.bar == nil {
		steps := progressSteps
		if share < 0 {
			steps = -1 // a spinner
		}
		p.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(p.stderr), progressbar.OptionSetWidth(16),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set(int(min(max(share, 0)*progressSteps, progressSteps-1)))
	p.bar.Describe(safe.Short(safe.Line(what), progressText))
}
