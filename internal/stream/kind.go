// Package stream is the Learn loop of both services. A service describes its
// messages as a Kind and its learning as a Learner; the loop adds paces,
// flushes, acknowledgements, studies and limits.
package stream

import (
	"context"

	"google.golang.org/protobuf/proto"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// Kind is what the loop needs to know of one service's messages.
type Kind interface {
	// Name is "dfa" or "pattern". It is stored with each study.
	Name() string
	// NewRequest returns an empty LearnRequest, and Request takes one apart. Its
	// configuration is the field "config", and its examples have a Keys method.
	NewRequest() proto.Message
	Request(message proto.Message) Request
	// NewResponder returns the builder of one stream's LearnResponses. It is
	// called in sending order, so it may send changes against what it sent last.
	NewResponder() func(Response) proto.Message
	// NewLearner checks a configuration, which may be nil.
	NewLearner(config proto.Message) (Learner, error)
	// Len counts a batch's examples, or says why the batch is malformed.
	Len(examples proto.Message) (int, error)
	// Slice returns the examples of a well-formed batch from one index up to another.
	Slice(examples proto.Message, from, to int) proto.Message
}

// Request is a LearnRequest of any service. What it does not carry is nil.
type Request struct {
	Config   proto.Message
	Options  *commonv1.StreamOptions
	Examples proto.Message
	Offset   *uint64
	Flush    bool
}

// Response is a LearnResponse of any service. What it does not carry is nil.
type Response struct {
	Ack      *commonv1.Ack
	Refusals []*commonv1.Refusal
	Result   *Result
	Progress *commonv1.Progress
	Piece    *commonv1.Piece
}

// Learner is the state of one stream. Its methods are never called at once,
// but they are called while one of its jobs runs.
type Learner interface {
	// Add takes in a well-formed batch whose first example has the given
	// position. Positions grow, with gaps where a study's examples were
	// refused or retracted. After an error the batch counts as not received.
	Add(first uint64, examples proto.Message) ([]*commonv1.Refusal, error)
	// Stale reports whether a revision is due: there are examples but no
	// conjecture, one of them refutes it, or the learner expects to improve it.
	Stale() bool
	// Revise returns, quickly, the job that accounts for all examples so far.
	// For a flush, the job's result is that of batch learning.
	Revise(flush bool) Job
	// Adopt makes a job's result the conjecture, tests it against the examples
	// that came since Revise, and reports whether the model has changed. A
	// cancelled job is never adopted.
	Adopt(result *Result) (changed bool)
	// Bytes estimates the memory held, in constant time.
	Bytes() int64
}

// Job is one run of a learner. It shares nothing mutable with its Learner, and
// at most one job of a Learner runs at a time.
type Job struct {
	// Heavy marks a run that uses all cores for as long as its budget lasts.
	Heavy bool
	// Run returns within milliseconds of the end of ctx.
	Run func(ctx context.Context, reporter Reporter) (*Result, error)
}

// Reporter hears from an anytime learner while it runs. It never blocks. An
// improvement is sent to the client, but only a job's final result is adopted.
type Reporter interface {
	Improved(result *Result)
	Progress(progress *commonv1.Progress)
}

// Result is what a job found. Nobody changes it afterwards.
type Result struct {
	// Conjecture is the service's whole Conjecture message. The learner gives it
	// a Revision with RefutedBy set, if an example refuted the last one; the
	// loop sends a shallow copy with the rest of that Revision filled in.
	Conjecture Conjecture
	// Counts is what travels beside the conjecture, or nil.
	Counts proto.Message
	// State is the learner's own, for Adopt.
	State any
}

// Conjecture is the Conjecture message of any service.
type Conjecture interface {
	proto.Message
	GetRevision() *commonv1.Revision
}
