package server

import (
	"context"
	"log/slog"
	"net"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/store"
)

// pipeBytes is the size of each direction of an in-process connection.
const pipeBytes = 256 << 10

// InProcess is a server that only its own process can reach, over a pipe in
// memory. It needs no token, and logs only internal errors.
type InProcess struct {
	Client   *client.Client
	server   *server
	listener *bufconn.Listener
}

// StartInProcess starts the services and connects a client to them. The caller closes
// the store, which may be nil.
func StartInProcess(store *store.Store, limits limits.Limits, services ...Service) (*InProcess, error) {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	p := &InProcess{
		server:   newServer(setup{limits: limits, store: store, logger: logger}, services),
		listener: bufconn.Listen(pipeBytes),
	}
	var err error
	p.Client, err = client.Dial(inProcessTarget, client.WithDialOptions(p.dialer()))
	if err != nil {
		return nil, err
	}
	go p.server.grpc.Serve(p.listener) //nolint:errcheck // A pipe in memory fails only by being closed.
	return p, nil
}

const inProcessTarget = "passthrough:///in-process"

func (p *InProcess) dialer() grpc.DialOption {
	return grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		return p.listener.DialContext(ctx)
	})
}

// EnforceMemory holds the whole process to the limit on memory, until Close.
func (p *InProcess) EnforceMemory() { p.server.manager.EnforceMemory() }

// Close cancels all calls, and waits for their handlers.
func (p *InProcess) Close() error {
	err := p.Client.Close()
	p.server.shutdown()
	return err
}
