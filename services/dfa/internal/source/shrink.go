package source

import (
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/anneal"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/patterns"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

// Shrinking takes the words of a label for uniform. Words that people wrote are not,
// and it would then spell out their habits, such as the lengths of names. So if they
// are further than so many bits a word from uniform, they count as only so many words.
const mostMisfit, habitWords = 0.3, 100

// description is a table, and perhaps the tree that it is compiled from.
type description struct {
	table *table.Table
	tree  *patterns.Tree
	own   float64 // the shorter of their bits
	bits  float64 // with those of the words and labels
}

func (s *wordSearch) describe(t *table.Table, tree *patterns.Tree, shares *table.Shares) description {
	d := description{table: t, tree: tree, own: t.Bits(&s.corpus.Alphabet)}
	if t == s.table {
		d.own = s.own
	}
	if tree != nil {
		d.own = min(d.own, tree.Bits)
	}
	d.bits = d.own + shares.Bits(t)
	return d
}

// offerBest shrinks the best tree and table, and offers the better one.
func (s *wordSearch) offerBest() {
	var tree *patterns.Tree
	if !s.Strong && s.patterns.Bits() < 3*s.bits {
		tree = s.patterns.Tree()
	}
	shares := table.NewShares(s.corpus)
	shares.OnlyPositives = s.isFormat()
	best := s.shrink(tree, shares)
	shrunk := best.table != s.table && (tree == nil || best.tree != tree)
	if words := len(s.corpus.Words); words > habitWords && shrunk && shares.Misfit(best.table, rand.New(rand.NewPCG(s.Seed, 0))) > mostMisfit {
		shares.Weight = habitWords / float64(words)
		best = s.shrink(tree, shares)
	}
	if best.tree == nil {
		best.table = s.withoutIdleLabels(best.table, shares)
	}
	c := score.Candidate{Automaton: best.table.Automaton(s.Sample, &s.corpus.Alphabet), Bits: best.own}
	if best.tree != nil {
		c.Description = best.tree.Describe(&s.corpus.Alphabet, s.Sample.Outputs())
	}
	s.Offer(c)
}

// isFormat reports whether a shape saves more bits on the positive words than it takes.
// Negative words may then be near misses, which are few too, but no class to be narrowed.
func (s *wordSearch) isFormat() bool {
	shares := table.NewShares(s.corpus)
	shares.OnlyPositives = true
	return slices.ContainsFunc(s.shapes, func(t *table.Table) bool { return t.Bits(&s.corpus.Alphabet)+shares.Measure(t) < 0 })
}

// shrink narrows the rarest class of a tree, which may be nil, and of the best table or shape.
func (s *wordSearch) shrink(tree *patterns.Tree, shares *table.Shares) description {
	best := s.describe(s.table, nil, shares)
	keepTree := func() {
		if tree == nil {
			return
		}
		if d := s.describe(tree.Table, tree, shares); d.bits < best.bits+1e-6 {
			best = d
		}
	}
	keepTree()
	shaped := false
	for _, t := range s.shapes {
		if d := s.describe(t, nil, shares); d.bits < best.bits {
			best = d
			shaped = true
		}
	}
	if !shaped && s.least() > promising*s.labelBits && !s.solved() && !s.patterns.Pure() {
		return best
	}
	ownShares := table.NewShares(s.corpus)
	ownShares.Weight = shares.Weight
	ownShares.OnlyPositives = shares.OnlyPositives
	shrinkTable := func(m *work.Meter) {
		for failed := 0; failed < 2 && best.table.States() <= anneal.MaxStates && !m.Done(); failed++ {
			if d := s.describe(s.annealers[0].Shrink(m, best.table, ownShares), nil, ownShares); d.bits < best.bits-1 {
				best = d
				failed = -1
			}
		}
	}
	before := tree
	s.spend("shrinking", shrinkPercent, shrinkTable, func(m *work.Meter) {
		if tree != nil {
			tree = s.patterns.Shrink(m, tree, shares)
		}
	})
	keepTree()
	if tree != before && best.tree == tree {
		s.spend("shrinking", shrinkPercent/4, shrinkTable)
	}
	return best
}

// withoutIdleLabels takes the rarest label from the states in which no word ends. The score
// knows only the lengths that the sample has, so it leaves such labels to chance.
func (s *wordSearch) withoutIdleLabels(t *table.Table, shares *table.Shares) *table.Table {
	if s.corpus.Outputs != 2 {
		return t
	}
	shares.Measure(t)
	rarest, _ := shares.Rarest()
	t = new(table.Table).Set(t)
	for q, counts := range t.Counts(s.corpus) {
		if counts[rarest] == 0 {
			t.Labels[q] = 1 - rarest
		}
	}
	return t
}
