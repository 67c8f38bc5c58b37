package automaton

import (
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
)

// MaxCompleteTransitions bounds a completed machine, whose size is states times
// symbols however sparse it was. This many still fit into one request.
const MaxCompleteTransitions = 1 << 24

// bytesPerTransition is what it takes to build a machine, and to minimise it or send it.
const bytesPerTransition = 80

// Incoming lists transitions by target.
type Incoming struct {
	Source       []State // by index in Edges
	first, edges []int32
}

// Incoming indexes the transitions by target.
func (a *Automaton) Incoming() Incoming {
	in := Incoming{Source: make([]State, len(a.Edges))}
	in.first, in.edges = group(a.States(), len(a.Edges), func(i int) int32 { return a.Edges[i].To })
	for q := range State(a.States()) {
		for i := a.First[q]; i < a.First[q+1]; i++ {
			in.Source[i] = q
		}
	}
	return in
}

// To returns the indices in Edges of the transitions that enter q.
func (in *Incoming) To(q State) []int32 { return in.edges[in.first[q]:in.first[q+1]] }

// Live reports for each state whether some word leads from it to acceptance or
// to an output.
func (a *Automaton) Live() []bool {
	in := a.Incoming()
	live := make([]bool, a.States())
	var pending []State
	for q := range State(a.States()) {
		if a.Labels[q] != a.Default() || slices.ContainsFunc(a.Out(q), a.emits) {
			live[q] = true
			pending = append(pending, q)
		}
	}
	for i := 0; i < len(pending); i++ {
		for _, e := range in.To(pending[i]) {
			if p := in.Source[e]; !live[p] {
				live[p] = true
				pending = append(pending, p)
			}
		}
	}
	return live
}

func (a *Automaton) emits(e Edge) bool { return a.Kind == Mealy && e.Output != None }

// Trim removes the states and transitions that lead to no acceptance and no
// output. The initial state and the alphabet stay. If there is nothing to
// remove, the result is a itself.
func (a *Automaton) Trim() *Automaton {
	live := a.Live()
	if !slices.Contains(live, false) {
		return a
	}
	d := a.Draft()
	d.Transitions = slices.DeleteFunc(d.Transitions, func(t Transition) bool {
		return !live[t.To] && !a.emits(Edge{Output: t.Output})
	})
	return d.Build()
}

// Complete gives each state a transition on each symbol. The missing ones go to
// a sink that rejects, or has no output: a dead state if there is one, else a
// new one. If none is missing, the result is a itself.
func (a *Automaton) Complete(ctx context.Context) (*Automaton, error) {
	size := (a.States() + 1) * len(a.Alphabet)
	if size > MaxCompleteTransitions {
		return nil, fault.Limitf("completing %d states over %d symbols takes %d transitions; the limit is %d",
			a.States(), len(a.Alphabet), size, MaxCompleteTransitions)
	}
	if err := budget.Need(ctx, bytesPerTransition*int64(size)); err != nil {
		return nil, err
	}
	d := a.Draft()
	d.Transitions = slices.Grow(d.Transitions, max(size-len(d.Transitions), 0))
	sink := State(slices.Index(a.Live(), false))
	if sink == None {
		sink = State(a.States())
		d.Labels = append(d.Labels, a.Default())
		if d.StopCounts != nil {
			d.StopCounts = append(d.StopCounts, 0)
		}
	}
	incomplete := false
	for q := range State(len(d.Labels)) {
		added := int(q) == a.States()
		for s := range Symbol(len(a.Alphabet)) {
			if added || a.Find(q, s) == None {
				incomplete = incomplete || !added
				d.Transitions = append(d.Transitions, Transition{From: q, Symbol: s, To: sink, Output: None})
			}
		}
	}
	if !incomplete {
		return a, nil
	}
	return d.Build(), nil
}
