package automaton

// The subset construction runs lazily, so that a comparison can find a short
// difference between acceptors that are too large to determinise.

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
)

const (
	// DefaultStateLimit is the limit of determinisation where users set none.
	DefaultStateLimit = 100_000
	// stepsPerState bounds the mean number of transitions followed for each
	// permitted state, since few subsets can still be large ones.
	stepsPerState = 500
	// bytesPerSet is what a subset takes beside its members.
	bytesPerSet = 100
)

// Determinise returns a deterministic machine for the same language, or an
// error if that takes more than limit states. A deterministic machine is
// returned as it is.
func (a *Automaton) Determinise(ctx context.Context, limit int) (*Automaton, error) {
	if a.Deterministic() {
		return a, nil
	}
	view := newDeterministicView(a, limit)
	result := &Automaton{Alphabet: a.Alphabet, First: []int32{0}}
	for q := State(0); int(q) < len(view.sets); q++ {
		out, err := view.out(ctx, q)
		if err != nil {
			return nil, err
		}
		result.Edges = append(result.Edges, out...)
		result.First = append(result.First, int32(len(result.Edges)))
	}
	result.Labels = view.labels
	return result, nil
}

// deterministicView shows any machine as a deterministic one.
type deterministicView struct {
	machine *Automaton
	labels  []Label

	// The rest is unused if the machine is deterministic already.
	sets         []string // by state: the machine's states in it, sorted, four bytes each
	numbers      map[string]State
	limit, steps int
	targets      [][]State // by symbol; empty between calls
	bytes        int64     // of the sets, and of the transitions that were asked for
	growth       budget.Growth
}

func newDeterministicView(a *Automaton, limit int) *deterministicView {
	if a.Deterministic() {
		return &deterministicView{machine: a, labels: a.Labels}
	}
	v := &deterministicView{machine: a, limit: limit, numbers: map[string]State{}, targets: make([][]State, len(a.Alphabet))}
	v.number([]State{0})
	return v
}

// label is the label of q, which may be None.
func (v *deterministicView) label(q State) Label {
	if q == None {
		return v.machine.Default()
	}
	return v.labels[q]
}

// out returns the transitions of q, which may be None.
func (v *deterministicView) out(ctx context.Context, q State) ([]Edge, error) {
	switch {
	case q == None:
		return nil, nil
	case v.sets == nil:
		return v.machine.Out(q), nil
	}
	var symbols []Symbol
	for set := []byte(v.sets[q]); len(set) > 0; set = set[4:] {
		for _, e := range v.machine.Out(State(binary.LittleEndian.Uint32(set))) {
			if len(v.targets[e.Symbol]) == 0 {
				symbols = append(symbols, e.Symbol)
			}
			v.targets[e.Symbol] = append(v.targets[e.Symbol], e.To)
			v.steps++
		}
	}
	slices.Sort(symbols)
	out := make([]Edge, len(symbols))
	for i, s := range symbols {
		slices.Sort(v.targets[s])
		out[i] = Edge{Symbol: s, To: v.number(slices.Compact(v.targets[s]))}
		v.targets[s] = v.targets[s][:0]
	}
	if len(v.sets) > v.limit || v.steps/stepsPerState > max(v.limit, DefaultStateLimit) {
		return nil, fault.Limitf("the model is non-deterministic, and determinising its %d states passes the limit of %d states (--max-states)",
			v.machine.States(), v.limit)
	}
	v.bytes += bytesPerTransition * int64(len(out))
	if err := v.growth.To(ctx, v.bytes); err != nil {
		return nil, err
	}
	return out, work.Yield(ctx)
}

// number returns the state for a sorted set, adding it if it is new.
func (v *deterministicView) number(set []State) State {
	key := make([]byte, 0, 4*len(set))
	for _, q := range set {
		key = binary.LittleEndian.AppendUint32(key, uint32(q))
	}
	q, known := v.numbers[string(key)]
	if !known {
		q = State(len(v.sets))
		v.sets = append(v.sets, string(key))
		v.numbers[v.sets[q]] = q
		v.bytes += bytesPerSet + int64(len(key))
		v.labels = append(v.labels, v.machine.labelOfSet(set))
	}
	return q
}
