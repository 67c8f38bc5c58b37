package stream

// A session is one Learn call. One goroutine takes requests in, one revises the
// conjecture, one writes to the study, and one sends from the outbox, so that
// none waits for another. Under PACE_EVERY_MESSAGE the first does all these
// jobs in turn, and a round trip crosses no goroutine. The handler's own
// goroutine only waits, because it alone can end a call that is blocked in
// receiving or sending.

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// farewell is how long a failed stream waits for its client to read the last
// acknowledgements and refusals.
const farewell = time.Second

// errComplete ends a session whose client has closed its side and been answered.
var errComplete = errors.New("the stream is complete")

type session[C proto.Message, E Examples[E], R Result] struct {
	loop      *Loop[C, E, R]
	wire      grpc.ServerStream
	out       *outbox[R]
	ctx       context.Context
	end       context.CancelCauseFunc
	pace      commonv1.Pace
	committer *committer[C, E, R] // nil for a stream in memory
	wake      chan struct{}       // tells the reviser that there may be work

	turn      sync.Mutex // held while a request is handled
	lastFlush *flush
	source    string // of a study's examples

	mu       sync.Mutex // guards the learner and all below
	learner  Learner[E, R]
	spoiled  bool // by a batch that failed half way; the session is about to end
	received uint64
	revision uint64
	waiting  *flush             // the flush that no job has taken up yet
	abandon  context.CancelFunc // cancels the running job, unless it serves a flush
	flushed  *Revised[R]        // the last flush's result, until more examples come
}

// Learn serves one Learn call, and returns its error.
func (l *Loop[C, E, R]) Learn(wire grpc.ServerStream) error {
	s := &session[C, E, R]{loop: l, wire: wire, out: newOutbox(wire, l.kind.NewResponder()), wake: make(chan struct{}, 1)}
	s.ctx, s.end = context.WithCancelCause(wire.Context())
	defer context.AfterFunc(l.draining, s.drain)()
	s.spawn(s.receive)
	<-s.ctx.Done()

	err := context.Cause(s.ctx)
	if errors.Is(err, errComplete) {
		return nil
	}
	ctx, cancel := context.WithTimeout(wire.Context(), farewell)
	defer cancel()
	_ = s.out.awaitEmpty(ctx) // the stream's own error says more
	return err
}

// spawn runs a task whose failure ends the session.
func (s *session[C, E, R]) spawn(task func() error) {
	go func() {
		if err := s.loop.guard(task); err != nil {
			s.end(err)
		}
	}()
}

func (s *session[C, E, R]) drain() {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.awaitFlush()
	s.end(cmp.Or(s.commit(nil), ErrDraining))
}

func (s *session[C, E, R]) lockStep() bool { return s.pace == commonv1.Pace_PACE_EVERY_MESSAGE }

// receive handles requests until one of them, or the lack of one, ends the session.
func (s *session[C, E, R]) receive() error {
	for {
		request, err := s.loop.kind.Receive(s.wire)
		switch {
		case errors.Is(err, io.EOF):
			return s.complete()
		case err != nil:
			return err
		}
		if err := s.handle(request); err != nil {
			_ = s.commit(nil) // what came before a bad request is kept
			return err
		}
	}
}

func (s *session[C, E, R]) handle(request Request[C, E]) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if s.learner == nil {
		if err := s.open(request.Config, request.Options); err != nil {
			return err
		}
	} else if o := request.Options; present(request.Config) || o.GetPace() != 0 || o.GetStudy() != "" || o.GetWriter() != nil {
		return fault.Invalidf("only the first request of a stream may carry config, or options other than source")
	}
	if err := s.takeIn(request); err != nil {
		return err
	}
	if s.lockStep() {
		return s.answer(request.Flush)
	}
	if request.Flush {
		s.requestFlush()
	} else if s.pace == commonv1.Pace_PACE_LATEST {
		signal(s.wake)
	}
	return s.out.awaitRoom(s.ctx)
}

func (s *session[C, E, R]) open(config C, options *commonv1.StreamOptions) (err error) {
	s.pace = options.GetPace()
	switch s.pace {
	case commonv1.Pace_PACE_UNSPECIFIED:
		s.pace = commonv1.Pace_PACE_LATEST
	case commonv1.Pace_PACE_LATEST, commonv1.Pace_PACE_EVERY_MESSAGE, commonv1.Pace_PACE_ON_FLUSH:
	default:
		return fault.Invalidf("unknown pace %d", s.pace)
	}
	if options.GetStudy() != "" {
		err = s.openStudy(config, options)
	} else {
		s.learner, err = s.loop.kind.NewLearner(config)
	}
	if err != nil {
		return err
	}
	if !s.lockStep() {
		s.out.start(s.spawn)
		s.spawn(s.keepRevising)
		if s.committer != nil {
			s.spawn(func() error { return s.committer.keepWriting(s.ctx) })
		}
	}
	return nil
}

// answer sends the one response that a request gets in lock step.
func (s *session[C, E, R]) answer(flush bool) error {
	if flush || s.learner.Stale() {
		if err := s.revise(s.ctx, s.prepare(flush), nil); err != nil {
			return err
		}
	}
	return s.out.sendAll()
}

// complete answers the client's half-close, which is a last flush.
func (s *session[C, E, R]) complete() error {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.learner == nil {
		var config C
		if err := s.open(config, nil); err != nil {
			return err
		}
	}
	s.awaitFlush()
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if s.lockStep() {
		s.out.acknowledge(s.received, nil)
	}
	repeated, err := s.repeatFlush()
	switch {
	case err != nil:
	case s.lockStep() && repeated:
		err = s.out.sendAll()
	case s.lockStep():
		err = s.answer(true)
	case !repeated:
		s.requestFlush()
		s.awaitFlush()
	}
	if err == nil {
		err = s.out.awaitEmpty(s.ctx)
	}
	if err == nil {
		s.end(errComplete)
	}
	return err
}

// signal wakes whoever waits on a channel of capacity one.
func signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
