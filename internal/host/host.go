// Package host gives the services on one gRPC server what they share: limits,
// budgets, the store, and the turning of their errors into statuses.
package host

import (
	"context"
	"log/slog"
	"slices"

	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/stream"
	"github.com/conjecture-lab/conjecture/internal/study"
)

// Host is a grpc.ServiceRegistrar that stands before a server.
type Host struct {
	Manager *stream.Manager
	Limits  limits.Limits
	// Worker is nil without a store.
	Worker *study.Worker
	server grpc.ServiceRegistrar
	logger *slog.Logger
}

// New returns a host for a server. With a store, it registers StudyService too.
func New(server grpc.ServiceRegistrar, limits limits.Limits, studies *store.Store, logger *slog.Logger) *Host {
	h := &Host{Manager: stream.NewManager(limits, studies, logger), Limits: limits, server: server, logger: logger}
	if studies != nil {
		h.Worker = study.Register(h, h.Manager, studies)
	}
	return h
}

// Of returns a registrar that is a host as it is. Any other gets a host with the
// default limits and no store.
func Of(server grpc.ServiceRegistrar) *Host {
	if h, ok := server.(*Host); ok {
		return h
	}
	return New(server, limits.Default(), nil, slog.Default())
}

// RegisterService adds a service whose calls run inside the server's own
// interceptors, which therefore see statuses and no panics.
func (h *Host) RegisterService(description *grpc.ServiceDesc, service any) {
	hosted := *description
	hosted.Methods = slices.Clone(hosted.Methods)
	hosted.Streams = slices.Clone(hosted.Streams)
	for i, method := range hosted.Methods {
		hosted.Methods[i].Handler = h.unary(method.Handler)
	}
	for i, method := range hosted.Streams {
		hosted.Streams[i].Handler = h.streaming(method.Handler)
	}
	h.server.RegisterService(&hosted, service)
}

func (h *Host) unary(method grpc.MethodHandler) grpc.MethodHandler {
	return func(service any, ctx context.Context, decode func(any) error, outer grpc.UnaryServerInterceptor) (any, error) {
		return method(service, ctx, decode, func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
			hosted := func(ctx context.Context, request any) (response any, err error) {
				err = h.call(ctx, func(ctx context.Context, _ func()) error {
					response, err = handler(ctx, request)
					return err
				})
				return response, err
			}
			if outer == nil {
				return hosted(ctx, request)
			}
			return outer(ctx, request, info, hosted)
		})
	}
}

func (h *Host) streaming(method grpc.StreamHandler) grpc.StreamHandler {
	return func(service any, wire grpc.ServerStream) error {
		return h.call(wire.Context(), func(ctx context.Context, rest func()) error {
			return method(service, hostedStream{wire, ctx, rest})
		})
	}
}

// call runs a handler with an account of memory and a share of the cores, and returns its status.
func (h *Host) call(ctx context.Context, handler func(ctx context.Context, rest func()) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = recovered(h.logger, cause)
		}
	}()
	return StatusOf(h.logger, h.Manager.Memory.Run(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithCancel(ctx)
		ctx, rest := h.Manager.CPU.Share(ctx)
		defer rest()
		defer cancel()
		return handler(ctx, rest)
	}))
}

// hostedStream gives up its turn on a core before it waits for its client.
type hostedStream struct {
	grpc.ServerStream
	ctx  context.Context
	rest func()
}

func (s hostedStream) Context() context.Context { return s.ctx }

func (s hostedStream) RecvMsg(request any) error {
	s.rest()
	return s.ServerStream.RecvMsg(request)
}

func (s hostedStream) SendMsg(response any) error {
	s.rest()
	return s.ServerStream.SendMsg(response)
}
