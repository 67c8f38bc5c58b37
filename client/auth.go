package client

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// DataDir returns the folder of this user's default store and token.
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

// TokenFile returns where a server of this user keeps the token that it made.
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

// credentials decides which token target may see.
func (d *dialer) credentials(target string) (bearer, error) {
	local := IsLoopback(strings.TrimPrefix(strings.TrimPrefix(target, "dns:///"), "passthrough:///"))
	switch {
	case d.token == "" && local:
		return ownToken, nil
	case d.token != "" && !local && d.tls == nil && !d.insecure:
		return nil, fmt.Errorf("server %q is not on loopback: its token would travel in clear text without TLS", target)
	}
	return func() string { return d.token }, nil
}

// ownToken is read for each call, since the server may start after the client.
// Without it only studies are refused, by the server, which names the file.
func ownToken() string {
	path, err := TokenFile()
	if err != nil {
		return ""
	}
	token, _ := os.ReadFile(path)
	return strings.TrimSpace(string(token))
}

// bearer is the credentials of each call.
type bearer func() string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if token := b(); token != "" {
		return map[string]string{"authorization": "Bearer " + token}, nil
	}
	return nil, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
