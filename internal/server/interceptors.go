package server

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/selector"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/host"
)

// layer is one concern, for both kinds of call.
type layer struct {
	unary  grpc.UnaryServerInterceptor
	stream grpc.StreamServerInterceptor
}

// chain returns the interceptors, outermost first. Metrics, if any, and logging
// come first, to see each call's final status. Errors become statuses next, so
// that all further layers can return plain ones. A caller is authenticated
// before it takes up one of the limited calls. Health checks are neither logged,
// authenticated nor counted: a probe must pass when the server is busiest. All of
// them run before a request is read: see receive.go.
func chain(metrics *layer, logger *slog.Logger, access access, maxCalls int) []grpc.ServerOption {
	logOptions := []logging.Option{logging.WithLogOnEvents(logging.FinishCall)}
	layers := []layer{
		exceptHealth(layer{
			logging.UnaryServerInterceptor(callLogger(logger), logOptions...),
			logging.StreamServerInterceptor(callLogger(logger), logOptions...),
		}),
		around(func(call func() error) error { return host.StatusOf(logger, call()) }),
		exceptHealth(layer{auth.UnaryServerInterceptor(access.authenticate), auth.StreamServerInterceptor(access.authenticate)}),
		exceptHealth(limitCalls(maxCalls)),
	}
	if metrics != nil {
		layers = append([]layer{*metrics}, layers...)
	}
	var options []grpc.ServerOption
	for _, l := range layers {
		options = append(options, grpc.ChainUnaryInterceptor(l.unary), grpc.ChainStreamInterceptor(l.stream))
	}
	return options
}

// around makes a layer of a function that needs nothing of a call but its error.
func around(wrap func(call func() error) error) layer {
	return layer{
		func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
			err = wrap(func() error {
				response, err = handler(ctx, request)
				return err
			})
			return response, err
		},
		func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
			return wrap(func() error { return handler(service, stream) })
		},
	}
}

func exceptHealth(l layer) layer {
	others := selector.MatchFunc(func(_ context.Context, call interceptors.CallMeta) bool {
		return call.Service != grpc_health_v1.Health_ServiceDesc.ServiceName
	})
	return layer{selector.UnaryServerInterceptor(l.unary, others), selector.StreamServerInterceptor(l.stream, others)}
}

// limitCalls refuses calls past the limit. gRPC's own limit counts each
// connection apart, and makes a caller wait without telling it why.
func limitCalls(limit int) layer {
	var open atomic.Int64
	return around(func(call func() error) error {
		defer open.Add(-1)
		if open.Add(1) > int64(limit) {
			return fault.Limitf("the server already has its limit of %d concurrent calls (--max-streams)", limit)
		}
		return call()
	})
}

// callLogger leaves out a call's error message, which may quote an example.
func callLogger(logger *slog.Logger) logging.Logger {
	return logging.LoggerFunc(func(ctx context.Context, level logging.Level, message string, fields ...any) {
		var kept []any
		for i := logging.Fields(fields).Iterator(); i.Next(); {
			if key, value := i.At(); !strings.HasPrefix(key, "grpc.error") {
				kept = append(kept, key, value)
			}
		}
		logger.Log(ctx, slog.Level(level), message, kept...)
	})
}
