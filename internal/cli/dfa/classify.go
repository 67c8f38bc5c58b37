package dfa

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func classifyCommand(a *app.App) *cobra.Command {
	var flags sampleFlags
	var dot dotFlags
	var likelihood bool
	cmd := &cobra.Command{
		Use:   "classify MODEL FILE",
		Short: "Say of each word whether a model accepts it",
		Long: `Print a line for each word: 1 or 0 from an acceptor, the class from a Moore
machine, the outputs from a Mealy machine, with ? for one that is unknown.
FILE may have labels, which are ignored, or a bare word on each line.`,
		Example: `  conjecture dfa classify model.json new-traces.txt
  echo "open read close" | conjecture dfa classify model.json -
  conjecture dfa classify usual.json today.txt --likelihood`,
		Args: app.Takes("MODEL", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := loadModelFor(cmd.Context(), a, args[0], args[1], dot)
			if err != nil {
				return err
			}
			if likelihood && len(model.StopCounts) == 0 {
				return fmt.Errorf("%s has no frequencies for --likelihood: learn it from positives alone", args[0])
			}
			p := newVerdictPrinter(model, a.JSON, likelihood)
			return applyModel(cmd.Context(), a, model, args[1], flags, sample.Ignored, func(service *client.DFA, words batches) error {
				return service.ClassifyAll(cmd.Context(), model, words, func(batch *dfav1.Examples, v *dfav1.Verdicts) error {
					p.print(a.Out, batch.Packed, v)
					return a.Out.Flush()
				})
			})
		},
	}
	cmd.Flags().BoolVar(&likelihood, "likelihood", false, "add each word's log likelihood: the lower, the more unusual")
	flags.addFlags(cmd)
	dot.addFlags(cmd)
	return cmd
}

func loadModelFor(ctx context.Context, a *app.App, modelPath, samplePath string, dot dotFlags) (*dfav1.Model, error) {
	if err := app.CheckStandardInput(modelPath, samplePath); err != nil {
		return nil, err
	}
	return loadAutomaton(ctx, a, modelPath, dot)
}

type batches = iter.Seq2[*dfav1.Examples, error]

// applyModel gives a call the batches of a file. It notes symbols that the
// model does not have, since the words may not have been cut as they were meant.
func applyModel(ctx context.Context, a *app.App, model *dfav1.Model, path string, flags sampleFlags, labels sample.Labels,
	call func(*client.DFA, batches) error,
) error {
	c, err := a.Connect()
	if err != nil {
		return err
	}
	flags.forModel(model)
	unknown := newUnknownSymbols(model)
	err = call(c.DFA(), func(yield func(*dfav1.Examples, error) bool) {
		for batch, err := range sampleSource(a, path, flags, labels).Batches(ctx, &unknown.index) {
			if err == nil {
				unknown.count(batch.Packed)
			}
			if !yield(batch, err) {
				return
			}
		}
	})
	if err == nil && unknown.words > 0 {
		a.Notef("%s with a symbol that the model does not have; the first is %s (%v)",
			app.Counted(unknown.words, "word"), safe.Short(safe.Symbol(unknown.first), shownWord), unknown.place)
	}
	return err
}

// unknownSymbols counts the words with a symbol that a model does not have.
type unknownSymbols struct {
	known       map[string]bool
	index       text.Index
	seen, words uint64
	first       string
	place       text.Place
}

func newUnknownSymbols(model *dfav1.Model) *unknownSymbols {
	s := &unknownSymbols{known: map[string]bool{}}
	for _, name := range model.Alphabet {
		s.known[name] = true
	}
	return s
}

func (s *unknownSymbols) count(batch *dfav1.PackedExamples) {
	before := s.seen
	s.seen += uint64(len(batch.Lengths))
	unknown := make([]bool, len(batch.Alphabet))
	for i, name := range batch.Alphabet {
		unknown[i] = !s.known[name]
	}
	if !slices.Contains(unknown, true) {
		return
	}
	end := 0
	for word, length := range batch.Lengths {
		at := end
		end += int(length)
		for at < end && !unknown[batch.Symbol(at)] {
			at++
		}
		if at == end {
			continue
		}
		s.words++
		if s.words == 1 {
			s.first = batch.Alphabet[batch.Symbol(at)]
			s.place = s.index.Place(before + uint64(word) + 1)
		}
	}
}

// verdictPrinter writes a line for each word from pieces that are made once.
type verdictPrinter struct {
	machine              dfav1.Machine
	names                []string // of 0 and 1, or of each output + 1
	open, between, close string   // around and between the names
	score, end           string   // before the likelihood, and after all
	wantsLikelihoods     bool
}

func newVerdictPrinter(m *dfav1.Model, asJSON, likelihood bool) *verdictPrinter {
	p := &verdictPrinter{machine: m.Machine, names: []string{"0", "1"}, between: " ", score: "\t", end: "\n", wantsLikelihoods: likelihood || asJSON}
	if asJSON {
		p.names = []string{"false", "true"}
		p.open = `{"accept":`
		p.between = ","
		p.score = `,"logLikelihood":`
		p.end = "}\n"
	}
	if m.Machine.IsAcceptor() {
		return p
	}
	p.names = []string{unknownOutput}
	if asJSON {
		p.names, p.open = []string{"null"}, `{"output":`
	}
	if asJSON && m.Machine == dfav1.Machine_MACHINE_MEALY {
		p.open, p.close = `{"outputs":[`, "]"
	}
	for i, name := range m.OutputAlphabet {
		if quoted, _ := json.Marshal(name); asJSON { // a string always marshals
			p.names = append(p.names, string(quoted))
		} else {
			p.names = append(p.names, outputName(m, int32(i)))
		}
	}
	return p
}

func (p *verdictPrinter) print(w *bufio.Writer, words *dfav1.PackedExamples, v *dfav1.Verdicts) {
	outputs := v.Outputs
	for i, length := range words.Lengths {
		line := append(w.AvailableBuffer(), p.open...)
		switch {
		case p.machine == dfav1.Machine_MACHINE_MEALY:
			for j, output := range outputs[:length] {
				if j > 0 {
					line = append(line, p.between...)
				}
				line = append(line, p.names[output+1]...)
			}
			outputs = outputs[length:]
		case p.machine == dfav1.Machine_MACHINE_MOORE:
			line = append(line, p.names[outputs[i]+1]...)
		case v.Accept[i]:
			line = append(line, p.names[1]...)
		default:
			line = append(line, p.names[0]...)
		}
		line = append(line, p.close...)
		if p.wantsLikelihoods && len(v.LogLikelihoods) > 0 {
			line = strconv.AppendFloat(append(line, p.score...), v.LogLikelihoods[i], 'f', 4, 64)
		}
		_, _ = w.Write(append(line, p.end...)) // the error sticks until the flush
	}
}
