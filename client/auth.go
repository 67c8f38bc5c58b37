package client

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/internal/socket"
)

// DataDir returns the folder of this user's default store, token and sockets.
func DataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "conjecture"), nil
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		dir, err := os.UserConfigDir()
		return filepath.Join(dir, "conjecture"), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "conjecture"), err
}

// TokenFile returns where a server of this user keeps the token that it made,
// for clients that cannot use its socket.
func TokenFile() (string, error) {
	dir, err := DataDir()
	return filepath.Join(dir, "token"), err
}

// IsLoopback reports whether a HOST:PORT address names this machine's loopback interface.
func IsLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// route returns the target to give to gRPC, and the options that reach it. What
// is on this machine is never reached through a proxy.
func (d *dialer) route(target string) (string, []grpc.DialOption, error) {
	address := strings.TrimPrefix(strings.TrimPrefix(target, "dns:///"), "passthrough:///")
	var dial func(context.Context, string) (net.Conn, error)
	path, unix := socket.Path(target)
	switch {
	case unix:
		address = "localhost"
		dial = func(ctx context.Context, _ string) (net.Conn, error) { return socket.Dial(ctx, path) }
	case IsLoopback(address) && d.token == "":
		dial = dialOwn
	case IsLoopback(address):
		dial = dialTCP
	case d.token != "" && d.tls == nil && !d.insecure:
		return "", nil, fmt.Errorf("server %q is not on loopback: its token would travel in clear text without TLS", target)
	default:
		return target, nil, nil
	}
	return "passthrough:///" + strings.ToLower(address), []grpc.DialOption{grpc.WithContextDialer(dial)}, nil
}

func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// dialOwn reaches this user's server at a loopback address through the socket that
// it keeps in the data folder, where no other user can listen, and where studies
// need no token. Any other server is reached over TCP.
func dialOwn(ctx context.Context, address string) (net.Conn, error) {
	if own := dialBeside(ctx, address); own != nil {
		return own, nil
	}
	conn, err := dialTCP(ctx, address)
	if err != nil {
		return nil, err
	}
	if own := dialBeside(ctx, address); own != nil { // the server has started meanwhile
		conn.Close()
		return own, nil
	}
	return conn, nil
}

// dialBeside connects to the socket beside a loopback address, or returns nil.
func dialBeside(ctx context.Context, address string) net.Conn {
	folder, folderErr := DataDir()
	host, service, _ := net.SplitHostPort(address)
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil || folderErr != nil {
		return nil
	}
	hosts := []string{host, "::"}
	if host == "localhost" {
		hosts = []string{"127.0.0.1", "::1", "::"}
	}
	for _, host := range hosts {
		path := socket.Beside(folder, netip.AddrPortFrom(netip.MustParseAddr(host), uint16(port)))
		if conn, err := socket.Dial(ctx, path); err == nil {
			return conn
		}
	}
	return nil
}

// bearer is the token of each call.
type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if b == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
