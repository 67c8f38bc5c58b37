// Package miner chooses patterns for real text, such as logs, file names and
// identifiers, without being told how many there are.
//
// A Miner reduces each line to a skeleton (skeleton.go) and keeps one summary for
// each skeleton (summary.go), which does not depend on the order of the lines.
// Learning reads the summaries alone, and has three parts:
//
//  1. lex.go makes a variable of whatever looks like a value;
//  2. layout.go learns which leading fields are a header;
//  3. join.go joins the messages (family.go) that are shorter to describe as one.
//
// Then cap.go joins more, if the number of patterns is capped, and assign.go
// counts the lines that each pattern wins.
//
// Intake costs a pass over the line and a hash lookup. Learning costs
// O(n log n) in the number of skeletons, whatever the number of lines.
package miner

import (
	"iter"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// MaxSkeletons is the number of distinct skeletons that a Miner keeps apart.
// Past it, the kinds of line that have the most are summarised more coarsely.
const MaxSkeletons = 1 << 16

// Options say what to learn. The zero value is a good choice.
type Options struct {
	Unit pattern.Unit
	// Erasing allows only <*> and NonErasing only <+>. At most one may be set.
	Erasing, NonErasing bool
	// Cap is the greatest number of patterns, the pinned ones included, or 0 for any.
	Cap int
	// Pinned patterns are in every result. The lines that they match are only counted.
	Pinned []pattern.Pattern
	// Weights replace the Fitted ones, for the program that fits them.
	Weights *Weights
}

// Miner is the state of learning from one stream of lines.
type Miner struct {
	options    Options
	pinned     *index.Index
	summaries  *summaries
	negatives  []negative
	bytes      int64        // of the negatives
	conjecture *index.Index // its learned patterns; nil before the first Adopt
	stale      bool
}

// negative is a line that no pattern may match.
type negative struct {
	position uint64
	line     string
}

// New returns a Miner that has seen no line.
func New(options Options) (*Miner, error) {
	options.Pinned = slices.CompactFunc(slices.SortedFunc(slices.Values(options.Pinned), pattern.Compare), pattern.Pattern.Equal)
	if options.Cap > 0 && options.Cap < len(options.Pinned) {
		return nil, fault.Invalidf("the cap of %d patterns is below the %d that are pinned", options.Cap, len(options.Pinned))
	}
	return &Miner{options: options, pinned: index.New(options.Pinned), summaries: newSummaries(MaxSkeletons)}, nil
}

// Add takes in a line, and reports whether it is the first to refute the
// conjecture. It keeps no reference to the line.
func (m *Miner) Add(line string) (refutes bool) { return m.AddCounted(line, 1) }

// AddCounted takes in so many copies of a line.
func (m *Miner) AddCounted(line string, count uint64) (refutes bool) {
	pin := notPinned
	if len(m.options.Pinned) > 0 {
		pin = m.pinned.Winner(line)
	}
	// A line that leaves its summary as it was is covered if the summary was.
	coarsenings := m.summaries.coarsenings
	changed := m.summaries.add(line, pin, count)
	if changed == nil || m.stale || coarsenings == m.summaries.coarsenings && m.covers(changed) {
		return false
	}
	m.stale = true
	return m.conjecture != nil && !m.accepts(line)
}

// AddNegative takes in a line that no pattern may match, and reports whether it
// is the first to refute the conjecture.
func (m *Miner) AddNegative(position uint64, line string) (refutes bool) {
	const overhead = 32
	m.negatives = append(m.negatives, negative{position, strings.Clone(line)})
	m.bytes += int64(overhead + len(line))
	refutes = !m.stale && m.conjecture != nil && m.accepts(line)
	m.stale = m.stale || refutes || m.conjecture == nil
	return refutes
}

// covers reports whether the conjecture matches all lines of a summary.
func (m *Miner) covers(s *summary) bool {
	return m.conjecture != nil && (s.pin != notPinned || m.conjecture.Winner(s.exemplar(&m.summaries.scratch).witness) >= 0)
}

// accepts reports whether the conjecture matches a line.
func (m *Miner) accepts(line string) bool {
	return m.pinned.Winner(line) >= 0 || m.conjecture.Winner(line) >= 0
}

// Stale reports whether there are examples that the conjecture may not agree with.
func (m *Miner) Stale() bool { return m.stale }

// Bytes estimates the memory held.
func (m *Miner) Bytes() int64 { return m.summaries.bytes + m.summaries.stencils.bytes() + m.bytes }

// Summary yields lines with counts that stand for all positive lines so far, in
// sorted order. A Miner that is given them has the same summaries, unless
// MaxSkeletons was passed, or a pinned pattern tells the values of a slot apart.
func (m *Miner) Summary() iter.Seq2[string, uint64] {
	snapshot := m.Snapshot()
	return func(yield func(string, uint64) bool) {
		for _, s := range snapshot.exemplars() {
			variants := uint64(min(len(s.varying), 1))
			if s.count == 1 {
				variants = 0
			}
			if !yield(s.line, s.count-variants) || variants > 0 && !yield(s.variant(), variants) {
				return
			}
		}
	}
}

// Snapshot is what a Miner knew at one time. It shares nothing mutable with it.
type Snapshot struct {
	options   Options
	summaries []summary
	negatives []negative
	changes   uint64
	exact     bool
}

// Snapshot copies the summaries, which takes a few milliseconds at most.
func (m *Miner) Snapshot() *Snapshot {
	m.summaries.stencils.flush()
	s := &Snapshot{
		options:   m.options,
		summaries: make([]summary, 0, len(m.summaries.byKey)),
		negatives: slices.Clip(m.negatives),
		changes:   m.summaries.changes,
		exact:     m.summaries.coarsenings == 0,
	}
	for _, each := range m.summaries.byKey {
		s.summaries = append(s.summaries, *each)
	}
	return s
}

// Result is what was learned from a Snapshot.
type Result struct {
	Patterns []pattern.Pattern // most specific first
	Counts   []uint64          // of the lines that each pattern wins
	Examples []string          // one of those lines, if it wins any
	Pinned   []bool
	Refused  []Refusal // by position
	// Exact says that matching the lines would give these very counts. It holds
	// up to MaxSkeletons; past that, the counts still add up.
	Exact bool

	learned   *index.Index // of the patterns that are not pinned
	changes   uint64       // of the snapshot
	negatives int
}

// Refusal is a negative example that a pattern matches after all.
type Refusal struct {
	Position uint64
	Reason   string
}

// Adopt makes a result the conjecture, and tests it against what has come since its snapshot.
func (m *Miner) Adopt(r *Result) {
	m.conjecture = r.learned
	m.stale = slices.ContainsFunc(m.negatives[r.negatives:], func(n negative) bool { return m.accepts(n.line) })
	if r.changes == m.summaries.changes {
		return
	}
	for _, s := range m.summaries.byKey {
		m.stale = m.stale || s.changed > r.changes && !m.covers(s)
		if m.stale {
			return
		}
	}
}
