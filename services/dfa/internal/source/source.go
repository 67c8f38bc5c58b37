// Package source lists the sources of candidates that go beyond state merging,
// and shares the work among them. It does not choose among the candidates.
package source

import (
	"math"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/classes"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/mealy"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// Job is one run of the sources. Its functions are called in Run's goroutine.
type Job struct {
	Sample *sample.Snapshot
	Best   *automaton.Automaton // the best result so far, or nil
	Strong bool                 // Best needs no more than polishing
	Seed   uint64
	// Merge learns from a sample over classes of symbols. It returns nil if the meter stops it.
	Merge func(*work.Meter, *sample.Snapshot) *automaton.Automaton
	// Offer takes a candidate.
	Offer func(score.Candidate)
}

// The default work is so many steps for each labelled word or each step of a trace, up to a limit.
const (
	stepsPerWord = 200_000
	manyWords    = 400 // fewer get less each, so that a small sample is answered at once
	usualLength  = 25  // longer words get more in proportion
	stepsPerStep = 8000
	mostSteps    = 800_000_000
)

// Work returns the steps that Run should get by default. It often needs far fewer.
func Work(examples *sample.Snapshot) int64 {
	if examples.Kind() == automaton.Mealy && !onlyLastOutputs(examples) || mealy.Long(examples) {
		return min(stepsPerStep*int64(examples.Prefixes()), mostSteps)
	}
	words := float64(examples.Len())
	length := max(float64(examples.Prefixes())/(words+1)/usualLength, 1)
	return int64(min(stepsPerWord*words*length*min(math.Sqrt(words/manyWords), 1), mostSteps))
}

// Early reports whether the sources should run before state merging, which is
// slow and wrong on a few long traces.
func Early(examples *sample.Snapshot) bool { return mealy.Long(examples) }

// Run offers the candidates of each source that suits the sample.
func Run(m *work.Meter, job Job) {
	if c := corpus.New(job.Sample); c != nil {
		newWordSearch(m, job, c).run()
		return
	}
	if onlyLastOutputs(job.Sample) {
		Run(m, asMoore(job))
		return
	}
	if !mealy.Long(job.Sample) {
		for _, a := range mergeClasses(m, job, m.Left()/5) {
			job.Offer(score.Candidate{Automaton: a})
		}
	}
	m.Stage("merging states on likely transitions")
	if c := mealy.Learn(m, job.Sample, job.Seed); c.Automaton != nil {
		job.Offer(c)
	}
}

// mergeClasses merges states over each likely partition of the alphabet.
func mergeClasses(m *work.Meter, job Job, steps int64) (merged []*automaton.Automaton) {
	m.Stage("symbol classes")
	all := m.Part(steps)
	defer m.Join(all)
	for _, partition := range classes.Find(all, job.Sample) {
		if !all.Spend(2 * job.Sample.Prefixes()) {
			break
		}
		projection := partition.Project(job.Sample)
		if projection == nil {
			continue
		}
		part := all.Part(all.Left() / 2)
		if a := job.Merge(part, projection); a != nil && (job.Best == nil || a.States() <= job.Best.States()) {
			merged = append(merged, partition.Lift(a, job.Sample.Alphabet()))
		}
		all.Join(part)
	}
	return merged
}
