package pattern

import (
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// kind describes the service's messages to the Learn loop.
type kind struct{ limits limits.Limits }

func (kind) Name() string              { return "pattern" }
func (kind) NewRequest() proto.Message { return new(patternv1.LearnRequest) }

func (kind) Request(message proto.Message) stream.Request {
	r := message.(*patternv1.LearnRequest)
	return stream.Request{Config: r.Config, Options: r.Options, Examples: r.Examples, Offset: r.Offset, Flush: r.Flush}
}

func (kind) NewResponder() func(stream.Response) proto.Message { return newResponder().respond }

func (k kind) NewLearner(message proto.Message) (stream.Learner, error) {
	config, _ := message.(*patternv1.Config)
	return newLearner(config, k.limits)
}

func (kind) Len(examples proto.Message) (int, error) {
	batch := examples.(*patternv1.Examples)
	return batch.Len(), checkBatch(batch)
}

func (kind) Slice(examples proto.Message, from, to int) proto.Message {
	return examples.(*patternv1.Examples).Slice(from, to)
}
