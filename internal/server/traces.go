package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/client"
)

// exportTraces returns the option that sends a span for each call to an OTLP
// collector, if the flag or the environment names one. Flush sends the last
// spans, and gives up stopGrace after ctx has ended.
func exportTraces(ctx context.Context, endpoint, name string, logger *slog.Logger) (option grpc.ServerOption, flush func(), err error) {
	if !tracesWanted(endpoint) {
		return grpc.EmptyServerOption{}, func() {}, nil
	}
	exporter, err := newExporter(ctx, endpoint)
	if err != nil {
		return nil, nil, fmt.Errorf("traces: %w", err)
	}
	identity, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", name)), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("traces: %w", err)
	}
	lost := func(err error) { logger.Warn("traces were lost", "error", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(lost))
	provider := trace.NewTracerProvider(trace.WithBatcher(discreetExporter{exporter}), trace.WithResource(identity))
	option = grpc.StatsHandler(otelgrpc.NewServerHandler(
		otelgrpc.WithTracerProvider(provider),
		otelgrpc.WithPropagators(propagation.TraceContext{}),
		otelgrpc.WithFilter(filters.Not(filters.HealthCheck())),
	))
	flushing, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, giveUp) })
	return option, func() {
		timer := time.AfterFunc(stopGrace, giveUp) // a server that fails stops before ctx ends
		defer timer.Stop()
		if err := provider.Shutdown(flushing); err != nil {
			lost(err)
		}
	}, nil
}

func tracesWanted(endpoint string) bool {
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	exporters := strings.ToLower(cmp.Or(os.Getenv("OTEL_TRACES_EXPORTER"), "otlp"))
	return endpoint != "" || otlpVariable("ENDPOINT") != "" && strings.Contains(exporters, "otlp")
}

// otlpVariable returns a setting for traces, or else that for all signals.
func otlpVariable(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// newExporter leaves all other settings to the exporters, which read the environment.
func newExporter(ctx context.Context, flag string) (trace.SpanExporter, error) {
	collector, err := collectorURL(cmp.Or(flag, otlpVariable("ENDPOINT")))
	if err != nil {
		return nil, err
	}
	switch protocol := cmp.Or(otlpVariable("PROTOCOL"), "grpc"); protocol {
	case "grpc":
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(collector.String()))
	case "http/protobuf":
		if flag != "" || os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" { // which alone names the whole path
			collector = collector.JoinPath("v1/traces")
		}
		return otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(collector.String()))
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q: choose grpc or http/protobuf", protocol)
	}
}

// collectorURL reads an endpoint. One without a scheme has TLS, unless it is on
// loopback or the environment says that it is insecure.
func collectorURL(endpoint string) (*url.URL, error) {
	switch {
	case strings.Contains(endpoint, "://"):
	case client.IsLoopback(endpoint) || strings.EqualFold(otlpVariable("INSECURE"), "true"):
		endpoint = "http://" + endpoint
	default:
		endpoint = "https://" + endpoint
	}
	collector, err := url.Parse(endpoint)
	if err != nil || collector.Host == "" || collector.Scheme != "http" && collector.Scheme != "https" {
		return nil, errors.New("--otlp-endpoint or OTEL_EXPORTER_OTLP_ENDPOINT must be HOST:PORT, or an http:// or https:// URL")
	}
	return collector, nil
}

// discreetExporter leaves out a failed span's message, which may quote an example.
type discreetExporter struct{ trace.SpanExporter }

func (e discreetExporter) ExportSpans(ctx context.Context, spans []trace.ReadOnlySpan) error {
	discreet := make([]trace.ReadOnlySpan, len(spans))
	for i, span := range spans {
		discreet[i] = span
		if span.Status().Code == codes.Error {
			discreet[i] = failedSpan{span}
		}
	}
	return e.SpanExporter.ExportSpans(ctx, discreet)
}

type failedSpan struct{ trace.ReadOnlySpan }

func (failedSpan) Status() trace.Status { return trace.Status{Code: codes.Error} }
