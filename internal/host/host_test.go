package host_test

import (
	"context"
	"log/slog"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/host"
	"github.com/conjecture-lab/conjecture/internal/limits"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

type panicking struct {
	dfav1.UnimplementedDfaServiceServer
}

func (panicking) Infer(context.Context, *dfav1.InferRequest) (*dfav1.InferResponse, error) {
	panic("detail")
}

func TestAServersOwnInterceptorSeesTheRequestAndAStatus(t *testing.T) {
	type call struct {
		seed uint64
		code codes.Code
	}
	seen := make(chan call, 1)
	server := grpc.NewServer(grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		response, err := handler(ctx, request)
		seen <- call{request.(*dfav1.InferRequest).GetConfig().GetSeed(), status.Code(err)}
		return response, err
	}))
	dfav1.RegisterDfaServiceServer(host.New(server, limits.Default(), nil, slog.New(slog.DiscardHandler)), panicking{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	c, err := client.Dial(listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := c.DFA().Infer(t.Context(), &dfav1.Config{Seed: 7}, nil); status.Code(err) != codes.Internal {
		t.Fatalf("the call ended with %v", err)
	}
	if got := <-seen; got != (call{7, codes.Internal}) {
		t.Errorf("the interceptor saw %v", got)
	}
}
