package client

import (
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// JudgeOrder says what a merge order guarantees for one of the RPNI learners.
func (d *DFA) JudgeOrder(ctx context.Context, request *dfav1.JudgeOrderRequest) (*dfav1.JudgeOrderResponse, error) {
	return d.rpc.JudgeOrder(ctx, request)
}

// Compare finds a shortest word on which two models differ, if there is one.
func (d *DFA) Compare(ctx context.Context, request *dfav1.CompareRequest) (*dfav1.CompareResponse, error) {
	return d.rpc.Compare(ctx, request)
}

// Diff matches the states of two models, and lists every difference.
func (d *DFA) Diff(ctx context.Context, request *dfav1.DiffRequest) (*dfav1.DiffResponse, error) {
	return callForWhole(ctx, d.rpc.Diff, request)
}

// Minimize returns the minimal deterministic machine for a model.
func (d *DFA) Minimize(ctx context.Context, request *dfav1.MinimizeRequest) (*dfav1.Model, error) {
	response, err := callForWhole(ctx, d.rpc.Minimize, request)
	return response.GetModel(), err
}

// ExportRegex writes an acceptor's language as an expression for package regexp.
func (d *DFA) ExportRegex(ctx context.Context, request *dfav1.ExportRegexRequest) (*dfav1.ExportRegexResponse, error) {
	return callForWhole(ctx, d.rpc.ExportRegex, request)
}

// Draw writes a model as DOT or as an SVG picture.
func (d *DFA) Draw(ctx context.Context, request *dfav1.DrawRequest) (string, error) {
	response, err := callForWhole(ctx, d.rpc.Draw, request)
	return response.GetText(), err
}

// ReadDot reads a model from a DOT file's contents.
func (d *DFA) ReadDot(ctx context.Context, request *dfav1.ReadDotRequest) (*dfav1.Model, error) {
	response, err := callForWhole(ctx, d.rpc.ReadDot, request)
	return response.GetModel(), err
}

// Evaluate measures a model's accuracy on batches of labelled words.
func (d *DFA) Evaluate(ctx context.Context, model *dfav1.Model, sample iter.Seq2[*dfav1.Examples, error]) (*dfav1.Evaluation, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := d.rpc.Evaluate(ctx)
	if err != nil {
		return nil, err
	}
	wrap := func(batch *dfav1.Examples) *dfav1.EvaluateRequest { return &dfav1.EvaluateRequest{Examples: batch} }
	// A send that the server has cut off reports io.EOF, and receiving says why.
	if err := sendSample(call, &dfav1.EvaluateRequest{Model: model}, sample, wrap); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	response := new(dfav1.EvaluateResponse)
	if err := receiveLast(call, response); err != nil {
		return nil, err
	}
	return response.Evaluation, nil
}

// Sample yields, in batches, a characteristic sample: every superset of it makes
// the learner return the target. An error is the last thing yielded.
func (d *DFA) Sample(ctx context.Context, target *dfav1.Target) iter.Seq2[*dfav1.Examples, error] {
	return callForBatches(ctx, d.rpc.Sample, &dfav1.SampleRequest{Target: target}, (*dfav1.SampleResponse).GetExamples)
}

// Present yields, in batches, a complete presentation of a model. Unless the
// request has a limit it may never end; leaving the loop ends the call.
func (d *DFA) Present(ctx context.Context, request *dfav1.PresentRequest) iter.Seq2[*dfav1.Examples, error] {
	return callForBatches(ctx, d.rpc.Present, request, (*dfav1.PresentResponse).GetExamples)
}

// CheckOptions say what CheckSample reports.
type CheckOptions struct {
	// MaxGaps is how many gaps the report lists, or 0 for the default.
	MaxGaps uint32
	// OnMissing, if not nil, gets the examples that close all gaps, in batches.
	OnMissing func(*dfav1.Examples) error
}

// CheckSample says what a sample lacks to be characteristic of a target.
func (d *DFA) CheckSample(ctx context.Context, target *dfav1.Target, sample iter.Seq2[*dfav1.Examples, error], options CheckOptions) (*dfav1.SampleReport, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := d.rpc.CheckSample(ctx)
	if err != nil {
		return nil, err
	}
	opening := &dfav1.CheckSampleRequest{Target: target, MaxGaps: options.MaxGaps, SendMissing: options.OnMissing != nil}
	wrap := func(batch *dfav1.Examples) *dfav1.CheckSampleRequest {
		return &dfav1.CheckSampleRequest{Examples: batch}
	}
	// A send that the server has cut off reports io.EOF, and receiving says why.
	if err := sendSample(call, opening, sample, wrap); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	first := new(dfav1.CheckSampleResponse)
	if err := receiveWhole(call, first); err != nil {
		return nil, err
	}
	for {
		response, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return first.Report, nil
		}
		if err == nil && options.OnMissing != nil {
			err = options.OnMissing(response.Missing)
		}
		if err != nil {
			return nil, err
		}
	}
}

// sendSample sends the opening request, a request for each batch, and the half-close.
func sendSample[Request, Response any](
	call grpc.BidiStreamingClient[Request, Response], opening *Request, sample iter.Seq2[*dfav1.Examples, error], wrap func(*dfav1.Examples) *Request,
) error {
	if err := call.Send(opening); err != nil {
		return err
	}
	for batch, err := range sample {
		if err == nil {
			err = call.Send(wrap(batch))
		}
		if err != nil {
			return err
		}
	}
	return call.CloseSend()
}

// streamingCall opens a call that answers one request with a stream.
type streamingCall[Request, Response any] = func(context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Response], error)

// callForWhole makes a call whose one response may come in pieces.
func callForWhole[Request, Response any, Pointer interface {
	*Response
	pieced
}](ctx context.Context, open streamingCall[Request, Response], request Request) (*Response, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := open(ctx, request)
	if err != nil {
		return nil, err
	}
	response := new(Response)
	if err := receiveLast(call, Pointer(response)); err != nil {
		return nil, err
	}
	return response, nil
}

// receiveLast receives the response that ends a call.
func receiveLast(call grpc.ClientStream, response pieced) error {
	if err := receiveWhole(call, response); err != nil {
		return err
	}
	// Waiting for the status keeps the server from logging the call as cancelled.
	if err := call.RecvMsg(new(emptypb.Empty)); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// callForBatches makes a call each time it is ranged over, and yields the batch of each response.
func callForBatches[Request, Response, Batch any](
	ctx context.Context, open streamingCall[Request, Response], request Request, batch func(*Response) Batch,
) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		call, err := open(ctx, request)
		for err == nil {
			var response *Response
			response, err = call.Recv()
			if err == nil && !yield(batch(response), nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			var nothing Batch
			yield(nothing, err)
		}
	}
}
