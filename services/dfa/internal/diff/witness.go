package diff

// The word that shows a change has three parts: a shortest way to its states,
// its symbol, and a shortest rest on which the machines then differ. Where it
// can, the rest keeps to shared symbols, since any other shows only itself.
//
// The ways come from a breadth-first walk of both machines in step. All pairs of
// states would be too many, so the walk goes on from the matched pairs, and from
// the first few others that each state is in. If no way leads to both states of
// a change, its word leads to the one that has the transition.

import (
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// waysPerState is how many pairs with one state the walk goes on from.
const waysPerState = 8

// way is a word, as a shorter way and one more symbol, with the states that it leads to.
type way struct {
	Pair
	before *way
	symbol automaton.Symbol
}

func (w *way) word() (word []automaton.Symbol) {
	for ; w.before != nil; w = w.before {
		word = append(word, w.symbol)
	}
	slices.Reverse(word)
	return word
}

type witnesses struct {
	*Result
	toPair map[Pair]*way
	// toState has the ways to one state, with None for the other.
	toState   map[Pair][]*way
	comparers []*automaton.Comparer
	evidence  *evidence
}

func newWitnesses(r *Result, sharedLeft, sharedRight *automaton.Automaton) *witnesses {
	w := &witnesses{
		Result:    r,
		toPair:    map[Pair]*way{},
		toState:   map[Pair][]*way{},
		comparers: []*automaton.Comparer{automaton.NewComparer(sharedLeft, sharedRight, 0), automaton.NewComparer(r.Left, r.Right, 0)},
	}
	if r.HasCounts() {
		w.evidence = newEvidence(r)
	}
	queue := []*way{new(way)}
	w.add(queue[0])
	for ; len(queue) > 0; queue = queue[1:] {
		for left, right := range r.Transitions(queue[0].Pair) {
			pair := Pair{left.To, right.To}
			if w.wants(pair) {
				next := &way{pair, queue[0], max(left.Symbol, right.Symbol)}
				w.add(next)
				queue = append(queue, next)
			}
		}
	}
	return w
}

func (w *witnesses) wants(pair Pair) bool {
	p, q := pair.Left, pair.Right
	return w.toPair[pair] == nil &&
		(p != none && (w.toRight[p] == q || len(w.toState[Pair{p, none}]) < waysPerState) || q != none && len(w.toState[Pair{none, q}]) < waysPerState)
}

func (w *witnesses) add(next *way) {
	w.toPair[next.Pair] = next
	for _, state := range []Pair{{next.Left, none}, {none, next.Right}} {
		if len(w.toState[state]) < waysPerState {
			w.toState[state] = append(w.toState[state], next)
		}
	}
}

// waysTo returns at least one way, and the shortest first.
func (w *witnesses) waysTo(c Change) []*way {
	switch both := w.toPair[c.States]; {
	case both != nil && c.States.Left != none && c.States.Right != none:
		return []*way{both}
	case c.Kind == Added:
		return w.toState[Pair{none, c.States.Right}]
	default:
		return w.toState[Pair{c.States.Left, none}]
	}
}

// explain gives a change its word and its evidence.
func (w *witnesses) explain(ctx context.Context, c *Change) error {
	var symbol []automaton.Symbol
	if c.Symbol != none {
		symbol = append(symbol, c.Symbol)
	}
	ways := w.waysTo(*c)
	for _, way := range ways {
		prefix := way.word()
		word, shows, err := w.extend(ctx, slices.Concat(prefix, symbol))
		if err != nil {
			return err
		}
		if shows {
			c.Word = word
			w.evidence.weigh(c, word, len(prefix))
			return nil
		}
	}
	// The other machine does the same here, from another state. The change then
	// rests on whatever tells the two states apart.
	prefix := ways[0].word()
	c.Word = slices.Concat(prefix, symbol)
	word, _, err := w.extend(ctx, prefix)
	w.evidence.weigh(c, word, len(prefix))
	return err
}

// extend appends to a word until the machines differ on it, and reports whether they ever do.
func (w *witnesses) extend(ctx context.Context, word []automaton.Symbol) ([]automaton.Symbol, bool, error) {
	if w.Left.Run(word) != w.Right.Run(word) {
		return word, true, nil
	}
	p, q := run(w.Left, word), run(w.Right, word)
	for _, comparer := range w.comparers {
		rest, differ, err := comparer.Distinguish(ctx, p, q)
		if differ || err != nil {
			return slices.Concat(word, rest), differ, err
		}
	}
	return word, false, nil
}

// run returns the state after a word, or None.
func run(a *automaton.Automaton, word []automaton.Symbol) (q automaton.State) {
	for _, symbol := range word {
		q = step(a, q, symbol)
	}
	return q
}

// step is Step for a state that may be None.
func step(a *automaton.Automaton, q automaton.State, symbol automaton.Symbol) automaton.State {
	if q == none {
		return none
	}
	return a.Step(q, symbol)
}
