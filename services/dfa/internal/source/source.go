// Package source lists the sources of candidates that go beyond state merging,
// and runs them in order. It does not choose among the candidates.
package source

import (
	"context"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Candidate is a minimal, trim machine that agrees with the sample.
type Candidate struct {
	Automaton   *automaton.Automaton
	Source      string
	Description string  // the language in words, if patterns define it
	Bits        float64 // the length of the source's own description of the machine
}

// Job is one run of the sources. Its functions are called in Run's goroutine.
type Job struct {
	Sample *sample.Snapshot
	Best   *automaton.Automaton // the result of state merging, or nil
	Seed   uint64
	// Effort multiplies the default amount of work, which follows the sample's size.
	Effort float64
	// Merge learns from a sample that a source has rewritten.
	Merge func(context.Context, *sample.Snapshot) (*automaton.Automaton, error)
	// Spend records work, in the steps of package anytime, and reports whether to go on.
	Spend func(steps uint64, stage string) bool
	// Offer takes a candidate, and reports whether no more are needed.
	Offer func(Candidate) bool
}

// Early reports whether the sources should run before state merging, which is
// slow and wrong on a few long traces.
func Early(*sample.Snapshot) bool { return false }

// Run offers the candidates of each source that suits the sample.
func Run(ctx context.Context, _ Job) error { return ctx.Err() }
