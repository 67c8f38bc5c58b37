package dfa

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/active"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	mostQueryInputs = 1024
	mostSystems     = 256
)

// verdicts are an acceptor's outputs, by label.
var verdicts = []string{automaton.Reject: "0", automaton.Accept: "1"}

// querySettings are a Query call's settings, checked.
type querySettings struct {
	kind    automaton.Kind
	inputs  []string
	symbols map[string]automaton.Symbol
	config  active.Config
	hint    *automaton.Automaton // or nil
}

func querySettingsFromProto(ctx context.Context, m *dfav1.QuerySettings) (*querySettings, error) {
	switch noise := m.GetNoise(); {
	case len(m.GetInputs()) == 0:
		return nil, fault.Invalidf("the settings name no inputs")
	case len(m.Inputs) > mostQueryInputs:
		return nil, fault.Limitf("the system has %d inputs, more than the limit of %d", len(m.Inputs), mostQueryInputs)
	case m.Systems > mostSystems:
		return nil, fault.Limitf("%d systems are more than the limit of %d", m.Systems, mostSystems)
	case !(noise >= 0 && noise < 0.5):
		return nil, fault.Invalidf("noise must be at least 0 and below 0.5")
	case noise > 0 && m.ExtraStates != nil:
		return nil, fault.Invalidf("a complete test proves nothing if outputs can be wrong: leave out the noise or the extra states")
	}
	kind, err := kindFromProto(cmp.Or(m.Machine, dfav1.Machine_MACHINE_MEALY))
	if err != nil {
		return nil, err
	}
	s := &querySettings{kind: kind, inputs: m.Inputs, symbols: map[string]automaton.Symbol{}}
	for i, name := range m.Inputs {
		if _, twice := s.symbols[name]; twice {
			return nil, fault.Invalidf("the input %q is listed twice", name)
		}
		s.symbols[name] = automaton.Symbol(i)
	}
	s.config = active.Config{
		Inputs:      len(m.Inputs),
		Moore:       kind != automaton.Mealy,
		Systems:     max(int(m.Systems), 1),
		Seed:        m.Seed,
		ResetCost:   1,
		Noise:       m.Noise,
		MaxCost:     m.MaxCost,
		Spent:       active.Cost{Inputs: m.Spent.GetInputs(), Resets: m.Spent.GetResets()},
		ExtraStates: -1,
	}
	if m.ResetCost != nil {
		s.config.ResetCost = int(min(*m.ResetCost, math.MaxInt32))
	}
	if m.ExtraStates != nil {
		s.config.ExtraStates = int(min(*m.ExtraStates, math.MaxInt32))
	}
	if m.Hint != nil {
		s.hint, err = s.hintFromProto(ctx, m.Hint)
	}
	return s, err
}

func (s *querySettings) hintFromProto(ctx context.Context, m *dfav1.Model) (*automaton.Automaton, error) {
	hint, err := holdModel(ctx, m, bytesToApply)
	switch {
	case err != nil:
		return nil, err
	case hint.Kind != s.kind:
		return nil, fault.Invalidf("the hint is %s, but the system is to be learned as %s", hint.Kind.Phrase(), s.kind.Phrase())
	case !hint.Deterministic():
		return nil, fault.Invalidf("the hint is not deterministic: minimize it first")
	case slices.Max(automaton.Translate(s.inputs, hint.Alphabet)) == automaton.None:
		return nil, fault.Invalidf("the hint has none of the system's inputs")
	case hint.States()*len(s.inputs) > automaton.MaxCompleteTransitions:
		return nil, fault.Limitf("the hint has more than %d transitions over these inputs", automaton.MaxCompleteTransitions)
	}
	// The learner keeps the hint as a full table.
	if err := budget.Hold(ctx, bytesToApply*int64(hint.States()*len(s.inputs))); err != nil {
		return nil, err
	}
	if hint.Kind == automaton.Acceptor {
		return hint.Complete(ctx)
	}
	return hint, nil
}

// examples turns answers into examples: one for each run, with the outputs that
// are new, or for an acceptor one for each step.
func (s *querySettings) examples(answers []*dfav1.Answer) (*dfav1.Examples, error) {
	examples := new(dfav1.Examples)
	for _, answer := range answers {
		q := answer.GetQuery()
		if len(answer.GetOutputs()) > len(q.GetSteps()) {
			return nil, fault.Invalidf("an answer has %d outputs for %d steps", len(answer.Outputs), len(q.GetSteps()))
		}
		if err := cmp.Or(checkRange("history", q.GetHistory(), 0, len(s.inputs)), checkRange("steps", q.GetSteps(), -1, len(s.inputs))); err != nil {
			return nil, fault.Invalidf("an answer's query: %w", err)
		}
		for word, outputs := range active.Runs(q.GetHistory(), q.GetSteps(), answer.GetOutputs(), s.config.Moore) {
			names := automaton.Names(s.inputs, word)
			if s.kind != automaton.Acceptor {
				examples.List = append(examples.List, &dfav1.Example{Symbols: names, Outputs: outputs})
				continue
			}
			for i, output := range outputs {
				if !slices.Contains(verdicts, output) {
					return nil, fault.Invalidf(`an acceptor's outputs are "1" and "0", also for a reset, but the system said %q`, output)
				}
				prefix := names[:len(names)-len(outputs)+1+i]
				examples.List = append(examples.List, &dfav1.Example{Symbols: prefix, Accept: new(output == verdicts[automaton.Accept])})
			}
		}
	}
	return examples, nil
}
