package server

// gRPC reads and decodes a whole request before any of our code sees it, and a
// unary one even before the interceptors run. Here the interceptors run first, and
// a request is read only when there is room for the length that it announces, and
// decoded only when there is room for the result.

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
)

// pieceBytes is the most of a message that is read at a time.
const pieceBytes = 4 << 20

// healthBytes is the most for a health check, which needs no token and so may hold no memory to speak of.
const healthBytes = 4 << 10

// receiver is a grpc.ServiceRegistrar whose services read their requests within a budget.
type receiver struct {
	server grpc.ServiceRegistrar
	memory *budget.Memory
	access access
}

func (r *receiver) RegisterService(description *grpc.ServiceDesc, service any) {
	d := *description
	d.Methods = slices.Clone(d.Methods)
	d.Streams = slices.Clone(d.Streams)
	for i, method := range d.Methods {
		d.Methods[i].Handler = r.unary("/"+d.ServiceName+"/"+method.MethodName, method.Handler)
	}
	for i, method := range d.Streams {
		d.Streams[i].Handler = func(service any, wire grpc.ServerStream) error {
			return r.memory.Run(wire.Context(), func(ctx context.Context) error {
				return method.Handler(service, budgetedStream{wire, ctx, r})
			})
		}
	}
	r.server.RegisterService(&d, service)
}

// unary runs the interceptors without a request, which none of ours looks at.
func (r *receiver) unary(name string, method grpc.MethodHandler) grpc.MethodHandler {
	return func(service any, ctx context.Context, decode func(any) error, interceptor grpc.UnaryServerInterceptor) (any, error) {
		info := &grpc.UnaryServerInfo{Server: service, FullMethod: name}
		return interceptor(ctx, nil, info, func(ctx context.Context, _ any) (response any, err error) {
			err = r.memory.Run(ctx, func(ctx context.Context) error {
				response, err = method(service, ctx, func(request any) error { return r.receive(ctx, request, decode) }, nil)
				return err
			})
			return response, err
		})
	}
}

type budgetedStream struct {
	grpc.ServerStream
	ctx      context.Context
	receiver *receiver
}

func (s budgetedStream) Context() context.Context { return s.ctx }

func (s budgetedStream) RecvMsg(request any) error {
	if err := s.receiver.receive(s.ctx, request, s.ServerStream.RecvMsg); err != nil {
		return err
	}
	return s.receiver.access.checkRequest(s.ctx, request)
}

// framedStream is what grpc-go's transport offers beyond grpc.ServerTransportStream.
// Its API promises none of this, but has no other way to learn a message's length.
type framedStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

// receive reads a request. It stays on the call's account until the next one is asked for.
func (r *receiver) receive(ctx context.Context, request any, plainly func(any) error) error {
	budget.Release(ctx, budget.Request)
	wire, ok := grpc.ServerTransportStreamFromContext(ctx).(framedStream)
	if !ok { // in a program that embeds the services beside another version of grpc-go
		return plainly(request)
	}
	data, err := readMessage(ctx, wire)
	if err != nil {
		return err
	}
	defer data.Free()

	message := request.(proto.Message)
	length := int64(data.Len())
	decoded := usualExpansion * length
	if worstExpansion*length > r.memory.Small() {
		decoded = decodedBytes(message.ProtoReflect().Descriptor(), data.ReadOnlyData(), 0)
	}
	if err := budget.Reserve(ctx, budget.Request, length+decoded); err != nil {
		return err
	}
	if err := proto.Unmarshal(data.ReadOnlyData(), message); err != nil {
		return fault.Invalidf("the request cannot be decoded: %w", err)
	}
	return nil
}

// readMessage returns the next message, or io.EOF. On the wire it follows a byte
// that says whether it is compressed, and four bytes of length.
func readMessage(ctx context.Context, wire framedStream) (mem.Buffer, error) {
	var header [5]byte
	if err := wire.ReadMessageHeader(header[:]); err != nil {
		return nil, transportError(err)
	}
	length := int64(binary.BigEndian.Uint32(header[1:]))
	if err := reserveMessage(ctx, length); err != nil {
		return nil, err
	}
	data, err := readBytes(wire, int(length))
	if err != nil || header[0] == 0 {
		return data, err
	}
	defer data.Free()
	return decompress(ctx, data, wire.RecvCompress())
}

// readBytes allocates a long message's buffer at once, while the room that was
// found for it is still free, and never holds more than a piece beside it.
func readBytes(wire framedStream, length int) (mem.Buffer, error) {
	var whole []byte
	if length > pieceBytes {
		whole = make([]byte, length) // a pool would keep it alive
	}
	for read := 0; ; {
		frames, err := wire.Read(min(length-read, pieceBytes))
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, transportError(err)
		}
		if whole == nil {
			defer frames.Free()
			return frames.MaterializeToBuffer(mem.DefaultBufferPool()), nil
		}
		read += frames.CopyTo(whole[read:])
		frames.Free()
		if read == length {
			return mem.SliceBuffer(whole), nil
		}
	}
}

// reserveMessage makes room for a message and for the least that it takes once decoded.
func reserveMessage(ctx context.Context, length int64) error {
	if method, _ := grpc.Method(ctx); length > healthBytes && strings.HasPrefix(method, "/grpc.health.") {
		return fault.Limitf("a health check may have %d bytes", healthBytes)
	}
	if length > limits.MessageBytes {
		return fault.Limitf("a request may have %d MiB: send the examples on a stream, in smaller batches", limits.MessageBytes>>20)
	}
	return budget.Reserve(ctx, budget.Request, 2*length)
}

func decompress(ctx context.Context, data mem.Buffer, format string) (mem.Buffer, error) {
	compressor := encoding.GetCompressor(format)
	if compressor == nil {
		return nil, fault.Invalidf("the request is compressed, in the unknown format %q", format)
	}
	reader, err := compressor.Decompress(bytes.NewReader(data.ReadOnlyData()))
	var whole mem.BufferSlice
	defer func() { whole.Free() }()
	for err == nil {
		var piece mem.BufferSlice
		piece, err = mem.ReadAll(io.LimitReader(reader, pieceBytes), mem.DefaultBufferPool())
		whole = append(whole, piece...)
		if err := reserveMessage(ctx, int64(whole.Len())); err != nil {
			return nil, err
		}
		if err == nil && piece.Len() < pieceBytes {
			return whole.MaterializeToBuffer(mem.DefaultBufferPool()), nil
		}
	}
	return nil, fault.Invalidf("the request cannot be decompressed: %w", err)
}

// transportError keeps a lost connection from being logged as a fault of the server.
func transportError(err error) error {
	if _, ok := status.FromError(err); ok || errors.Is(err, io.EOF) {
		return err
	}
	return status.Error(codes.Unavailable, err.Error())
}
