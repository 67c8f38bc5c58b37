// Package diff lists every difference between two machines. It minimises both,
// pairs their states by behaviour, and compares the transitions of each pair.
package diff

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const none = automaton.None

// bytesPerPart is the memory of a comparison, for each state and transition of the minimal machines.
const bytesPerPart = 300

// Pair is a state of each machine. One may be None.
type Pair struct{ Left, Right automaton.State }

func (p Pair) overlaps(q Pair) bool { return p.Left == q.Left || p.Right == q.Right }

// Kind says what has changed.
type Kind int

// The kinds of change.
const (
	Added   Kind = iota // a transition of the right machine alone
	Removed             // a transition of the left machine alone
	Changed             // a transition with another output, or with targets that are no pair
	Label               // the label of a pair of states
	Initial             // the initial states are no pair
)

// Change is one difference.
type Change struct {
	Kind   Kind
	States Pair             // that changed, or the sources of the transitions
	Symbol automaton.Symbol // of the transitions, or None
	Word   []automaton.Symbol

	// If both machines have counts: the chance that two samples of one system
	// would differ so, and whether that is too high to rule out.
	PValue      float64
	FewExamples bool
}

// Result is what turns the left machine into the right one.
type Result struct {
	// Left and Right are minimal, have the same names, and keep their counts.
	Left, Right *automaton.Automaton
	// InLeft and InRight say for each symbol whether the original machine has it.
	InLeft, InRight []bool
	// States has each state once: the left ones in order, and then the added ones.
	States []Pair
	// Changes are sorted by their words. There are none if the machines are equivalent.
	Changes []Change

	toRight []automaton.State
}

// Compare finds the differences. The limit is that of Determinise.
func Compare(ctx context.Context, left, right *automaton.Automaton, limit int) (*Result, error) {
	if err := automaton.CheckComparable(left, right); err != nil {
		return nil, err
	}
	r := new(Result)
	var leftErr, rightErr error
	r.Left, leftErr = minimal(ctx, left.Widen(right.Alphabet, right.Outputs), limit)
	r.Right, rightErr = minimal(ctx, right.Widen(left.Alphabet, left.Outputs), limit)
	if err := cmp.Or(leftErr, rightErr); err != nil {
		return nil, err
	}
	for _, name := range r.Left.Alphabet {
		r.InLeft = append(r.InLeft, automaton.Lookup(left.Alphabet, name) != none)
		r.InRight = append(r.InRight, automaton.Lookup(right.Alphabet, name) != none)
	}
	if err := budget.Hold(ctx, bytesPerPart*int64(r.Left.States()+len(r.Left.Edges)+r.Right.States()+len(r.Right.Edges))); err != nil {
		return nil, err
	}
	sharedLeft, sharedRight := r.restrict(r.Left), r.restrict(r.Right)
	var err error
	r.toRight, err = match(ctx, sharedLeft, sharedRight, automaton.EquivalentStates(r.Left, r.Right))
	if err != nil {
		return nil, err
	}
	r.listStates()
	r.listChanges()
	return r, r.explain(ctx, newWitnesses(r, sharedLeft, sharedRight))
}

// IsShared reports whether both original machines have a symbol.
func (r *Result) IsShared(s automaton.Symbol) bool { return r.InLeft[s] && r.InRight[s] }

// HasCounts reports whether both machines have counts.
func (r *Result) HasCounts() bool { return r.Left.StopCounts != nil && r.Right.StopCounts != nil }

// restrict drops the transitions on symbols that are not shared, and keeps every state.
func (r *Result) restrict(a *automaton.Automaton) *automaton.Automaton {
	b := &automaton.Automaton{Kind: a.Kind, Alphabet: a.Alphabet, Outputs: a.Outputs, Labels: a.Labels, First: []int32{0}}
	for q := range automaton.State(a.States()) {
		for _, e := range a.Out(q) {
			if r.IsShared(e.Symbol) {
				b.Edges = append(b.Edges, e)
			}
		}
		b.First = append(b.First, int32(len(b.Edges)))
	}
	return b
}

func (r *Result) listStates() {
	paired := make([]bool, r.Right.States())
	for p, q := range r.toRight {
		r.States = append(r.States, Pair{automaton.State(p), q})
		if q != none {
			paired[q] = true
		}
	}
	for q := range automaton.State(len(paired)) {
		if !paired[q] {
			r.States = append(r.States, Pair{none, q})
		}
	}
}

func (r *Result) listChanges() {
	if r.toRight[0] != 0 {
		r.Changes = append(r.Changes, Change{Kind: Initial, States: Pair{0, 0}, Symbol: none})
	}
	for _, pair := range r.States {
		if pair.Left != none && pair.Right != none && r.Left.Labels[pair.Left] != r.Right.Labels[pair.Right] {
			r.Changes = append(r.Changes, Change{Kind: Label, States: pair, Symbol: none})
		}
		for left, right := range r.Transitions(pair) {
			c := Change{Kind: Changed, States: pair, Symbol: max(left.Symbol, right.Symbol)}
			switch {
			case left.To == none:
				c.Kind = Added
			case right.To == none:
				c.Kind = Removed
			case left.Output == right.Output && r.toRight[left.To] == right.To:
				continue
			}
			r.Changes = append(r.Changes, c)
		}
	}
}

// maxSymbols bounds the length of all words together.
const maxSymbols = 1 << 24

// explain gives each change its word and its evidence.
func (r *Result) explain(ctx context.Context, w *witnesses) error {
	symbols := 0
	var growth budget.Growth
	for i := range r.Changes {
		c := &r.Changes[i]
		if err := w.explain(ctx, c); err != nil {
			return err
		}
		symbols += len(c.Word)
		if symbols > maxSymbols {
			return fault.Limitf("the words that show the %d differences have more than %d symbols: dfa compare finds a shortest one", len(r.Changes), maxSymbols)
		}
		if err := cmp.Or(growth.To(ctx, 4*int64(symbols)), work.Yield(ctx)); err != nil {
			return err
		}
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(len(a.Word), len(b.Word)), slices.Compare(a.Word, b.Word))
	})
	return nil
}

// Transitions yields, for each symbol that a state of the pair has, the
// transition of each. A missing one is all None.
func (r *Result) Transitions(pair Pair) iter.Seq2[automaton.Edge, automaton.Edge] {
	return automaton.Zip(out(r.Left, pair.Left), out(r.Right, pair.Right))
}

// shared yields the transitions on each symbol that both states have.
func shared(left, right *automaton.Automaton, pair Pair) iter.Seq2[automaton.Edge, automaton.Edge] {
	return func(yield func(l, r automaton.Edge) bool) {
		for l, r := range automaton.Zip(left.Out(pair.Left), right.Out(pair.Right)) {
			if l.To != none && r.To != none && !yield(l, r) {
				return
			}
		}
	}
}

func out(a *automaton.Automaton, q automaton.State) []automaton.Edge {
	if q == none {
		return nil
	}
	return a.Out(q)
}
