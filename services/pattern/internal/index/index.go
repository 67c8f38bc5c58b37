// Package index matches a line against many patterns at once.
//
// Two filters propose patterns: tables of rare stretches of constant (grams.go)
// and, for the patterns that have none, a trie (trie.go). Both skip what cannot
// beat the best match so far. Package pattern then matches each proposal, so the
// two packages cannot disagree. The cost follows the line's length and the number
// of patterns that nearly match it, not the number of patterns.
package index

import (
	"cmp"
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// Index is an immutable set of patterns of one unit. It is safe for concurrent use.
type Index struct {
	ranked      []pattern.Pattern // most specific first; a pattern's place here is its rank
	given       []int             // by rank, the pattern's place in the argument of New
	long, short gramTable
	trie        *trie // or nil
	tokens      bool
}

// New indexes patterns of one unit. Of equal patterns, the first wins.
func New(patterns []pattern.Pattern) *Index {
	x := &Index{ranked: make([]pattern.Pattern, len(patterns)), given: make([]int, len(patterns))}
	for i := range x.given {
		x.given[i] = i
	}
	slices.SortFunc(x.given, func(i, j int) int { return cmp.Or(pattern.Compare(patterns[i], patterns[j]), i-j) })
	unfiled := make([]int32, len(patterns))
	for rank, i := range x.given {
		x.ranked[rank] = patterns[i]
		unfiled[rank] = int32(rank)
		x.tokens = patterns[i].Unit() == pattern.Token
	}
	x.long, unfiled = newGramTable(longGrams, x.ranked, unfiled)
	x.short, unfiled = newGramTable(shortGrams, x.ranked, unfiled)
	if len(unfiled) > 0 {
		cursors := make([]cursor, len(unfiled))
		for i, rank := range unfiled {
			cursors[i] = cursor{rank: rank, rest: x.ranked[rank].Constant(0)}
		}
		x.trie = x.newTrie(cursors)
	}
	return x
}

// Match returns the place, in the argument of New, of the most specific pattern
// that matches a line, and appends the value of each of its gaps to values. If
// no pattern matches, the place is -1.
func (x *Index) Match(line string, values []pattern.Span) (int, []pattern.Span) {
	s := x.newSearch(line)
	s.cutting = true
	s.values = values
	s.kept = len(values)
	x.run(&s)
	if int(s.bound) == len(x.ranked) {
		return -1, values
	}
	return x.given[s.bound], s.values
}

// Winner is Match without the values, which is quicker.
func (x *Index) Winner(line string) int {
	s := x.newSearch(line)
	x.run(&s)
	if int(s.bound) == len(x.ranked) {
		return -1
	}
	return x.given[s.bound]
}

// All yields the place of every pattern that matches a line, in no particular order.
func (x *Index) All(line string) iter.Seq[int] {
	return func(yield func(int) bool) {
		s := x.newSearch(line)
		s.collecting = true
		x.run(&s)
		for _, rank := range s.collected {
			if !yield(x.given[rank]) {
				return
			}
		}
	}
}

// Ranking returns the places of the patterns, most specific first.
func (x *Index) Ranking() []int { return slices.Clone(x.given) }

// search is the state of one line's way through the filters.
type search struct {
	ranked []pattern.Pattern
	line   string
	text   string // the line as constants spell it
	bound  int32  // only patterns of a lower rank are of interest

	cutting bool           // values are wanted
	values  []pattern.Span // the caller's, and after them those of the best match
	kept    int            // how many are the caller's

	collecting bool // all matches are wanted, so the bound stays
	collected  []int32
}

func (x *Index) newSearch(line string) search {
	s := search{ranked: x.ranked, line: line, text: line, bound: int32(len(x.ranked))}
	if x.tokens {
		s.text = pattern.Literal(pattern.Token, line).Constant(0)
	}
	return s
}

func (x *Index) run(s *search) {
	s.lookUp(&x.long, &x.short)
	if x.trie != nil {
		s.walk(&x.trie.root, 0, new(smallSet))
	}
}

func (s *search) try(rank int32) {
	if !s.cutting {
		switch {
		case !s.ranked[rank].Matches(s.line):
		case s.collecting:
			s.collected = append(s.collected, rank)
		default:
			s.bound = rank
		}
		return
	}
	earlier := len(s.values)
	values, ok := s.ranked[rank].Match(s.line, s.values)
	if ok {
		if earlier > s.kept {
			values = append(values[:s.kept], values[earlier:]...)
		}
		s.values = values
		s.bound = rank
	}
}

// smallSet is a set of numbers that allocates nothing while it is small.
type smallSet struct {
	size int32
	few  [11]int32
	more map[int32]bool
}

// add reports whether a number is new to the set.
func (s *smallSet) add(n int32) bool {
	switch {
	case slices.Contains(s.few[:min(int(s.size), len(s.few))], n) || s.more != nil && s.more[n]:
		return false
	case int(s.size) < len(s.few):
		s.few[s.size] = n
	case s.more == nil:
		s.more = map[int32]bool{n: true}
	default:
		s.more[n] = true
	}
	s.size++
	return true
}
