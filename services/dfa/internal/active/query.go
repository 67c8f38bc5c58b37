package active

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	// Reset is the step that takes a system to its initial state.
	Reset automaton.Symbol = none
	// querySteps is the length at which a query takes no further word or test.
	querySteps = 64
)

// Query is a list of steps for one system. After a step whose output is not the
// expected one, the rest is of little use. Nobody changes a query.
type Query struct {
	History  []automaton.Symbol // since the system's last reset
	Steps    []automaton.Symbol
	Expected []automaton.Label // None for any
}

// Runs cuts the outputs of a query's first steps into words with their last
// outputs. The output of a reset is kept only for a Moore machine.
func Runs[T any](history, steps []automaton.Symbol, outputs []T, moore bool) iter.Seq2[[]automaton.Symbol, []T] {
	return func(yield func([]automaton.Symbol, []T) bool) {
		for from, to := 0, 0; from < len(outputs); from = to {
			to = from + 1
			for to < len(outputs) && steps[to] != Reset {
				to++
			}
			word, last := steps[from+1:to], outputs[from:to]
			if steps[from] != Reset {
				word = slices.Concat(history, steps[from:to])
			} else if !moore {
				last = last[1:]
			}
			if len(last) > 0 && !yield(word, last) {
				return
			}
		}
	}
}

// system is what the learner knows of one copy of the system.
type system struct {
	started bool       // it has taken a step, and the first is a reset
	history []symbol   // once the steps are taken
	query   Query      // what is left of its query
	open    bool       // the query has been handed out
	words   [][]symbol // the questions in it
}

func (s *system) add(step symbol, expected label) {
	s.query.Steps = append(s.query.Steps, step)
	s.query.Expected = append(s.query.Expected, expected)
	s.history = after(s.history, step)
}

// located reports whether the history says where the system is.
func (s *system) located() bool { return s.started || len(s.query.Steps) > 0 }

func after(history []symbol, step symbol) []symbol {
	if step == Reset {
		return nil
	}
	return append(history, step)
}

// ask adds the steps for a word, without a reset if the system is on its way.
// A long run starts anew when it has doubled, or a reset that fails might never show.
func (s *system) ask(word []symbol) {
	doubled := len(word) > longestRun && bits.Len(uint(len(word))) > bits.Len(uint(len(s.history)))
	if !s.located() || doubled || len(s.history) == len(word) || !hasPrefix(word, s.history) {
		s.add(Reset, none)
	}
	for _, a := range word[len(s.history):] {
		s.add(a, none)
	}
	s.words = append(s.words, word)
}

// Next returns the query for a system, or false if it has an open one or there
// is nothing to ask now.
func (l *Learner) Next(index int) (Query, bool) {
	s := &l.systems[index]
	if s.open {
		return Query{}, false
	}
	if len(s.query.Steps) == 0 && l.affords(0, 0) {
		s.query = Query{History: slices.Clone(s.history)}
		s.words = nil
		l.plan(s)
	}
	cost := uint64(0)
	for i, step := range s.query.Steps {
		if !l.affords(step, cost) {
			if i > 0 && s.query.Steps[i-1] == Reset {
				i--
			}
			s.cut(i)
			break
		}
		cost += l.price(step)
	}
	for _, step := range s.query.Steps {
		l.promised += l.price(step)
	}
	s.open = len(s.query.Steps) > 0
	return s.query, s.open
}

// cut drops the steps of a system's query from an index on.
func (s *system) cut(length int) {
	s.query.Steps = s.query.Steps[:length]
	s.query.Expected = s.query.Expected[:length]
	s.history = s.query.historyAfter(length)
	if length == 0 {
		s.words = nil
	}
}

func (q Query) historyAfter(steps int) []symbol {
	history := slices.Clone(q.History)
	for _, step := range q.Steps[:steps] {
		history = after(history, step)
	}
	return history
}

// Answered says that a system has taken so many steps of its open query, whose
// outputs have been observed. Unless the last of them was not the expected one,
// the other steps are its next query.
func (l *Learner) Answered(index, taken int, surprised bool) {
	s := &l.systems[index]
	for _, step := range s.query.Steps {
		l.promised -= l.price(step)
	}
	q := s.query
	s.open = false
	s.started = s.started || taken > 0
	s.query = Query{History: q.historyAfter(taken), Steps: q.Steps[taken:], Expected: q.Expected[taken:]}
	if surprised || taken == len(q.Steps) {
		s.cut(0)
	}
}

// Open returns the query that a system has been handed and has not answered.
func (l *Learner) Open(index int) (Query, bool) { return l.systems[index].query, l.systems[index].open }

// Pay counts steps that were taken.
func (l *Learner) Pay(steps []automaton.Symbol) {
	for _, step := range steps {
		if step == Reset {
			l.spent.Resets++
		} else {
			l.spent.Inputs++
		}
	}
}

func (l *Learner) price(step symbol) uint64 {
	if step == Reset {
		return uint64(l.config.ResetCost)
	}
	return 1
}

func (l *Learner) total(c Cost) uint64 { return c.Inputs + c.Resets*uint64(l.config.ResetCost) }

// affords reports whether the budget has room for a step after others of some cost.
func (l *Learner) affords(step symbol, before uint64) bool {
	return l.config.MaxCost == 0 || l.total(l.spent)+l.promised+before+l.price(step) <= l.config.MaxCost
}
