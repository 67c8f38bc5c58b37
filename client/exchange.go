package client

import (
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/grpc"
)

// exchangeWindow is how many batches may await their answers.
const exchangeWindow = 4

// exchange runs a call that answers each request with one response. It sends
// the opening request, and then a request for each batch while it reads the
// answers, so that producing, serving and consuming overlap. If the batches end
// in an error, those before it are still answered.
func exchange[Batch, Request, Response any](
	ctx context.Context,
	open func(context.Context, ...grpc.CallOption) (grpc.BidiStreamingClient[Request, Response], error),
	opening *Request,
	batches iter.Seq2[Batch, error],
	request func(Batch) *Request,
	answer func(Batch, *Response) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := open(ctx)
	if err != nil {
		return err
	}
	// A send that the server has cut off reports io.EOF, and receiving says why.
	if err := call.Send(opening); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if _, err := call.Recv(); err != nil {
		return err
	}

	sent := make(chan Batch, exchangeWindow)
	var failure error // read once sent is closed
	go func() {
		defer close(sent)
		for batch, err := range batches {
			failure = err
			if err != nil {
				return
			}
			if err := call.Send(request(batch)); err != nil && !errors.Is(err, io.EOF) {
				failure = err
				return
			}
			select {
			case sent <- batch:
			case <-ctx.Done():
				failure = ctx.Err()
				return
			}
		}
	}()
	for batch := range sent {
		response, err := call.Recv()
		if err != nil {
			return err
		}
		if err := answer(batch, response); err != nil {
			return err
		}
	}
	if failure != nil {
		return failure
	}
	if err := call.CloseSend(); err != nil {
		return err
	}
	if _, err := call.Recv(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
