package dfa

import (
	"fmt"
	"strings"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/active"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

func (l *queryLearner) conjecture(status active.Status) *dfav1.Conjecture {
	consistent := status.Consistent && l.config.Noise == 0 && l.foreign == 0 && l.failure == nil
	return &dfav1.Conjecture{
		Model: modelToProto(l.model()),
		Guarantee: &dfav1.Guarantee{
			Consistent: consistent,
			Minimum:    consistent && l.kind != automaton.Acceptor, // an acceptor's basis may hold the sink
			Summary:    l.summary(status),
		},
	}
}

// model names the hypothesis's inputs, and those outputs that it has.
func (l *queryLearner) model() *automaton.Automaton {
	draft := l.active.Model()
	draft.Kind = l.kind
	draft.Alphabet = l.inputs
	if l.kind == automaton.Acceptor {
		return draft.Build().Trim()
	}
	numbers := map[automaton.Label]automaton.Label{automaton.None: automaton.None}
	renumber := func(label *automaton.Label) {
		if _, known := numbers[*label]; !known {
			numbers[*label] = automaton.Label(len(draft.Outputs))
			draft.Outputs = append(draft.Outputs, l.outputs.names[*label])
		}
		*label = numbers[*label]
	}
	for q := range draft.Labels {
		renumber(&draft.Labels[q])
	}
	for i := range draft.Transitions {
		renumber(&draft.Transitions[i].Output)
	}
	return draft.Build()
}

// summary says what is known of the model, and claims no more.
func (l *queryLearner) summary(status active.Status) string {
	var s string
	switch {
	case l.failure != nil:
		s = "unfinished: the system's answers contradict each other"
	case !status.Consistent:
		s = "unfinished: the model has not been brought in line with all answers"
	case !status.Complete:
		s = "unfinished: some transitions have not been tried"
	case status.Proven:
		s = fmt.Sprintf("proven equal to the system, unless that has more than %d states", status.States+l.config.ExtraStates)
		if l.kind == automaton.Acceptor {
			s += ", counting one that rejects for good"
		}
	default:
		s = fmt.Sprintf("tested, not proven: since it last changed, the model has survived %d inputs and resets",
			status.Survived.Inputs+status.Survived.Resets)
		if l.config.Noise > 0 {
			s += ", but for answers that were outvoted"
		}
	}
	if l.foreign > 0 {
		s += fmt.Sprintf("; %d examples count only up to a symbol that is no input", l.foreign)
	}
	return s
}

// explain makes the error for an answer that the sample or the observation tree does not take.
func (l *queryLearner) explain(conflict *active.Conflict, refusal *commonv1.Refusal) error {
	if conflict == nil {
		return stream.RefusalError(refusal)
	}
	spell := func(names []string, word []int32) string {
		return "[" + strings.Join(automaton.Names(names, word), ", ") + "]"
	}
	advice := "check that a reset restores all its state, or set the noise (--noise) if outputs can be wrong"
	if l.config.Noise > 0 {
		advice = "it does so more often than the noise explains"
	}
	return fault.New(fault.Precondition, "NONDETERMINISTIC",
		"the system answers one run in two ways: to the inputs %s it said %s, and later %s; %s",
		spell(l.inputs, conflict.Word), spell(l.outputs.names, conflict.Earlier), spell(l.outputs.names, conflict.Later), advice)
}
