package dfa

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func evaluateCommand(a *app.App) *cobra.Command {
	var flags sampleFlags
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
			model, err := loadModelFor(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			t := newTally(model)
			if err := classify(a, cmd.Context(), model, args[1], flags, sample.FromFile, t.add); err != nil {
				return err
			}
			if t.words == 0 {
				return fmt.Errorf("%s has no labelled examples", args[1])
			}
			if a.JSON {
				return a.PrintJSON(t.evaluation())
			}
			printEvaluation(a, t.evaluation())
			return nil
		},
	}
	flags.addFlags(cmd)
	return cmd
}

// An acceptor's classes.
const (
	accepted = iota
	rejected
)

// tally counts verdicts. Classes are numbered as the model's outputs, and
// then as they come; -1 is a prediction that the model cannot make.
type tally struct {
	machine      dfav1.Machine
	classes      []string
	numbers      map[string]int32
	cells        map[[2]int32]uint64 // by label and prediction
	words, right uint64
}

func newTally(m *dfav1.Model) *tally {
	t := &tally{machine: m.Machine, classes: []string{accepted: "accept", rejected: "reject"}, numbers: map[string]int32{}, cells: map[[2]int32]uint64{}}
	if hasOutputs(m.Machine) {
		t.classes = slices.Clone(m.OutputAlphabet)
	}
	for i, name := range t.classes {
		t.numbers[name] = int32(i)
	}
	return t
}

func (t *tally) add(batch *dfav1.PackedExamples, v *dfav1.Verdicts) error {
	t.words += uint64(len(batch.Lengths))
	if hasOutputs(t.machine) {
		t.addOutputs(batch, v.Outputs)
		return nil
	}
	class := func(accept bool) int32 {
		if accept {
			return accepted
		}
		return rejected
	}
	var cells [2][2]uint64
	for i, label := range batch.Accept {
		cells[class(label)][class(v.Accept[i])]++
	}
	for label := range int32(2) {
		for predicted := range int32(2) {
			t.cells[[2]int32{label, predicted}] += cells[label][predicted]
		}
		t.right += cells[label][label]
	}
	return nil
}

// addOutputs compares the outputs that both a word's labels and its verdicts end with.
func (t *tally) addOutputs(batch *dfav1.PackedExamples, predictions []int32) {
	numbers := make([]int32, len(batch.OutputAlphabet))
	for i, name := range batch.OutputAlphabet {
		if _, known := t.numbers[name]; !known {
			t.numbers[name], t.classes = int32(len(t.classes)), append(t.classes, name)
		}
		numbers[i] = t.numbers[name]
	}
	labels := batch.Outputs
	for i, length := range batch.Lengths {
		given, predicted := uint32(0), length
		if len(batch.OutputLengths) > 0 {
			given = batch.OutputLengths[i]
		}
		if t.machine == dfav1.Machine_MACHINE_MOORE {
			predicted = 1
		}
		right := true
		for back := uint32(1); back <= min(given, predicted); back++ {
			cell := [2]int32{numbers[labels[given-back]], predictions[predicted-back]}
			t.cells[cell]++
			right = right && cell[0] == cell[1]
		}
		if right {
			t.right++
		}
		labels, predictions = labels[given:], predictions[predicted:]
	}
}

// evaluation is the result of `dfa evaluate`. A rate with nothing to count is left out.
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

func (t *tally) evaluation() evaluation {
	e := evaluation{Examples: t.words, Correct: t.right, Accuracy: float64(t.right) / float64(t.words), Confusion: []confusion{}}
	for cell, count := range t.cells {
		c := confusion{Label: t.classes[cell[0]], Count: count}
		if cell[1] >= 0 {
			c.Predicted = &t.classes[cell[1]]
		}
		e.Confusion = append(e.Confusion, c)
	}
	slices.SortFunc(e.Confusion, func(a, b confusion) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.prediction(), b.prediction()))
	})
	rate := func(right, wrong [2]int32) *float64 {
		if all := t.cells[right] + t.cells[wrong]; all > 0 && !hasOutputs(t.machine) {
			return new(float64(t.cells[right]) / float64(all))
		}
		return nil
	}
	e.Precision = rate([2]int32{accepted, accepted}, [2]int32{rejected, accepted})
	e.Recall = rate([2]int32{accepted, accepted}, [2]int32{accepted, rejected})
	e.Specificity = rate([2]int32{rejected, rejected}, [2]int32{rejected, accepted})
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
