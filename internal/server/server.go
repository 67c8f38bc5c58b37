// Package server sets up a gRPC server for either service, or both: transport,
// interceptors, authentication, telemetry, health, reflection and shutdown.
package server

import (
	"context"
	"log/slog"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/conjecture-lab/conjecture/internal/host"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/stream"
	"github.com/conjecture-lab/conjecture/internal/study"
)

// A server is gone within 5 s of being told to stop. Open calls have callGrace to
// finish, and the rest of stopGrace is for the last traces. gRPC does not stop
// while a connection is being set up, so that has less time still.
const (
	handshakeTime = 4 * time.Second
	callGrace     = 4400 * time.Millisecond
	stopGrace     = 4900 * time.Millisecond
)

// Service adds one service to a server.
type Service func(grpc.ServiceRegistrar)

// setup is what differs between a listening server and one in process.
type setup struct {
	limits  limits.Limits
	store   *store.Store // nil if the server keeps no studies
	logger  *slog.Logger
	access  access
	metrics *layer
	options []grpc.ServerOption
}

type server struct {
	grpc    *grpc.Server
	health  *health.Server
	manager *stream.Manager
	worker  *study.Worker
}

func newServer(s setup, services []Service) *server {
	options := append(chain(s.metrics, s.logger, s.access, s.limits.Streams),
		grpc.MaxRecvMsgSize(limits.MessageBytes),
		grpc.ConnectionTimeout(handshakeTime),
		// A fixed window bounds what an unread stream holds, and spares the
		// ping that otherwise follows each lock-step message.
		grpc.StaticStreamWindowSize(1<<20),
		grpc.StaticConnWindowSize(16<<20),
		// Clients may ping every 10 s; the default policy would hang up on them.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		// The server's own pings free the streams of clients that vanished.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 5 * time.Minute, Timeout: time.Minute}),
	)
	server := &server{
		grpc:   grpc.NewServer(append(options, s.options...)...),
		health: health.NewServer(),
	}
	receiver := &receiver{server: server.grpc, access: s.access}
	h := host.New(receiver, s.limits, s.store, s.logger)
	server.manager = h.Manager
	server.worker = h.Worker
	receiver.memory = h.Manager.Memory
	for _, register := range services {
		register(h)
	}
	for name := range server.grpc.GetServiceInfo() {
		server.health.SetServingStatus(name, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	grpc_health_v1.RegisterHealthServer(receiver, server.health)
	reflection.Register(struct {
		grpc.ServiceRegistrar
		reflection.ServiceInfoProvider
	}{receiver, server.grpc})
	return server
}

// serve answers calls until ctx ends or a listener fails, and then shuts down.
func (s *server) serve(ctx context.Context, all listeners) error {
	failed := make(chan error, len(all))
	for _, listener := range all {
		go func() { failed <- s.grpc.Serve(listener) }()
	}
	defer s.shutdown()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// shutdown tells the streams to end, since GracefulStop alone would wait for
// them for ever, and cuts off what is still open after the grace.
func (s *server) shutdown() {
	s.health.Shutdown()
	s.manager.Drain()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.grpc.GracefulStop()
	}()
	select {
	case <-stopped:
	case <-time.After(callGrace):
		s.grpc.Stop()
	}
}
