package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"
)

// serveMetrics serves Prometheus metrics at /metrics, and returns the layer that counts calls.
func serveMetrics(address string, logger *slog.Logger) (counter *layer, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("--metrics-listen: %w", err)
	}
	calls := grpcprom.NewServerMetrics(grpcprom.WithServerHandlingTimeHistogram())
	registry := prometheus.NewRegistry()
	registry.MustRegister(calls, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	web := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("metrics stopped", "error", err)
		}
	}()
	logger.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return &layer{calls.UnaryServerInterceptor(), calls.StreamServerInterceptor()}, func() { web.Close() }, nil
}

// exportTraces sends a span for each call to an OTLP collector over gRPC.
func exportTraces(ctx context.Context, url, name string, logger *slog.Logger) (option grpc.ServerOption, stop func(), err error) {
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(url))
	if err != nil {
		return nil, nil, fmt.Errorf("--otlp-endpoint: %w", err)
	}
	identity, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", name)), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("traces: %w", err)
	}
	provider := trace.NewTracerProvider(trace.WithBatcher(discreetExporter{exporter}), trace.WithResource(identity))
	option = grpc.StatsHandler(otelgrpc.NewServerHandler(
		otelgrpc.WithTracerProvider(provider),
		otelgrpc.WithPropagators(propagation.TraceContext{}),
		otelgrpc.WithFilter(filters.Not(filters.HealthCheck())),
	))
	return option, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			logger.Warn("traces were lost", "error", err)
		}
	}, nil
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
