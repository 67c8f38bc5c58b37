package dfa

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

const (
	shownSuspects = 20
	shownWord     = 80 // characters
)

// PrintDFAConjecture prints a conjecture for people. place names an example by its position.
func PrintDFAConjecture(a *app.App, c *dfav1.Conjecture, place func(position uint64) string) {
	by := ""
	if c.Algorithm != dfav1.Algorithm_ALGORITHM_UNSPECIFIED {
		by = " by " + app.EnumWord(c.Algorithm)
	}
	size := cmp.Or(c.SampleSize, new(c.GetRevision().GetExamples()))
	a.Printf("%s, learned from %s%s\n", DescribeAutomaton(c.Model), app.Counted(*size, "example"), by)
	if c.Description != "" {
		a.Printf("Language: %s\n", safe.Line(c.Description))
	}
	a.Printf("Guarantee: %s\n", safe.Line(c.GetGuarantee().GetSummary()))
	if c.LowerBound > 0 && !c.GetGuarantee().GetMinimum() {
		a.Printf("Lower bound: no consistent automaton has fewer than %s\n", app.Counted(c.LowerBound, "state"))
	}
	if trust := c.GetTrust(); trust.GetLevel() != dfav1.TrustLevel_TRUST_LEVEL_UNSPECIFIED {
		a.Printf("Trust: %s: %s\n", app.EnumWord(trust.Level), safe.Line(trust.Reason))
	}
	if isPrintable(c.Model) {
		a.Printf("\n")
		printAutomaton(a, c.Model)
	}
	printSuspects(a, c.Suspects, place)
	printTrace(a, c.Trace)
	if c.TraceCut {
		a.Printf("  and more: the trace is cut after %s\n", app.Counted(len(c.Trace), "step"))
	}
}

func printSuspects(a *app.App, suspects []*dfav1.Suspect, place func(uint64) string) {
	if len(suspects) == 0 {
		return
	}
	a.Printf("\nTaken to be wrong: %s\n", app.Counted(len(suspects), "example"))
	for _, s := range suspects[:min(len(suspects), shownSuspects)] {
		repeats := ""
		if s.Count > 1 {
			repeats = fmt.Sprintf(" (%d times)", s.Count)
		}
		a.Printf("  %s: %s%s\n", safe.Line(place(s.Position)), ShowExample(s.Example), repeats)
	}
	if len(suspects) > shownSuspects {
		a.Printf("  and %d more, which --json lists\n", len(suspects)-shownSuspects)
	}
}

func printTrace(a *app.App, steps []*dfav1.Step) {
	if len(steps) > 0 {
		a.Printf("\nTrace (a state is named by a word that reaches it):\n")
	}
	state := func(e *dfav1.Example) string { return bracketed(e, math.MaxInt) }
	for _, s := range steps {
		line := fmt.Sprintf("  %-7s %s", app.EnumWord(s.Action), state(s.Blue))
		if s.Action != dfav1.Action_ACTION_PROMOTE {
			line += " into " + state(s.Red)
		}
		if s.Evidence > 0 {
			line += fmt.Sprintf(", evidence %d", s.Evidence)
		}
		if s.BlockedBy != nil {
			line += ", blocked by " + ShowExample(s.BlockedBy)
		}
		if s.ClashesWith != nil {
			line += " against " + ShowExample(s.ClashesWith)
		}
		a.Printf("%s\n", line)
	}
}

// bracketed gives a word, shortened to so many characters, in a form that shows the empty one too.
func bracketed(e *dfav1.Example, length int) string {
	if len(e.Word()) == 0 {
		return "[]"
	}
	return "[" + safe.Short(safe.Word(e.Word()), length) + "]"
}

// ShowExample gives a word, shortened, with its label or outputs.
func ShowExample(e *dfav1.Example) string {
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
