// Package union finds a k-minimal multiple generalisation (Arimura, Shinohara
// and Otsuki): a union of at most K patterns that covers the lines, with no
// other such union below it.
//
// It starts from a bottom-up cover, or for sequences from one by motifs, which is
// what makes the result worth reading. It then drops the members that have no line
// to themselves, tightens the others, and divides members for as long as there is
// room, which is what makes the result minimal.
//
// Every search is bounded by an amount of work, so the result is the same on any
// machine, and its Guarantee says what was proven.
package union

import (
	"context"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// Options say what to learn.
type Options struct {
	Class minl.Class
	Unit  pattern.Unit
	K     int
	// Negatives are kept out of the union, if a way is found.
	Negatives []string
	// Support is the least share of a Learner's lines to cover. Zero means all.
	Support float64
	// Strays is how many lines Learn may leave uncovered. A Learner derives it from Support.
	Strays uint64
	// Repeats says how often each line came, if there may be strays. A missing line came once.
	Repeats map[string]uint64
	// Start, if set, is an earlier result to change as little as possible.
	Start []pattern.Pattern
	// Rounds and Seed govern the search for a better cover; see repair.
	Rounds int
	Seed   uint64
}

// Result is a cover of the lines.
type Result struct {
	Patterns  []pattern.Pattern // most specific first
	Guarantee Guarantee
}

// Guarantee says what is proven of a Result.
type Guarantee struct {
	// Tight: no union of as many patterns lies below it in the instance order.
	Tight bool
	// Minimal: no union of as many patterns has a smaller language.
	Minimal bool
	// KMinimal: no union of at most K patterns lies below it in the instance order.
	KMinimal bool
	// Alphabet counts the symbols in use, up to a bound that is above Needed.
	Alphabet int
	// Needed is SymbolsNeeded for K patterns.
	Needed int
	// Partial: Support lets lines be left out, so the claims concern the covered ones alone.
	Partial bool
	// Rounds is how many other covers were tried.
	Rounds int
}

// Compact reports whether the instance order is the inclusion of languages.
func (g Guarantee) Compact() bool { return g.Needed > 0 && g.Alphabet >= g.Needed }

// SymbolsNeeded is the size of alphabet from which a pattern lies within a union
// of k patterns only if it is an instance of one of them, or 0 if there is none.
func SymbolsNeeded(class minl.Class, k int) int {
	switch {
	case k <= 1 || class == minl.Erasing:
		return max(k, 1) + 2
	case class == minl.NonErasing:
		return max(2*k-1, k+2)
	}
	return 0
}

// search is one run.
type search struct {
	Options
	lines    []string
	alphabet []string
	prose    bool // words mean more than numbers; see newPool
	code     *code
	meter    *work.Meter
	minl     *minl.Learner
}

// Learn covers distinct lines; over tokens, they must be single-spaced. The result
// depends on their order. One non-erasing pattern cannot cover the empty line
// and another, so the caller must not ask for that.
func Learn(ctx context.Context, lines []string, options Options) (Result, error) {
	s := &search{Options: options, lines: lines, meter: work.NewMeter(ctx)}
	s.minl = minl.New(s.Class, s.Unit, s.meter)
	s.alphabet = s.symbols()
	g := Guarantee{Alphabet: len(s.alphabet), Needed: SymbolsNeeded(s.Class, s.K), Partial: 0 < s.Support && s.Support < 1}

	var own []string // the lines that get a member each
	if len(lines) <= s.K {
		own = lines
		s.lines = nil
	} else if i := slices.Index(lines, ""); i >= 0 && s.Class == minl.NonErasing {
		own = []string{""}
		s.lines = slices.Concat(lines[:i], lines[i+1:])
		s.K--
	}
	best := &cover{search: s, exhausted: true}
	if len(s.lines) > 0 {
		s.code = newCode(s.sample(s.lines))
		best = s.withStrays(ctx)
		best, g.Rounds = best.repair(best)
	}
	if err := s.meter.Err(); err != nil {
		return Result{}, err
	}

	patterns := best.patterns()
	for _, line := range own {
		patterns = append(patterns, pattern.Literal(s.Unit, line))
	}
	slices.SortFunc(patterns, pattern.Compare)
	needed := SymbolsNeeded(s.Class, len(patterns))
	g.Tight = !slices.ContainsFunc(best.members, func(m *member) bool { return !m.tight })
	g.Minimal = g.Tight && (needed > 0 && g.Alphabet >= needed || best.finite())
	g.KMinimal = g.Tight && best.exhausted
	return Result{patterns, g}, nil
}

// bestCover returns the bottom-up cover, or that by motifs if it describes the
// lines better. It also returns the lines without a motif, if it has looked for any.
func (s *search) bestCover(ctx context.Context) (_ *cover, withoutMotif []string) {
	best := s.newCover(s.bottomUp(ctx))
	best.minimise(s.meter.Allow(divisionWork))
	if s.K == 1 && s.Strays == 0 || !s.areSequences() {
		return best, nil
	}
	motifs, open := s.motifs(best)
	if s.K == 1 || motifs == nil {
		return best, open
	}
	other := s.newCover(s.coverByMotifs(motifs, open))
	other.minimise(s.meter.Allow(divisionWork))
	return better(best, other), open
}

// better prefers the cover that matches fewer negatives, then the one that saves more bits, and then the first.
func better(first, second *cover) *cover {
	offences := first.offences(first.patterns()...) - second.offences(second.patterns()...)
	if offences > 0 || offences == 0 && second.saved() > first.saved() {
		return second
	}
	return first
}

// symbols lists the symbols of the lines, until there are more than any guarantee needs.
func (s *search) symbols() []string {
	const plenty = 1 << 16
	var ascii [utf8.RuneSelf]bool
	others := map[string]bool{}
	for _, line := range s.lines {
		if !s.meter.Spend(len(line)) || len(others) > max(plenty, 2*s.K) {
			break
		}
		for ; s.Unit == pattern.Char && line != "" && line[0] < utf8.RuneSelf; line = line[1:] {
			ascii[line[0]] = true
		}
		for symbol := range s.Unit.Symbols(line) {
			others[symbol] = true
		}
	}
	for b, used := range ascii {
		if used {
			others[string(rune(b))] = true
		}
	}
	return slices.Sorted(maps.Keys(others))
}

// unmatched returns the lines that none of a few patterns matches.
func (s *search) unmatched(lines []string, patterns []pattern.Pattern) (missed []string) {
	for _, line := range lines {
		if s.meter.Spend(len(patterns)*minl.MatchCost(line)) && !matchesAny(patterns, line) {
			missed = append(missed, line)
		}
	}
	return missed
}

func matchesAny(patterns []pattern.Pattern, line string) bool {
	return slices.ContainsFunc(patterns, func(p pattern.Pattern) bool { return p.Matches(line) })
}

// offences counts the negatives that any of the patterns matches.
func (s *search) offences(patterns ...pattern.Pattern) int {
	return len(s.Negatives) - len(s.unmatched(s.Negatives, patterns))
}

// lookUpCost is the work of finding a line's patterns in an index.
func lookUpCost(line string) int { return 64 + len(line) }
