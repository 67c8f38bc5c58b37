package dfa

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/characteristic"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/learn"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/presentation"
)

const (
	// labelledBatchBytes is small enough for an endless stream to start at once.
	labelledBatchBytes = 64 << 10
	// The gaps that a report lists.
	defaultGaps, mostGaps = 20, 10_000
	// longestOverMean bounds geometric lengths for all purposes: a word passes
	// this many times their mean once in e^32.
	longestOverMean = 32
)

var lacks = [...]dfav1.Lack{
	characteristic.WrongLabel:  dfav1.Lack_LACK_WRONG_LABEL,
	characteristic.Unlabelled:  dfav1.Lack_LACK_UNLABELLED,
	characteristic.Unreached:   dfav1.Lack_LACK_UNREACHED,
	characteristic.Unseparated: dfav1.Lack_LACK_UNSEPARATED,
}

var presentations = map[dfav1.Presentation]presentation.Kind{
	dfav1.Presentation_PRESENTATION_UNSPECIFIED: presentation.Shortlex,
	dfav1.Presentation_PRESENTATION_SHORTLEX:    presentation.Shortlex,
	dfav1.Presentation_PRESENTATION_RANDOM:      presentation.Random,
	dfav1.Presentation_PRESENTATION_WALKS:       presentation.Walks,
}

func holdTarget(ctx context.Context, m *dfav1.Target) (*automaton.Automaton, characteristic.Options, error) {
	model, modelErr := holdModel(ctx, m.GetModel(), bytesToAnalyse)
	learner, learnerErr := rpniFromProto(m.GetAlgorithm())
	order, orderErr := orderFromProto(m.GetOrder())
	options := characteristic.Options{
		Learner: learner, Order: order,
		MaxStates: int(m.GetMaxStates()), MaxExamples: int(m.GetMaxSize()), MaxWords: int(m.GetMaxWords()),
	}
	return model, options, cmp.Or(modelErr, learnerErr, orderErr)
}

func (*service) Sample(request *dfav1.SampleRequest, wire dfav1.DfaService_SampleServer) error {
	model, options, err := holdTarget(wire.Context(), request.Target)
	if err != nil {
		return err
	}
	sample, err := characteristic.New(wire.Context(), model, options)
	if err != nil {
		return err
	}
	return sendLabelled(sample.Target, sample.Words(), 0, func(batch *dfav1.Examples) error {
		return wire.Send(&dfav1.SampleResponse{Examples: batch})
	})
}

func (s *service) Present(request *dfav1.PresentRequest, wire dfav1.DfaService_PresentServer) error {
	model, err := holdModel(wire.Context(), request.Model, bytesToApply)
	kind, known := presentations[request.Presentation]
	switch longest := s.limits.WordLength / longestOverMean; {
	case err != nil:
		return err
	case !known:
		return fault.Invalidf("unknown presentation %d", request.Presentation)
	case kind == presentation.Shortlex && (request.Seed > 0 || request.MeanLength > 0):
		return fault.Invalidf("a seed and a mean length belong to a random presentation, not to the shortlex one")
	case int(request.MeanLength) > longest:
		return fault.Limitf("the mean length can be at most %d, so that words stay within their limit (--max-word-length)", longest)
	}
	words := presentation.Words(wire.Context(), model, presentation.Options{Kind: kind, Seed: request.Seed, MeanLength: int(request.MeanLength)})
	err = sendLabelled(model, words, request.Limit, func(batch *dfav1.Examples) error {
		return wire.Send(&dfav1.PresentResponse{Examples: batch})
	})
	return cmp.Or(wire.Context().Err(), err)
}

func (s *service) CheckSample(wire dfav1.DfaService_CheckSampleServer) error {
	opening, err := wire.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	model, options, err := holdTarget(wire.Context(), opening.GetTarget())
	if err != nil {
		return err
	}
	if opening.MaxGaps > mostGaps {
		return fault.Limitf("a report lists at most %d gaps (--max-gaps); the missing examples cover them all", mostGaps)
	}
	listed := cmp.Or(int(opening.MaxGaps), defaultGaps)
	sendReport := func(report *dfav1.SampleReport) error {
		return stream.SendInPieces(wire, &dfav1.CheckSampleResponse{Report: report},
			func(piece *commonv1.Piece) proto.Message { return &dfav1.CheckSampleResponse{Piece: piece} })
	}
	in := newIntake(learn.Config{Kind: model.Kind}, s.limits)
	refusals, err := s.receiveSample(wire, opening, in)
	if err != nil {
		return err
	}
	if len(refusals) > 0 {
		return sendReport(&dfav1.SampleReport{Characteristic: new(false), Refusals: refusals[:min(len(refusals), listed)]})
	}
	report, err := characteristic.Check(wire.Context(), model, in.store.Snapshot(), options, listed)
	if err != nil {
		return err
	}
	if err := sendReport(reportToProto(report)); err != nil || !opening.SendMissing {
		return err
	}
	return sendLabelled(report.Missing.Target, report.Missing.Words(), 0, func(batch *dfav1.Examples) error {
		return wire.Send(&dfav1.CheckSampleResponse{Missing: batch})
	})
}

// receiveSample takes examples in until the half-close, or until some are refused.
func (s *service) receiveSample(wire dfav1.DfaService_CheckSampleServer, request *dfav1.CheckSampleRequest, in *intake) ([]*commonv1.Refusal, error) {
	ctx := wire.Context()
	forTarget := budget.Reserved(ctx, budget.Held)
	for next := uint64(1); ; {
		if err := request.Examples.Check(); err != nil {
			return nil, fault.Invalidf("examples: %w", err)
		}
		held := forTarget + in.store.Bytes() + int64(request.Examples.Len())*stream.BytesPerExample
		if err := budget.Reserve(ctx, budget.Held, held); err != nil {
			return nil, err
		}
		refusals, err := in.add(next, request.Examples)
		if err != nil || len(refusals) > 0 {
			return refusals, err
		}
		next += uint64(request.Examples.Len())
		if next-1 > s.limits.Examples || in.store.Bytes() > s.limits.StreamBytes {
			return nil, fault.Limitf("the sample passes the limit of %d examples (--max-examples) or of %d bytes (--max-stream-memory)", s.limits.Examples, s.limits.StreamBytes)
		}
		request, err = wire.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil, nil
		case err != nil:
			return nil, err
		case request.Target != nil:
			return nil, fault.Invalidf("only the first request may carry a target")
		}
	}
}

func reportToProto(report *characteristic.Report) *dfav1.SampleReport {
	m := &dfav1.SampleReport{Characteristic: new(report.Count == 0), GapCount: uint64(report.Count), MissingCount: uint64(report.Missing.Len())}
	example := func(word []automaton.Symbol) *dfav1.Example {
		return labelWord(report.Missing.Target, automaton.Names(report.Missing.Target.Alphabet, word))
	}
	for _, gap := range report.Gaps {
		g := &dfav1.Gap{Lack: lacks[gap.Lack], Word: example(gap.Word), Position: gap.Position}
		if gap.Lack == characteristic.Unseparated {
			g.Other = example(gap.Other)
		}
		for _, word := range gap.Add {
			g.Add = append(g.Add, example(word))
		}
		m.Gaps = append(m.Gaps, g)
	}
	return m
}

// labelWord returns a word with what a machine says of it.
func labelWord(a *automaton.Automaton, names []string) *dfav1.Example {
	example := &dfav1.Example{Symbols: names}
	word := automaton.Translate(names, a.Alphabet)
	if a.Kind == automaton.Acceptor {
		example.Accept = new(a.Run(word) == automaton.Accept)
	} else {
		example.Outputs = automaton.Names(a.Outputs, lastOutputs(a, word))
	}
	return example
}

// lastOutputs returns a Moore word's class, or a Mealy word's outputs since the last unknown one.
func lastOutputs(a *automaton.Automaton, word []automaton.Symbol) []automaton.Label {
	outputs := []automaton.Label{a.Run(word)}
	if a.Kind == automaton.Mealy {
		outputs = a.Transduce(make([]automaton.Label, 0, len(word)), word)
	}
	for i, output := range slices.Backward(outputs) {
		if output == automaton.None {
			return outputs[i+1:]
		}
	}
	return outputs
}

// sendLabelled sends words with a machine's labels, in packed batches. A limit of 0 is none.
func sendLabelled(a *automaton.Automaton, words iter.Seq[[]automaton.Symbol], limit uint64, send func(*dfav1.Examples) error) error {
	var packer dfav1.Packer
	numbers := make([]uint32, len(a.Alphabet)) // by symbol: its number in the batch plus 1, or 0
	sent := uint64(0)
	for word := range words {
		for _, s := range word {
			if numbers[s] == 0 {
				numbers[s] = packer.Number(a.Alphabet[s]) + 1
			}
			packer.Symbol(numbers[s] - 1)
		}
		if a.Kind == automaton.Acceptor {
			packer.Label(a.Run(word) == automaton.Accept)
		} else {
			for _, output := range lastOutputs(a, word) {
				packer.Output(a.Outputs[output])
			}
		}
		packer.End()
		sent++
		if sent == limit {
			break
		}
		if packer.Bytes() >= labelledBatchBytes {
			if err := send(packer.Take()); err != nil {
				return err
			}
			clear(numbers)
		}
	}
	if packer.Len() == 0 {
		return nil
	}
	return send(packer.Take())
}
