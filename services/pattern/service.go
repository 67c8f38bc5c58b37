// Package pattern is the gRPC service that learns regular patterns. It converts
// messages, and leaves the work to the packages under internal.
package pattern

import (
	"context"

	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

type service struct {
	patternv1.UnimplementedPatternServiceServer
	manager *stream.Manager
	limits  limits.Limits
}

// Register adds the service to a server.
func Register(server grpc.ServiceRegistrar, manager *stream.Manager, limits limits.Limits) {
	manager.Register(kind{limits})
	patternv1.RegisterPatternServiceServer(server, &service{manager: manager, limits: limits})
}

func (s *service) Learn(call patternv1.PatternService_LearnServer) error {
	return s.manager.Learn(kind{s.limits}, call)
}

func (s *service) Infer(ctx context.Context, request *patternv1.InferRequest) (*patternv1.InferResponse, error) {
	result, err := s.manager.Infer(ctx, kind{s.limits}, request.GetConfig(), request.GetExamples())
	if err != nil {
		return nil, err
	}
	conjecture := result.Conjecture.(*patternv1.Conjecture)
	if len(conjecture.Refused) > 0 {
		return nil, stream.RefusalError(conjecture.Refused[0])
	}
	return &patternv1.InferResponse{Conjecture: conjecture, Counts: result.Counts.(*patternv1.Counts)}, nil
}
