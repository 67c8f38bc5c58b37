// Package socket makes and reaches Unix sockets that only their owner can use.
package socket

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ErrInUse says that a server listens on a socket.
var ErrInUse = errors.New("address already in use")

// longestPath fits a socket's address on every system.
const longestPath = 103

// Path returns the PATH of an address of the form unix:PATH or unix://PATH.
func Path(address string) (path string, ok bool) {
	path, ok = strings.CutPrefix(address, "unix:")
	return strings.TrimPrefix(path, "//"), ok
}

// Beside returns the socket that a user's server opens beside a TCP address. The
// name depends on the machine too, since machines may share the data folder.
func Beside(dataDir string, address netip.AddrPort) string {
	machine, _ := os.Hostname() // without a name, the address must do
	ip := address.Addr().Unmap().String()
	if address.Addr().Unmap().IsUnspecified() || !address.Addr().IsValid() {
		ip = "any"
	}
	hash := sha256.Sum256([]byte(machine + " " + ip))
	return filepath.Join(dataDir, fmt.Sprintf("%d-%x.sock", address.Port(), hash[:4]))
}

// Dial connects to the socket at a path.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	name, done, err := shorten(path)
	if err != nil {
		return nil, err
	}
	defer done()
	return new(net.Dialer).DialContext(ctx, "unix", name)
}

// Listen makes a socket at a path, in place of one that a dead server has left.
// Closing the listener removes it.
func Listen(ctx context.Context, path string) (net.Listener, error) {
	if err := removeStale(ctx, path); err != nil {
		return nil, err
	}
	name, done, err := shorten(path)
	if err != nil {
		return nil, err
	}
	defer done()
	defer keepNewFilesPrivate()()
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: name, Net: "unix"})
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false) // the short name is not valid for so long
	return listener{l, path}, nil
}

type listener struct {
	net.Listener
	path string
}

// Close removes the file first, so that it cannot remove that of a successor.
func (l listener) Close() error {
	return errors.Join(os.Remove(l.path), l.Listener.Close())
}

func removeStale(ctx context.Context, path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Type() != fs.ModeSocket:
		return fmt.Errorf("%s exists, and is not a socket", path)
	}
	conn, err := Dial(ctx, path)
	if err == nil {
		conn.Close()
		return fmt.Errorf("%s: %w", path, ErrInUse)
	}
	if !errors.Is(err, errRefused) {
		return err
	}
	return os.Remove(path)
}

// shorten returns a name for a path that fits a socket's address, and is valid
// until done is called. Linux can name a folder by an open file.
func shorten(path string) (name string, done func(), err error) {
	if strings.HasPrefix(path, "@") { // which would name an abstract socket, open to all users
		path = "./" + path
	}
	if len(path) <= longestPath {
		return path, func() {}, nil
	}
	if runtime.GOOS != "linux" {
		return "", nil, fmt.Errorf("%s is too long for a socket: the limit is %d bytes", path, longestPath)
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(path)), func() { folder.Close() }, nil
}
