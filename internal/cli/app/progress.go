package app

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/conjecture-lab/conjecture/client/format/safe"
)

const (
	progressDelay = 200 * time.Millisecond // between drawings, so a quick job has none
	progressSteps = 1000
	progressText  = 50 // characters
)

// Progress is a bar on standard error, which is drawn only on a terminal.
type Progress struct {
	Stderr *os.File

	mu   sync.Mutex
	poll func() (share float64, what string) // nil while there is nothing to show
	bar  *progressbar.ProgressBar            // nil while none is on the screen
}

// Start draws the bar until the returned function is called.
func (p *Progress) Start() (stop func()) {
	if !term.IsTerminal(int(p.Stderr.Fd())) {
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
		p.Watch(nil)
	}
}

// Watch has the bar show what poll returns. A negative share is unknown.
func (p *Progress) Watch(poll func() (share float64, what string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.poll = poll
	if poll == nil {
		p.erase()
	}
}

// Show is Watch for a fixed state.
func (p *Progress) Show(share float64, what string) {
	p.Watch(func() (float64, string) { return share, what })
}

// Aside lets print write to the terminal while the bar is off it.
func (p *Progress) Aside(print func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	print()
}

// A bar that cannot be drawn is no reason to fail, so its errors are dropped.

func (p *Progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

func (p *Progress) draw() {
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
		p.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(p.Stderr), progressbar.OptionSetWidth(16),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set(int(min(max(share, 0)*progressSteps, progressSteps-1)))
	p.bar.Describe(safe.Short(safe.Line(what), progressText))
}
