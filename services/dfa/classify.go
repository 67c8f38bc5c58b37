package dfa

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/positive"
)

func (s *service) Classify(ctx context.Context, request *dfav1.ClassifyRequest) (*dfav1.ClassifyResponse, error) {
	c, err := newClassifier(ctx, request.GetModel())
	if err != nil {
		return nil, err
	}
	verdicts, err := c.classify(ctx, request.GetWords())
	return &dfav1.ClassifyResponse{Verdicts: verdicts}, err
}

func (s *service) ClassifyStream(wire dfav1.DfaService_ClassifyStreamServer) error {
	var c *classifier
	for {
		request, err := wire.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && c == nil:
			c, err = newClassifier(wire.Context(), request.Model)
		case err == nil && request.Model != nil:
			err = fault.Invalidf("only the first request may carry a model")
		}
		if err != nil {
			return err
		}
		verdicts, err := c.classify(wire.Context(), request.Words)
		if err != nil {
			return err
		}
		if err := wire.Send(&dfav1.ClassifyStreamResponse{Verdicts: verdicts}); err != nil {
			return err
		}
	}
}

// classifier applies one model.
type classifier struct {
	model *automaton.Automaton
	// outputs holds, for None and then each label, its index in the client's list.
	outputs []int32
	scorer  *positive.Scorer // nil without frequencies
}

func newClassifier(ctx context.Context, m *dfav1.Model) (*classifier, error) {
	model, err := holdModel(ctx, m, bytesToApply)
	if err != nil {
		return nil, err
	}
	c := &classifier{model: model, outputs: slices.Repeat([]int32{automaton.None}, 1+len(model.Outputs))}
	for i, label := range automaton.Translate(m.OutputAlphabet, model.Outputs) {
		c.outputs[1+label] = int32(i)
	}
	if model.StopCounts != nil {
		c.scorer = positive.NewScorer(model)
	}
	return c, nil
}

func (c *classifier) classify(ctx context.Context, words *dfav1.Examples) (*dfav1.Verdicts, error) {
	if err := words.Check(); err != nil {
		return nil, fault.Invalidf("words: %w", err)
	}
	verdicts := new(dfav1.Verdicts)
	meter := work.NewMeter(ctx)
	var growth budget.Growth
	for i, word := range spellerFor(c.model).words(words) {
		const bytesPerVerdict = 24 // in lists that grow by copying, and encoded
		if err := growth.To(ctx, bytesPerVerdict*int64(i+len(verdicts.Outputs)+len(word))); err != nil {
			return nil, err
		}
		if !meter.Spend(1 + len(word)) {
			return nil, meter.Err()
		}
		switch c.model.Kind {
		case automaton.Acceptor:
			verdicts.Accept = append(verdicts.Accept, c.model.Run(word) == automaton.Accept)
			if c.scorer != nil {
				verdicts.LogLikelihoods = append(verdicts.LogLikelihoods, c.scorer.LogLikelihood(word))
			}
		case automaton.Moore:
			verdicts.Outputs = append(verdicts.Outputs, c.model.Run(word))
		case automaton.Mealy:
			verdicts.Outputs = c.model.Transduce(verdicts.Outputs, word)
		}
	}
	for i, label := range verdicts.Outputs {
		verdicts.Outputs[i] = c.outputs[1+label]
	}
	return verdicts, nil
}
