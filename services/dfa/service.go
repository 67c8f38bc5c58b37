// Package dfa is the gRPC service that identifies finite automata. It converts
// messages, and leaves the work to the packages under internal.
package dfa

import (
	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

type service struct {
	dfav1.UnimplementedDfaServiceServer
	manager *stream.Manager
	loop    *stream.Loop[*dfav1.Config, *dfav1.Examples, *result]
	limits  limits.Limits
}

// Register adds the service to a server.
func Register(server grpc.ServiceRegistrar, manager *stream.Manager, limits limits.Limits) {
	dfav1.RegisterDfaServiceServer(server, &service{manager: manager, loop: stream.NewLoop(manager, kind{limits}), limits: limits})
}
