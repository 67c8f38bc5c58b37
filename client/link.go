package client

// A link is one Learn call. A stream in memory has one. A study's stream opens
// another whenever the server becomes unavailable, and sends what the first
// acknowledgement leaves of its queue.

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// DefaultPatience is how long a study's stream, or a watcher, tries to
// reconnect. It outlasts the restart of a server or a database.
const DefaultPatience = 10 * time.Minute

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 2 * time.Second
)

var learnStream = &grpc.StreamDesc{StreamName: "Learn", ClientStreams: true, ServerStreams: true}

// run is the stream's goroutine.
func (s *Stream[E, C]) run(ctx context.Context) {
	defer close(s.done)
	defer s.cancel()
	outage := outage{patience: s.options.Patience, report: s.options.OnReconnect}
	var err error
	for attempt := uint32(0); ; attempt++ {
		err = s.link(ctx, attempt, outage.end)
		if s.options.Study == "" || !s.opened || !outage.retry(ctx, err) {
			break
		}
	}
	if !errors.Is(err, ErrClosed) {
		err = orCancellation(ctx, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
	s.answered.Broadcast()
}

// link runs one call to its end. It calls alive whenever the stream advances.
func (s *Stream[E, C]) link(ctx context.Context, attempt uint32, alive func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := s.conn.NewStream(ctx, learnStream, s.dialect.method)
	if err != nil {
		return err
	}
	options := &commonv1.StreamOptions{Pace: s.options.Pace, Study: s.options.Study}
	if options.Study != "" {
		options.Writer = &commonv1.Writer{Id: s.writer, Attempt: attempt, Heard: max(s.heard, s.Acknowledged())}
	}
	// A send that the server has cut off reports io.EOF, and receiving says why.
	if err := call.SendMsg(s.dialect.opening(options)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}

	sendErr := make(chan error, 1)
	go func() { sendErr <- s.send(ctx, call) }()
	err = s.receive(call, alive)
	cancel()
	s.mu.Lock()
	s.queued.Signal()
	s.mu.Unlock()
	if failure := <-sendErr; failure != nil && !errors.Is(failure, io.EOF) && status.Code(err) == codes.Canceled {
		err = failure
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent = 0
	s.linked = false
	return err
}

// send sends the queue as it fills, and half-closes the call after Close.
func (s *Stream[E, C]) send(ctx context.Context, call grpc.ClientStream) error {
	for {
		s.mu.Lock()
		for (!s.linked || s.sent == len(s.queue) && !s.closing) && ctx.Err() == nil {
			s.queued.Wait()
		}
		var message proto.Message
		if s.sent < len(s.queue) {
			message = s.queue[s.sent].message
			s.sent++
		}
		s.mu.Unlock()
		switch {
		case ctx.Err() != nil:
			return nil
		case message == nil:
			return call.CloseSend()
		}
		if err := call.SendMsg(message); err != nil {
			return err
		}
	}
}

// receive handles responses until the call ends. A good end is ErrClosed.
func (s *Stream[E, C]) receive(call grpc.ClientStream, alive func()) error {
	read := s.dialect.newReader(call)
	for {
		response, err := read()
		if errors.Is(err, io.EOF) {
			return ErrClosed
		}
		if err != nil {
			return err
		}
		s.callBack(response)
		if s.record(response.GetAck(), response.conjecture, response.revision) {
			alive()
		}
	}
}

func (s *Stream[E, C]) callBack(response response[C]) {
	for _, refusal := range response.GetRefusals() {
		if s.options.OnRefusal != nil {
			s.options.OnRefusal(refusal)
		}
		s.heard = max(s.heard, refusal.GetPosition())
	}
	if progress := response.GetProgress(); progress != nil && s.options.OnProgress != nil {
		s.options.OnProgress(progress)
	}
	if response.revision != nil && s.options.OnConjecture != nil {
		s.options.OnConjecture(response.conjecture)
	}
}

// record notes a response, drops the requests that it acknowledges, and reports
// whether the stream has advanced or is up to date.
func (s *Stream[E, C]) record(ack *commonv1.Ack, conjecture C, revision *commonv1.Revision) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.answered.Broadcast()
	if !s.opened && ack != nil {
		s.opened = true
		s.offset = ack.GetExamples()
	}
	s.acked = max(s.acked, ack.GetExamples())
	flushed := revision.GetCause() == commonv1.Cause_CAUSE_FLUSHED
	if revision != nil {
		s.latest = conjecture
	}
	if flushed {
		s.flushed = conjecture
		s.flushedAt = revision.GetExamples()
		s.flushes++
	}
	if ack == nil {
		return revision != nil
	}
	if s.linked {
		return s.dequeue(s.sent) > 0
	}
	// A new connection has all that the last one stored, but owes no flush.
	dropped := s.dequeue(len(s.queue))
	if s.flushing > 0 {
		s.enqueue(request{message: s.dialect.flush(), end: s.offset})
	}
	s.linked = true
	s.queued.Signal()
	return dropped > 0 || len(s.queue) == 0 && !s.closing
}

// dequeue drops those of the first requests that are acknowledged, and counts them.
func (s *Stream[E, C]) dequeue(first int) (dropped int) {
	for dropped < first && s.queue[dropped].end <= s.acked {
		s.bytes -= s.queue[dropped].bytes
		dropped++
	}
	clear(s.queue[:dropped])
	s.queue = s.queue[dropped:]
	s.sent = max(s.sent-dropped, 0)
	return dropped
}

// pieced is a response that may be a piece of a larger one.
type pieced interface {
	proto.Message
	GetPiece() *commonv1.Piece
}

// receiveWhole receives a response, and joins it if it comes in pieces.
func receiveWhole(call grpc.ClientStream, response pieced) error {
	var data []byte
	for {
		if err := call.RecvMsg(response); err != nil {
			return err
		}
		piece := response.GetPiece()
		if piece == nil {
			return nil
		}
		data = append(data, piece.GetData()...)
		if piece.GetLast() {
			return proto.Unmarshal(data, response)
		}
	}
}

// outage paces the attempts to reach a server again.
type outage struct {
	patience time.Duration
	report   func(error)
	since    time.Time
	pause    time.Duration // 0 while all is well
}

func (o *outage) end() { o.pause = 0 }

// isOutage reports whether a call failed for want of a server. A proxy that loses
// its server resets the call, or ends it without a status, and grpc-go tells these
// from a server's own errors by its message alone.
func isOutage(err error) bool {
	s := status.Convert(err)
	reset := strings.HasPrefix(s.Message(), "stream terminated by RST_STREAM")
	cutShort := s.Message() == "server closed the stream without sending trailers"
	return s.Code() == codes.Unavailable || reset || cutShort
}

// retry reports, after a pause, whether a call that failed is worth another attempt.
func (o *outage) retry(ctx context.Context, err error) bool {
	if !isOutage(err) {
		return false
	}
	if o.pause == 0 {
		o.since = time.Now()
		o.pause = firstPause
		if o.report != nil {
			o.report(err)
		}
	}
	if time.Since(o.since) > cmp.Or(o.patience, DefaultPatience) {
		return false
	}
	// The jitter keeps the clients of a failed server from returning all at once.
	pause := o.pause/2 + rand.N(o.pause/2)
	o.pause = min(2*o.pause, longestPause)
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// orCancellation returns the status of a context that has ended, or else err.
func orCancellation(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	return err
}
