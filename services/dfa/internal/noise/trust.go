package noise

import (
	"fmt"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// assess says how far to trust an automaton. It gives no
// accuracy, since nothing tells the automaton's errors from the sample's.
func (t *tree) assess(a run) trust.Assessment {
	wrong := t.errors(a)
	overruled := fmt.Sprintf("it overrules %.1f%% of the labels", 100*wrong/max(t.total, 1))
	if wrong > t.plausiblyWrong() {
		return trust.Assessment{Level: trust.Weak, Reason: overruled + ", more than the stated noise explains"}
	}
	votes := make([]int, len(t.votes))
	for label, n := range t.votes {
		votes[label] = int(n)
	}
	// Repeats settle a word's label, but say nothing of other words.
	saved := max(0, score.Information(votes)-t.errorBits(wrong)) * float64(t.labelled) / max(t.total, 1)
	saved += t.traces.saving(a)
	size := score.Table(a.Automaton)
	return trust.Assessment{
		Level:  trust.Grade(trust.Fitted.Accuracy(trust.Measures{ModelBits: size, LabelBits: saved, Chance: 0.5})),
		Reason: fmt.Sprintf("%s, and a description of %.0f bits explains %.0f bits of the sample", overruled, size, saved),
	}
}
