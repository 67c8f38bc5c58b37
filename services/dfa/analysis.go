package dfa

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/characteristic"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/regex"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

// quota is a limit that a request may set, as far as the server's memory allows.
type quota struct {
	flag      string
	standard  int
	unitBytes int64 // the most memory that one unit can take
}

var (
	stateQuota = quota{"--max-states", automaton.DefaultStateLimit, 2048}
	sizeQuota  = quota{"--max-size", characteristic.DefaultMaxExamples, 256}
	wordQuota  = quota{"--max-words", characteristic.DefaultMaxWords, 4096}
	regexQuota = quota{"--max-bytes", regex.DefaultMaxBytes, 512}
)

// grant returns the limit that applies to a request that asks for one, or for 0.
func (s *service) grant(q quota, asked uint32) (int, error) {
	most := max(s.limits.StreamBytes/q.unitBytes, 1)
	if int64(asked) > most {
		return 0, fault.Limitf("%s can be at most %d within the memory limit (--max-stream-memory)", q.flag, most)
	}
	return cmp.Or(int(asked), int(min(int64(q.standard), most))), nil
}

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

func modelsFromProto(first, second *dfav1.Model) (left, right *automaton.Automaton, err error) {
	left, err = modelFromProto(first)
	if err != nil {
		return nil, nil, fault.New(fault.Invalid, "INVALID_MODEL", "first %w", err)
	}
	right, err = modelFromProto(second)
	if err != nil {
		return nil, nil, fault.New(fault.Invalid, "INVALID_MODEL", "second %w", err)
	}
	return left, right, nil
}

func (s *service) Compare(ctx context.Context, request *dfav1.CompareRequest) (*dfav1.CompareResponse, error) {
	left, right, modelErr := modelsFromProto(request.Left, request.Right)
	limit, limitErr := s.grant(stateQuota, request.MaxStates)
	if err := cmp.Or(modelErr, limitErr); err != nil {
		return nil, err
	}
	word, differ, err := automaton.Distinguish(ctx, left, right, limit)
	if err != nil {
		return nil, err
	}
	response := &dfav1.CompareResponse{Equivalent: new(!differ)}
	if differ {
		response.Left, response.Right = labelWord(left, word), labelWord(right, word)
	}
	return response, nil
}

func (s *service) Minimize(request *dfav1.MinimizeRequest, wire dfav1.DfaService_MinimizeServer) error {
	model, modelErr := modelFromProto(request.Model)
	limit, limitErr := s.grant(stateQuota, request.MaxStates)
	if err := cmp.Or(modelErr, limitErr); err != nil {
		return err
	}
	model, err := model.Minimal(wire.Context(), limit)
	if err == nil && request.Complete {
		model, err = model.Complete()
	}
	if err != nil {
		return err
	}
	return stream.SendInPieces(wire, &dfav1.MinimizeResponse{Model: modelToProto(model)},
		func(piece *commonv1.Piece) proto.Message { return &dfav1.MinimizeResponse{Piece: piece} })
}

func (s *service) ExportRegex(request *dfav1.ExportRegexRequest, wire dfav1.DfaService_ExportRegexServer) error {
	model, modelErr := modelFromProto(request.Model)
	limit, limitErr := s.grant(regexQuota, request.MaxBytes)
	if err := cmp.Or(modelErr, limitErr); err != nil {
		return err
	}
	separator := cmp.Or(request.Separator, new(regex.Separator(model.Alphabet)))
	expression, err := regex.Export(wire.Context(), model, *separator, limit)
	if err != nil {
		return err
	}
	return stream.SendInPieces(wire, &dfav1.ExportRegexResponse{Regex: expression, Separator: separator},
		func(piece *commonv1.Piece) proto.Message { return &dfav1.ExportRegexResponse{Piece: piece} })
}
