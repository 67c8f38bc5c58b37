package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/server"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// failing is a service whose Infer ends as the test says.
type failing struct {
	dfav1.UnimplementedDfaServiceServer
	fail func() error
}

func (f failing) Infer(context.Context, *dfav1.InferRequest) (*dfav1.InferResponse, error) {
	return nil, f.fail()
}

func failWith(fail func() error) server.Service {
	return func(s grpc.ServiceRegistrar) {
		dfav1.RegisterDfaServiceServer(s, failing{fail: fail})
	}
}

func TestErrorsReachEitherTheCallerOrTheLog(t *testing.T) {
	for _, test := range []struct {
		fail      func() error
		code      codes.Code
		reason    string
		forCaller bool
	}{
		{func() error { return fmt.Errorf("line 3: %w", fault.Invalidf("detail")) }, codes.InvalidArgument, "INVALID_ARGUMENT", true},
		{func() error { return fault.Limitf("detail") }, codes.ResourceExhausted, "LIMIT_EXCEEDED", true},
		{func() error { return errors.New("detail") }, codes.Internal, "INTERNAL", false},
		{func() error { panic("detail") }, codes.Internal, "INTERNAL", false},
	} {
		r, err := launch(t, failWith(test.fail))
		check(t, err)
		_, err = r.dial(t).DFA().Infer(t.Context(), nil, nil)
		wantCode(t, test.reason, err, test.code)
		if info := status.Convert(err).Details()[0].(*errdetails.ErrorInfo); info.Reason != test.reason {
			t.Errorf("the reason is %s, want %s", info.Reason, test.reason)
		}
		told, logged := strings.Contains(err.Error(), "detail"), strings.Contains(r.logged(), "detail")
		if told != test.forCaller || logged == test.forCaller {
			t.Errorf("the caller got %q, and the log:\n%s", err, r.logged())
		}
	}
}

func TestConcurrentCallsAreLimited(t *testing.T) {
	t.Setenv("CONJECTURE_MAX_STREAMS", "1")
	r := start(t)
	service := r.dial(t).DFA()
	open, err := service.Learn(t.Context(), nil, client.DFAOptions{})
	check(t, err)
	_, err = service.Infer(t.Context(), nil, nil)
	if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "--max-streams") {
		t.Errorf("a call too many: %v", err)
	}
	wantHealthy(t, r.bare(t, nil))
	_, err = open.Close()
	check(t, err)
	_, err = service.Infer(t.Context(), nil, nil)
	check(t, err)
}

func TestShutdownEndsOpenStreams(t *testing.T) {
	r := start(t)
	open, err := r.dial(t).DFA().Learn(t.Context(), nil, client.DFAOptions{})
	check(t, err)
	check(t, r.stop())
	_, err = open.Close()
	if status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "shutting down") {
		t.Errorf("the stream ended with %v", err)
	}
}

func TestMetricsCountCalls(t *testing.T) {
	r := start(t, "--metrics-listen", "127.0.0.1:0")
	_, err := r.dial(t).DFA().Infer(t.Context(), nil, nil)
	check(t, err)
	response, err := http.Get(r.field("url"))
	check(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	check(t, err)
	want := `grpc_server_handled_total{grpc_code="OK",grpc_method="Infer",grpc_service="conjecture.dfa.v1.DfaService",grpc_type="unary"} 1`
	if !strings.Contains(string(page), want) {
		t.Errorf("no %s in:\n%s", want, page)
	}
}
