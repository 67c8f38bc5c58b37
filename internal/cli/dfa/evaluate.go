package dfa

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func evaluateCommand(a *app.App) *cobra.Command {
	var flags sampleFlags
	var dot dotFlags
	cmd := &cobra.Command{
		Use:   "evaluate MODEL FILE",
		Short: "Measure a model's accuracy on labelled words",
		Long: `Print a model's accuracy on labelled words, and the confusion matrix.

A Moore machine is judged by each word's class. A Mealy machine has a word right
if it has all its outputs right, and its matrix counts single outputs.`,
		Example: `  conjecture dfa evaluate model.json held-out.csv
  conjecture dfa evaluate model.json problem.test --json`,
		Args: app.Takes("MODEL", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := loadModelFor(cmd.Context(), a, args[0], args[1], dot)
			if err != nil {
				return err
			}
			var result *dfav1.Evaluation
			err = applyModel(cmd.Context(), a, model, args[1], flags, sample.FromFile, func(service *client.DFA, examples batches) (err error) {
				result, err = service.Evaluate(cmd.Context(), model, examples)
				return err
			})
			switch {
			case err != nil:
				return err
			case result.Examples == 0:
				return fmt.Errorf("%s has no labelled examples", args[1])
			case a.JSON:
				return a.PrintJSON(newEvaluation(result))
			}
			printEvaluation(a, newEvaluation(result))
			return nil
		},
	}
	flags.addFlags(cmd)
	dot.addFlags(cmd)
	return cmd
}

// evaluation is the result of `dfa evaluate`. Its JSON has counts as numbers,
// where that of the service's message has strings.
type evaluation struct {
	Examples    uint64      `json:"examples"`
	Correct     uint64      `json:"correct"`
	Accuracy    float64     `json:"accuracy"`
	Precision   *float64    `json:"precision,omitempty"`
	Recall      *float64    `json:"recall,omitempty"`
	Specificity *float64    `json:"specificity,omitempty"`
	Confusion   []confusion `json:"confusion"`
}

type confusion struct {
	Label     string  `json:"label"`
	Predicted *string `json:"predicted"` // nil if the model does not know
	Count     uint64  `json:"count"`
}

func (c confusion) prediction() string {
	if c.Predicted == nil {
		return unknownOutput
	}
	return safe.Symbol(*c.Predicted)
}

func newEvaluation(r *dfav1.Evaluation) evaluation {
	e := evaluation{r.Examples, r.Correct, r.GetAccuracy(), r.Precision, r.Recall, r.Specificity, []confusion{}}
	for _, c := range r.Confusion {
		e.Confusion = append(e.Confusion, confusion{c.Label, c.Predicted, c.Count})
	}
	return e
}

func printEvaluation(a *app.App, e evaluation) {
	a.Printf("Accuracy     %.4f (%d of %d)\n", e.Accuracy, e.Correct, e.Examples)
	for i, rate := range []*float64{e.Precision, e.Recall, e.Specificity} {
		if rate != nil {
			a.Printf("%-12s %.4f\n", []string{"Precision", "Recall", "Specificity"}[i], *rate)
		}
	}
	if matrix, fits := confusionMatrix(e.Confusion); fits {
		a.Printf("\n%s", matrix)
		return
	}
	rows := [][]string{{"label", "predicted", "count"}}
	for _, c := range e.Confusion {
		rows = append(rows, []string{safe.Symbol(c.Label), c.prediction(), strconv.FormatUint(c.Count, 10)})
	}
	a.Printf("\n%s", app.Aligned(rows))
}

// confusionMatrix has a row for each label and a column for each prediction.
func confusionMatrix(cells []confusion) (matrix string, fits bool) {
	header := []string{"label \\ predicted"}
	for _, c := range cells {
		header = append(header, safe.Symbol(c.Label), c.prediction())
	}
	slices.Sort(header[1:])
	header = slices.Compact(header)
	if len(strings.Join(header, "  ")) > app.TableWidth {
		return "", false
	}
	rows := [][]string{header}
	for i, c := range cells {
		if i == 0 || c.Label != cells[i-1].Label {
			rows = append(rows, append([]string{safe.Symbol(c.Label)}, slices.Repeat([]string{"0"}, len(header)-1)...))
		}
		rows[len(rows)-1][slices.Index(header, c.prediction())] = strconv.FormatUint(c.Count, 10)
	}
	return app.Aligned(rows), true
}
