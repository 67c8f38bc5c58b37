package dfa

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func (s *service) Learn(wire dfav1.DfaService_LearnServer) error {
	return s.manager.Learn(kind{s.limits}, wire)
}

func (s *service) Infer(ctx context.Context, request *dfav1.InferRequest) (*dfav1.InferResponse, error) {
	result, err := s.manager.Infer(ctx, kind{s.limits}, request.GetConfig(), request.GetExamples())
	if err != nil {
		return nil, err
	}
	return &dfav1.InferResponse{Conjecture: result.Conjecture.(*dfav1.Conjecture)}, nil
}

// kind describes the service's messages to the Learn loop.
type kind struct{ limits limits.Limits }

func (kind) Name() string { return "dfa" }

func (kind) NewRequest() proto.Message { return new(dfav1.LearnRequest) }

func (kind) Request(message proto.Message) stream.Request {
	m := message.(*dfav1.LearnRequest)
	return stream.Request{Config: m.Config, Options: m.Options, Examples: m.Examples, Offset: m.Offset, Flush: m.Flush}
}

func (kind) NewResponder() func(stream.Response) proto.Message {
	return func(r stream.Response) proto.Message {
		m := &dfav1.LearnResponse{Ack: r.Ack, Refusals: r.Refusals, Progress: r.Progress, Piece: r.Piece}
		if r.Result != nil {
			m.Conjecture = r.Result.Conjecture.(*dfav1.Conjecture)
		}
		return m
	}
}

func (k kind) NewLearner(message proto.Message) (stream.Learner, error) {
	m, _ := message.(*dfav1.Config)
	config, err := configFromProto(m)
	if err != nil {
		return nil, err
	}
	return newLearner(config, k.limits), nil
}

func (kind) Len(message proto.Message) (int, error) {
	examples := message.(*dfav1.Examples)
	if err := examples.Check(); err != nil {
		return 0, fault.Invalidf("examples: %w", err)
	}
	return examples.Len(), nil
}

func (kind) Slice(message proto.Message, from, to int) proto.Message {
	return message.(*dfav1.Examples).Slice(from, to)
}
