package dfa

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/regex"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

func stateLimit(asked uint32) int { return cmp.Or(int(asked), automaton.DefaultStateLimit) }

func rpniFromProto(algorithm dfav1.Algorithm) (order.Learner, error) {
	switch algorithm {
	case dfav1.Algorithm_ALGORITHM_UNSPECIFIED, dfav1.Algorithm_ALGORITHM_RPNI:
		return order.RPNI, nil
	case dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT:
		return order.Quotient, nil
	}
	return 0, fault.Invalidf("the algorithm must be rpni or rpni-quotient, not %s", algorithm)
}

func (*service) JudgeOrder(_ context.Context, request *dfav1.JudgeOrderRequest) (*dfav1.JudgeOrderResponse, error) {
	learner, learnerErr := rpniFromProto(request.Algorithm)
	o, orderErr := orderFromProto(request.Order)
	if err := cmp.Or(learnerErr, orderErr); err != nil {
		return nil, err
	}
	v := o.Judge(learner, int(request.Symbols))
	response := &dfav1.JudgeOrderResponse{
		Algorithm:        cmp.Or(request.Algorithm, dfav1.Algorithm_ALGORITHM_RPNI),
		InClass:          new(v.InOR()),
		TypeOmega:        &v.TypeOmega,
		FiniteViolators:  &v.FiniteViolators,
		Identification:   dfav1.Identification_IDENTIFICATION_OPEN,
		PolynomialSample: &v.PolynomialSample,
		Summary:          v.Summary,
	}
	for i, holds := range []bool{v.Condition1, v.Condition2} {
		if !holds {
			response.FailedConditions = append(response.FailedConditions, uint32(i+1))
		}
	}
	if v.Identifies {
		response.Identification = dfav1.Identification_IDENTIFICATION_GUARANTEED
	} else if v.Refuted {
		response.Identification = dfav1.Identification_IDENTIFICATION_REFUTED
	}
	return response, nil
}

func holdModels(ctx context.Context, first, second *dfav1.Model, bytesPerPart int64) (left, right *automaton.Automaton, err error) {
	hold := func(which string, m *dfav1.Model) (*automaton.Automaton, error) {
		a, err := holdModel(ctx, m, bytesPerPart)
		if known, ok := errors.AsType[*fault.Error](err); ok && known.Kind == fault.Invalid {
			return nil, fault.New(fault.Invalid, known.Reason, "%s %w", which, err)
		}
		return a, err
	}
	left, err = hold("first", first)
	if err != nil {
		return nil, nil, err
	}
	right, err = hold("second", second)
	return left, right, err
}

func (*service) Compare(ctx context.Context, request *dfav1.CompareRequest) (*dfav1.CompareResponse, error) {
	left, right, err := holdModels(ctx, request.Left, request.Right, bytesToApply)
	if err != nil {
		return nil, err
	}
	word, differ, err := automaton.Distinguish(ctx, left, right, stateLimit(request.MaxStates))
	if err != nil {
		return nil, err
	}
	response := &dfav1.CompareResponse{Equivalent: new(!differ)}
	if differ {
		response.Left = labelWord(left, word)
		response.Right = labelWord(right, word)
	}
	return response, nil
}

func (*service) Minimize(request *dfav1.MinimizeRequest, wire dfav1.DfaService_MinimizeServer) error {
	model, err := holdModel(wire.Context(), request.Model, bytesToApply)
	if err != nil {
		return err
	}
	model, err = model.Minimal(wire.Context(), stateLimit(request.MaxStates))
	if err == nil && request.Complete {
		model, err = model.Complete(wire.Context())
	}
	if err != nil {
		return err
	}
	return stream.SendInPieces(wire, &dfav1.MinimizeResponse{Model: modelToProto(model)},
		func(piece *commonv1.Piece) proto.Message { return &dfav1.MinimizeResponse{Piece: piece} })
}

func (*service) ExportRegex(request *dfav1.ExportRegexRequest, wire dfav1.DfaService_ExportRegexServer) error {
	model, err := holdModel(wire.Context(), request.Model, bytesToAnalyse)
	if err != nil {
		return err
	}
	separator := cmp.Or(request.Separator, new(regex.Separator(model.Alphabet)))
	expression, err := regex.Export(wire.Context(), model, *separator, cmp.Or(int(request.MaxBytes), regex.DefaultMaxBytes))
	if err != nil {
		return err
	}
	return stream.SendInPieces(wire, &dfav1.ExportRegexResponse{Regex: expression, Separator: separator},
		func(piece *commonv1.Piece) proto.Message { return &dfav1.ExportRegexResponse{Piece: piece} })
}
