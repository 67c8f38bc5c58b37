package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// unread sends the same words over and over, and never reads a response. The
// learner does not grow, so any growth of the server is what waits to be read.
func (b bench) unread(ctx context.Context) error {
	words := randomWords(rand.New(rand.NewPCG(1, 1)), *batchSize)
	opposite := randomWords(rand.New(rand.NewPCG(1, 1)), *batchSize)
	for i, accept := range opposite.Packed.Accept {
		opposite.Packed.Accept[i] = !accept
	}
	harness.Header("A client that never reads", "For", "Requests sent", "Server's peak memory")
	for _, load := range []struct {
		name    string
		request *dfav1.LearnRequest
	}{
		{"asks for conjectures", &dfav1.LearnRequest{Flush: true}},
		{"sends contradictions", &dfav1.LearnRequest{Examples: opposite}},
	} {
		for _, length := range []time.Duration{*duration / 5, *duration} {
			var sent int
			peak, err := b.withServer(ctx, func(address string, _ *client.Client) (err error) {
				sent, err = b.sendUnread(ctx, address, length, &dfav1.LearnRequest{Examples: words}, load.request)
				return err
			})
			if err != nil {
				return err
			}
			harness.Row(load.name, length, sent, peak)
		}
	}
	return nil
}

func (b bench) sendUnread(ctx context.Context, address string, length time.Duration, first, rest *dfav1.LearnRequest) (sent int, err error) {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+b.token))
	defer time.AfterFunc(length, cancel).Stop()
	call, err := dfav1.NewDfaServiceClient(conn).Learn(ctx)
	if err != nil {
		return 0, err
	}
	for err = call.Send(first); err == nil; err = call.Send(rest) {
		sent++
	}
	if ctx.Err() == nil {
		return 0, fmt.Errorf("the stream ended after %d requests: %w", sent, err)
	}
	return sent, nil
}
