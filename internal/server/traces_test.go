package server_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

type spanCollector struct {
	collector.UnimplementedTraceServiceServer
	exports chan string
}

func (c spanCollector) Export(_ context.Context, request *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	c.exports <- request.String()
	return new(collector.ExportTraceServiceResponse), nil
}

// collect starts a collector, and returns its HOST:PORT and what it is sent.
func collect(t *testing.T) (string, chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	spans, mock := spanCollector{exports: make(chan string, 8)}, grpc.NewServer()
	collector.RegisterTraceServiceServer(mock, spans)
	go func() { _ = mock.Serve(listener) }()
	t.Cleanup(mock.Stop)
	return listener.Addr().String(), spans.exports
}

// exported runs a server for one call that fails, and returns what a collector then has.
func exported(t *testing.T, exports chan string, args ...string) string {
	r, err := launch(t, failWith(func() error { return fault.New(fault.DataLoss, "LOST", "detail") }), args...)
	check(t, err)
	_, err = r.dial(t).DFA().Infer(t.Context(), nil, nil)
	wantCode(t, "Infer", err, codes.DataLoss)
	check(t, r.stop())
	if len(exports) == 0 {
		return ""
	}
	return <-exports
}

func TestTracesNameCallsAndQuoteNoError(t *testing.T) {
	address, exports := collect(t)
	for _, endpoint := range []string{"http://" + address, address, strings.Replace(address, "127.0.0.1", "localhost", 1)} {
		export := exported(t, exports, "--otlp-endpoint", endpoint)
		if !strings.Contains(export, "DfaService/Infer") || !strings.Contains(export, "STATUS_CODE_ERROR") || strings.Contains(export, "detail") {
			t.Errorf("the collector at %s got %q", endpoint, export)
		}
	}
}

func TestTracesFollowTheEnvironment(t *testing.T) {
	address, exports := collect(t)
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if request.URL.Path == "/v1/traces" {
			exports <- string(body)
		}
	}))
	defer web.Close()
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT="
	for environment, want := range map[string]bool{
		endpoint + "http://" + address:                                    true,
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://" + address:            true,
		endpoint + web.URL + " OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf": true,
		endpoint + "http://" + address + " OTEL_TRACES_EXPORTER=none":     false,
		"CONJECTURE_OTLP_ENDPOINT=" + address + " OTEL_SDK_DISABLED=TRUE": false,
	} {
		t.Run("", func(t *testing.T) {
			for setting := range strings.FieldsSeq(environment) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			if export := exported(t, exports); strings.Contains(export, "DfaService/Infer") != want {
				t.Errorf("with %s the collector got %q", environment, export)
			}
		})
	}
}
