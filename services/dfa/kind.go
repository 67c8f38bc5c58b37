package dfa

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func (s *service) Learn(wire dfav1.DfaService_LearnServer) error { return s.loop.Learn(wire) }

func (s *service) Infer(ctx context.Context, request *dfav1.InferRequest) (*dfav1.InferResponse, error) {
	revised, err := s.loop.Infer(ctx, request.GetConfig(), request.GetExamples())
	if err != nil {
		return nil, err
	}
	return &dfav1.InferResponse{Conjecture: revised.Result.revised(revised.Revision)}, nil
}

// kind describes the service to the Learn loop.
type kind struct{ limits limits.Limits }

type learnRequest = stream.Request[*dfav1.Config, *dfav1.Examples]

func (kind) Name() string { return "dfa" }

func (kind) Receive(wire grpc.ServerStream) (learnRequest, error) {
	var m dfav1.LearnRequest
	err := wire.RecvMsg(&m)
	return learnRequest{Config: m.Config, Options: m.Options, Examples: m.Examples, Offset: m.Offset, Flush: m.Flush}, err
}

func (kind) NewResponder() func(stream.Response[*result]) proto.Message {
	return func(r stream.Response[*result]) proto.Message {
		m := &dfav1.LearnResponse{Ack: r.Ack, Refusals: r.Refusals, Progress: r.Progress, Piece: r.Piece}
		if r.Revised != nil {
			m.Conjecture = r.Revised.Result.revised(r.Revised.Revision)
		}
		return m
	}
}

func (k kind) NewLearner(message *dfav1.Config) (stream.Learner[*dfav1.Examples, *result], error) {
	config, err := configFromProto(message)
	if err != nil {
		return nil, err
	}
	return newLearner(config, k.limits), nil
}
