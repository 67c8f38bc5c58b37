package server_test

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// verbatim sends a request that is encoded already, without copying it.
type verbatim struct{}

func (verbatim) Marshal(v any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(v.([]byte))}, nil
}
func (verbatim) Unmarshal(mem.BufferSlice, any) error { return nil }
func (verbatim) Name() string                         { return "proto" }

// shortWords returns an InferRequest of about so many bytes. Messages end to end parse as their union.
func shortWords(t *testing.T, size int) []byte {
	one, err := proto.Marshal(&dfav1.InferRequest{Examples: &dfav1.Examples{List: []*dfav1.Example{{Text: "ab", Accept: new(true)}}}})
	check(t, err)
	return bytes.Repeat(one, size/len(one))
}

// infer returns a call's error, and what client and server allocated meanwhile.
func infer(t *testing.T, conn *grpc.ClientConn, request []byte, options ...grpc.CallOption) (allocated uint64, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err = conn.Invoke(t.Context(), dfav1.DfaService_Infer_FullMethodName, request, nil, append(options, grpc.ForceCodecV2(verbatim{}))...)
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, err
}

func TestARequestIsRefusedBeforeItIsRead(t *testing.T) {
	if testing.Short() {
		t.Skip("it allocates much")
	}
	request := shortWords(t, 100<<20)
	busy := start(t, "--max-streams", "1")
	open, err := busy.dial(t).DFA().Learn(t.Context(), nil, client.DFAOptions{})
	check(t, err)
	defer open.Cancel()
	for want, r := range map[string]*running{
		"no bearer token": start(t, "--token-file", writeFile(t, []byte("word"))),
		"--max-streams":   busy,
		"--max-memory":    start(t, "--max-memory", "280MiB"),
	} {
		allocated, err := infer(t, r.bare(t, nil), request)
		if !strings.Contains(status.Convert(err).Message(), want) || allocated > 10<<20 {
			t.Errorf("%s: got %v, and %d MiB were allocated", want, err, allocated>>20)
		}
	}
}

func TestARequestIsRefusedBeforeItIsDecoded(t *testing.T) {
	if testing.Short() {
		t.Skip("it allocates much")
	}
	conn := start(t, "--max-memory", "200MiB").bare(t, nil)
	for name, options := range map[string][]grpc.CallOption{"plain": nil, "compressed": {grpc.UseCompressor(gzip.Name)}} {
		allocated, err := infer(t, conn, shortWords(t, 15<<20), options...)
		wantCode(t, name, err, codes.ResourceExhausted)
		if allocated > 120<<20 { // decoding would take over 200 MiB
			t.Errorf("%s: %d MiB were allocated", name, allocated>>20)
		}
		_, err = infer(t, conn, shortWords(t, 1<<20+100), options...)
		wantCode(t, name+" and small", err, codes.OK)
	}
	_, err := infer(t, conn, []byte{0xFF})
	wantCode(t, "malformed", err, codes.InvalidArgument)
}

func TestAStreamThatOutgrowsTheMemoryEndsAndFreesIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it allocates much")
	}
	service := start(t, "--max-memory", "100MiB").dial(t).DFA()
	learn := func(words int) error {
		stream, err := service.Learn(t.Context(), &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_K_TESTABLE, K: 1}, client.DFAOptions{Pace: commonv1.Pace_PACE_ON_FLUSH})
		check(t, err)
		for i := 0; i < words && err == nil; i++ {
			packed := &dfav1.PackedExamples{SymbolBytes: make([]byte, 1<<20+i), Lengths: []uint32{1<<20 + uint32(i)}, Accept: []bool{true}}
			err = stream.Send(&dfav1.Examples{Packed: packed})
		}
		_, err = stream.Close()
		return err
	}
	if err := learn(100); status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "--max-memory") {
		t.Errorf("100 MiB of examples: %v", err)
	}
	check(t, learn(1))
}

// A health check needs no token, so anybody could hold the memory by announcing long ones.
func TestALongHealthCheckIsRefused(t *testing.T) {
	health := grpc_health_v1.NewHealthClient(start(t).bare(t, nil))
	_, err := health.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: strings.Repeat("a", 1<<20)})
	wantCode(t, "a long name", err, codes.ResourceExhausted)
}
