package main

import (
	"context"
	"math/rand/v2"
	"net"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/conjecture-lab/conjecture/bench/harness"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// echoServer answers each request with an empty response, and does nothing else.
type echoServer struct {
	dfav1.UnimplementedDfaServiceServer
}

func (echoServer) Learn(stream dfav1.DfaService_LearnServer) error {
	for {
		if _, err := stream.Recv(); err != nil {
			return err
		}
		if err := stream.Send(new(dfav1.LearnResponse)); err != nil {
			return err
		}
	}
}

func serveEcho(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	dfav1.RegisterDfaServiceServer(server, echoServer{})
	return server.Serve(listener)
}

// roundTrips sends the same requests to the service and to the echo, in turn,
// through the generated stub.
func roundTrips(ctx context.Context, address string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	echoAddress, stop, err := harness.Serve(ctx, harness.Command{self, "-echo"})
	if err != nil {
		return err
	}
	defer stop()
	rng := rand.New(rand.NewPCG(1, 0))
	opening := &dfav1.LearnRequest{Options: &commonv1.StreamOptions{Pace: commonv1.Pace_PACE_EVERY_MESSAGE}, Examples: lesson(rng)}
	var streams [2]dfav1.DfaService_LearnClient
	for i, target := range []string{address, echoAddress} {
		conn, err := grpc.NewClient(target, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return err
		}
		defer conn.Close()
		streams[i], err = dfav1.NewDfaServiceClient(conn).Learn(ctx)
		if err != nil {
			return err
		}
		if _, err := roundTrip(streams[i], opening); err != nil {
			return err
		}
	}
	const turn = 100 // trips to one server before the other has its turn
	var times [2][]time.Duration
	for trip := range 2 * *trips {
		i := trip / turn % 2
		request := &dfav1.LearnRequest{Examples: &dfav1.Examples{List: []*dfav1.Example{draw(rng, wordLength)}}}
		start := time.Now()
		response, err := roundTrip(streams[i], request)
		if err != nil {
			return err
		}
		times[i] = append(times[i], time.Since(start))
		if response.GetConjecture() != nil {
			return errRefuted
		}
	}
	ours, bare := harness.Median(times[0]), harness.Median(times[1])
	harness.Header("Round trip of an agreeing example", "Bare gRPC echo", "Ratio")
	harness.Row(ours, bare, harness.Ratio(ours, bare))
	return nil
}

func roundTrip(stream dfav1.DfaService_LearnClient, request *dfav1.LearnRequest) (*dfav1.LearnResponse, error) {
	if err := stream.Send(request); err != nil {
		return nil, err
	}
	return stream.Recv()
}
