// Package minl finds minimal patterns. To tighten a pattern is to move to one of
// its refinements ρ(p) that covers the lines, until none does; MINL tightens the
// class's most general pattern.
//
// A gap that cannot be refined stays so when others are, so one sweep over the
// gaps makes a pattern tight. The sweeps before that one only choose among the
// many tight patterns one that reads well: long constants first, and no stray
// letters if the gaps' lengths can exclude them.
//
// The sweeps see only a small core of the lines, which grows by those that the
// result misses. What is tight for the core and covers all lines is tight for all.
package minl

import (
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// Class says which variables a pattern may have.
type Class uint8

// The classes.
const (
	Mixed Class = iota
	Erasing
	NonErasing
)

// Floor is the least length of the class's most general gap.
func (c Class) Floor() int {
	if c == NonErasing {
		return 1
	}
	return 0
}

// Root is the most general pattern of the class.
func (c Class) Root(unit pattern.Unit) pattern.Pattern {
	b := pattern.Builder{Unit: unit}
	b.Gap(c.Floor())
	return b.Pattern()
}

const (
	// A core starts with this many lines, or fewer once it has coreBytes.
	coreLines = 32
	coreBytes = 1 << 20

	// Generalise reads this many symbols at each end of a long pattern.
	sketchEnd = 512

	// Sweeps take quadratic time on long, repetitive lines. Those of one core may
	// spend workPerSymbol on each of its symbols, and then up to maxLoan, about
	// half a second, from a reserve that is shared by all calls of a Learner.
	workPerSymbol = 64
	maxLoan       = 1 << 27
	reserve       = 1 << 29
)

// Learner holds the scratch space of one goroutine.
type Learner struct {
	// Random, if set, breaks ties at random rather than for a reader.
	Random *rand.Rand

	class     Class
	alphabet  alphabet
	meter     *work.Meter
	allowance work.Allowance // of the present sweeps
	reserve   int64
	grams     []gram
}

// New returns a learner that charges its work to a meter.
func New(class Class, unit pattern.Unit, meter *work.Meter) *Learner {
	return &Learner{class: class, meter: meter, reserve: reserve, alphabet: alphabet{unit: unit, numbers: map[string]symbol{}}}
}

// Tighten returns an instance of p that covers the lines, as p must. It reports
// whether no proper instance of the result does, which fails to hold only if the
// work limit was reached. There must be a line.
func (l *Learner) Tighten(p pattern.Pattern, lines []string) (_ pattern.Pattern, tight bool) {
	if len(lines) == 1 {
		return pattern.Literal(p.Unit(), lines[0]), true
	}
	start := l.alphabet.shapeOf(p)
	var core [][]symbol
	for missed := lines; ; {
		for _, line := range Spread(missed, max(coreLines, len(core))) {
			core = append(core, l.alphabet.encode(nil, line))
		}
		s, tight := l.tighten(start, core)
		q := l.alphabet.patternOf(s)
		if len(core) == len(lines) {
			return q, tight
		}
		missed = nil
		for _, line := range lines {
			if l.meter.Spend(MatchCost(line)) && !q.Matches(line) {
				missed = append(missed, line)
			}
		}
		if len(missed) == 0 {
			return q, tight
		}
	}
}

// MatchCost is the work of matching a line, which reads many bytes at a step.
func MatchCost(line string) int { return 8 + len(line)/16 }

// Spread picks up to n lines at even distances, and fewer if they are very long.
func Spread(lines []string, n int) []string {
	n = min(n, len(lines))
	picked, bytes := make([]string, 0, n), 0
	for i := 0; i < n && (i < 2 || bytes < coreBytes*n/coreLines); i++ {
		picked = append(picked, lines[i*len(lines)/n])
		bytes += len(picked[i])
	}
	return picked
}

func (l *Learner) tighten(s shape, words [][]symbol) (_ shape, tight bool) {
	defer l.allow(words)()
	if l.Random != nil {
		s = l.sweep(s, words, l.randomStep)
	}
	s = l.sweep(l.sweep(s, words, l.solidStep), words, l.edgeStep)
	if l.class == Erasing || !slices.ContainsFunc(s.constants, func(c []symbol) bool { return l.solid(c, len(words)) }) {
		s = l.sweep(s, words, l.looseStep)
	}
	return l.sweep(s, words, l.exactStep), l.allowance.Left()
}

// allow sets the allowance for sweeps over the words. The result settles the loan.
func (l *Learner) allow(words [][]symbol) (settle func()) {
	own := int64(workPerSymbol)
	for _, word := range words {
		own += workPerSymbol * int64(len(word)+1)
	}
	l.allowance = l.meter.Allow(own + min(maxLoan, l.reserve))
	due := l.meter.Spent() + own
	return func() { l.reserve = max(0, l.reserve-max(0, l.meter.Spent()-due)) }
}

// sweep repeats a step on each gap for as long as it refines it.
func (l *Learner) sweep(s shape, words [][]symbol, step func(*cursor) bool) shape {
	if len(s.gaps) == 0 || l.meter.Err() != nil {
		return s
	}
	w := newCursor(l.meter, s, words)
	for w.more() {
		if l.meter.Err() != nil {
			return s
		}
		if deleted := w.top().gap == 0 && w.try(refinement{closed, nil, closed}); !deleted && !step(w) {
			w.advance()
		}
	}
	return w.shape()
}

// Generalise returns an erasing pattern of which p and q are instances, made of
// what they have in common beyond chance. The learner's class must be Erasing.
func (l *Learner) Generalise(p, q pattern.Pattern) pattern.Pattern {
	words := make([][]symbol, 2)
	for i, p := range []pattern.Pattern{p, q} {
		words[i] = l.alphabet.encode(nil, p.Constant(0))
		for gap := range p.Gaps() {
			words[i] = l.alphabet.encode(append(words[i], symbol(-1-i)), p.Constant(gap+1))
		}
		if n := len(words[i]); n > 2*sketchEnd {
			words[i] = slices.Concat(words[i][:sketchEnd], []symbol{symbol(-1 - i)}, words[i][n-sketchEnd:])
		}
	}
	defer l.allow(words)()
	root := shape{constants: make([][]symbol, 2), gaps: []int{0}}
	return l.alphabet.patternOf(l.sweep(l.sweep(root, words, l.solidStep), words, l.edgeStep))
}
