// Package pattern is the gRPC service that learns regular patterns. It converts
// messages, and leaves the work to the packages under internal.
package pattern

import (
	"context"

	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/host"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

type service struct {
	patternv1.UnimplementedPatternServiceServer
	loop   *stream.Loop[*patternv1.Config, *patternv1.Examples, *result]
	limits limits.Limits
}

// Register adds the service to a gRPC server, with the default limits and without
// studies. Package embedded registers both services with other limits, or a store.
func Register(server grpc.ServiceRegistrar) {
	h := host.Of(server)
	patternv1.RegisterPatternServiceServer(h, &service{loop: stream.NewLoop(h.Manager, kind{limits: h.Limits}), limits: h.Limits})
}

func (s *service) Learn(call patternv1.PatternService_LearnServer) error {
	return s.loop.With(kind{s.limits, newLineReporter()}).Learn(call)
}

func (s *service) Infer(ctx context.Context, request *patternv1.InferRequest) (*patternv1.InferResponse, error) {
	if err := budget.Hold(ctx, modelBytes(request.GetConfig().GetPinned())); err != nil {
		return nil, err
	}
	revised, err := s.loop.Infer(ctx, request.GetConfig(), request.GetExamples())
	if err != nil {
		return nil, err
	}
	conjecture := revised.Result.revised(revised.Revision)
	if len(conjecture.Refused) > 0 {
		return nil, stream.RefusalError(conjecture.Refused[0])
	}
	return &patternv1.InferResponse{Conjecture: conjecture, Counts: revised.Result.counts}, nil
}
