// Package index matches a line against many patterns at once.
//
// The patterns' constants form a trie of tries: a node spells part of a
// constant, and a gap leads to a further trie that may start anywhere later in
// the line. As in matching one pattern, only the leftmost occurrence of a
// constant matters, so a search enters each trie at most once. It skips every
// subtree that cannot beat the best match so far.
//
// The tries are only a filter. They ignore how long gaps must be and where the
// last constant ends, and a branch stops once it holds one pattern. The
// patterns that remain are matched by package pattern, so the two cannot
// disagree. The cost follows the line's length and the number of patterns that
// nearly match it, not the number of patterns.
package index

import (
	"iter"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// Index is an immutable set of patterns of one unit. It is safe for concurrent use.
type Index struct {
	ranked []pattern.Pattern // most specific first; a pattern's place here is its rank
	given  []int             // by rank, the pattern's place in the argument of New
	root   node
	tokens bool
}

// New indexes patterns of one unit. Of equal patterns, the first wins.
func New(patterns []pattern.Pattern) *Index {
	x := &Index{ranked: make([]pattern.Pattern, len(patterns)), given: make([]int, len(patterns))}
	if len(patterns) == 0 {
		return x
	}
	for i := range x.given {
		x.given[i] = i
	}
	slices.SortStableFunc(x.given, func(i, j int) int { return pattern.Compare(patterns[i], patterns[j]) })
	all := make([]cursor, len(patterns))
	for rank, i := range x.given {
		x.ranked[rank] = patterns[i]
		all[rank] = cursor{rank: int32(rank), rest: patterns[i].Constant(0)}
	}
	x.tokens = patterns[0].Unit() == pattern.Token
	x.root = x.newTrie(all).root
	return x
}

// Match returns the place, in the argument of New, of the most specific pattern
// that matches a line, and appends the value of each of its gaps to values. If
// no pattern matches, the place is -1.
func (x *Index) Match(line string, values []pattern.Span) (int, []pattern.Span) {
	s := x.newSearch(line)
	s.values, s.kept = values, len(values)
	s.walk(&x.root, 0, new(stopSet))
	if int(s.bound) == len(x.ranked) {
		return -1, values
	}
	return x.given[s.bound], s.values
}

// All yields the place of every pattern that matches a line, in no particular order.
func (x *Index) All(line string) iter.Seq[int] {
	return func(yield func(int) bool) {
		s := x.newSearch(line)
		s.collecting = true
		s.walk(&x.root, 0, new(stopSet))
		for _, rank := range s.collected {
			if !yield(x.given[rank]) {
				return
			}
		}
	}
}

// search is the state of one line's way through the tries.
type search struct {
	ranked []pattern.Pattern
	line   string
	text   string // the line as constants spell it
	bound  int32  // only patterns of a lower rank are of interest

	values []pattern.Span // the caller's, and after them those of the best match
	kept   int            // how many are the caller's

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

// walk follows the text from an offset down from a node, and enters each stop
// on the way that it has not entered before.
func (s *search) walk(n *node, at int, entered *stopSet) {
	for n != nil && n.best < s.bound && strings.HasPrefix(s.text[at:], n.label) {
		at += len(n.label)
		if n.stop > 0 && entered.add(n.stop) {
			s.enter(n, at)
		}
		if at == len(s.text) {
			break
		}
		n = n.child(s.text[at])
	}
}

// enter tries what follows a constant that ends at an offset.
func (s *search) enter(n *node, at int) {
	for _, rank := range n.candidates {
		if rank < s.bound {
			s.try(rank)
		}
	}
	if n.afterGap != nil && n.afterGap.root.best < s.bound {
		s.scan(n.afterGap, at)
	}
}

// scan looks for a trie's constants anywhere from an offset on.
func (s *search) scan(t *trie, from int) {
	var entered stopSet
	for at := t.next(s.text, from); at <= len(s.text); at = t.next(s.text, at+1) {
		if s.walk(&t.root, at, &entered); entered.size == t.stops || t.root.best >= s.bound {
			return
		}
	}
}

func (s *search) try(rank int32) {
	if s.collecting {
		if s.ranked[rank].Matches(s.line) {
			s.collected = append(s.collected, rank)
		}
		return
	}
	earlier := len(s.values)
	values, ok := s.ranked[rank].Match(s.line, s.values)
	if ok {
		if earlier > s.kept {
			values = append(values[:s.kept], values[earlier:]...)
		}
		s.values, s.bound = values, rank
	}
}

// stopSet is a set of one trie's stops that allocates nothing while it is small.
type stopSet struct {
	size int32
	few  [11]int32
	more map[int32]bool
}

// add reports whether a stop is new to the set.
func (s *stopSet) add(stop int32) bool {
	switch {
	case slices.Contains(s.few[:min(int(s.size), len(s.few))], stop) || s.more != nil && s.more[stop]:
		return false
	case int(s.size) < len(s.few):
		s.few[s.size] = stop
	case s.more == nil:
		s.more = map[int32]bool{stop: true}
	default:
		s.more[stop] = true
	}
	s.size++
	return true
}
