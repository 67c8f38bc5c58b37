package main

import (
	"fmt"
	"strings"

	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/safe"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

const (
	shownSuspects = 20
	shownWord     = 80 // characters
)

// printDFAConjecture prints a conjecture for people. place names an example by its position.
func (a *app) printDFAConjecture(c *dfav1.Conjecture, place func(position uint64) string) {
	a.printf("%s, learned from %s by %s\n", describeAutomaton(c.Model), counted(c.GetRevision().GetExamples(), "example"), enumWord(c.Algorithm))
	a.printf("Guarantee: %s\n", safe.Line(c.GetGuarantee().GetSummary()))
	if c.LowerBound > 0 && !c.GetGuarantee().GetMinimum() {
		a.printf("Lower bound: no consistent automaton has fewer than %s\n", counted(c.LowerBound, "state"))
	}
	if trust := c.GetTrust(); trust.GetLevel() != dfav1.TrustLevel_TRUST_LEVEL_UNSPECIFIED {
		a.printf("Trust: %s: %s\n", enumWord(trust.Level), safe.Line(trust.Reason))
	}
	if isPrintable(c.Model) {
		a.printf("\n")
		a.printAutomaton(c.Model)
	}
	a.printSuspects(c.Suspects, place)
	a.printTrace(c.Trace)
	if c.TraceCut {
		a.printf("  and more: the trace is cut after %s\n", counted(len(c.Trace), "step"))
	}
}

func (a *app) printSuspects(suspects []*dfav1.Suspect, place func(uint64) string) {
	if len(suspects) == 0 {
		return
	}
	a.printf("\nTaken to be wrong: %s\n", counted(len(suspects), "example"))
	for _, s := range suspects[:min(len(suspects), shownSuspects)] {
		repeats := ""
		if s.Count > 1 {
			repeats = fmt.Sprintf(" (%d times)", s.Count)
		}
		a.printf("  %s: %s%s\n", safe.Line(place(s.Position)), showExample(s.Example), repeats)
	}
	if len(suspects) > shownSuspects {
		a.printf("  and %d more, which --json lists\n", len(suspects)-shownSuspects)
	}
}

func (a *app) printTrace(steps []*dfav1.Step) {
	if len(steps) > 0 {
		a.printf("\nTrace (a state is named by a word that reaches it):\n")
	}
	state := func(e *dfav1.Example) string {
		if len(e.Word()) == 0 {
			return "[]"
		}
		return "[" + safe.Word(e.Word()) + "]"
	}
	for _, s := range steps {
		line := fmt.Sprintf("  %-7s %s", enumWord(s.Action), state(s.Blue))
		if s.Action != dfav1.Action_ACTION_PROMOTE {
			line += " into " + state(s.Red)
		}
		if s.Evidence > 0 {
			line += fmt.Sprintf(", evidence %d", s.Evidence)
		}
		if s.BlockedBy != nil {
			line += ", blocked by " + showExample(s.BlockedBy)
		}
		if s.ClashesWith != nil {
			line += " against " + showExample(s.ClashesWith)
		}
		a.printf("%s\n", line)
	}
}

// showExample gives a word, shortened, with its label or outputs.
func showExample(e *dfav1.Example) string {
	parts := []string{safe.Short(safe.Word(e.Word()), shownWord)}
	switch {
	case len(e.GetOutputs()) > 0:
		parts = append(parts, "/", safe.Short(safe.Word(e.Outputs), shownWord))
	case e.GetAccept():
		parts = []string{"+", parts[0]}
	case e != nil && e.Accept != nil:
		parts = []string{"-", parts[0]}
	}
	return strings.Join(parts, " ")
}
