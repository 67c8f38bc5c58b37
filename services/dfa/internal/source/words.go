package source

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/anneal"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/checksum"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/patterns"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/shape"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

// The stages get these percentages of all the work. A round has two tasks.
const (
	shapePercent    = 5
	checksumPercent = 5
	patternPercent  = 12
	classPercent    = 10
	roundPercent    = 5
	shrinkPercent   = 22
)

// These are shares of the bits in the labels.
const (
	convincing = 1.0 / 8 // a description that needs no rival
	promising  = 1.0 / 2 // one that is worth shrinking
	hopeless   = 0.97
	progress   = 0.01 // what a round must gain for the search to go on
)

// wordSearch runs the sources for a sample of labelled words.
type wordSearch struct {
	Job
	meter     *work.Meter
	steps     int64 // in all
	corpus    *corpus.Corpus
	labelBits float64
	shapes    []*table.Table
	patterns  *patterns.Search
	annealers [2]*anneal.Annealer
	// The best table so far, its bits alone and with those of the labels, and whether it has them all right.
	table     *table.Table
	own, bits float64
	exact     bool
	polished  bool
}

func newWordSearch(m *work.Meter, job Job, c *corpus.Corpus) *wordSearch {
	return &wordSearch{
		Job: job, meter: m, steps: min(m.Left(), math.MaxInt64/100), corpus: c, labelBits: c.LabelBits(), bits: math.Inf(1),
		patterns: patterns.New(c, job.Seed), annealers: [2]*anneal.Annealer{anneal.New(c, job.Seed), anneal.New(c, job.Seed+1)},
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
	var shapes []*automaton.Automaton
	s.spend("the shape of the positive words", shapePercent, func(m *work.Meter) { shapes = shape.Rough(m, s.Sample) })
	for _, a := range shapes {
		s.Offer(score.Candidate{Automaton: a})
		if t := table.From(a, &s.corpus.Alphabet, anneal.MaxStates); t != nil {
			s.shapes = append(s.shapes, t)
			s.consider(t)
		}
	}
	if !s.Strong {
		s.search()
	}
	if s.least() < hopeless*s.labelBits || s.exact || s.patterns.Pure() || len(s.shapes) > 0 {
		s.offerBest()
	}
}

// least returns the bits of the best tree or table, with those of the labels.
func (s *wordSearch) least() float64 { return min(s.bits, s.patterns.Bits()) }

// solved reports whether the best tree or table has every label right.
func (s *wordSearch) solved() bool {
	return s.exact && s.bits == s.least() || s.patterns.Settled() && s.patterns.Bits() == s.least()
}

func (s *wordSearch) convinced() bool { return s.solved() && s.least() < convincing*s.labelBits }

func (s *wordSearch) search() {
	s.spend("checksums", checksumPercent, func(m *work.Meter) { s.considerAt(checksum.Find(m, s.corpus)) })
	percent := int64(patternPercent)
	if s.convinced() {
		percent = 1 // only to say it in words
	}
	s.spend("patterns", percent, s.patterns.Run)
	if s.convinced() {
		return
	}
	for _, a := range mergeClasses(s.meter, s.Job, s.steps*classPercent/100) {
		if !s.considerMachine(a) {
			s.Offer(score.Candidate{Automaton: a})
		}
	}
	treeGains := true
	for idle := 0; idle < 3 && s.meter.Left() > s.reserve(); {
		tree, table := s.patterns.Bits(), s.bits
		s.round(!s.patterns.Settled() && (treeGains || tree < promising*s.labelBits || s.patterns.Insists()))
		treeGains = s.patterns.Bits() < tree-progress*s.labelBits
		idle++
		if treeGains || s.bits < table-progress*s.labelBits {
			idle = 0
		}
		if s.solved() && s.least() > min(tree, table)-1 || idle > 1 && s.least() > hopeless*s.labelBits || s.meter.Done() {
			return
		}
	}
}

// reserve is the work to leave for shrinking.
func (s *wordSearch) reserve() int64 {
	if s.least() < promising*s.labelBits {
		return s.steps * 2 * shrinkPercent / 100
	}
	return 0
}

// round anneals on one core, and on another too unless that is for the patterns.
func (s *wordSearch) round(withPatterns bool) {
	if s.patterns.Bits() < min(s.bits, promising*s.labelBits) {
		s.consider(s.patterns.Tree().Table)
	}
	var found [2][]*table.Table
	annealing := func(i int, polish bool) func(*work.Meter) {
		return func(m *work.Meter) {
			if polish {
				found[i] = append(found[i], s.annealers[i].Polish(m, s.table))
			}
			for runs := 0; !m.Done() && (runs < 2 || !s.exact); runs++ {
				t := s.annealers[i].Explore(m)
				found[i] = append(found[i], t)
				if t.Errors(s.corpus) == 0 {
					return
				}
			}
		}
	}
	polish := !s.polished && s.bits < promising*s.labelBits && s.table.States() <= anneal.MaxStates
	second := annealing(1, false)
	if withPatterns {
		second = s.patterns.Run
	}
	s.spend("local search", roundPercent, annealing(0, polish), second)
	s.polished = s.polished || polish
	for _, t := range slices.Concat(found[:]...) {
		s.consider(t)
	}
}

func (s *wordSearch) consider(t *table.Table) { s.considerAt(t, math.Inf(1)) }

// considerAt keeps a table, which may be nil, if it is the best. It takes the bits of another description of it.
func (s *wordSearch) considerAt(t *table.Table, own float64) {
	if t == nil {
		return
	}
	s.meter.Spend(s.corpus.Length / 2)
	own = min(own, t.Bits(&s.corpus.Alphabet))
	if bits := own + t.LabelBits(s.corpus); bits < s.bits-1e-6 {
		s.table = t
		s.own = own
		s.bits = bits
		s.exact = t.Errors(s.corpus) == 0
		s.polished = false
	}
}

// considerMachine reports whether the machine is small enough to be annealed.
func (s *wordSearch) considerMachine(a *automaton.Automaton) bool {
	t := table.From(a, &s.corpus.Alphabet, anneal.MaxStates)
	s.consider(t)
	return t != nil
}
