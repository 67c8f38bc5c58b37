//go:build faults && linux

// Package postgrestest runs a private PostgreSQL server for tests.
package postgrestest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Server listens on loopback, and ends with its test.
type Server struct {
	t         testing.TB
	bin, data string
	port      int
	as        *syscall.Credential // nil unless the test runs as root, which PostgreSQL refuses
	process   *exec.Cmd
	databases atomic.Int32
}

// Start makes and starts a server. Without PostgreSQL's programs the test fails.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: programs(t), port: FreePort(t)}
	var err error
	s.data, err = os.MkdirTemp("", "conjecture-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Crash()
		os.RemoveAll(s.data)
	})
	if os.Getuid() == 0 {
		s.as = nobody(t)
		if err := os.Chown(s.data, int(s.as.Uid), int(s.as.Gid)); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := s.command("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	// Unlike an option of the command, this setting can be changed by a reload.
	if err := os.WriteFile(filepath.Join(s.data, "postgresql.auto.conf"), []byte("synchronous_commit = off\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Resume()
	return s
}

// programs finds the folder of PostgreSQL's server programs, which Debian keeps off the PATH.
func programs(t testing.TB) string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(paths) == 0 {
		t.Fatal("these tests need PostgreSQL: install it, or put initdb on the PATH")
	}
	return filepath.Dir(paths[len(paths)-1])
}

func nobody(t testing.TB) *syscall.Credential {
	account, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append(args, "-D", s.data)...)
	cmd.Dir = s.data
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.as, Pdeathsig: syscall.SIGQUIT}
	return cmd
}

// Resume starts the server, and waits until it has recovered. It confirms
// commits before it has written them, unless a client knows better. What it has
// written outlasts a crash of its processes without fsync, which slows recovery.
func (s *Server) Resume() {
	s.process = s.command("postgres", "-p", strconv.Itoa(s.port), "-c", "listen_addresses=127.0.0.1",
		"-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "shared_buffers=32MB")
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := Exec(s.url("postgres"), "SELECT 1"); err == nil {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("PostgreSQL does not start: %v", err)
		}
	}
}

// Crash stops the server at once, with no checkpoint, so that it must recover from its log.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT)
		_ = s.process.Wait()
		s.process = nil
	}
}

// NewDatabase returns the URL of an empty database.
func (s *Server) NewDatabase(t testing.TB) string {
	name := fmt.Sprint("test", s.databases.Add(1))
	if err := Exec(s.url("postgres"), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return s.url(name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://test@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

// Exec runs SQL in the database at a URL.
func Exec(url, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}
