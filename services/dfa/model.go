package dfa

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// modelVersion is the version of the Model format that this service writes.
const modelVersion = 1

// spareStates bounds the states of a model that no transition can enter, so
// that a few bytes cannot ask for gigabytes.
const spareStates = 1 << 20

var machineOfKind = [...]dfav1.Machine{
	automaton.Acceptor: dfav1.Machine_MACHINE_ACCEPTOR,
	automaton.Moore:    dfav1.Machine_MACHINE_MOORE,
	automaton.Mealy:    dfav1.Machine_MACHINE_MEALY,
}

func kindFromProto(machine dfav1.Machine) (automaton.Kind, error) {
	kind := slices.Index(machineOfKind[:], machine)
	if kind < 0 && machine != dfav1.Machine_MACHINE_UNSPECIFIED {
		return 0, fault.Invalidf("unknown machine %d", machine)
	}
	return automaton.Kind(max(kind, 0)), nil
}

func modelToProto(a *automaton.Automaton) *dfav1.Model {
	m := &dfav1.Model{
		Version:          modelVersion,
		Machine:          machineOfKind[a.Kind],
		Alphabet:         a.Alphabet,
		States:           uint32(a.States()),
		Sources:          make([]uint32, 0, len(a.Edges)),
		Symbols:          make([]uint32, 0, len(a.Edges)),
		Targets:          make([]uint32, 0, len(a.Edges)),
		OutputAlphabet:   a.Outputs,
		TransitionCounts: a.EdgeCounts,
		StopCounts:       a.StopCounts,
	}
	for q, label := range a.Labels {
		if a.Kind == automaton.Moore {
			m.Outputs = append(m.Outputs, label)
		} else if a.Kind == automaton.Acceptor && label == automaton.Accept {
			m.Accepting = append(m.Accepting, uint32(q))
		}
		for _, edge := range a.Out(automaton.State(q)) {
			m.Sources = append(m.Sources, uint32(q))
			m.Symbols = append(m.Symbols, uint32(edge.Symbol))
			m.Targets = append(m.Targets, uint32(edge.To))
			if a.Kind == automaton.Mealy {
				m.Outputs = append(m.Outputs, edge.Output)
			}
		}
	}
	return m
}

// The memory that a call takes for each state, transition and symbol of its models.
// Whatever can grow faster than they do is reserved where it is made.
const (
	bytesToApply   = 80  // or to minimise, or to compare
	bytesToAnalyse = 300 // for a regular expression or a characteristic sample
)

// holdModel is modelFromProto within the call's budget.
func holdModel(ctx context.Context, m *dfav1.Model, bytesPerPart int64) (*automaton.Automaton, error) {
	transitions := len(m.GetSources())
	states := min(int(m.GetStates()), transitions+spareStates) // more are an error of their own
	parts := states + transitions + len(m.GetAlphabet()) + len(m.GetOutputAlphabet())
	if err := budget.Hold(ctx, int64(parts)*bytesPerPart); err != nil {
		return nil, err
	}
	return modelFromProto(m)
}

// modelFromProto validates a client's model and returns its canonical form.
func modelFromProto(m *dfav1.Model) (*automaton.Automaton, error) {
	kind, err := kindFromProto(m.GetMachine())
	if err == nil {
		err = checkModel(m, kind)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "INVALID_MODEL", "model: %w", err)
	}
	draft := automaton.Draft{
		Kind:        kind,
		Alphabet:    m.Alphabet,
		Outputs:     m.OutputAlphabet,
		Labels:      slices.Repeat([]automaton.Label{automaton.None}, int(m.States)),
		Transitions: make([]automaton.Transition, len(m.Sources)),
	}
	for _, q := range m.Accepting {
		draft.Labels[q] = automaton.Accept
	}
	if kind == automaton.Moore {
		draft.Labels = m.Outputs
	}
	if len(m.StopCounts) > 0 {
		draft.StopCounts = m.StopCounts
	}
	for i := range draft.Transitions {
		t := &draft.Transitions[i]
		t.From = automaton.State(m.Sources[i])
		t.Symbol = automaton.Symbol(m.Symbols[i])
		t.To = automaton.State(m.Targets[i])
		if kind == automaton.Mealy {
			t.Output = m.Outputs[i]
		}
		if draft.StopCounts != nil {
			t.Count = m.TransitionCounts[i]
		}
	}
	return draft.Build(), nil
}

// checkModel says what is wrong with a model, by the names of its fields.
func checkModel(m *dfav1.Model, kind automaton.Kind) error {
	states, transitions := int(m.GetStates()), len(m.GetSources())
	switch {
	case m.GetVersion() > modelVersion:
		return fmt.Errorf("its format has version %d, and this program reads up to %d", m.Version, modelVersion)
	case states == 0:
		return fmt.Errorf("it has no states")
	case states > transitions+spareStates:
		return fmt.Errorf("%d transitions cannot connect %d states", transitions, states)
	}
	var outputs, accepting, transitionCounts, stopCounts int
	switch kind {
	case automaton.Acceptor:
		accepting = len(m.Accepting)
		if len(m.StopCounts)+len(m.TransitionCounts) > 0 {
			transitionCounts, stopCounts = transitions, states
		}
	case automaton.Moore:
		outputs = states
	case automaton.Mealy:
		outputs = transitions
	}
	err := cmp.Or(
		checkLength("symbols", len(m.Symbols), transitions),
		checkLength("targets", len(m.Targets), transitions),
		checkLength("accepting", len(m.Accepting), accepting),
		checkLength("outputs", len(m.Outputs), outputs),
		checkLength("transition_counts", len(m.TransitionCounts), transitionCounts),
		checkLength("stop_counts", len(m.StopCounts), stopCounts),
		checkDistinct("alphabet", m.Alphabet),
		checkDistinct("output_alphabet", m.OutputAlphabet),
		checkRange("accepting", m.Accepting, 0, states),
		checkRange("sources", m.Sources, 0, states),
		checkRange("targets", m.Targets, 0, states),
		checkRange("symbols", m.Symbols, 0, len(m.Alphabet)),
		checkRange("outputs", m.Outputs, automaton.None, len(m.OutputAlphabet)),
	)
	if err != nil {
		return err
	}
	if kind != automaton.Acceptor || stopCounts > 0 {
		return checkDeterministic(m)
	}
	return nil
}

func checkLength(field string, length, want int) error {
	if length != want {
		return fmt.Errorf("%s has %d entries, but should have %d", field, length, want)
	}
	return nil
}

func checkDistinct(field string, names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return fmt.Errorf("%s has %q twice", field, name)
		}
		seen[name] = true
	}
	return nil
}

func checkRange[T uint32 | int32](field string, values []T, from, to int) error {
	for i, value := range values {
		if int64(value) < int64(from) || int64(value) >= int64(to) {
			return fmt.Errorf("%s[%d] is %d, but must be at least %d and below %d", field, i, value, from, to)
		}
	}
	return nil
}

func checkDeterministic(m *dfav1.Model) error {
	seen := make(map[[2]uint32]bool, len(m.Sources))
	for i, source := range m.Sources {
		key := [2]uint32{source, m.Symbols[i]}
		if seen[key] {
			return fmt.Errorf("state %d has two transitions on %q, which only an acceptor without counts may", source, m.Alphabet[key[1]])
		}
		seen[key] = true
	}
	return nil
}
