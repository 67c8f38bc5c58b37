package stream

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/limits"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// longest is a service whose conjecture is the longest line so far. It refuses
// the line "bad". Its jobs first call work, if there is any.
type longest struct {
	work  func(ctx context.Context, flush bool, reporter Reporter[*line])
	heavy bool
}

func (longest) Name() string { return "longest" }

func (longest) Receive(wire grpc.ServerStream) (Request[*patternv1.Config, *patternv1.Examples], error) {
	var m patternv1.LearnRequest
	err := wire.RecvMsg(&m)
	return Request[*patternv1.Config, *patternv1.Examples]{Config: m.Config, Options: m.Options, Examples: m.Examples, Offset: m.Offset, Flush: m.Flush}, err
}

func (longest) NewResponder() func(Response[*line]) proto.Message {
	return func(r Response[*line]) proto.Message {
		m := &patternv1.LearnResponse{Ack: r.Ack, Refusals: r.Refusals, Progress: r.Progress, Piece: r.Piece}
		if r.Revised != nil {
			m.Conjecture = r.Revised.Result.conjecture(r.Revised.Revision)
		}
		return m
	}
}

func (k longest) NewLearner(*patternv1.Config) (Learner[*patternv1.Examples, *line], error) {
	return &longestLearner{kind: k}, nil
}

type longestLearner struct {
	kind       longest
	line, held string
	position   uint64
	bytes      int64
}

func (l *longestLearner) Add(first uint64, examples *patternv1.Examples) (refusals []*commonv1.Refusal, _ error) {
	for i, line := range examples.All() {
		l.bytes += int64(len(line))
		switch {
		case line == "panic":
			panic("the secret line")
		case line == "bad":
			refusals = append(refusals, &commonv1.Refusal{Position: first + uint64(i)})
		case len(line) > len(l.line):
			l.line, l.position = line, first+uint64(i)
		}
	}
	return refusals, nil
}

func (l *longestLearner) Stale() bool  { return l.line != l.held }
func (l *longestLearner) Bytes() int64 { return l.bytes }

func (l *longestLearner) Revise(flush bool) Job[*line] {
	result := resultOf(l.line)
	if l.held != "" && l.Stale() {
		result.refutedBy = l.position
	}
	return Job[*line]{Heavy: l.kind.heavy, Run: func(ctx context.Context, reporter Reporter[*line]) (*line, error) {
		if l.kind.work != nil {
			l.kind.work(ctx, flush, reporter)
		}
		return result, ctx.Err()
	}}
}

func (l *longestLearner) Adopt(result *line) bool {
	before := l.held
	l.held = result.text
	return l.held != before
}

// line is the result of longest.
type line struct {
	text      string
	refutedBy uint64
}

func resultOf(text string) *line { return &line{text: text} }

func (l *line) RefutedBy() uint64 { return l.refutedBy }

func (l *line) Messages(revision *commonv1.Revision) (conjecture, counts proto.Message) {
	return l.conjecture(revision), nil
}

func (l *line) conjecture(revision *commonv1.Revision) *patternv1.Conjecture {
	return &patternv1.Conjecture{Revision: revision, Counterexample: []byte(l.text)}
}

// call is both ends of a Learn call, with no buffer between them.
type call struct {
	grpc.ServerStream
	t         *testing.T
	ctx       context.Context
	cancel    context.CancelFunc
	requests  chan *patternv1.LearnRequest
	responses chan *patternv1.LearnResponse
	err       error // set when ctx has ended and done is closed
	done      chan struct{}
}

func newTestManager(change func(*limits.Limits)) *Manager {
	limits := limits.Default()
	if change != nil {
		change(&limits)
	}
	return NewManager(limits, nil, slog.New(slog.DiscardHandler))
}

// dial starts a call and sends its first request.
func dial(t *testing.T, manager *Manager, kind longest, options *commonv1.StreamOptions) *call {
	c := &call{t: t, requests: make(chan *patternv1.LearnRequest), responses: make(chan *patternv1.LearnResponse), done: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancel(t.Context())
	loop := NewLoop(manager, kind)
	go func() {
		defer close(c.done)
		defer c.cancel()
		c.err = manager.Memory.Run(c.ctx, func(ctx context.Context) error { return loop.Learn(accounted{c, ctx}) })
	}()
	c.send(&patternv1.LearnRequest{Options: options})
	return c
}

// accounted is the server's end of a call, whose context has an account of memory.
type accounted struct {
	*call
	inner context.Context
}

func (a accounted) Context() context.Context { return a.inner }

func (c *call) RecvMsg(message any) error {
	select {
	case request, ok := <-c.requests:
		if !ok {
			return io.EOF
		}
		proto.Merge(message.(proto.Message), request)
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

func (c *call) SendMsg(message any) error {
	select {
	case c.responses <- message.(*patternv1.LearnResponse):
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// stuck is longer than anything that the loop waits for by itself.
const stuck = time.Minute

// offer reports whether the server takes a request.
func (c *call) offer(request *patternv1.LearnRequest) bool {
	select {
	case c.requests <- request:
		return true
	case <-c.done:
	case <-time.After(stuck):
	}
	return false
}

func (c *call) send(request *patternv1.LearnRequest) {
	c.t.Helper()
	if !c.offer(request) {
		c.t.Fatalf("the server does not take %v", request)
	}
}

func lines(text string) *patternv1.LearnRequest {
	return &patternv1.LearnRequest{Examples: &patternv1.Examples{Lines: strings.Fields(text)}}
}

func linesAt(offset uint64, text string) *patternv1.LearnRequest {
	request := lines(text)
	request.Offset = &offset
	return request
}

func flushRequest() *patternv1.LearnRequest { return &patternv1.LearnRequest{Flush: true} }

// next returns the next response, or nil if none comes.
func (c *call) next() *patternv1.LearnResponse {
	select {
	case response := <-c.responses:
		return response
	case <-c.done:
	case <-time.After(stuck):
	}
	return nil
}
