package quotient

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// naive is Algorithm 1 as printed: for each try it builds the quotient, and runs
// the negatives on it. Prefixes are named by their ranks, blocks by their least members.
type naive struct {
	alphabet  []string
	prefixes  [][]automaton.Symbol
	parent    []int // by prefix; None for λ
	positive  []bool
	negatives [][]automaton.Symbol
	block     []int
	out       [][]arc // by block, in the quotient of the last try
	accepting []bool  // likewise
}

func text(word []automaton.Symbol) string { return string(word) }

func newNaive(examples *sample.Snapshot, o order.Order) *naive {
	n := &naive{alphabet: examples.Alphabet()}
	positive := map[string]bool{}
	for example := range examples.All() {
		word := slices.Clone(example.Word)
		if example.Label == automaton.Reject {
			n.negatives = append(n.negatives, word)
			continue
		}
		positive[text(word)] = true
		for length := range len(word) + 1 {
			n.prefixes = append(n.prefixes, word[:length])
		}
	}
	compare := o.Bind(n.alphabet).Compare
	slices.SortFunc(n.prefixes, compare)
	n.prefixes = slices.CompactFunc(n.prefixes, slices.Equal)
	for i, w := range n.prefixes {
		parent := automaton.None
		if len(w) > 0 {
			parent, _ = slices.BinarySearchFunc(n.prefixes, w[:len(w)-1], compare)
		}
		n.parent, n.positive, n.block = append(n.parent, parent), append(n.positive, positive[text(w)]), append(n.block, i)
	}
	n.out, n.accepting = make([][]arc, len(n.prefixes)), make([]bool, len(n.prefixes))
	return n
}

func (n *naive) quotient() *automaton.Automaton {
	d := automaton.Draft{Alphabet: n.alphabet, Labels: make([]automaton.Label, max(len(n.prefixes), 1))}
	for i, w := range n.prefixes {
		to := automaton.State(n.block[i])
		if n.positive[i] {
			d.Labels[to] = automaton.Accept
		}
		if len(w) == 0 {
			d.Initial = to
		} else {
			d.Transitions = append(d.Transitions, automaton.Transition{From: automaton.State(n.block[n.parent[i]]), Symbol: w[len(w)-1], To: to})
		}
	}
	return d.Build()
}

// joined returns the quotient in which prefix i has joined a block.
func (n *naive) joined(i, block int) *automaton.Automaton {
	n.block[i] = block
	defer func() { n.block[i] = i }()
	return n.quotient()
}

// admits reports whether the quotient accepts no negative once prefix i has joined a block.
func (n *naive) admits(i, block int) bool {
	n.block[i] = block
	defer func() { n.block[i] = i }()
	for b := range n.out {
		n.out[b], n.accepting[b] = n.out[b][:0], false
	}
	initial := 0
	for j, parent := range n.parent {
		n.accepting[n.block[j]] = n.accepting[n.block[j]] || n.positive[j]
		if parent == automaton.None {
			initial = n.block[j]
		} else if from, a := n.block[parent], (arc{n.last(j), int32(n.block[j])}); !slices.Contains(n.out[from], a) {
			n.out[from] = append(n.out[from], a)
		}
	}
	return !slices.ContainsFunc(n.negatives, func(word []automaton.Symbol) bool { return n.accepts(initial, word) })
}

func (n *naive) accepts(initial int, word []automaton.Symbol) bool {
	current, next := append(make([]int32, 0, 64), int32(initial)), make([]int32, 0, 64)
	for _, s := range word {
		for _, b := range current {
			for _, a := range n.out[b] {
				if a.symbol == s && !slices.Contains(next, a.to) {
					next = append(next, a.to)
				}
			}
		}
		current, next = next, current[:0]
	}
	return slices.ContainsFunc(current, func(b int32) bool { return n.accepting[b] })
}

func (n *naive) last(i int) automaton.Symbol { return n.prefixes[i][len(n.prefixes[i])-1] }

// candidates returns the blocks of the two if-statements, least first.
func (n *naive) candidates(i int) (successors, others []int) {
	successor := make([]bool, len(n.prefixes))
	for j, parent := range n.parent {
		if parent != automaton.None && n.parent[i] != automaton.None && n.block[parent] == n.block[n.parent[i]] && n.last(j) == n.last(i) {
			successor[n.block[j]] = true
		}
	}
	for j := range i {
		if n.block[j] == j && successor[j] {
			successors = append(successors, j)
		} else if n.block[j] == j {
			others = append(others, j)
		}
	}
	return successors, others
}

// learn chooses the least admissible block.
func (n *naive) learn() *automaton.Automaton {
	for i := range n.prefixes {
		blocks := slices.Concat(n.candidates(i))
		if j := slices.IndexFunc(blocks, func(block int) bool { return n.admits(i, block) }); j >= 0 {
			n.block[i] = blocks[j]
		}
	}
	return n.quotient()
}

// admissible returns every block that Algorithm 1 may merge prefix i into.
func (n *naive) admissible(i int) []int {
	successors, others := n.candidates(i)
	refuses := func(block int) bool { return !n.admits(i, block) }
	successors = slices.DeleteFunc(successors, refuses)
	if len(successors) > 0 {
		return successors
	}
	return slices.DeleteFunc(others, refuses)
}
