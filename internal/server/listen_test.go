package server_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/services/dfa"
)

func TestASocketIsItsOwnersAlone(t *testing.T) {
	folder := t.TempDir()
	if runtime.GOOS == "linux" { // where a path may be longer than a socket's address
		folder = filepath.Join(folder, strings.Repeat("long", 30))
		check(t, os.Mkdir(folder, 0o777))
	}
	path := filepath.Join(folder, "s")
	r := start(t, "--listen", "unix:"+path)
	wantAccess(t, r.dial(t), codes.OK, codes.OK)
	info, err := os.Stat(path)
	check(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the socket's mode is %v", info.Mode())
	}
	if _, err := launch(t, dfa.Register, "--listen", "unix:"+path); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second server: %v", err)
	}
	check(t, r.stop())
	if _, err := os.Stat(path); !os.IsNotExist(err) {
		t.Errorf("after the server has stopped, its socket gives %v", err)
	}
}

func TestADeadServersSocketIsReplacedAndAGivenTokenGuardsIt(t *testing.T) {
	t.Chdir(t.TempDir())
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: "s"})
	check(t, err)
	dead.SetUnlinkOnClose(false)
	check(t, dead.Close())
	r := start(t, "--listen", "unix:s", "--token-file", writeFile(t, []byte("word")))
	wantAccess(t, r.dial(t), codes.Unauthenticated, codes.Unauthenticated)
	wantAccess(t, r.dial(t, client.WithToken("word")), codes.OK, codes.OK)
}

func TestWhoeverHoldsThePortLaterGetsNoToken(t *testing.T) {
	r := start(t)
	own := &running{address: strings.Replace(r.address, "127.0.0.1", "LocalHost", 1)}
	wantAccess(t, own.dial(t), codes.OK, codes.OK)
	check(t, r.stop())

	listener, err := net.Listen("tcp", r.address)
	check(t, err)
	other := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, call grpc.ServerStream) error {
		return status.Errorf(codes.Aborted, "tokens: %q", metadata.ValueFromIncomingContext(call.Context(), "authorization"))
	}))
	go func() { _ = other.Serve(listener) }()
	defer other.Stop()
	if _, err := r.dial(t).Study(t.Context(), "s"); status.Convert(err).Message() != "tokens: []" {
		t.Errorf("the other server says: %v", err)
	}
}

func TestAPrivateServerEndsWithItsInput(t *testing.T) {
	t.Chdir(t.TempDir())
	input, parent := io.Pipe()
	announced, output := io.Pipe()
	cmd := server.Command("test", "", "", dfa.Register)
	cmd.SetArgs([]string{"--private", "--listen", "unix:s", "--store", "studies.db", "--log-level", "error"})
	cmd.SetIn(input)
	cmd.SetOut(output)
	done := make(chan error, 1)
	go func() {
		defer output.Close()
		done <- cmd.ExecuteContext(context.Background())
	}()
	address, err := bufio.NewReader(announced).ReadString('\n')
	check(t, err)
	c := (&running{address: strings.TrimSpace(address)}).dial(t)
	_, err = c.DFA().Infer(t.Context(), nil, nil)
	check(t, err)
	if _, err := os.Stat("studies.db"); !os.IsNotExist(err) {
		t.Errorf("before any study is used, the store gives %v", err)
	}
	wantAccess(t, c, codes.OK, codes.OK)
	check(t, parent.Close())
	check(t, <-done)
}

// gRPC would wait two minutes for the connection's handshake.
func TestASilentConnectionDoesNotHoldUpShutdown(t *testing.T) {
	r := start(t)
	silent, err := net.Dial("tcp", r.address)
	check(t, err)
	defer silent.Close()
	_, err = silent.Read(make([]byte, 1)) // the server has begun its half of the handshake
	check(t, err)
	began := time.Now()
	check(t, r.stop())
	if took := time.Since(began); took > time.Minute {
		t.Errorf("shutting down took %v", took)
	}
}
