package noise

import (
	"fmt"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/trust"
)

const (
	// An automaton is fair or strong if it saves this many times its own bits.
	fairSaving, strongSaving = 1.5, 3
	// baseBits are added to every automaton's, so that a handful of examples convinces of nothing.
	baseBits = 8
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
	saved := max(0, trust.Information(votes)-t.errorBits(wrong)) * float64(t.labelled) / max(t.total, 1)
	saved += t.traces.saving(a)
	size := trust.Describe(a.Automaton) + baseBits
	r := trust.Assessment{Level: trust.Weak, Reason: fmt.Sprintf("%s, and a description of %.0f bits explains %.0f bits of the sample", overruled, size, saved)}
	if saved >= strongSaving*size {
		r.Level = trust.Strong
	} else if saved >= fairSaving*size {
		r.Level = trust.Fair
	}
	return r
}
