package stream

// The outbox holds what a client has not read yet, in bounded memory. A newer
// acknowledgement, progress report or conjecture replaces an older one.
// Refusals are never dropped: when too many wait, intake pauses instead. An
// acknowledgement never overtakes a refusal that it covers.

import (
	"context"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	// responseBytes is the most that a gRPC client reads by default.
	responseBytes = 4 << 20
	pieceBytes    = 1 << 20
	// unsentRefusals pause intake. They take some ten megabytes.
	unsentRefusals = 1 << 16
	// refusalsPerResponse keeps a run of refusals from needing pieces.
	refusalsPerResponse = 1 << 12
	// unsentAnswers to flushes are kept, so that a reader that is only a moment
	// behind misses none.
	unsentAnswers = 4
)

type outbox[R Result] struct {
	wire    grpc.ServerStream
	respond func(Response[R]) proto.Message
	posted  chan struct{}

	mu       sync.Mutex
	ack      *commonv1.Ack
	refusals []*commonv1.Refusal
	results  []*Revised[R] // answers to flushes, then at most one other
	progress *commonv1.Progress
	started  bool          // a goroutine sends
	busy     bool          // it has something to send, or is sending
	advanced chan struct{} // if somebody waits, closed when a response has left
}

func newOutbox[R Result](wire grpc.ServerStream, respond func(Response[R]) proto.Message) *outbox[R] {
	return &outbox[R]{wire: wire, respond: respond, posted: make(chan struct{}, 1)}
}

// start sends whatever is posted from now on, until the call ends.
func (o *outbox[R]) start(spawn func(func() error)) {
	o.update(func() { o.started = true })
	spawn(func() error {
		for {
			select {
			case <-o.wire.Context().Done():
				return nil
			case <-o.posted:
			}
			if err := o.sendAll(); err != nil {
				return err
			}
		}
	})
}

func (o *outbox[R]) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	if o.started {
		o.busy = true
		signal(o.posted)
	}
}

func (o *outbox[R]) acknowledge(examples uint64, refusals []*commonv1.Refusal) {
	o.update(func() {
		o.ack = &commonv1.Ack{Examples: examples}
		o.refusals = append(o.refusals, refusals...)
	})
}

func (o *outbox[R]) report(progress *commonv1.Progress) {
	o.update(func() { o.progress = progress })
}

func (o *outbox[R]) post(result *Revised[R]) {
	o.update(func() {
		o.results = slices.DeleteFunc(o.results, func(r *Revised[R]) bool { return !r.answersFlush() })
		if result.answersFlush() {
			o.progress = nil
			if len(o.results) == unsentAnswers {
				o.results = slices.Delete(o.results, 0, 1)
			}
		}
		o.results = append(o.results, result)
	})
}

func (r *Revised[R]) answersFlush() bool {
	return r.Revision.GetCause() == commonv1.Cause_CAUSE_FLUSHED
}

// take removes the next response, if there is one.
func (o *outbox[R]) take() (response Response[R], ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.advanced != nil {
		close(o.advanced)
		o.advanced = nil
	}
	if o.started && len(o.refusals) > refusalsPerResponse {
		response.Refusals = o.refusals[:refusalsPerResponse]
		o.refusals = o.refusals[refusalsPerResponse:]
		return response, true
	}
	response = Response[R]{Ack: o.ack, Refusals: o.refusals, Progress: o.progress}
	o.ack = nil
	o.refusals = nil
	o.progress = nil
	if len(o.results) > 0 {
		response.Revised = o.results[0]
		o.results = slices.Delete(o.results, 0, 1)
	}
	ok = response.Ack != nil || response.Progress != nil || response.Revised != nil
	o.busy = o.started && ok
	return response, ok
}

// sendAll sends until the outbox is empty.
func (o *outbox[R]) sendAll() error {
	for {
		response, ok := o.take()
		if !ok {
			return nil
		}
		err := SendInPieces(o.wire, o.respond(response), func(piece *commonv1.Piece) proto.Message {
			return o.respond(Response[R]{Piece: piece})
		})
		if err != nil {
			return err
		}
	}
}

// awaitRoom returns when the outbox can take more refusals.
func (o *outbox[R]) awaitRoom(ctx context.Context) error {
	return o.await(ctx, func() bool { return len(o.refusals) < unsentRefusals })
}

// awaitEmpty returns when all that was posted has been sent.
func (o *outbox[R]) awaitEmpty(ctx context.Context) error {
	return o.await(ctx, func() bool { return !o.busy })
}

func (o *outbox[R]) await(ctx context.Context, ready func() bool) error {
	for ctx.Err() == nil {
		o.mu.Lock()
		if ready() {
			o.mu.Unlock()
			return nil
		}
		if o.advanced == nil {
			o.advanced = make(chan struct{})
		}
		advanced := o.advanced
		o.mu.Unlock()
		select {
		case <-advanced:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// SendInPieces sends a response, in pieces if a client with default limits
// could not read it whole. Wrap makes a response of a piece.
func SendInPieces(wire grpc.ServerStream, response proto.Message, wrap func(*commonv1.Piece) proto.Message) error {
	size := proto.Size(response)
	if size <= responseBytes {
		return wire.SendMsg(response)
	}
	if err := budget.Reserve(wire.Context(), budget.Response, int64(size)); err != nil {
		return err
	}
	defer budget.Release(wire.Context(), budget.Response)
	data, err := proto.Marshal(response)
	if err != nil {
		return err
	}
	for len(data) > 0 {
		size := min(len(data), pieceBytes)
		if err := wire.SendMsg(wrap(&commonv1.Piece{Data: data[:size], Last: size == len(data)})); err != nil {
			return err
		}
		data = data[size:]
	}
	return nil
}
