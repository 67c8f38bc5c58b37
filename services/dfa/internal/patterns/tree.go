package patterns

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// data is the words that trees are fitted to, sorted by length.
type data struct {
	words   [][]uint8
	byLabel []bitset // one more than the corpus has labels, if there are decoys
	all     bitset
	matcher *matcher
	outputs int
	rare    uint8   // the label that the decoys imitate
	weight  float64 // of the labels' bits
	work    *int64
}

// newData takes a corpus and some decoys, which are explained in shrink.go.
func newData(c *corpus.Corpus, decoys [][]uint8, rare uint8, work *int64) *data {
	d := &data{outputs: c.Outputs, rare: rare, weight: 1, work: work}
	words := slices.Concat(c.Words, decoys)
	order := corpus.Indices(len(words))
	corpus.ByLength(words, order)
	blocks := (len(words) + 63) / 64
	d.all = make(bitset, blocks)
	for range c.Outputs + min(len(decoys), 1) {
		d.byLabel = append(d.byLabel, make(bitset, blocks))
	}
	for i, from := range order {
		label := c.Outputs
		if from < len(c.Words) {
			label = int(c.Labels[from])
		}
		d.words = append(d.words, words[from])
		d.byLabel[label].add(i)
		d.all.add(i)
	}
	d.matcher = newMatcher(d.words, c.Symbols(), work)
	return d
}

// counts is the number of words with each label, and then of decoys.
type counts [corpus.MaxLabels + 1]int

// mixedBits is the information in a leaf's labels. It is zero if the leaf is pure.
func (d *data) mixedBits(n *counts) float64 {
	bits := d.weight * score.Information(n[:d.outputs])
	if decoys := n[d.outputs]; decoys > 0 {
		bits += score.Information([]int{n[d.rare], decoys})
	}
	return bits
}

// leafBits is the cost of a leaf, and of the labels in it.
func (d *data) leafBits(n *counts) float64 {
	bits := d.mixedBits(n)
	if bits > 0 {
		bits += math.Log2(bits+1) / 2 // for the labels' proportions
	}
	return 2 + bits
}

// test is a pattern, and the words of which it holds.
type test struct {
	pattern
	holds bitset
}

func (d *data) test(p pattern) test { return test{p, slices.Clone(d.matcher.match(p))} }

// node is a node of a decision tree. A leaf has no children.
type node struct {
	test    int
	no, yes *node
	members bitset
	counts  counts
	bits    float64 // of the subtree and its labels
}

// grow splits greedily, and prunes what does not pay. It looks past so many splits
// that do not, which finds tests that matter only together.
func (d *data) grow(tests []test, members bitset, lookAhead int) *node {
	n := &node{members: members}
	labelled := make([]bitset, len(d.byLabel))
	for label, words := range d.byLabel {
		n.counts[label] = members.common(words)
	}
	n.bits = d.leafBits(&n.counts)
	if d.mixedBits(&n.counts) == 0 {
		return n
	}
	for label, words := range d.byLabel {
		_, labelled[label] = members.split(words)
	}
	*d.work += int64((6 + len(tests)) * len(labelled) * (len(members) + 30))
	least := math.Inf(1)
	for i, t := range tests {
		var yes, no counts
		for label, words := range labelled {
			yes[label] = words.common(t.holds)
			no[label] = n.counts[label] - yes[label]
		}
		if bits := d.leafBits(&yes) + d.leafBits(&no); bits < least && yes != n.counts && no != n.counts {
			least = bits
			n.test = i
		}
	}
	own := 1 + math.Log2(float64(max(len(tests), 1)))
	if least+own > n.bits {
		lookAhead--
	}
	if math.IsInf(least, 1) || lookAhead < 0 {
		return n
	}
	out, in := members.split(tests[n.test].holds)
	no := d.grow(tests, out, lookAhead)
	yes := d.grow(tests, in, lookAhead)
	if bits := own + no.bits + yes.bits; bits < n.bits {
		n.no = no
		n.yes = yes
		n.bits = bits
	}
	return n
}

// mixedLeaves appends the leaves that are not pure.
func (d *data) mixedLeaves(leaves []*node, n *node) []*node {
	if n.no != nil {
		return d.mixedLeaves(d.mixedLeaves(leaves, n.no), n.yes)
	}
	if d.mixedBits(&n.counts) > 0 {
		leaves = append(leaves, n)
	}
	return leaves
}

// model is some patterns, and the tree that they grow.
type model struct {
	tests []test
	root  *node
	bits  float64
}

func (s *Search) fit(tests []test) model {
	m := model{tests: tests, root: s.data.grow(tests, s.data.all, 1)}
	m.bits = m.root.bits + s.code.listBits(tests)
	return m
}

// listBits is the cost of some patterns, whose order says nothing.
func (c code) listBits(tests []test) (bits float64) {
	for i, t := range tests {
		bits += c.bits(t.pattern) - math.Log2(float64(i+1))
		c = c.after(t.pattern)
	}
	return bits
}

func (s *Search) with(m model, p pattern) model {
	return s.fit(append(slices.Clip(m.tests), s.data.test(p)))
}

func (s *Search) without(m model, i int) model {
	return s.fit(slices.Concat(m.tests[:i], m.tests[i+1:]))
}

// prune drops patterns while that shortens the description.
func (s *Search) prune(m model) model {
	for i := len(m.tests) - 1; i >= 0; i-- {
		if less := s.without(m, i); less.bits < m.bits {
			m = less
		}
	}
	return m
}
