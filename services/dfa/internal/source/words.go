package source

import (
	"math"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/anneal"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/checksum"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/patterns"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

// wordSearch runs the sources for a sample of labelled words.
type wordSearch struct {
	Job
	meter    *work.Meter
	steps    int64 // in all
	corpus   *corpus.Corpus
	patterns *patterns.Search
	annealer *anneal.Annealer
	// The best table so far, its bits with those of the labels, and whether it has them all right.
	table *table.Table
	bits  float64
	exact bool
}

func newWordSearch(m *work.Meter, job Job, c *corpus.Corpus) *wordSearch {
	return &wordSearch{
		Job: job, meter: m, steps: min(m.Left(), math.MaxInt64/100), corpus: c,
		patterns: patterns.New(c, job.Seed), annealer: anneal.New(c, job.Seed), bits: math.Inf(1),
	}
}

// spend runs tasks side by side, each with a percentage of all the steps.
func (s *wordSearch) spend(stage string, percent int64, tasks ...func(*work.Meter)) {
	s.meter.Stage(stage)
	steps := min(s.steps*percent/100, s.meter.Left()/int64(len(tasks)))
	var parts []*work.Meter
	var calls []func()
	for _, task := range tasks {
		part := s.meter.Part(steps)
		parts = append(parts, part)
		calls = append(calls, func() { task(part) })
	}
	parallel.Do(calls...)
	s.meter.Join(parts...)
}

func (s *wordSearch) run() {
	s.consider(table.Constant(s.corpus.Symbols(), 0))
	if s.Best != nil {
		s.considerMachine(s.Best)
	}
	if !s.Strong {
		s.search()
	}
	s.shrink()
}

func (s *wordSearch) search() {
	s.spend("checksums", 5, func(m *work.Meter) { s.consider(checksum.Find(m, s.corpus)) })
	s.spend("patterns", 15, s.patterns.Run)
	if s.patterns.Settled() && s.patterns.Bits() < s.corpus.LabelBits()/8 {
		return
	}
	for _, a := range mergeClasses(s.meter, s.Job, s.steps/10) {
		if !s.considerMachine(a) {
			s.Offer(score.Candidate{Automaton: a})
		}
	}
	for round := range 3 {
		before := min(s.bits, s.patterns.Bits())
		if s.patterns.Bits() < s.bits {
			s.consider(s.patterns.Tree().Table)
		}
		s.spend("patterns and local search", 5<<min(round, 1), s.patterns.Run, s.fit)
		after := min(s.bits, s.patterns.Bits())
		solved := s.exact && s.bits == after || s.patterns.Settled() && s.patterns.Bits() == after
		if solved && after > before-1 || after > 0.95*s.corpus.LabelBits() {
			return
		}
	}
}

// fit anneals the best table, and new ones, in turn.
func (s *wordSearch) fit(m *work.Meter) {
	for run, stalled := 0, 0; !m.Done() && (!s.exact || stalled < 4); run++ {
		var start *table.Table
		if run%3 == 0 && s.table.States() <= anneal.MaxStates {
			start = s.table
		}
		stalled++
		if t, bits := s.annealer.Fit(m, start); bits < s.bits-1 {
			s.keep(t, bits)
			stalled = 0
		}
	}
}

func (s *wordSearch) keep(t *table.Table, bits float64) {
	s.table = t
	s.bits = bits
	s.exact = t.Errors(s.corpus) == 0
}

// consider keeps a table, which may be nil, if it is the best.
func (s *wordSearch) consider(t *table.Table) {
	if t == nil {
		return
	}
	if bits := t.Bits(&s.corpus.Alphabet) + t.LabelBits(s.corpus); bits < s.bits {
		s.keep(t, bits)
	}
}

// considerMachine reports whether the machine is small enough to be annealed.
func (s *wordSearch) considerMachine(a *automaton.Automaton) bool {
	t := table.From(a, &s.corpus.Alphabet, anneal.MaxStates)
	s.consider(t)
	return t != nil
}

// shrink narrows the rarest class of the best tree and then of the best table, and offers both.
func (s *wordSearch) shrink() {
	shares := table.NewShares(table.NewLengths(s.corpus))
	best := s.table
	least := best.Bits(&s.corpus.Alphabet) + shares.Bits(best, s.corpus)
	if !s.Strong && s.patterns.Bits() < min(2*s.bits, s.corpus.LabelBits()) {
		tree := s.patterns.Tree()
		s.spend("shrinking", 40, func(m *work.Meter) { tree = s.patterns.Shrink(m, tree) })
		s.Offer(score.Candidate{
			Automaton: tree.Table.Automaton(s.Sample, &s.corpus.Alphabet), Bits: tree.Bits,
			Description: tree.Describe(&s.corpus.Alphabet, s.Sample.Outputs()),
		})
		if bits := min(tree.Bits, tree.Table.Bits(&s.corpus.Alphabet)) + shares.Bits(tree.Table, s.corpus); bits < least {
			best = tree.Table
			least = bits
		}
	}
	if best.States() > anneal.MaxStates || min(s.bits, s.patterns.Bits()) > 0.95*s.corpus.LabelBits() {
		return
	}
	start := best
	s.spend("shrinking", 15, func(m *work.Meter) {
		for failed := 0; failed < 2 && !m.Done(); failed++ {
			if t, bits := s.annealer.Shrink(m, best); bits < least-1 {
				best = t
				least = bits
				failed = -1
			}
		}
	})
	if best != start || best == s.table {
		s.Offer(score.Candidate{Automaton: best.Automaton(s.Sample, &s.corpus.Alphabet), Bits: best.Bits(&s.corpus.Alphabet)})
	}
}
