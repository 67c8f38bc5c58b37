// Package server sets up a gRPC server for either service, or both: transport,
// interceptors, authentication, telemetry, health, reflection and shutdown.
package server

import (
	"context"
	"log/slog"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/stream"
	"github.com/conjecture-lab/conjecture/internal/study"
)

// shutdownGrace is how long open calls have to finish once the server stops.
const shutdownGrace = 5 * time.Second

// Service adds one service to a server.
type Service func(grpc.ServiceRegistrar, *stream.Manager, limits.Limits)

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
}

func newServer(s setup, services []Service) *server {
	options := append(chain(s.metrics, s.logger, s.access, s.limits.Streams),
		grpc.MaxRecvMsgSize(limits.MessageBytes),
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
		grpc:    grpc.NewServer(append(options, s.options...)...),
		health:  health.NewServer(),
		manager: stream.NewManager(s.limits, s.store, s.logger),
	}
	for _, register := range services {
		register(server.grpc, server.manager, s.limits)
	}
	if s.store != nil {
		study.Register(server.grpc, server.manager, s.store)
	}
	for name := range server.grpc.GetServiceInfo() {
		server.health.SetServingStatus(name, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	grpc_health_v1.RegisterHealthServer(server.grpc, server.health)
	reflection.Register(server.grpc)
	return server
}

// serve answers calls until ctx ends or the listener fails, and then shuts down.
func (s *server) serve(ctx context.Context, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- s.grpc.Serve(listener) }()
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
	cutOff := time.AfterFunc(shutdownGrace, s.grpc.Stop)
	defer cutOff.Stop()
	s.grpc.GracefulStop()
}
