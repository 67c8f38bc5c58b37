package client

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"testing"
)

// The test asks only what would be sent. It connects to nothing.
func TestTokensGoOnlyWhereTheyAreSafe(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	path, _ := TokenFile()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("own\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		target string
		dialer dialer
		want   string
	}{
		{"localhost:1", dialer{}, "own"},
		{"127.0.0.9:1", dialer{}, "own"},
		{"dns:///[::1]:1", dialer{}, "own"},
		{"localhost:1", dialer{token: "given"}, "given"},
		{"lab.example:1", dialer{}, ""},
		{"lab.example:1", dialer{tls: new(tls.Config), insecure: true}, ""},
		{"localhost.example:1", dialer{}, ""},
		{"dns://localhost/lab.example:1", dialer{}, ""},
		{"lab.example:1", dialer{token: "given"}, "refused"},
		{"lab.example:1", dialer{token: "given", tls: new(tls.Config)}, "given"},
		{"lab.example:1", dialer{token: "given", insecure: true}, "given"},
	} {
		got := "refused"
		if token, err := test.dialer.credentials(test.target); err == nil {
			got = token()
		}
		if got != test.want {
			t.Errorf("%s with %+v: %q, want %q", test.target, test.dialer, got, test.want)
		}
	}
}
