// A Learner keeps its conjecture while the lines match it, as it then stays
// minimal. It forgets no distinct line, since a later conjecture must cover it too.
//
// Between flushes it revises the last conjecture, so that few patterns change,
// but starts afresh whenever the lines have doubled. For a flush it learns from
// the sorted lines, so the result does not depend on their order.

package union

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// lineOverhead is the memory that a distinct line takes beyond its bytes, a running job's included.
const lineOverhead = 160

// hurry divides the repair's rounds while refutations still come.
const hurry = 8

// Learner learns from a stream of lines. Options.K counts the pinned patterns too.
type Learner struct {
	options   Options
	pinned    []pattern.Pattern
	positives log
	negatives log
	bytes     int64

	conjecture *Conjecture
	refuted    bool
	uncovered  uint64 // positives that the conjecture does not match, with repeats
	total      uint64 // all positives, with repeats
	freshLines int    // distinct lines when it last started afresh
	values     []pattern.Span
}

// log is a set of lines in the order of arrival.
type log struct {
	places    map[string]int32
	lines     []string
	positions []uint64 // where each first came
	counts    []uint64
}

// Conjecture is a Result for a stream.
type Conjecture struct {
	Patterns  []pattern.Pattern // most specific first, the pinned ones included
	Counts    []uint64          // of the lines that each wins
	Examples  []string          // one of those lines, if it wins any
	Guarantee Guarantee
	// Matched has the positions of the negatives that the patterns match.
	Matched []uint64
	// Strays are the distinct lines that Support has left uncovered.
	Strays []Stray
	// EmptyLine is the position of the first empty line, if the patterns cannot cover it.
	EmptyLine uint64

	index                *index.Index
	learned              []pattern.Pattern
	positives, negatives int // distinct lines accounted for
	fresh                bool
}

// Stray is a line that no pattern matches, and where it first came.
type Stray struct {
	Position uint64
	Line     string
}

// NewLearner returns a learner with no lines. K must exceed the number of pinned patterns.
func NewLearner(options Options, pinned []pattern.Pattern) *Learner {
	options.K -= len(pinned)
	return &Learner{
		options: options, pinned: pinned,
		positives: log{places: map[string]int32{}}, negatives: log{places: map[string]int32{}},
	}
}

// Add takes in a line, and reports whether it is the first to refute the
// conjecture. If the line has come with the other label, it is left out, and
// contradicts is the position of that.
func (l *Learner) Add(position uint64, line string, negative bool) (refutes bool, contradicts uint64) {
	line = l.options.Unit.Normal(line)
	own, other := &l.positives, &l.negatives
	if negative {
		own, other = other, own
	}
	if i, known := own.places[line]; known {
		own.counts[i]++
		return !negative && l.refutedBy(line, true), 0
	}
	if i, known := other.places[line]; known {
		return false, other.positions[i]
	}
	line = strings.Clone(line)
	own.places[line] = int32(len(own.lines))
	own.lines = append(own.lines, line)
	own.positions = append(own.positions, position)
	own.counts = append(own.counts, 1)
	l.bytes += int64(len(line)) + lineOverhead
	if !negative {
		return l.refutedBy(line, false), 0
	}
	if l.conjecture == nil || l.refuted {
		return false, 0
	}
	l.refuted = l.matches(line)
	return l.refuted, 0
}

// refutedBy counts a positive, and reports whether it is the first to refute the conjecture.
func (l *Learner) refutedBy(line string, repeated bool) bool {
	l.total++
	// A repeated empty line may be one that the class cannot cover, which is no stray.
	settled := repeated && (l.uncovered == 0 || line == "" && l.conjecture.EmptyLine != 0)
	if l.conjecture == nil || l.refuted || settled || l.matches(line) {
		return false
	}
	l.uncovered++
	l.refuted = l.uncovered > l.allowedStrays()
	return l.refuted
}

// allowedStrays is the most positives that may stay uncovered.
func (l *Learner) allowedStrays() uint64 {
	if l.options.Support == 0 {
		return 0
	}
	const rounding = 1e-9 // 0.9 of ten lines is nine
	return l.total - uint64(math.Ceil(l.options.Support*float64(l.total)-rounding))
}

func (l *Learner) matches(line string) bool {
	var winner int
	winner, l.values = l.conjecture.index.Match(line, l.values[:0])
	return winner >= 0
}

// Bytes estimates the memory held.
func (l *Learner) Bytes() int64 { return l.bytes }

// Stale reports whether a revision is due. For mixed unions, one is due whenever
// the lines have doubled: the repair may now find a smaller cover.
func (l *Learner) Stale() bool {
	if l.conjecture == nil {
		return l.bytes > 0
	}
	repairs := l.options.Class == minl.Mixed && l.options.K > 1 && l.options.Rounds > 0
	return l.refuted || repairs && len(l.positives.lines) > 2*l.conjecture.positives
}

// Adopt makes a snapshot's result the conjecture, and tests it on the lines that came since.
func (l *Learner) Adopt(c *Conjecture) {
	l.conjecture = c
	if c.fresh {
		l.freshLines = c.positives
	}
	l.uncovered = 0
	for _, stray := range c.Strays {
		l.uncovered += l.positives.counts[l.positives.places[stray.Line]]
	}
	for i := c.positives; i < len(l.positives.lines) && l.uncovered <= l.allowedStrays(); i++ {
		if !l.matches(l.positives.lines[i]) {
			l.uncovered += l.positives.counts[i]
		}
	}
	l.refuted = l.uncovered > l.allowedStrays() || slices.ContainsFunc(l.negatives.lines[c.negatives:], l.matches)
}

// Snapshot is a learner's lines at one moment. It shares nothing mutable with it.
type Snapshot struct {
	options              Options
	pinned               []pattern.Pattern
	positives, negatives log
	emptyLine            uint64
	sort                 bool
}

// Snapshot returns the lines so far. With batch, what it learns depends on the set of them alone.
func (l *Learner) Snapshot(batch bool) *Snapshot {
	s := &Snapshot{
		options: l.options, pinned: l.pinned, sort: batch,
		positives: log{lines: slices.Clip(l.positives.lines), positions: slices.Clip(l.positives.positions), counts: slices.Clone(l.positives.counts)},
		negatives: log{lines: slices.Clip(l.negatives.lines), positions: slices.Clip(l.negatives.positions)},
	}
	s.options.Strays = l.allowedStrays()
	if i, known := l.positives.places[""]; known {
		s.emptyLine = l.positives.positions[i]
	}
	if !batch && l.conjecture != nil && len(l.negatives.lines) == l.conjecture.negatives &&
		(!l.refuted || len(l.positives.lines) < 2*l.freshLines) {
		s.options.Start = l.conjecture.learned
		if l.refuted && len(l.negatives.lines) == 0 {
			s.options.Rounds /= hurry
		}
	}
	return s
}

// Learn returns the conjecture for the snapshot's lines.
func (s *Snapshot) Learn(ctx context.Context) (*Conjecture, error) {
	c := &Conjecture{positives: len(s.positives.lines), negatives: len(s.negatives.lines), fresh: s.options.Start == nil}
	lines := slices.Clone(s.positives.lines)
	if len(s.pinned) > 0 {
		lines = lines[:0]
		err := winners(ctx, index.New(s.pinned), s.positives.lines, func(i, winner int) {
			if winner < 0 {
				lines = append(lines, s.positives.lines[i])
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if i := slices.Index(lines, ""); i >= 0 && len(lines) > 1 && s.options.Class == minl.NonErasing && s.options.K == 1 {
		lines, c.EmptyLine = slices.Delete(lines, i, i+1), s.emptyLine
	}
	if s.sort {
		if err := sortLines(ctx, lines); err != nil {
			return nil, err
		}
	}
	s.options.Negatives = s.negatives.lines
	if s.options.Strays > 0 {
		s.options.Repeats = s.repeats()
	}
	result, err := Learn(ctx, lines, s.options)
	if err != nil {
		return nil, err
	}
	c.learned, c.Guarantee = result.Patterns, result.Guarantee
	c.Patterns = slices.SortedFunc(slices.Values(slices.Concat(c.learned, s.pinned)), pattern.Compare)
	c.index = index.New(c.Patterns)
	return c, s.count(ctx, c)
}

// repeats returns the counts of the positives that came more than once.
func (s *Snapshot) repeats() map[string]uint64 {
	repeats := map[string]uint64{}
	for i, count := range s.positives.counts {
		if count > 1 {
			repeats[s.positives.lines[i]] = count
		}
	}
	return repeats
}

func (s *Snapshot) count(ctx context.Context, c *Conjecture) error {
	c.Counts = make([]uint64, len(c.Patterns))
	c.Examples = make([]string, len(c.Patterns))
	return cmp.Or(
		winners(ctx, c.index, s.positives.lines, func(i, winner int) {
			if winner >= 0 {
				c.Counts[winner] += s.positives.counts[i]
				c.Examples[winner] = s.positives.lines[i]
			} else if s.positives.positions[i] != c.EmptyLine {
				c.Strays = append(c.Strays, Stray{s.positives.positions[i], s.positives.lines[i]})
			}
		}),
		winners(ctx, c.index, s.negatives.lines, func(i, winner int) {
			if winner >= 0 {
				c.Matched = append(c.Matched, s.negatives.positions[i])
			}
		}))
}

// linesPerCheck lines are looked up, or sorted, in about a millisecond.
const linesPerCheck = 1 << 10

func winners(ctx context.Context, patterns *index.Index, lines []string, each func(line, winner int)) error {
	var values []pattern.Span
	for i, line := range lines {
		if i%linesPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		var winner int
		winner, values = patterns.Match(line, values[:0])
		each(i, winner)
	}
	return nil
}

// sortLines sorts, and calls all lines equal once the context has ended, which ends a sort at once.
func sortLines(ctx context.Context, lines []string) (err error) {
	comparisons := 0
	slices.SortFunc(lines, func(a, b string) int {
		comparisons++
		if comparisons%linesPerCheck == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return 0
		}
		return strings.Compare(a, b)
	})
	return err
}
