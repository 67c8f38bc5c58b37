package merge

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// nodeSteps is about what it costs to look a node up among those that are alike.
const nodeSteps = 16

// Minimal is Automaton().Minimise() for a hypothesis that may be far from finished. What
// is not red is a forest, whose equal subtrees it joins first, in one pass and little memory.
func (h *Hypothesis) Minimal(ctx context.Context) (*automaton.Automaton, error) {
	j := &joiner{h: h, meter: work.NewMeter(ctx), known: map[string]automaton.State{}}
	j.draft = automaton.Draft{Kind: h.sample.Kind(), Alphabet: h.sample.Alphabet()}
	if j.draft.Kind != automaton.Acceptor {
		j.draft.Outputs = h.sample.Outputs()
	}
	for _, r := range h.reds {
		j.draft.Labels = append(j.draft.Labels, h.stateLabel(r.node))
	}
	for q, r := range h.reds {
		j.push(r.node)
		j.addTransitions(automaton.State(q), j.stack)
		j.stack = j.stack[:0]
	}
	if err := j.meter.Err(); err != nil {
		return nil, err
	}
	return j.draft.Build().Minimise(), nil
}

type joiner struct {
	h     *Hypothesis
	meter *work.Meter
	draft automaton.Draft
	known map[string]automaton.State // by label and transitions
	stack []automaton.Edge
	key   []byte
}

// push puts a node's transitions on the stack.
func (j *joiner) push(n Node) {
	for child := range j.h.Children(n) {
		edge := automaton.Edge{Symbol: child.Symbol, To: j.state(child.Node)}
		if j.h.mealy {
			edge.Output = j.h.Label(child.Edge)
		}
		j.stack = append(j.stack, edge)
	}
}

// state returns the state of a node, which equal subtrees share.
func (j *joiner) state(n Node) automaton.State {
	if r := j.h.Red(n); r != automaton.None {
		return r
	}
	if !j.meter.Spend(nodeSteps) {
		return 0
	}
	start := len(j.stack)
	j.push(n)
	out := j.stack[start:]
	j.stack = j.stack[:start]
	slices.SortFunc(out, func(x, y automaton.Edge) int { return cmp.Compare(x.Symbol, y.Symbol) })
	label := j.h.stateLabel(n)
	j.key = binary.AppendVarint(j.key[:0], int64(label))
	for _, e := range out {
		for _, value := range [...]int32{e.Symbol, e.To, e.Output} {
			j.key = binary.AppendVarint(j.key, int64(value))
		}
	}
	q, ok := j.known[string(j.key)]
	if !ok {
		q = automaton.State(len(j.draft.Labels))
		j.known[string(j.key)] = q
		j.draft.Labels = append(j.draft.Labels, label)
		j.addTransitions(q, out)
	}
	return q
}

func (j *joiner) addTransitions(from automaton.State, out []automaton.Edge) {
	for _, e := range out {
		j.draft.Transitions = append(j.draft.Transitions, automaton.Transition{From: from, Symbol: e.Symbol, To: e.To, Output: e.Output})
	}
}
