package dfa

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// report keeps the progress bar up to date, and prints a followed run's conjectures but the last.
func (q *dfaQuery) report(state client.QueryState, revised bool) error {
	q.progress.Watch(func() (float64, string) {
		spent := state.Cost.GetInputs() + state.Cost.GetResets()*uint64(q.resetCost)
		share := -1.0
		if q.settings.MaxCost > 0 {
			share = float64(spent) / float64(q.settings.MaxCost)
		}
		return share, fmt.Sprintf("%s, cost %d, survived %s",
			app.Counted(state.Conjecture.GetModel().GetStates(), "state"), spent, app.Counted(state.Survived.GetInputs(), "input"))
	})
	revision := state.Conjecture.GetRevision()
	if !revised || !q.follow || revision.GetCause() == commonv1.Cause_CAUSE_FLUSHED {
		return nil
	}
	var err error
	q.progress.Aside(func() {
		line := fmt.Sprintf("Conjecture %d, after %s: %s", revision.GetNumber(), describeCost(state.Cost), DescribeAutomaton(state.Conjecture.Model))
		switch {
		case q.printsModel():
			q.Notef("%s", line)
		case q.JSON:
			err = q.printJSON(state)
		default:
			q.Printf("%s\n", line)
		}
		err = cmp.Or(err, q.Out.Flush())
	})
	return err
}

// printsModel reports whether standard output is the model's alone.
func (q *dfaQuery) printsModel() bool { return slices.Contains(q.outputs, "-") }

func describeCost(cost *dfav1.Cost) string {
	return app.Counted(cost.GetInputs(), "input") + " and " + app.Counted(cost.GetResets(), "reset")
}

// printJSON prints the conjecture's own fields, and those of the state beside them.
func (q *dfaQuery) printJSON(state client.QueryState) error {
	type cost struct {
		Inputs uint64 `json:"inputs"`
		Resets uint64 `json:"resets"`
	}
	c := state.Conjecture
	return q.PrintJSON(struct {
		Revision  app.ProtoJSON `json:"revision"`
		Model     app.ProtoJSON `json:"model"`
		Guarantee app.ProtoJSON `json:"guarantee"`
		Cost      cost          `json:"cost"`
		Survived  cost          `json:"survived"`
		Proven    bool          `json:"proven"`
	}{
		app.ProtoJSON{Message: c.Revision},
		app.ProtoJSON{Message: c.Model},
		app.ProtoJSON{Message: c.Guarantee},
		cost{state.Cost.GetInputs(), state.Cost.GetResets()},
		cost{state.Survived.GetInputs(), state.Survived.GetResets()},
		state.Proven,
	})
}

// finish saves and prints what the answers have led to, even if the run has failed.
func (q *dfaQuery) finish(state client.QueryState, failure error, interrupted bool) (err error) {
	c := state.Conjecture
	if c == nil || errors.Is(failure, app.ErrClosedPipe) || failure != nil && state.Cost.GetInputs() == 0 {
		return failure
	}
	for _, path := range q.outputs {
		err = cmp.Or(err, SaveAutomaton(q.App, path, c.Model))
	}
	switch {
	case q.printsModel():
	case q.JSON:
		err = cmp.Or(err, q.printJSON(state))
	default:
		if q.follow {
			q.Printf("\n")
		}
		q.Printf("%s, learned with %s\n", DescribeAutomaton(c.Model), describeCost(state.Cost))
		q.Printf("Guarantee: %s\n", safe.Line(c.GetGuarantee().GetSummary()))
		if isPrintable(c.Model) {
			q.Printf("\n")
			printAutomaton(q.App, c.Model)
		}
	}
	err = cmp.Or(err, q.Out.Flush())
	if failure == nil {
		if !isPrintable(c.Model) && len(q.outputs) == 0 && !q.JSON {
			q.Notef(tooLargeToPrint)
		}
		return err
	}
	if q.study != "" {
		q.Notef("Study %q has kept the answers: run the command again to go on.", q.study)
	}
	if interrupted {
		q.Notef("Interrupted: this is the model so far.")
		return err
	}
	q.Notef("The run has failed: this is the model so far.")
	return cmp.Or(failure, err)
}
