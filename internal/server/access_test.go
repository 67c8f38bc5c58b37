package server_test

import (
	"crypto/tls"
	"os"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/secret"
	"github.com/conjecture-lab/conjecture/services/dfa"
)

// bare connects with no token and no certificate of its own.
func (r *running) bare(t *testing.T, config *tls.Config) *grpc.ClientConn {
	transport := insecure.NewCredentials()
	if config != nil {
		transport = credentials.NewTLS(config)
	}
	conn, err := grpc.NewClient(r.address, grpc.WithTransportCredentials(transport))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func wantHealthy(t *testing.T, conn *grpc.ClientConn) {
	t.Helper()
	for _, service := range []string{"", "conjecture.dfa.v1.DfaService"} {
		health, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: service})
		if health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
			t.Errorf("health of %q: %v, %v", service, health, err)
		}
	}
}

// wantAccess tries each kind of call: those without a study, and those with one.
func wantAccess(t *testing.T, c *client.Client, plain, studies codes.Code) {
	t.Helper()
	learn := func(study string) error {
		stream, err := c.DFA().Learn(t.Context(), nil, client.DFAOptions{Study: study})
		if err == nil {
			_, err = stream.Close()
		}
		return err
	}
	_, err := c.DFA().Infer(t.Context(), nil, nil)
	wantCode(t, "Infer", err, plain)
	wantCode(t, "Learn", learn(""), plain)
	wantCode(t, "Learn with a study", learn("s"), studies)
	_, err = c.Study(t.Context(), "s")
	wantCode(t, "GetStudy", err, studies)
	for _, err = range c.ExportStudy(t.Context(), "s", true) {
	}
	wantCode(t, "ExportStudy", err, studies)
}

func listServices(t *testing.T, conn *grpc.ClientConn) (string, error) {
	call, err := grpc_reflection_v1.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
	check(t, err)
	_ = call.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}})
	response, err := call.Recv()
	return response.String(), err
}

func TestByDefaultOnlyStudiesNeedTheUsersToken(t *testing.T) {
	r := start(t)
	stranger := r.bare(t, nil)
	wantHealthy(t, stranger)
	if list, err := listServices(t, stranger); !strings.Contains(list, "conjecture.dfa.v1.DfaService") {
		t.Errorf("reflection lists %s, %v", list, err)
	}
	wantAccess(t, r.dial(t), codes.OK, codes.OK)
	wantAccess(t, client.New(stranger), codes.OK, codes.Unauthenticated)
	wantAccess(t, r.dial(t, client.WithToken("guess")), codes.OK, codes.Unauthenticated)

	path, err := client.TokenFile()
	check(t, err)
	token, err := secret.Token(path)
	check(t, err)
	wantAccess(t, r.dial(t, client.WithToken(token)), codes.OK, codes.OK)
	info, err := os.Stat(path)
	check(t, err)
	if runtime.GOOS == "windows" {
		return
	}
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the token's mode is %v", info.Mode())
	}
	check(t, os.Chmod(path, 0o644))
	if _, err := secret.OwnToken(path); err == nil {
		t.Error("a token that others can read is still used")
	}
}

func TestAGivenTokenGuardsAllButHealth(t *testing.T) {
	r := start(t, "--token-file", writeFile(t, []byte("open-sesame\r\n")))
	stranger := r.bare(t, nil)
	wantHealthy(t, stranger)
	_, err := listServices(t, stranger)
	wantCode(t, "reflection", err, codes.Unauthenticated)
	wantAccess(t, client.New(stranger), codes.Unauthenticated, codes.Unauthenticated)
	wantAccess(t, r.dial(t, client.WithToken("open-barley")), codes.Unauthenticated, codes.Unauthenticated)
	wantAccess(t, r.dial(t, client.WithToken("open-sesame")), codes.OK, codes.OK)
	if strings.Contains(r.logged(), "open-") {
		t.Errorf("a token is in the log:\n%s", r.logged())
	}
}

func TestMutualTLSGuardsAllButHealth(t *testing.T) {
	serverCert, serverKey := selfSigned(t)
	clientCert, clientKey := selfSigned(t)
	r := start(t, "--tls-cert", serverCert, "--tls-key", serverKey, "--tls-client-ca", clientCert)
	as := func(cert, key string) *tls.Config {
		config, err := secret.TLS(cert, key, serverCert)
		check(t, err)
		return config
	}
	wantHealthy(t, r.bare(t, as("", "")))
	wantAccess(t, r.dial(t, client.WithTLS(as("", ""))), codes.Unauthenticated, codes.Unauthenticated)
	wantAccess(t, r.dial(t, client.WithTLS(as(clientCert, clientKey))), codes.OK, codes.OK)
	for name, c := range map[string]*client.Client{"no TLS": r.dial(t), "another authority": r.dial(t, client.WithTLS(as(selfSigned(t))))} {
		_, err := c.DFA().Infer(t.Context(), nil, nil)
		wantCode(t, name, err, codes.Unavailable)
	}
}

// Each of these fails before anything listens.
func TestBadFlagsAreRefused(t *testing.T) {
	cert, key := selfSigned(t)
	token := writeFile(t, []byte("t"))
	for want, cases := range map[string][][]string{
		"beyond loopback": {
			{"--listen", ":0"},
			{"--listen", "0.0.0.0:0", "--token-file", token},
			{"--listen", "[::]:0", "--tls-cert", cert, "--tls-key", key},
			{"--metrics-listen", ":0"},
		},
		"missing port":      {{"--listen", "localhost"}},
		"go together":       {{"--tls-cert", cert}},
		"needs --tls-cert":  {{"--tls-client-ca", cert}},
		"one word":          {{"--token-file", writeFile(t, nil)}},
		"at least 64 MiB":   {{"--max-memory", "4096"}},
		"path of a socket":  {{"--listen", "unix:"}},
		"is not a socket":   {{"--listen", "unix:" + token}},
		"must be HOST:PORT": {{"--otlp-endpoint", "grpc://localhost:4317"}},
		"at least 1":        {{"--max-streams", "0"}},
	} {
		for _, args := range cases {
			if _, err := launch(t, dfa.Register, args...); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%v: got %v, want %q", args, err, want)
			}
		}
	}
}
