package client

// A Stream is the client's half of Learn, for any service. Callers put requests
// in a queue; one goroutine sends from it and another reads responses (see
// link.go). A request leaves the queue only when it is acknowledged, so the
// queue is both the flow-control window and what a study sends again after a
// lost connection.

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	// requestBytes is the size above which a batch is split.
	requestBytes = 2 << 20
	// So many bytes of unacknowledged requests make Send wait. A study needs
	// enough to fill the time that a write takes.
	windowBytes      = 1 << 20
	studyWindowBytes = 8 << 20
	// requestOverhead is what a queued request costs beyond its examples.
	requestOverhead = 256
	// Single examples are gathered until they have gatherBytes, or for gatherDelay.
	gatherBytes = 128 << 10
	gatherDelay = 2 * time.Millisecond
)

// ErrClosed is the error of using a stream after Close.
var ErrClosed = errors.New("the stream is closed")

// Batch is the Examples message of a service.
type Batch[E any] interface {
	proto.Message
	Check() error
	Len() int
	Slice(from, to int) E
	Keys() iter.Seq[[]byte]
}

// StreamOptions say how a stream runs. The zero value is a stream in memory at
// the pace LATEST.
//
// The callbacks run one at a time, in the stream's own goroutine, and reading
// pauses meanwhile. They must not call Sync, Flush or Close.
type StreamOptions[C any] struct {
	Pace commonv1.Pace
	// Study names the study to create or reopen. A study's stream reconnects and
	// resumes by itself.
	Study string
	// Patience is how long a study's stream tries to reconnect. The default is
	// DefaultPatience.
	Patience time.Duration

	OnConjecture func(C)
	OnRefusal    func(*commonv1.Refusal)
	OnProgress   func(*commonv1.Progress)
	// OnReconnect hears why a study's connection was lost, once for each outage.
	OnReconnect func(error)
}

// dialect is what a Stream needs to know of one service's messages.
type dialect[E Batch[E], C any] struct {
	method   string // the full name of Learn
	newBatch func() E
	// opening returns the first request: the configuration and these options.
	opening func(*commonv1.StreamOptions) proto.Message
	// batch returns the request that carries examples, and flush one that asks for a flush.
	batch func(examples E, offset uint64, options *commonv1.StreamOptions) proto.Message
	flush func() proto.Message
	// newReader returns the reader of one connection's responses, which may keep
	// state.
	newReader func(grpc.ClientStream) func() (response[C], error)
}

// response is a LearnResponse and the conjecture that it carries.
type response[C any] struct {
	learnResponse
	conjecture C
	revision   *commonv1.Revision // nil if there is no conjecture
}

// learnResponse is the LearnResponse of any service.
type learnResponse interface {
	GetAck() *commonv1.Ack
	GetRefusals() []*commonv1.Refusal
	GetProgress() *commonv1.Progress
}

// request is a batch or a flush that waits to be acknowledged.
type request struct {
	message proto.Message
	end     uint64 // the examples of the stream up to and including this request
	bytes   int
}

// Stream sends batches of type E to a learner and receives conjectures of type
// C. It is safe for concurrent use. End it with Close or Cancel.
type Stream[E Batch[E], C any] struct {
	conn    grpc.ClientConnInterface
	dialect dialect[E, C]
	options StreamOptions[C]
	writer  uint64
	cancel  context.CancelFunc
	done    chan struct{}

	mu          sync.Mutex
	answered    sync.Cond // wakes callers
	queued      sync.Cond // wakes the sender
	queue       []request
	sent        int // requests of the queue that the present connection has sent
	bytes       int // of the queue
	offset      uint64
	source      *commonv1.StreamOptions // for each batch, after SetSource
	acked       uint64
	opened      bool // the first connection has been acknowledged
	linked      bool // the present one has
	closing     bool
	err         error // why the stream has ended; ErrClosed if it ended well
	gathered    E
	gatherSize  int // above 0 if gathered holds examples
	gatherTimer *time.Timer
	latest      C
	flushed     C
	flushes     uint64 // answers to flushes so far
	flushedAt   uint64 // examples that the last of them accounts for
	flushing    int    // callers that wait in Flush

	heard uint64 // all refusals up to this position have come; the reader's own
}

// openStream starts a stream, and waits until the server has accepted its configuration.
func openStream[E Batch[E], C any](ctx context.Context, conn grpc.ClientConnInterface, dialect dialect[E, C], options StreamOptions[C]) (*Stream[E, C], error) {
	s := &Stream[E, C]{conn: conn, dialect: dialect, options: options, writer: rand.Uint64(), done: make(chan struct{})}
	s.answered.L = &s.mu
	s.queued.L = &s.mu
	ctx, s.cancel = context.WithCancel(ctx)
	go s.run(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.await(func() bool { return s.opened }); err != nil {
		return nil, err
	}
	return s, nil
}

// Send queues a batch of any size, and waits only while too much is
// unacknowledged. The caller must not change the batch afterwards.
func (s *Stream[E, C]) Send(examples E) error {
	size := proto.Size(examples)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.awaitRoom(); err != nil {
		return err
	}
	s.queueGathered()
	s.queueBatch(examples, size)
	return nil
}

// SetSource says what a study's next examples come from, such as a file. The
// name is stored with them.
func (s *Stream[E, C]) SetSource(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queueGathered()
	s.source = &commonv1.StreamOptions{Source: name}
}

// gather has put append one example of about size bytes to a batch, which is
// sent when it is full or after a short delay. In lock step it is sent at once.
func (s *Stream[E, C]) gather(size int, put func(batch E)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.awaitRoom(); err != nil {
		return err
	}
	if s.gatherSize == 0 {
		s.gathered = s.dialect.newBatch()
	}
	put(s.gathered)
	s.gatherSize += size + 1
	if s.gatherSize >= gatherBytes || s.options.Pace == commonv1.Pace_PACE_EVERY_MESSAGE {
		s.queueGathered()
	} else if s.gatherTimer == nil {
		s.gatherTimer = time.AfterFunc(gatherDelay, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.queueGathered()
		})
	}
	return nil
}

// Sync waits until the server has acknowledged every example sent so far. For
// a study they are then on disk. At the pace EVERY_MESSAGE, Latest then
// accounts for them.
func (s *Stream[E, C]) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queueGathered()
	offset := s.offset
	return s.await(func() bool { return s.acked >= offset })
}

// Flush returns the result of batch learning on all examples so far.
func (s *Stream[E, C]) Flush() (conjecture C, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.awaitRoom(); err != nil {
		return conjecture, err
	}
	s.queueGathered()
	s.enqueue(request{message: s.dialect.flush(), end: s.offset})
	s.flushing++
	defer func() { s.flushing-- }()
	offset, flushes := s.offset, s.flushes
	if err := s.await(func() bool { return s.flushes > flushes && s.flushedAt >= offset }); err != nil {
		return conjecture, err
	}
	return s.flushed, nil
}

// Close ends the stream, and returns the result of batch learning on all its examples.
func (s *Stream[E, C]) Close() (conjecture C, err error) {
	s.mu.Lock()
	s.queueGathered()
	s.closing = true
	s.queued.Signal()
	s.mu.Unlock()
	<-s.done
	if !errors.Is(s.err, ErrClosed) {
		return conjecture, s.err
	}
	return s.flushed, nil
}

// Cancel ends the stream without a last conjecture, and stops its learner.
// Examples that were not acknowledged may be lost. After Close it does nothing.
func (s *Stream[E, C]) Cancel() { s.cancel() }

// Done is closed when the stream has ended and its last callback has returned.
// Close then says why.
func (s *Stream[E, C]) Done() <-chan struct{} { return s.done }

// Latest returns the newest conjecture received, or the zero value before the
// first. After a failure or a cancellation it is the best so far.
func (s *Stream[E, C]) Latest() C {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
}

// Acknowledged counts the examples that the server holds, those of a reopened
// study included. Positions count from 1 in the same way.
func (s *Stream[E, C]) Acknowledged() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.acked
}

// The methods below need the lock.

func (s *Stream[E, C]) await(ready func() bool) error {
	for !ready() {
		if s.err != nil {
			return s.err
		}
		s.answered.Wait()
	}
	return nil
}

func (s *Stream[E, C]) awaitRoom() error {
	window := windowBytes
	if s.options.Study != "" {
		window = studyWindowBytes
	}
	if err := s.await(func() bool { return s.bytes < window && s.err == nil }); err != nil {
		return err
	}
	if s.closing {
		return ErrClosed
	}
	return nil
}

func (s *Stream[E, C]) queueGathered() {
	if s.gatherTimer != nil {
		s.gatherTimer.Stop()
		s.gatherTimer = nil
	}
	if s.gatherSize > 0 {
		s.queueBatch(s.gathered, s.gatherSize)
		s.gatherSize = 0
	}
}

// queueBatch queues a batch of about size bytes, in parts if it is large.
func (s *Stream[E, C]) queueBatch(examples E, size int) {
	count := examples.Len()
	// A malformed batch cannot be sliced. The server says what is wrong with it.
	if size > requestBytes && count > 1 && examples.Check() == nil {
		front := examples.Slice(0, count/2)
		back := examples.Slice(count/2, count)
		// What both halves share, such as a table of symbols, does not shrink.
		if frontSize, backSize := proto.Size(front), proto.Size(back); frontSize+backSize < size+size/4 {
			s.queueBatch(front, frontSize)
			s.queueBatch(back, backSize)
			return
		}
	}
	message := s.dialect.batch(examples, s.offset, s.source)
	s.enqueue(request{message: message, end: s.offset + uint64(count), bytes: size})
	s.offset += uint64(count)
}

func (s *Stream[E, C]) enqueue(r request) {
	r.bytes += requestOverhead
	s.queue = append(s.queue, r)
	s.bytes += r.bytes
	s.queued.Signal()
}
