//go:build faults && linux

package faults

// Large but legal requests to each RPC that holds or expands a model. Many are a
// few bytes that ask for gigabytes. Each may be refused, but the server must live.

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

var parts = flag.Int("parts", 1_000_000, "the size of the large requests")

// largePatience is how long a large request may run.
const largePatience = 5 * time.Second

// largeRequest builds a request whose work has about n parts, such as states or words.
type largeRequest struct {
	name  string
	build func(n int) proto.Message
}

var largeRequests = []largeRequest{
	{"minimise", func(n int) proto.Message { return &dfav1.MinimizeRequest{Model: randomDFA(n, 1)} }},
	{"determinise", func(n int) proto.Message {
		return &dfav1.MinimizeRequest{Model: nthFromLast(n), MaxStates: uint32(2 * n)}
	}},
	{"complete", func(n int) proto.Message { return &dfav1.MinimizeRequest{Model: oneWord(3 * root(n)), Complete: true} }},
	{"compare", func(n int) proto.Message { return &dfav1.CompareRequest{Left: randomDFA(n, 1), Right: randomDFA(n, 2)} }},
	{"diff", func(n int) proto.Message {
		return &dfav1.DiffRequest{Left: randomDFA(n/10, 1), Right: randomDFA(n/10, 2)}
	}},
	{"regex", func(n int) proto.Message { return &dfav1.ExportRegexRequest{Model: randomDFA(n/10, 1)} }},
	{"long regex", func(n int) proto.Message {
		return &dfav1.ExportRegexRequest{Model: randomDFA(300, 1), MaxBytes: uint32(4 * n)}
	}},
	{"svg", func(n int) proto.Message { return &dfav1.DrawRequest{Model: randomDFA(n, 1)} }},
	{"gv", func(n int) proto.Message {
		return &dfav1.DrawRequest{Model: randomDFA(n, 1), Format: dfav1.DrawingFormat_DRAWING_FORMAT_GV}
	}},
	{"dot", func(n int) proto.Message {
		return &dfav1.DrawRequest{Model: randomDFA(n, 1), Format: dfav1.DrawingFormat_DRAWING_FORMAT_DOT}
	}},
	{"long names", func(n int) proto.Message {
		m := randomDFA(root(n), 1)
		m.Alphabet = []string{strings.Repeat("a", n/4), strings.Repeat("b", n/4)}
		return &dfav1.DrawRequest{Model: m, Format: dfav1.DrawingFormat_DRAWING_FORMAT_DOT}
	}},
	{"long words of a diff", func(n int) proto.Message {
		left, right := oneWord(3*root(n)), oneWord(3*root(n))
		right.Accepting = left.Sources
		return &dfav1.DiffRequest{Left: left, Right: right}
	}},
	{"read dot", func(n int) proto.Message {
		return &dfav1.ReadDotRequest{Dot: dotChain(n), Initial: "0", Machine: dfav1.Machine_MACHINE_ACCEPTOR}
	}},
	{"read dense dot", func(n int) proto.Message { return &dfav1.ReadDotRequest{Dot: dotWithSink(3 * root(n)), Initial: "0"} }},
	{"sample", func(n int) proto.Message {
		return &dfav1.SampleRequest{Target: &dfav1.Target{Model: randomDFA(n/20, 1)}}
	}},
	{"wide sample", func(n int) proto.Message { return &dfav1.SampleRequest{Target: &dfav1.Target{Model: oneWord(root(n))}} }},
	{"check sample", func(n int) proto.Message {
		return &dfav1.CheckSampleRequest{Target: &dfav1.Target{Model: randomDFA(n/20, 1)}}
	}},
	{"check many words", func(n int) proto.Message {
		return &dfav1.CheckSampleRequest{Target: &dfav1.Target{Model: randomDFA(9, 1)}, Examples: binaryNumbers(n, true)}
	}},
	{"present", func(n int) proto.Message {
		return &dfav1.PresentRequest{Model: randomDFA(n, 1), Presentation: dfav1.Presentation_PRESENTATION_WALKS, Limit: 1000}
	}},
	{"classify", func(n int) proto.Message {
		return &dfav1.ClassifyRequest{Model: randomDFA(n, 1), Words: binaryNumbers(n, false)}
	}},
	{"evaluate", func(n int) proto.Message {
		return &dfav1.EvaluateRequest{Model: randomDFA(n, 1), Examples: binaryNumbers(n, true)}
	}},
	{"monitor", func(n int) proto.Message {
		return &dfav1.MonitorRequest{Model: randomDFA(n, 1), Words: binaryNumbers(1000, false)}
	}},
	{"no labels", func(n int) proto.Message { return &dfav1.LearnRequest{Examples: binaryNumbers(n, false)} }},
	{"query with a hint", func(n int) proto.Message {
		settings := &dfav1.QuerySettings{Inputs: oneWord(1000).Alphabet, Machine: dfav1.Machine_MACHINE_ACCEPTOR, Hint: randomDFA(n/100+1, 1)}
		return &dfav1.QueryRequest{Settings: settings}
	}},
	{"many patterns", func(n int) proto.Message { return &patternv1.MatchRequest{Model: templates(n/10, 1)} }},
	{"pinned patterns", func(n int) proto.Message {
		return &patternv1.InferRequest{Config: &patternv1.Config{Pinned: templates(n/10, 1)}}
	}},
	{"many lines", func(n int) proto.Message {
		return &patternv1.MatchRequest{Model: patterns("<*> <*> <*> <*>"), Lines: &patternv1.Examples{Lines: slices.Repeat([]string{"a b c d"}, n)}}
	}},
	{"many values", func(n int) proto.Message {
		lines := &patternv1.PackedLines{Data: bytes.Repeat([]byte("a"), 20*n), Lengths: slices.Repeat([]uint32{20}, n)}
		return &patternv1.MatchRequest{Model: patterns(strings.Repeat("<*>a", 20)), Lines: &patternv1.Examples{Packed: lines}}
	}},
	{"export", func(n int) proto.Message { return &patternv1.ExportRequest{Model: templates(n/10, 1)} }},
	{"diff patterns", func(n int) proto.Message {
		return &patternv1.DiffRequest{Old: &patternv1.DiffSide{Model: templates(n/100, 1)}, New: &patternv1.DiffSide{Model: templates(n/100, 2)}}
	}},
	{"includes", func(int) proto.Message {
		gap := strings.Repeat("<+>", 24)
		return &patternv1.IncludesRequest{Outer: patterns("<*>a"+gap+"b<*>", "<*>b"+gap+"a<*>", "<*>a"+gap+"a<*>", "<*>b"+gap+"b<*>"), Inner: patterns("<+><+>" + gap), Alphabet: "ab"}
	}},
	{"pattern sample", func(n int) proto.Message {
		return &patternv1.SampleRequest{Model: patterns(strings.Repeat("<+>c", log2(n))), Alphabet: "ab", Limit: uint64(2 * n)}
	}},
}

// The soak tries them in all sizes, and beside other work.
func TestLargeRequestsLeaveTheServerAlive(t *testing.T) {
	server := newCappedServer(t)
	for _, large := range largeRequests {
		request := large.build(*parts)
		var calls sync.WaitGroup
		for range 3 {
			calls.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), largePatience)
				defer cancel()
				err := send(ctx, server.address, request)
				if code := status.Code(err); code != codes.OK && code != codes.ResourceExhausted && code != codes.DeadlineExceeded {
					t.Errorf("%s: %v", large.name, err)
				}
			})
		}
		calls.Wait()
		if t.Failed() {
			return
		}
	}
	check(t, send(t.Context(), server.address, &dfav1.MinimizeRequest{Model: randomDFA(10, 1)}))
}

// send makes the call whose request it is, and reads all responses.
func send(ctx context.Context, address string, request proto.Message) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	name := request.ProtoReflect().Descriptor().FullName()
	service := map[bool]string{true: dfav1.DfaService_ServiceDesc.ServiceName, false: patternv1.PatternService_ServiceDesc.ServiceName}
	method := "/" + service[strings.Contains(string(name), ".dfa.")] + "/" + strings.TrimSuffix(string(name.Name()), "Request")
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	call, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method, grpc.MaxCallRecvMsgSize(math.MaxInt32))
	if err != nil {
		return err
	}
	_ = call.SendMsg(request) // receiving reports the error
	_ = call.CloseSend()
	for err == nil {
		err = call.RecvMsg(new(emptypb.Empty))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func root(n int) int { return int(math.Sqrt(float64(n))) }
func log2(n int) int { return int(math.Log2(float64(n))) }

func addTransition(m *dfav1.Model, source, symbol, target int) {
	m.Sources = append(m.Sources, uint32(source))
	m.Symbols = append(m.Symbols, uint32(symbol))
	m.Targets = append(m.Targets, uint32(target))
}

func randomDFA(states int, seed uint64) *dfav1.Model {
	random := rand.New(rand.NewPCG(seed, 0))
	m := &dfav1.Model{Alphabet: []string{"0", "1"}, States: uint32(states)}
	for q := range states {
		addTransition(m, q, 0, random.IntN(states))
		addTransition(m, q, 1, random.IntN(states))
		if random.IntN(2) == 0 {
			m.Accepting = append(m.Accepting, uint32(q))
		}
	}
	return m
}

// nthFromLast is a small non-deterministic acceptor whose DFA has about so many states.
func nthFromLast(states int) *dfav1.Model {
	last := log2(states)
	m := &dfav1.Model{Alphabet: []string{"0", "1"}, States: uint32(last + 1), Accepting: []uint32{uint32(last)}}
	addTransition(m, 0, 0, 0)
	addTransition(m, 0, 1, 0)
	addTransition(m, 0, 1, 1)
	for q := 1; q < last; q++ {
		addTransition(m, q, 0, q+1)
		addTransition(m, q, 1, q+1)
	}
	return m
}

// oneWord accepts one word of distinct symbols, so its complete table is quadratic.
func oneWord(length int) *dfav1.Model {
	m := &dfav1.Model{States: uint32(length + 1), Accepting: []uint32{uint32(length)}}
	for q := range length {
		m.Alphabet = append(m.Alphabet, fmt.Sprint(q))
		addTransition(m, q, q, q+1)
	}
	return m
}

func dotChain(edges int) []byte {
	text := bytes.NewBufferString("digraph {\n")
	for q := range edges {
		fmt.Fprintf(text, "%d->%d[label=a]\n", q, q+1)
	}
	return append(text.Bytes(), '}')
}

// dotWithSink leaves nearly all of its transitions unwritten.
func dotWithSink(states int) []byte {
	text := bytes.NewBufferString("digraph { machine=acceptor; sink=1\n")
	for q := range states {
		fmt.Fprintf(text, "%d->%d[label=a%[1]d]\n", q, q+1)
	}
	return append(text.Bytes(), '}')
}

// binaryNumbers returns distinct words, which are all accepted or have no label.
func binaryNumbers(count int, labelled bool) *dfav1.Examples {
	p := &dfav1.PackedExamples{Alphabet: []string{"0", "1"}}
	for number := range count {
		start := len(p.SymbolBytes)
		for rest := number; rest > 0; rest /= 2 {
			p.SymbolBytes = append(p.SymbolBytes, byte(rest%2))
		}
		p.Lengths = append(p.Lengths, uint32(len(p.SymbolBytes)-start))
		if labelled {
			p.Accept = append(p.Accept, true)
		}
	}
	return &dfav1.Examples{Packed: p}
}

func patterns(texts ...string) *patternv1.Model {
	m := new(patternv1.Model)
	for _, text := range texts {
		m.Patterns = append(m.Patterns, &patternv1.Pattern{Text: text})
	}
	return m
}

func templates(count int, seed uint64) *patternv1.Model {
	random := rand.New(rand.NewPCG(seed, 0))
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf("%x took <*> ms for %x of <*> in %x", random.Uint32(), random.Uint32(), random.Uint32())
	}
	return patterns(texts...)
}
