package server_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/services/dfa"
)

// running is a server command in this process, on a free loopback port.
type running struct {
	address string
	stop    func() error

	mu        sync.Mutex
	log       bytes.Buffer
	listening chan struct{}
}

func (r *running) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if bytes.Contains(line, []byte(`"msg":"listening"`)) {
		close(r.listening)
	}
	return r.log.Write(line)
}

func (r *running) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// field returns the first value that was logged under a key.
func (r *running) field(key string) string {
	for line := range strings.Lines(r.logged()) {
		var entry map[string]any
		if json.Unmarshal([]byte(line), &entry) == nil && entry[key] != nil {
			return entry[key].(string)
		}
	}
	return ""
}

func launch(t *testing.T, service server.Service, args ...string) (*running, error) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	r := &running{listening: make(chan struct{})}
	cmd := server.Command("test", "", "127.0.0.1:0", service)
	cmd.SetArgs(append(args, "--json"))
	cmd.SetErr(r)
	cmd.SilenceUsage = true
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- cmd.ExecuteContext(ctx) }()
	select {
	case err := <-done:
		cancel()
		return nil, err
	case <-r.listening:
	}
	r.address = r.field("address")
	r.stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { check(t, r.stop()) })
	return r, nil
}

func start(t *testing.T, args ...string) *running {
	t.Helper()
	r, err := launch(t, dfa.Register, args...)
	check(t, err)
	return r
}

func (r *running) dial(t *testing.T, options ...client.Option) *client.Client {
	t.Helper()
	c, err := client.Dial(r.address, options...)
	check(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, what string, err error, code codes.Code) {
	t.Helper()
	if status.Code(err) != code {
		t.Errorf("%s: got %v, want %v", what, err, code)
	}
}

func writeFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

// selfSigned returns the files of a certificate for 127.0.0.1 that is its own authority.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	template.IPAddresses = append(template.IPAddresses, []byte{127, 0, 0, 1})
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	return writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}
