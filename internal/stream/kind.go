// Package stream is the Learn loop of both services. A service describes its
// messages as a Kind and its learning as a Learner; the Loop adds paces,
// flushes, acknowledgements, studies and limits.
//
// Throughout, C is a service's Config message, E its Examples message, and R
// what its jobs return.
package stream

import (
	"context"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// Kind is what the loop needs to know of one service.
type Kind[C proto.Message, E Examples[E], R Result] interface {
	// Name is "dfa" or "pattern". It is stored with each study.
	Name() string
	// Receive reads a stream's next request.
	Receive(wire grpc.ServerStream) (Request[C, E], error)
	// NewResponder returns the builder of one stream's responses. It is called
	// in sending order, so it may send changes against what it sent last.
	NewResponder() func(Response[R]) proto.Message
	// NewLearner checks a configuration, which may be nil.
	NewLearner(config C) (Learner[E, R], error)
}

// Examples is a batch of examples. A nil one is empty.
type Examples[E any] interface {
	proto.Message
	// Check says why the batch is malformed. The other methods need a well-formed one.
	Check() error
	Len() int
	Slice(from, to int) E
	// Keys yields bytes for each example that are equal exactly if the examples are.
	Keys() iter.Seq[[]byte]
}

// Result is what a job found. Nobody changes it afterwards.
type Result interface {
	comparable
	// RefutedBy is the position of the example that refuted the last conjecture, or 0.
	RefutedBy() uint64
	// Messages returns the service's whole Conjecture message as one revision,
	// and the message that travels beside it, or nil.
	Messages(revision *commonv1.Revision) (conjecture, counts proto.Message)
}

// Revised is a result that has become a revision. A learner may return a result
// again while it is still being sent, so the two are kept apart.
type Revised[R Result] struct {
	Result   R
	Revision *commonv1.Revision
}

// Request is a LearnRequest of any service. What it does not carry is nil.
type Request[C proto.Message, E Examples[E]] struct {
	Config   C
	Options  *commonv1.StreamOptions
	Examples E
	Offset   *uint64
	Flush    bool
}

// Response is a LearnResponse of any service. What it does not carry is nil.
type Response[R Result] struct {
	Ack      *commonv1.Ack
	Refusals []*commonv1.Refusal
	Revised  *Revised[R]
	Progress *commonv1.Progress
	Piece    *commonv1.Piece
}

// Learner is the state of one stream. Its methods are never called at once,
// but they are called while one of its jobs runs.
type Learner[E Examples[E], R Result] interface {
	// Add takes in a well-formed batch whose first example has the given
	// position. Positions grow, with gaps where a study's examples were
	// refused or retracted. After an error the batch counts as not received.
	Add(first uint64, examples E) ([]*commonv1.Refusal, error)
	// Stale reports whether a revision is due: there are examples but no
	// conjecture, one of them refutes it, or the learner expects to improve it.
	Stale() bool
	// Revise returns, quickly, the job that accounts for all examples so far.
	// For a flush, the job's result is that of batch learning.
	Revise(flush bool) Job[R]
	// Adopt makes a job's result the conjecture, tests it against the examples
	// that came since Revise, and reports whether the model has changed. A
	// cancelled job is never adopted.
	Adopt(result R) (changed bool)
	// Bytes estimates the memory held, in constant time.
	Bytes() int64
}

// Job is one run of a learner. It shares nothing mutable with its Learner, and
// at most one job of a Learner runs at a time.
type Job[R Result] struct {
	// Heavy marks a run that uses all cores for as long as its budget lasts.
	Heavy bool
	// Run returns within milliseconds of the end of ctx.
	Run func(ctx context.Context, reporter Reporter[R]) (R, error)
}

// Reporter hears from an anytime learner while it runs. It never blocks. An
// improvement is sent to the client, but only a job's final result is adopted.
type Reporter[R Result] interface {
	Improved(result R)
	Progress(progress *commonv1.Progress)
}
