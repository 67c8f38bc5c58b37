package dfa

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func diffCommand(a *app.App) *cobra.Command {
	request := new(dfav1.DiffRequest)
	var output string
	var dot dotFlags
	cmd := &cobra.Command{
		Use:   "diff MODEL MODEL",
		Short: "List every difference between two models",
		Long: `Match the states of two models by their behaviour, and list the transitions that
the second adds, removes or changes, each with a shortest word that shows it.
Exit with 0 if the models are equivalent, and otherwise with 1.

States are numbered as "dfa minimize" numbers the first model. If both models have
counts, differences that two samples of one system could show are listed apart.`,
		Example: `  conjecture dfa diff old.json new.json
  conjecture dfa diff linux.dot bsd.dot -o diff.svg`,
		Args: app.Takes("MODEL", "MODEL"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			request.SendSvg = output != ""
			if request.SendSvg && !isPicture(output) {
				return fmt.Errorf("%s: the picture's file ends in .svg", output)
			}
			service, models, err := withModels(cmd.Context(), a, args, dot)
			if err != nil {
				return err
			}
			request.Left, request.Right = models[0], models[1]
			response, err := service.Diff(cmd.Context(), request)
			if err != nil {
				return err
			}
			if a.JSON {
				err = a.PrintJSON(response.Diff)
			} else {
				printDiff(a, response.Diff, args[0], args[1])
			}
			if err == nil && request.SendSvg {
				err = saveText(a, output, response.Svg)
			}
			if err != nil || response.Diff.GetEquivalent() {
				return err
			}
			return app.ErrNo
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "draw both models in one picture, `FILE`.svg")
	maxStatesFlag(cmd, &request.MaxStates)
	dot.addFlags(cmd)
	return cmd
}

// diffPrinter names a state of the second model by its partner in the first.
type diffPrinter struct {
	*app.App
	left, right string            // the files
	partners    map[uint32]uint32 // by right state
}

func printDiff(a *app.App, d *dfav1.Diff, left, right string) {
	p := diffPrinter{a, safe.Line(left), safe.Line(right), map[uint32]uint32{}}
	var removed, added []string
	for _, s := range d.States {
		switch {
		case s.Right == nil:
			removed = append(removed, fmt.Sprint(*s.Left))
		case s.Left == nil:
			added = append(added, p.rightName(*s.Right))
		default:
			p.partners[*s.Right] = *s.Left
		}
	}
	p.printVerdict(d)
	if !d.GetEquivalent() {
		a.Printf("States: %d matched%s%s\n", len(p.partners), listed("removed", removed), listed("added", added))
	}
	p.printSymbols(p.left, d.RemovedSymbols)
	p.printSymbols(p.right, d.AddedSymbols)
	for _, few := range []bool{false, true} {
		changes := slices.DeleteFunc(slices.Clone(d.Changes), func(c *dfav1.Change) bool { return c.FewExamples != few })
		switch {
		case len(changes) == 0:
			continue
		case few:
			a.Printf("\n%s on few examples, which two samples of one system could show:\n", app.Counted(len(changes), "change"))
		default:
			a.Printf("\n%s:\n", app.Counted(len(changes), "change"))
		}
		for _, c := range changes {
			p.printChange(c)
		}
	}
}

func (p diffPrinter) printVerdict(d *dfav1.Diff) {
	all := slices.Clone(d.Changes)
	for _, s := range slices.Concat(d.RemovedSymbols, d.AddedSymbols) {
		all = append(all, s.Transitions...)
	}
	switch {
	case d.GetEquivalent():
		p.Printf("The models are equivalent.\n")
	case allFew(all):
		p.Printf("The models differ only where they rest on few examples: they may be two samples of one system.\n")
	default:
		p.Printf("The models differ.\n")
	}
}

func allFew(changes []*dfav1.Change) bool {
	return !slices.ContainsFunc(changes, func(c *dfav1.Change) bool { return !c.FewExamples })
}

func listed(what string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(", %d %s (%s)", len(names), what, safe.Short(strings.Join(names, ", "), shownWord))
}

func (p diffPrinter) printSymbols(file string, symbols []*dfav1.SymbolChange) {
	if len(symbols) == 0 {
		return
	}
	var rows [][]string
	for _, s := range symbols {
		use := "on no transition"
		if len(s.Transitions) > 0 {
			use = fmt.Sprintf("on %s, as in: %s", app.Counted(len(s.Transitions), "transition"), safe.Word(s.Transitions[0].Left.Word.Word()))
			if allFew(s.Transitions) {
				use += " (few examples)"
			}
		}
		rows = append(rows, []string{"", safe.Symbol(s.Symbol), use})
	}
	p.Printf("\nSymbols only in %s:\n%s", file, app.Aligned(rows))
}

func (p diffPrinter) printChange(c *dfav1.Change) {
	left, right := c.Left, c.Right
	state := fmt.Sprint(left.GetState())
	if left.State == nil {
		state = p.rightName(right.GetState())
	}
	was := transitionEnd(left, fmt.Sprint(left.GetTarget()))
	is := transitionEnd(right, p.rightName(right.GetTarget()))
	symbol := safe.Symbol(c.GetSymbol())
	switch c.Kind {
	case dfav1.ChangeKind_CHANGE_KIND_ADDED:
		p.Printf("+ state %s: %s%s\n", state, symbol, is)
	case dfav1.ChangeKind_CHANGE_KIND_REMOVED:
		p.Printf("- state %s: %s%s\n", state, symbol, was)
	case dfav1.ChangeKind_CHANGE_KIND_CHANGED:
		p.Printf("~ state %s: %s%s becomes %s%s\n", state, symbol, was, symbol, is)
	case dfav1.ChangeKind_CHANGE_KIND_INITIAL:
		p.Printf("~ the initial state 0 becomes %s\n", p.rightName(0))
	default:
		p.Printf("~ state %s itself\n", state)
	}
	p.Printf("    on: %s\n", safe.Word(left.Word.Word()))
	if endsInOutput(left) && endsInOutput(right) {
		return
	}
	p.Printf("%s", app.Aligned([][]string{
		{"", "", p.left, verdictOn(left.Word), counts(left)},
		{"", "", p.right, verdictOn(right.Word), counts(right)},
	}))
}

// endsInOutput reports whether the word's last output is the one that a change has already named.
func endsInOutput(side *dfav1.ChangeSide) bool {
	outputs := side.Word.Outputs
	return side.Target != nil && side.Output != nil && len(outputs) > 0 && outputs[len(outputs)-1] == *side.Output
}

func (p diffPrinter) rightName(q uint32) string {
	if partner, matched := p.partners[q]; matched {
		return fmt.Sprint(partner)
	}
	return fmt.Sprint("new ", q)
}

func transitionEnd(side *dfav1.ChangeSide, target string) string {
	if side.Output == nil {
		return " -> " + target
	}
	return " / " + safe.Symbol(*side.Output) + " -> " + target
}

func counts(side *dfav1.ChangeSide) string {
	if side.Visits == nil {
		return ""
	}
	return fmt.Sprintf("in %d of %s", side.GetCount(), app.Counted(*side.Visits, "visit"))
}
