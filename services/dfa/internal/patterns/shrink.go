package patterns

// If every positive word has abcd and no negative one has even abc, the labels are
// explained by abc. To find the rest, decoys are drawn uniformly from the tree's
// rarest class, and the search goes on to tell them from that class's real words.
// A leaf with decoys alone leaves the class. The exact code of table.Shares decides
// whether the smaller class is worth its patterns.

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

const (
	// A class that saves fewer bits a word is common enough for labels to show its bounds.
	leastSaving = 1.5
	maxDecoys   = 4000
	// A round ends after so many steps without gain, and shrinking after so many rounds.
	shrinkPatience, shrinkRounds = 8, 3
)

// Shrink narrows the rarest class of a tree that Tree returned. Run may not follow it.
func (s *Search) Shrink(m *work.Meter, tree *Tree, shares *table.Shares) *Tree {
	s.meter = m
	least := tree.Bits + shares.Bits(tree.Table)
	rare, saved := shares.Rarest()
	if saved < leastSaving {
		return tree
	}
	lengths := shares.Lengths(rare, maxDecoys)
	var decoys [][]uint8
	for failed := 0; failed < shrinkRounds && !s.spent(); failed++ {
		// Old decoys that the tree now rejects keep its patterns in place.
		decoys = slices.DeleteFunc(decoys, func(word []uint8) bool { return tree.Table.Run(word) == rare })
		s.rng.Shuffle(len(decoys), func(i, j int) { decoys[i], decoys[j] = decoys[j], decoys[i] })
		decoys = append(decoys[:min(len(decoys), len(lengths))], tree.Table.Draw(s.rng, rare, lengths)...)
		// The tree's patterns can stand in the way of better ones, so some rounds go without.
		var kept []pattern
		if failed%2 == 0 {
			kept = tree.rule.tests()
		}
		s.restart(kept, decoys, rare)
		next, bits := s.improve(shares, least)
		if bits < least-epsilon {
			tree = next
			least = bits
			failed = -1
		} else if next != nil {
			// It told the decoys from the words by growing elsewhere, which these will show.
			decoys = append(decoys, next.Table.Draw(s.rng, rare, lengths)...)
		}
	}
	return tree
}

// improve searches until it finds a tree with fewer bits than a limit, or stalls. It
// returns the best tree that it came by, or nil.
func (s *Search) improve(shares *table.Shares, limit float64) (best *Tree, least float64) {
	least = math.Inf(1)
	for ; s.stalled < shrinkPatience && !s.spent(); s.step() {
		if s.stalled > 0 {
			continue
		}
		tree := s.compile(s.model)
		if tree == nil {
			continue
		}
		s.work += 3*int64(s.corpus.Length) + rowsPerStep*int64(shares.Steps(tree.Table))
		if bits := tree.Bits + shares.Bits(tree.Table); bits < least {
			best = tree
			least = bits
		}
		if least < limit-epsilon {
			break
		}
	}
	return best, least
}

// restart fits some patterns to the corpus and some decoys.
func (s *Search) restart(patterns []pattern, decoys [][]uint8, rare uint8) {
	s.data = newData(s.corpus, decoys, rare, &s.work)
	s.data.weight = corpus.ErrorWeight
	s.work += 10 * int64(s.corpus.Length)
	var tests []test
	for _, p := range patterns {
		if !slices.ContainsFunc(tests, func(t test) bool { return t.equal(p) }) {
			tests = append(tests, s.data.test(p))
		}
	}
	s.model = s.refit(s.fit(tests))
	s.stalled = 0
}
