package dfa

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	"github.com/conjecture-lab/conjecture/internal/work"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

func (s *service) Evaluate(wire dfav1.DfaService_EvaluateServer) error {
	request, err := wire.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	model, err := holdModel(wire.Context(), request.GetModel(), bytesToApply)
	if err != nil {
		return err
	}
	e := newEvaluator(model)
	for {
		if err := e.add(wire.Context(), request.Examples); err != nil {
			return err
		}
		if len(e.classes.names)-len(model.Outputs) > max(s.limits.Alphabet, len(acceptorClasses)) {
			return fault.Limitf("the examples have more than %d distinct outputs (--max-alphabet)", s.limits.Alphabet)
		}
		request, err = wire.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return stream.SendInPieces(wire, &dfav1.EvaluateResponse{Evaluation: e.result()},
				func(piece *commonv1.Piece) proto.Message { return &dfav1.EvaluateResponse{Piece: piece} })
		case err != nil:
			return err
		case request.Model != nil:
			return fault.Invalidf("only the first request may carry a model")
		}
	}
}

var acceptorClasses = []string{automaton.Reject: "reject", automaton.Accept: "accept"}

// cell is a place in a confusion matrix. The prediction may be None.
type cell struct{ label, predicted automaton.Label }

// evaluator counts a model's predictions. The classes are the model's labels,
// and then those that only the examples have.
type evaluator struct {
	model           *automaton.Automaton
	classes         numbering
	counts          map[cell]uint64
	examples, right uint64
	growth          budget.Growth
}

func newEvaluator(model *automaton.Automaton) *evaluator {
	e := &evaluator{model: model, counts: map[cell]uint64{}}
	names := model.Outputs
	if model.Kind == automaton.Acceptor {
		names = acceptorClasses
		for label := range automaton.Label(2) {
			e.counts[cell{label, automaton.Reject}] = 0
			e.counts[cell{label, automaton.Accept}] = 0
		}
	}
	for _, name := range names {
		e.classes.label(name)
	}
	return e
}

func (e *evaluator) add(ctx context.Context, batch *dfav1.Examples) error {
	if err := batch.Check(); err != nil {
		return fault.Invalidf("examples: %w", err)
	}
	reader := labelReader{batch: batch, label: e.classes.label}
	var labels, predictions []automaton.Label
	meter := work.NewMeter(ctx)
	for i, word := range spellerFor(e.model).words(batch) {
		const bytesPerSymbol, bytesPerCell = 24, 200
		if err := e.growth.To(ctx, int64(bytesPerSymbol*len(word)+bytesPerCell*len(e.counts))); err != nil {
			return err
		}
		if !meter.Spend(1 + len(word)) {
			return meter.Err()
		}
		if e.model.Kind == automaton.Mealy {
			predictions = e.model.Transduce(predictions[:0], word)
		} else {
			predictions = append(predictions[:0], e.model.Run(word))
		}
		labels = labels[:0]
		if e.model.Kind != automaton.Acceptor {
			labels = reader.outputs(labels, i)
		} else if accept := reader.accept(i); accept != nil {
			labels = append(labels, labelOf(*accept))
		}
		if len(labels) == 0 && len(predictions) > 0 {
			return fault.Invalidf("example %d has no label for %s to be judged by", e.examples+1, e.model.Kind.Phrase())
		}
		e.count(labels, predictions)
	}
	return nil
}

// count compares the ends of a word's labels and predictions, as far as both go.
func (e *evaluator) count(labels, predictions []automaton.Label) {
	right := true
	for back := 1; back <= min(len(labels), len(predictions)); back++ {
		c := cell{labels[len(labels)-back], predictions[len(predictions)-back]}
		e.counts[c]++
		right = right && c.label == c.predicted
	}
	e.examples++
	if right {
		e.right++
	}
}

func (e *evaluator) result() *dfav1.Evaluation {
	result := &dfav1.Evaluation{Examples: e.examples, Correct: e.right, Accuracy: rate(e.right, e.examples-e.right)}
	for c, count := range e.counts {
		confusion := &dfav1.Confusion{Label: e.classes.names[c.label], Count: count}
		if c.predicted != automaton.None {
			confusion.Predicted = &e.classes.names[c.predicted]
		}
		result.Confusion = append(result.Confusion, confusion)
	}
	slices.SortFunc(result.Confusion, func(a, b *dfav1.Confusion) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(predictionKey(a), predictionKey(b)))
	})
	if e.model.Kind == automaton.Acceptor {
		const yes, no = automaton.Accept, automaton.Reject
		result.Precision = rate(e.counts[cell{yes, yes}], e.counts[cell{no, yes}])
		result.Recall = rate(e.counts[cell{yes, yes}], e.counts[cell{yes, no}])
		result.Specificity = rate(e.counts[cell{no, no}], e.counts[cell{no, yes}])
	}
	return result
}

// predictionKey sorts a row of the matrix: no output, and then by name.
func predictionKey(c *dfav1.Confusion) string {
	if c.Predicted == nil {
		return ""
	}
	return "=" + *c.Predicted
}

func rate(right, wrong uint64) *float64 {
	if right+wrong == 0 {
		return nil
	}
	return new(float64(right) / float64(right+wrong))
}
