package pattern

import (
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// kind describes the service to the Learn loop.
type kind struct {
	limits limits.Limits
	lines  *lineReporter // of one call of Learn
}

type learnRequest = stream.Request[*patternv1.Config, *patternv1.Examples]

func (kind) Name() string { return "pattern" }

func (k kind) Receive(wire grpc.ServerStream) (learnRequest, error) {
	var m patternv1.LearnRequest
	err := wire.RecvMsg(&m)
	if err == nil && m.Config.GetPinned() != nil {
		err = budget.Hold(wire.Context(), modelBytes(m.Config.Pinned))
	}
	if err == nil {
		err = k.lines.add(wire.Context(), &m)
	}
	return learnRequest{Config: m.Config, Options: m.Options, Examples: m.Examples, Offset: m.Offset, Flush: m.Flush}, err
}

func (k kind) NewResponder() func(stream.Response[*result]) proto.Message {
	return newResponder(k.lines).respond
}

func (k kind) NewLearner(config *patternv1.Config) (stream.Learner[*patternv1.Examples, *result], error) {
	return newLearner(config, k.limits)
}
