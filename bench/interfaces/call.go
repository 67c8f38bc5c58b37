package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/internal/limits"
)

// call is a gRPC call whose requests are ready, as any language would make it.
type call struct {
	method   string
	response proto.Message // an empty one
	requests []proto.Message
}

func newCall(method string, response proto.Message, requests ...proto.Message) *call {
	return &call{method, response, requests}
}

// inGo makes the call with plain gRPC. On the wire a unary call is a stream of one.
func (b *bench) inGo(ctx context.Context, c *call) timer {
	if c == nil {
		return nil
	}
	return stopwatch(func() error {
		wire, err := b.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, c.method,
			grpc.MaxCallRecvMsgSize(limits.MessageBytes))
		if err != nil {
			return err
		}
		go func() {
			for _, request := range c.requests {
				if wire.SendMsg(request) != nil {
					return // receiving says why
				}
			}
			_ = wire.CloseSend() // it never fails
		}()
		for err == nil {
			err = wire.RecvMsg(c.response)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
}

// inPython has call.py make the call.
func (b *bench) inPython(ctx context.Context, c *call) timer {
	if *python == "" || c == nil {
		return nil
	}
	return func() (time.Duration, error) {
		var data bytes.Buffer
		for _, request := range c.requests {
			if _, err := protodelim.MarshalTo(&data, request); err != nil {
				return 0, err
			}
		}
		path := filepath.Join(b.scratch, "requests")
		if err := os.WriteFile(path, data.Bytes(), 0o600); err != nil {
			return 0, err
		}
		result, err := harness.Run(ctx, harness.Command{
			"env", "PYTHONPATH=examples/python/generated", *python, "bench/interfaces/call.py", b.address, c.method, path,
		})
		if err != nil {
			return 0, err
		}
		return time.ParseDuration(strings.TrimSpace(result.Stdout))
	}
}
