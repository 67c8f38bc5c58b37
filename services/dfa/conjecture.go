package dfa

import (
	"slices"

	"github.com/conjecture-lab/conjecture/internal/trust"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/learn"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

var actionOfOutcome = [...]dfav1.Action{
	merge.Merged:   dfav1.Action_ACTION_MERGE,
	merge.Promoted: dfav1.Action_ACTION_PROMOTE,
	merge.Rejected: dfav1.Action_ACTION_REJECT,
}

var trustLevels = [...]dfav1.TrustLevel{
	trust.Weak:   dfav1.TrustLevel_TRUST_LEVEL_WEAK,
	trust.Fair:   dfav1.TrustLevel_TRUST_LEVEL_FAIR,
	trust.Strong: dfav1.TrustLevel_TRUST_LEVEL_STRONG,
}

// conjectureToProto describes an outcome on a sample. Refuting is the index of
// the example that refuted the last conjecture, or None.
func conjectureToProto(outcome *learn.Outcome, examples *sample.Snapshot, refuting int) *dfav1.Conjecture {
	g := outcome.Guarantee
	m := &dfav1.Conjecture{
		Revision:  new(commonv1.Revision),
		Model:     learnedModelToProto(outcome.Automaton, examples),
		Algorithm: dfav1.Algorithm(slices.Index(algorithms[:], outcome.Algorithm)),
		Guarantee: &dfav1.Guarantee{
			Consistent:           g.Consistent,
			IdentifiesInTheLimit: g.Identifies,
			PolynomialSample:     g.PolynomialSample,
			Minimum:              g.Minimum,
			Summary:              g.Summary,
		},
		Description: outcome.Description,
		LowerBound:  uint32(outcome.LowerBound),
		TraceCut:    outcome.TraceCut,
		SampleSize:  new(examples.Total()),
	}
	if t := outcome.Trust; t.Level != trust.Unknown {
		m.Trust = &dfav1.Trust{Level: trustLevels[t.Level], Accuracy: t.Accuracy, Reason: t.Reason}
	}
	if t := outcome.Trust.Measures; outcome.Trust.Accuracy > 0 {
		m.Trust.Measures = &dfav1.TrustMeasures{
			ModelBits: t.ModelBits, LabelBits: t.LabelBits, WordBits: t.WordBits, Lonely: t.Lonely,
			Scarcity: t.Scarcity, Exceptions: t.Exceptions, Chance: t.Chance, Traces: t.Traces,
		}
	}
	if refuting != automaton.None {
		m.Revision.RefutedBy = examples.Position(refuting)
		m.Counterexample = exampleToProto(examples, refuting)
	}
	for _, index := range outcome.Suspects {
		m.Suspects = append(m.Suspects, &dfav1.Suspect{
			Position: examples.Position(index), Example: exampleToProto(examples, index), Count: examples.At(index).Count,
		})
	}
	for _, step := range outcome.Trace {
		m.Trace = append(m.Trace, stepToProto(examples, step))
	}
	return m
}

func stepToProto(examples *sample.Snapshot, step merge.Step) *dfav1.Step {
	m := &dfav1.Step{
		Action:   actionOfOutcome[step.Outcome],
		Blue:     &dfav1.Example{Symbols: automaton.Names(examples.Alphabet(), step.Blue)},
		Evidence: uint64(step.Evidence),
	}
	if step.Outcome != merge.Promoted {
		m.Red = &dfav1.Example{Symbols: automaton.Names(examples.Alphabet(), step.Red)}
	}
	if step.Outcome == merge.Rejected {
		m.BlockedBy = exampleToProto(examples, step.Blockers[0])
		if other := step.Blockers[1]; other != automaton.None {
			m.ClashesWith = exampleToProto(examples, other)
		}
	}
	return m
}

func exampleToProto(examples *sample.Snapshot, index int) *dfav1.Example {
	example := examples.At(index)
	m := &dfav1.Example{Symbols: automaton.Names(examples.Alphabet(), example.Word)}
	if examples.Kind() == automaton.Acceptor {
		m.Accept = new(example.Label == automaton.Accept)
		return m
	}
	for _, label := range example.Labels() {
		m.Outputs = append(m.Outputs, examples.Outputs()[label])
	}
	return m
}
