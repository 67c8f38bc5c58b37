package automaton

// Comparison is Hopcroft and Karp's: walk both machines in step, and skip a
// pair of states that earlier pairs already tie together. Whatever tells a
// skipped pair apart also tells an earlier pair apart, so a breadth-first walk
// finds the least difference in shortlex order, after a linear number of pairs.

import (
	"context"
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

// Equal reports whether two machines have the same states, transitions, names
// and frequencies. Minimal machines over the same names are equivalent exactly
// if they are Equal.
func (a *Automaton) Equal(b *Automaton) bool {
	sameEdge := func(e, f Edge) bool {
		return e.Symbol == f.Symbol && e.To == f.To && (a.Kind != Mealy || e.Output == f.Output)
	}
	return a.Kind == b.Kind && slices.Equal(a.Labels, b.Labels) && slices.Equal(a.First, b.First) &&
		slices.EqualFunc(a.Edges, b.Edges, sameEdge) &&
		slices.Equal(a.Alphabet, b.Alphabet) && slices.Equal(a.Outputs, b.Outputs) &&
		slices.Equal(a.EdgeCounts, b.EdgeCounts) && slices.Equal(a.StopCounts, b.StopCounts)
}

// Widen returns the same machine over its own names and the given ones.
func (a *Automaton) Widen(alphabet, outputs []string) *Automaton {
	d := a.Draft()
	d.Alphabet = appendMissing(d.Alphabet, alphabet)
	d.Outputs = appendMissing(d.Outputs, outputs)
	return d.Build()
}

func appendMissing(sorted, names []string) []string {
	all := sorted
	for _, name := range names {
		if Lookup(sorted, name) == None {
			all = append(all, name)
		}
	}
	return all
}

// Distinguish returns the least word in shortlex order of which two machines
// say different things, and whether there is one. Symbols and outputs are
// matched by name. The limit is that of Determinise.
func Distinguish(ctx context.Context, a, b *Automaton, limit int) (word []string, differ bool, err error) {
	if err := CheckComparable(a, b); err != nil {
		return nil, false, err
	}
	a, b = a.Widen(b.Alphabet, b.Outputs), b.Widen(a.Alphabet, a.Outputs)
	if a.Equal(b) {
		return nil, false, nil // however large their subset construction would be
	}
	symbols, differ, err := NewComparer(a, b, limit).Distinguish(ctx, 0, 0)
	if !differ {
		return nil, false, err
	}
	return Names(a.Alphabet, symbols), true, nil
}

// CheckComparable refuses machines of different kinds.
func CheckComparable(a, b *Automaton) error {
	if a.Kind != b.Kind {
		return fault.Invalidf("cannot compare %s with %s", a.Kind.Phrase(), b.Kind.Phrase())
	}
	return nil
}

// EquivalentStates returns, for each state of a, the state of b that says the
// same of every word, or None. Both are minimal, and have the same names.
func EquivalentStates(a, b *Automaton) []State {
	both := &Automaton{
		Kind: a.Kind, Alphabet: a.Alphabet, Outputs: a.Outputs,
		Labels: slices.Concat(a.Labels, b.Labels), First: slices.Clone(a.First), Edges: slices.Clone(a.Edges),
	}
	for _, first := range b.First[1:] {
		both.First = append(both.First, int32(len(a.Edges))+first)
	}
	for _, e := range b.Edges {
		e.To += State(a.States())
		both.Edges = append(both.Edges, e)
	}
	blocks := both.refine(endless())
	inBlock := filled(len(blocks.spans), None)
	for q, block := range blocks.of[a.States():] {
		inBlock[block] = State(q)
	}
	partners := make([]State, a.States())
	for p := range partners {
		partners[p] = inBlock[blocks.of[p]]
	}
	return partners
}

// Phrase names the kind in a sentence.
func (k Kind) Phrase() string {
	return [...]string{Acceptor: "an acceptor", Moore: "a Moore machine", Mealy: "a Mealy machine"}[k]
}

// Comparer tells the states of one machine from those of another.
type Comparer struct {
	left, right *deterministicView
	pairs       []statePair
	leader      []int32 // union-find, with the left states at even indices
	tied        []int32 // the indices that are not their own leaders
}

// statePair is where a word leads; a state is None once the word has left its machine.
type statePair struct {
	left, right State
	parent      int32
	symbol      Symbol
}

// NewComparer takes two machines with the same names. The limit is that of
// Determinise; a non-deterministic machine can only be compared from state 0.
func NewComparer(a, b *Automaton, limit int) *Comparer {
	return &Comparer{left: newDeterministicView(a, limit), right: newDeterministicView(b, limit)}
}

// Distinguish returns the least word that tells two states apart, and whether
// there is one. A state may be None. Its cost is that of the pairs that it visits.
func (c *Comparer) Distinguish(ctx context.Context, left, right State) (word []Symbol, differ bool, err error) {
	for _, i := range c.tied {
		c.leader[i] = i
	}
	c.tied = c.tied[:0]
	c.pairs = c.pairs[:0]
	differ = c.visit(statePair{left: left, right: right, parent: None})
	for i := 0; i < len(c.pairs) && !differ; i++ {
		differ, err = c.expand(ctx, int32(i))
		if err != nil {
			return nil, false, err
		}
	}
	if !differ {
		return nil, false, nil
	}
	for p := c.pairs[len(c.pairs)-1]; p.parent != None; p = c.pairs[p.parent] {
		word = append(word, p.symbol)
	}
	slices.Reverse(word)
	return word, true, nil
}

// expand visits the successors of a pair. If it finds a difference, that is the last pair.
func (c *Comparer) expand(ctx context.Context, index int32) (differ bool, err error) {
	left, err := c.left.out(ctx, c.pairs[index].left)
	if err != nil {
		return false, err
	}
	right, err := c.right.out(ctx, c.pairs[index].right)
	if err != nil {
		return false, err
	}
	for l, r := range Zip(left, right) {
		pair := statePair{left: l.To, right: r.To, parent: index, symbol: max(l.Symbol, r.Symbol)}
		if c.left.machine.Kind == Mealy && l.Output != r.Output {
			c.pairs = append(c.pairs, pair)
			return true, nil
		}
		if c.visit(pair) {
			return true, nil
		}
	}
	return false, ctx.Err()
}

// Zip yields the transitions of two states of deterministic machines, symbol by
// symbol. A state without that symbol yields an edge of Nones.
func Zip(left, right []Edge) iter.Seq2[Edge, Edge] {
	return func(yield func(l, r Edge) bool) {
		missing := Edge{Symbol: None, To: None, Output: None}
		for i, j := 0, 0; i < len(left) || j < len(right); {
			l, r := missing, missing
			inLeft := j == len(right) || i < len(left) && left[i].Symbol <= right[j].Symbol
			inRight := i == len(left) || j < len(right) && right[j].Symbol <= left[i].Symbol
			if inLeft {
				l = left[i]
				i++
			}
			if inRight {
				r = right[j]
				j++
			}
			if !yield(l, r) {
				return
			}
		}
	}
}

// visit queues a pair unless its states are tied already, and reports whether their labels differ.
func (c *Comparer) visit(p statePair) (differ bool) {
	l, r := c.find(2*(p.left-None)), c.find(2*(p.right-None)+1)
	if l == r {
		return false
	}
	c.leader[l] = r
	c.tied = append(c.tied, l)
	c.pairs = append(c.pairs, p)
	return c.left.label(p.left) != c.right.label(p.right)
}

func (c *Comparer) find(i int32) int32 {
	for int(i) >= len(c.leader) {
		c.leader = append(c.leader, int32(len(c.leader)))
	}
	for c.leader[i] != i {
		c.leader[i] = c.leader[c.leader[i]]
		i = c.leader[i]
	}
	return i
}
