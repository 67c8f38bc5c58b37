package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/socket"
)

// listeners are all that a server accepts connections from.
type listeners []net.Listener

func (all listeners) close() {
	for _, l := range all {
		l.Close()
	}
}

// listen opens an address, and returns it as clients would give it. With
// ownSocket, a TCP address gets a socket beside it in the data folder, by which
// this user's clients know that they have reached their own server.
func listen(ctx context.Context, address string, ownSocket bool) (listeners, string, error) {
	if path, ok := socket.Path(address); ok {
		l, err := socket.Listen(ctx, path)
		return listeners{l}, address, err
	}
	tcp, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, "", err
	}
	var all listeners
	openTCP := func() (net.Listener, error) {
		l, err := net.ListenTCP("tcp", tcp)
		if err == nil {
			tcp = l.Addr().(*net.TCPAddr)
		}
		return l, err
	}
	openOwn := func() (net.Listener, error) { return listenBeside(ctx, tcp) }

	// A client that finds the port open and no socket goes on as a stranger. So
	// the socket comes first, unless the port is not known yet.
	steps := []func() (net.Listener, error){openTCP}
	if ownSocket && tcp.Port == 0 {
		steps = append(steps, openOwn)
	} else if ownSocket {
		steps = []func() (net.Listener, error){openOwn, openTCP}
	}
	for _, open := range steps {
		l, err := open()
		if err != nil {
			all.close()
			return nil, "", err
		}
		all = append(all, l)
	}
	return all, tcp.String(), nil
}

func listenBeside(ctx context.Context, address *net.TCPAddr) (net.Listener, error) {
	folder, err := client.DataDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	l, err := socket.Listen(ctx, socket.Beside(folder, address.AddrPort()))
	if errors.Is(err, socket.ErrInUse) {
		return nil, fmt.Errorf("%s: %w", address, socket.ErrInUse)
	}
	if err != nil {
		return nil, fmt.Errorf("the socket beside %s (a server with --token-file needs none): %w", address, err)
	}
	return l, nil
}
