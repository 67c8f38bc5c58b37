package dfa_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

// counter is a system that counts "up" modulo 5, and says whether it is at 0. "zero" takes it there.
type counter struct {
	value  int
	steps  uint64
	before func() error // each step
}

var counterInputs = []string{"up", "zero", "wait"}

func (c *counter) Reset(ctx context.Context) (string, error) { return c.Step(ctx, "zero") }

func (c *counter) Step(_ context.Context, input string) (string, error) {
	if c.before != nil {
		if err := c.before(); err != nil {
			return "", err
		}
	}
	c.steps++
	switch input {
	case "up":
		c.value = (c.value + 1) % 5
	case "zero":
		c.value = 0
	}
	return strconv.Itoa(1 - min(c.value, 1)), nil
}

// queryServer returns a connection to a server with studies, whose calls pass an interceptor.
func queryServer(t *testing.T, interceptors ...grpc.StreamServerInterceptor) *grpc.ClientConn {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(grpc.ChainStreamInterceptor(interceptors...))
	services, err := embedded.Register(server, embedded.Options{Studies: true, Store: filepath.Join(t.TempDir(), "studies.db")})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }() // the calls say if it fails
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		conn.Close()
		server.Stop()
		services.Close()
	})
	return conn
}

func costOf(state client.QueryState) uint64 { return state.Cost.GetInputs() + state.Cost.GetResets() }

func TestQueryLearnsEachKindOfMachine(t *testing.T) {
	d := client.New(queryServer(t)).DFA()
	for _, machine := range []dfav1.Machine{dfav1.Machine_MACHINE_MEALY, dfav1.Machine_MACHINE_MOORE, dfav1.Machine_MACHINE_ACCEPTOR} {
		first, second := new(counter), new(counter)
		settings := &dfav1.QuerySettings{Inputs: counterInputs, Machine: machine, ExtraStates: proto.Uint32(1)}
		state, err := d.Query(t.Context(), settings, client.QueryOptions{}, first, second)
		model := state.Conjecture.GetModel()
		if err != nil || model.Machine != machine || model.States != 5 || len(model.Sources) != 15 || !state.Proven {
			t.Fatalf("%v: %v, %v", machine, state, err)
		}
		if first.steps == 0 || second.steps == 0 || first.steps+second.steps != costOf(state) {
			t.Errorf("%v: the systems took %d and %d steps, at a cost of %v", machine, first.steps, second.steps, state.Cost)
		}

		settings.Hint = model
		hinted, err := d.Query(t.Context(), settings, client.QueryOptions{}, new(counter))
		if err != nil || !proto.Equal(hinted.Conjecture.Model, model) {
			t.Errorf("%v: with a hint: %v, %v", machine, hinted, err)
		}
	}
}

// flakyStream fails as a server would that crashes before or after it has stored a request.
type flakyStream struct {
	grpc.ServerStream
	left int // messages
}

func (s *flakyStream) pass() error {
	s.left--
	if s.left < 0 {
		return status.Error(codes.Unavailable, "crashed")
	}
	return nil
}

func (s *flakyStream) RecvMsg(m any) error {
	err := s.ServerStream.RecvMsg(m)
	return cmp.Or(s.pass(), err)
}

func (s *flakyStream) SendMsg(m any) error {
	if err := s.pass(); err != nil {
		return err
	}
	return s.ServerStream.SendMsg(m)
}

func TestQueryLosesNoAnswerWhenEitherSideFails(t *testing.T) {
	var calls atomic.Int64
	c := client.New(queryServer(t, func(server any, wire grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		if info.FullMethod == dfav1.DfaService_Query_FullMethodName {
			wire = &flakyStream{wire, 2 + int(calls.Add(1)*7%20)}
		}
		return handle(server, wire)
	}))
	errDied := errors.New("died")
	deaths := rand.New(rand.NewPCG(1, 2))
	system := &counter{before: func() error {
		if deaths.IntN(200) == 0 {
			return errDied
		}
		return nil
	}}
	var state client.QueryState
	spent, runs := uint64(0), 0
	for err := errDied; err != nil; runs++ {
		if !errors.Is(err, errDied) {
			t.Fatal(err)
		}
		state, err = c.DFA().Query(t.Context(), &dfav1.QuerySettings{Inputs: counterInputs}, client.QueryOptions{Study: "s"}, system)
		spent += costOf(state)
	}
	if state.Conjecture.Model.States != 5 || runs < 3 || spent != system.steps {
		t.Errorf("%d runs with %d steps ended with a cost of %d and %v", runs, system.steps, spent, state.Conjecture)
	}
	again, err := c.DFA().Query(t.Context(), &dfav1.QuerySettings{Inputs: counterInputs}, client.QueryOptions{Study: "s"}, system)
	if err != nil || costOf(again) != 0 || !proto.Equal(again.Conjecture.Model, state.Conjecture.Model) {
		t.Errorf("a finished study gave %v, %v", again, err)
	}
}

func TestQueryReturnsTheModelSoFarWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	system := new(counter)
	system.before = func() error {
		if system.steps == 700 {
			cancel()
		}
		return nil
	}
	state, err := client.New(queryServer(t)).DFA().Query(ctx, &dfav1.QuerySettings{Inputs: counterInputs}, client.QueryOptions{}, system)
	if !errors.Is(err, context.Canceled) || costOf(state) != 701 || state.Conjecture.GetModel().GetStates() != 5 {
		t.Errorf("%v, %v", state, err)
	}
}

func TestQueryRefusesWrongRequests(t *testing.T) {
	rpc := dfav1.NewDfaServiceClient(queryServer(t))
	settings := &dfav1.QuerySettings{Inputs: counterInputs}
	answer := func(q *dfav1.Query, outputs ...string) []*dfav1.Answer {
		return []*dfav1.Answer{{Query: q, Outputs: outputs}}
	}
	for want, requests := range map[string][]*dfav1.QueryRequest{
		"must carry settings":    {},
		"no inputs":              {{}},
		"listed twice":           {{Settings: &dfav1.QuerySettings{Inputs: []string{"a", "a"}}}},
		"proves nothing":         {{Settings: &dfav1.QuerySettings{Inputs: counterInputs, Noise: 0.1, ExtraStates: proto.Uint32(0)}}},
		"only the first request": {{Settings: settings}, {Settings: settings}},
		"steps":                  {{Settings: settings, Answers: answer(&dfav1.Query{Steps: []int32{3}}, "x")}},
		"2 outputs for 1 steps":  {{Settings: settings, Answers: answer(&dfav1.Query{Steps: []int32{0}}, "x", "y")}},
		"system 1 has no open":   {{Settings: settings}, {Answers: answer(&dfav1.Query{System: 1})}},
		"does not repeat":        {{Settings: settings}, {Answers: answer(&dfav1.Query{Steps: []int32{0}}, "x")}},
	} {
		call, err := rpc.Query(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, request := range requests {
			_ = call.Send(request) // receiving says why it failed
		}
		_ = call.CloseSend()
		for err == nil {
			_, err = call.Recv()
		}
		if errors.Is(err, io.EOF) || status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func Example_query() {
	c, err := embedded.Start(embedded.Options{})
	if err != nil {
		panic(err)
	}
	defer c.Close()
	settings := &dfav1.QuerySettings{Inputs: []string{"up", "zero", "wait"}}
	state, err := c.DFA().Query(context.Background(), settings, client.QueryOptions{}, new(counter))
	fmt.Println(state.Conjecture.GetModel().GetStates(), err)
	// Output: 5 <nil>
}
