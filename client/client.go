// Package client calls Conjecture's services from Go. Its streams batch
// examples, read the server's answers concurrently, and resume a study after a
// lost connection, so that a program only adds examples and takes conjectures.
package client

import (
	"crypto/tls"
	"fmt"
	"math"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// Client is a connection to a server. It is safe for concurrent use.
type Client struct {
	conn  grpc.ClientConnInterface
	close func() error
}

// New returns a client on a connection that the caller made, and closes.
func New(conn grpc.ClientConnInterface) *Client {
	return &Client{conn: conn, close: func() error { return nil }}
}

// An Option changes how Dial connects.
type Option func(*dialer)

type dialer struct {
	tls      *tls.Config
	token    string
	insecure bool
	extra    []grpc.DialOption
}

// WithTLS connects over TLS. Certificates in config make it mutual.
func WithTLS(config *tls.Config) Option { return func(d *dialer) { d.tls = config } }

// WithToken sends a bearer token with each call.
func WithToken(token string) Option { return func(d *dialer) { d.token = token } }

// WithInsecure lets WithToken's token leave this machine without TLS.
func WithInsecure() Option { return func(d *dialer) { d.insecure = true } }

// WithDialOptions passes options to gRPC, after Dial's own.
func WithDialOptions(options ...grpc.DialOption) Option {
	return func(d *dialer) { d.extra = append(d.extra, options...) }
}

// Dial returns a client for the server at target, such as "localhost:7350" or
// "unix:PATH". It connects at the first call. It sends no token but that of
// WithToken; the user's own server on loopback needs none.
func Dial(target string, options ...Option) (*Client, error) {
	var d dialer
	for _, option := range options {
		option(&d)
	}
	transport := insecure.NewCredentials()
	if d.tls != nil {
		transport = credentials.NewTLS(d.tls)
	}
	address, route, err := d.route(target)
	if err != nil {
		return nil, err
	}
	retry := backoff.DefaultConfig
	retry.BaseDelay = 50 * time.Millisecond
	retry.MaxDelay = 2 * time.Second
	conn, err := grpc.NewClient(address, slices.Concat([]grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(bearer(d.token)),
		grpc.WithDisableServiceConfig(), // spares a DNS query
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: 10 * time.Second}),
		// Pings find a frozen server. 10 s is the shortest interval that gRPC allows.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		// Fixed windows spare the ping that otherwise follows each lock-step message.
		grpc.WithStaticStreamWindowSize(2 << 20),
		grpc.WithStaticConnWindowSize(16 << 20),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	}, route, d.extra)...)
	if err != nil {
		return nil, fmt.Errorf("server %q: %w", target, err)
	}
	return &Client{conn: conn, close: conn.Close}, nil
}

// Close ends the connection that Dial made, and all calls on it.
func (c *Client) Close() error { return c.close() }
