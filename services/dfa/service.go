// Package dfa is the gRPC service that identifies finite automata. It converts
// messages, and leaves the work to the packages under internal.
package dfa

import (
	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/internal/host"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

type service struct {
	dfav1.UnimplementedDfaServiceServer
	loop   *stream.Loop[*dfav1.Config, *dfav1.Examples, *result]
	limits limits.Limits
}

// Register adds the service to a gRPC server, with the default limits and without
// studies. Package embedded registers both services with other limits, or a store.
func Register(server grpc.ServiceRegistrar) {
	h := host.Of(server)
	dfav1.RegisterDfaServiceServer(h, &service{loop: stream.NewLoop(h.Manager, kind{h.Limits}), limits: h.Limits})
}
