package automaton

// Comparison is Hopcroft and Karp's: walk both machines in step, and skip a
// pair of states that earlier pairs already tie together. Whatever tells a
// skipped pair apart also tells an earlier pair apart, so a breadth-first walk
// finds the least difference in shortlex order, after a linear number of pairs.

import (
	"context"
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
	d.Alphabet, d.Outputs = appendMissing(d.Alphabet, alphabet), appendMissing(d.Outputs, outputs)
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
	if a.Kind != b.Kind {
		return nil, false, fault.Invalidf("cannot compare %s with %s", a.Kind.Phrase(), b.Kind.Phrase())
	}
	a, b = a.Widen(b.Alphabet, b.Outputs), b.Widen(a.Alphabet, a.Outputs)
	if a.Equal(b) {
		return nil, false, nil // however large their subset construction would be
	}
	c := comparison{left: newDeterministicView(a, limit), right: newDeterministicView(b, limit)}
	differ = c.visit(statePair{parent: None})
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
		word = append(word, a.Alphabet[p.symbol])
	}
	slices.Reverse(word)
	return word, true, nil
}

// Phrase names the kind in a sentence.
func (k Kind) Phrase() string {
	return [...]string{Acceptor: "an acceptor", Moore: "a Moore machine", Mealy: "a Mealy machine"}[k]
}

type comparison struct {
	left, right *deterministicView
	pairs       []statePair
	leader      []int32 // union-find, with the left states at even indices
}

// statePair is where a word leads; a state is None once the word has left its machine.
type statePair struct {
	left, right State
	parent      int32
	symbol      Symbol
}

// expand visits the successors of a pair. If it finds a difference, that is the last pair.
func (c *comparison) expand(ctx context.Context, index int32) (differ bool, err error) {
	left, err := c.left.out(ctx, c.pairs[index].left)
	if err != nil {
		return false, err
	}
	right, err := c.right.out(ctx, c.pairs[index].right)
	if err != nil {
		return false, err
	}
	for len(left) > 0 || len(right) > 0 {
		var l, r Edge
		l, r, left, right = takeLeast(left, right)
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

// takeLeast removes the transitions on the least symbol of two lists. A list
// without that symbol yields an edge of Nones.
func takeLeast(left, right []Edge) (l, r Edge, leftRest, rightRest []Edge) {
	missing := Edge{Symbol: None, To: None, Output: None}
	switch {
	case len(right) == 0 || len(left) > 0 && left[0].Symbol < right[0].Symbol:
		return left[0], missing, left[1:], right
	case len(left) == 0 || right[0].Symbol < left[0].Symbol:
		return missing, right[0], left, right[1:]
	}
	return left[0], right[0], left[1:], right[1:]
}

// visit queues a pair unless its states are tied already, and reports whether their labels differ.
func (c *comparison) visit(p statePair) (differ bool) {
	l, r := c.find(2*(p.left-None)), c.find(2*(p.right-None)+1)
	if l == r {
		return false
	}
	c.leader[l] = r
	c.pairs = append(c.pairs, p)
	return c.left.label(p.left) != c.right.label(p.right)
}

func (c *comparison) find(i int32) int32 {
	for int(i) >= len(c.leader) {
		c.leader = append(c.leader, int32(len(c.leader)))
	}
	for c.leader[i] != i {
		c.leader[i] = c.leader[c.leader[i]]
		i = c.leader[i]
	}
	return i
}
