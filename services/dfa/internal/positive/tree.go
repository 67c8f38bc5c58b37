package positive

import (
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// A sample is taken for the language of all words once it holds every word up to
// a length that is at least tellTaleLength and admits at least tellTaleWords.
// Any complete presentation gets there and stays, whatever its order does to the
// frequencies. The price is the languages that differ only in longer words.
const (
	tellTaleLength = 3
	tellTaleWords  = 100
)

// tree is the engine's prefix tree, with what positive examples do in it. It is
// never changed, so learners can share it.
type tree struct {
	hypothesis *merge.Hypothesis
	alphabet   []string
	prior      prior
	nodes      []node   // by merge.Node
	lengths    []length // by length
	weighted   bool     // some word weighs more than 1
}

type node struct {
	parent  merge.Node
	symbol  automaton.Symbol
	passage        // of the positives, by weight
	repeats uint64 // how often the prefix itself is a positive
}

func newTree(ctx context.Context, examples *sample.Snapshot) (*tree, error) {
	if examples.Kind() != automaton.Acceptor {
		return nil, fault.Invalidf("k-testable and alergia learn acceptors, not machines with outputs")
	}
	h, err := merge.New(ctx, examples, merge.Options{Edges: true})
	if err != nil {
		return nil, err
	}
	t := &tree{hypothesis: h, alphabet: examples.Alphabet(), nodes: make([]node, h.Nodes())}
	for example, path := range h.Paths() {
		for i := example.Shared; i < len(example.Word); i++ {
			t.nodes[path[i+1]] = node{parent: path[i], symbol: example.Word[i]}
		}
		if example.Label == automaton.Accept {
			t.nodes[path[len(path)-1]].repeats = example.Count
			t.lengths = append(t.lengths, make([]length, max(0, len(path)-len(t.lengths)))...)
			l := &t.lengths[len(example.Word)]
			l.words, l.mostRepeats = l.words+1, max(l.mostRepeats, example.Count)
		}
	}
	t.weigh()
	t.prior = newPrior(t)
	return t, ctx.Err()
}

// length describes the distinct positives of one length.
type length struct {
	words       int
	mostRepeats uint64
}

// weigh gives each word its weight as evidence, and adds the weights up.
//
// Random walks repeat their likeliest words, which is evidence. But samples are
// also joined, rerun and drawn from a pool, which is none, and that shows in
// repeats of long words. So a word weighs more than 1 only if it is more frequent
// than any in the longer half of the sample.
func (t *tree) weigh() {
	distinct, longer, unit := 0, 0, uint64(1)
	for _, l := range t.lengths {
		distinct += l.words
	}
	for i := len(t.lengths) - 1; 2*longer < distinct; i-- {
		longer, unit = longer+t.lengths[i].words, max(unit, t.lengths[i].mostRepeats)
	}
	for i := merge.Node(len(t.nodes) - 1); i >= merge.Root; i-- {
		n := &t.nodes[i]
		if n.repeats > 0 {
			n.stops = int64((n.repeats-1)/unit + 1)
			n.visits += n.stops
			t.weighted = t.weighted || n.stops > 1
		}
		t.nodes[n.parent].visits += n.visits
	}
}

// holdsAllShortWords reports whether the sample has the tell-tale of the
// language of all words.
func (t *tree) holdsAllShortWords() bool {
	level, words := []merge.Node{merge.Root}, 0
	for length := 0; len(level) > 0; length++ {
		if slices.ContainsFunc(level, func(n merge.Node) bool { return t.nodes[n].repeats == 0 }) {
			return false
		}
		words += len(level)
		if length >= tellTaleLength && words >= tellTaleWords {
			return true
		}
		var next []merge.Node
		for _, n := range level {
			for child := range t.hypothesis.Children(n) {
				next = append(next, child.Node)
			}
		}
		if len(next) < len(level)*len(t.alphabet) {
			return false
		}
		level = next
	}
	return false
}

// withFrequencies returns an automaton that accepts every positive, with counts
// of what they do in it, repeats included.
func (t *tree) withFrequencies(a *automaton.Automaton) *automaton.Automaton {
	return t.count(a, func(n node) uint64 { return n.repeats })
}

// count returns an automaton with the frequencies of the positives, each taken so
// many times, or nil if it rejects one.
func (t *tree) count(a *automaton.Automaton, times func(node) uint64) *automaton.Automaton {
	counted := *a
	counted.EdgeCounts, counted.StopCounts = make([]uint64, len(a.Edges)), make([]uint64, a.States())
	type visit struct {
		edge  int32
		state automaton.State
		count uint64
	}
	visits := make([]visit, len(t.nodes))
	for i := merge.Root + 1; int(i) < len(t.nodes); i++ {
		if n := t.nodes[i]; n.visits > 0 {
			edge := a.Find(visits[n.parent].state, n.symbol)
			if edge == automaton.None {
				return nil
			}
			visits[i] = visit{edge: edge, state: a.Edges[edge].To}
		}
	}
	for i := merge.Node(len(t.nodes) - 1); i >= merge.Root; i-- {
		n, v := t.nodes[i], visits[i]
		if n.stops > 0 && a.Labels[v.state] != automaton.Accept {
			return nil
		}
		counted.StopCounts[v.state] += times(n)
		if i != merge.Root && n.visits > 0 {
			counted.EdgeCounts[v.edge] += v.count + times(n)
			visits[n.parent].count += v.count + times(n)
		}
	}
	return &counted
}
