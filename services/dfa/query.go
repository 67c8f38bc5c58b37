package dfa

// Query is the Learn loop in lock step, with other messages and another learner.
// Answers become examples on their way in, so they are checked, limited and
// stored as any are. Each request ends with a job that plans the next queries.

import (
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

func (s *service) Query(wire dfav1.DfaService_QueryServer) error {
	call := &queryCall{kind: kind{s.limits}, ServerStream: wire}
	return s.loop.With(call).Learn(call)
}

// queryCall is the kind, and the wire, of one Query call.
type queryCall struct {
	kind
	grpc.ServerStream
	settings *querySettings
	learner  *queryLearner

	// Of the request in hand.
	request *dfav1.QueryRequest
	first   bool
}

func (c *queryCall) Receive(wire grpc.ServerStream) (request learnRequest, err error) {
	m := new(dfav1.QueryRequest)
	err = wire.RecvMsg(m)
	c.request = m
	c.first = c.settings == nil
	if err != nil {
		m.MoreExamples = true // no answer can follow, so nothing is asked
		return request, err
	}
	request = learnRequest{Options: m.Options, Examples: m.Examples, Offset: m.Offset}
	switch {
	case c.first:
		c.settings, err = querySettingsFromProto(wire.Context(), m.Settings)
		if err != nil {
			return request, err
		}
		request.Config = c.settings.studyConfig()
		if request.Options == nil {
			request.Options = new(commonv1.StreamOptions)
		}
		request.Options.Pace = commonv1.Pace_PACE_EVERY_MESSAGE
	case m.Settings != nil:
		return request, fault.Invalidf("only the first request of a stream may carry settings")
	}
	if len(m.Answers) == 0 {
		return request, nil
	}
	if m.Examples != nil {
		return request, fault.Invalidf("a request carries answers or examples, not both")
	}
	if !c.first { // the answers in a first request are to an earlier call's queries
		if err := c.learner.checkAnswers(m.Answers); err != nil {
			return request, err
		}
	}
	request.Examples, err = c.settings.examples(m.Answers)
	return request, err
}

// WithDefaults hides the machine from the loop, whose advice to leave a setting out
// does not fit a call that always has one. NewLearner compares it.
func (c *queryCall) WithDefaults(*dfav1.Config) *dfav1.Config { return new(dfav1.Config) }

func (c *queryCall) NewLearner(message *dfav1.Config) (stream.Learner[*dfav1.Examples, *result], error) {
	if c.settings == nil {
		return nil, fault.Invalidf("the first request must carry settings")
	}
	stored, err := kindFromProto(message.GetMachine())
	if err != nil {
		return nil, err
	}
	if stored != c.settings.kind {
		return nil, fault.New(fault.Precondition, "CONFIG_MISMATCH", "the study is of %s, not of %s (--machine)", stored.Phrase(), c.settings.kind.Phrase())
	}
	c.learner = newQueryLearner(c, max(c.settings.config.Noise, message.GetNoise()))
	return c.learner, nil
}

func (c *queryCall) NewResponder() func(stream.Response[*result]) proto.Message {
	return func(r stream.Response[*result]) proto.Message {
		if r.Piece != nil {
			return &dfav1.QueryResponse{Piece: r.Piece}
		}
		m := c.learner.response()
		m.Ack = r.Ack
		if c.request.Examples != nil {
			m.Refusals = r.Refusals
		}
		if r.Revised != nil {
			m.Conjecture = r.Revised.Result.revised(r.Revised.Revision)
		}
		return m
	}
}

// SendMsg ends the call after the response to an answer that the learner cannot
// take. That answer is then stored, and the client has the newest conjecture.
func (c *queryCall) SendMsg(message any) error {
	if err := c.ServerStream.SendMsg(message); err != nil {
		return err
	}
	if piece := message.(*dfav1.QueryResponse).Piece; piece != nil && !piece.Last {
		return nil
	}
	return c.learner.failure
}

// studyConfig returns what a study must agree with. All else may change from call to call.
func (s *querySettings) studyConfig() *dfav1.Config {
	if s.kind == automaton.Acceptor { // a study may say so in two ways
		return new(dfav1.Config)
	}
	return &dfav1.Config{Machine: machineOfKind[s.kind]}
}
