//go:build faults && linux

package faults

import (
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/store/postgrestest"
)

var (
	rounds = flag.Int("rounds", 4, "rounds of each fault")
	seed   = flag.Uint64("seed", 1, "the seed of the examples and of the faults' moments")

	memoryCap = flag.Int64("cap", 600, "the kernel's cap on the memory of an overloaded server, in MiB")

	program string // the command line, freshly built
)

const token = "the-token-of-the-fault-tests"

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "conjecture-faults-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	program = filepath.Join(folder, "conjecture")
	if out, err := exec.Command("go", "build", "-o", program, "../../cmd/conjecture").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(args ...string) *exec.Cmd { return wrapped(nil, args...) }

// wrapped runs the program through a command that executes its further arguments.
func wrapped(wrapper []string, args ...string) *exec.Cmd {
	all := slices.Concat(wrapper, []string{program}, args)
	cmd := exec.Command(all[0], all[1:]...)
	cmd.Env = append(os.Environ(), "CONJECTURE_TOKEN="+token)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func newSQLite(t *testing.T) string { return filepath.Join(t.TempDir(), "studies.db") }

func dial(t *testing.T, address string) *client.Client {
	c, err := client.Dial(address, client.WithToken(token))
	check(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

// replica is a server's process, which keeps its address when it is started again.
type replica struct {
	address, store string
	wrapper        []string
	process        *exec.Cmd
}

func newReplica(t *testing.T, store string, wrapper ...string) *replica {
	r := &replica{address: fmt.Sprint("127.0.0.1:", postgrestest.FreePort(t)), store: store, wrapper: wrapper}
	t.Cleanup(func() { r.stop(syscall.SIGKILL) })
	r.start(t)
	return r
}

// newCappedServer returns a server whose allocations the kernel refuses beyond a cap,
// and whose --max-memory is two thirds of that.
func newCappedServer(t *testing.T) *replica {
	return newReplica(t, newSQLite(t), "env", fmt.Sprint("CONJECTURE_MAX_MEMORY=", *memoryCap<<20/3*2),
		"prlimit", fmt.Sprint("--data=", *memoryCap<<20))
}

func (r *replica) start(t *testing.T) {
	r.process = wrapped(r.wrapper, "serve", "--listen", r.address, "--store", r.store, "--log-level", "error")
	r.process.Stderr = os.Stderr
	check(t, r.process.Start())
	postgrestest.AwaitListener(t, r.address)
}

func (r *replica) signal(signal syscall.Signal) { _ = r.process.Process.Signal(signal) }

func (r *replica) stop(signal syscall.Signal) {
	r.signal(signal)
	_ = r.process.Wait()
}

// balancer passes connections on to one backend, as a load balancer would.
type balancer struct {
	address string

	mu               sync.Mutex
	backend          string
	clients, servers []net.Conn
}

func newBalancer(t *testing.T, backend string) *balancer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	b := &balancer{address: listener.Addr().String(), backend: backend}
	t.Cleanup(func() {
		listener.Close()
		b.cut()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			b.connect(conn)
		}
	}()
	return b
}

func (b *balancer) connect(conn net.Conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	server, err := net.Dial("tcp", b.backend)
	if err != nil {
		conn.Close()
		return
	}
	b.clients, b.servers = append(b.clients, conn), append(b.servers, server)
	go func() {
		if _, err := io.Copy(server, conn); err == nil {
			server.Close() // the client has hung up by itself
		}
	}()
	go func() {
		_, _ = io.Copy(conn, server)
		conn.Close()
	}()
}

// route sends new connections to another backend.
func (b *balancer) route(backend string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.backend = backend
}

// strand drops the clients, and leaves the servers to believe that they are still there.
func (b *balancer) strand() { b.closeAll(&b.clients) }

func (b *balancer) cut() {
	b.closeAll(&b.clients)
	b.closeAll(&b.servers)
}

func (b *balancer) closeAll(conns *[]net.Conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, conn := range *conns {
		conn.Close()
	}
	*conns = nil
}
