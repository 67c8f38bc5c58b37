//go:build faults && linux

package postgrestest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// With two connections to the database for all replicas, no session keeps its own.
const pgbouncerConfig = `[databases]
* = host=%s port=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
max_client_conn = 1000
server_login_retry = 1
`

// Pooled returns the URL of a database behind a pooler in transaction mode.
func Pooled(t testing.TB, store string) string {
	database, err := url.Parse(store)
	must(t, err)
	port := FreePort(t)
	config := fmt.Sprintf(pgbouncerConfig, database.Hostname(), database.Port(), database.User.Username(), port)
	database.Host = fmt.Sprint("127.0.0.1:", port)
	var args []string
	if os.Getuid() == 0 { // which pgbouncer refuses
		args = []string{"-u", "nobody"}
	}
	StartProxy(t, database.Host, config, "pgbouncer", args...)
	return database.String()
}

// StartProxy runs one of Debian's programs, which lie in /usr/sbin, until the
// test ends. The path of its configuration follows the arguments.
func StartProxy(t testing.TB, address, config, name string, args ...string) {
	path, err := exec.LookPath(name)
	if err != nil {
		path = filepath.Join("/usr/sbin", name)
	}
	folder, err := os.MkdirTemp("", "conjecture-"+name)
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	must(t, os.Chmod(folder, 0o755))
	file := filepath.Join(folder, "config")
	must(t, os.WriteFile(file, []byte(config), 0o644))
	cmd := exec.Command(path, append(args, file)...)
	cmd.Dir = folder
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatalf("these tests need %s: %v", name, err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	AwaitListener(t, address)
}

// AwaitListener returns when something listens at an address.
func AwaitListener(t testing.TB, address string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("nothing listens: %v", err)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
