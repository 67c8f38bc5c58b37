package client

import (
	"crypto/tls"
	"testing"
)

// The test asks only how a target would be reached. It connects to nothing.
func TestTokensGoOnlyWhereTheyAreSafe(t *testing.T) {
	for _, test := range []struct {
		target string
		dialer dialer
		want   string
	}{
		{"localhost:1", dialer{}, "directly"},
		{"LocalHost:1", dialer{token: "given"}, "directly"},
		{"127.0.0.9:1", dialer{}, "directly"},
		{"dns:///[::1]:1", dialer{}, "directly"},
		{"unix:socket", dialer{token: "given"}, "directly"},
		{"lab.example:1", dialer{}, "as gRPC likes"},
		{"localhost.example:1", dialer{}, "as gRPC likes"},
		{"dns://localhost/lab.example:1", dialer{token: "given"}, "refused"},
		{"lab.example:1", dialer{token: "given"}, "refused"},
		{"lab.example:1", dialer{token: "given", tls: new(tls.Config)}, "as gRPC likes"},
		{"lab.example:1", dialer{token: "given", insecure: true}, "as gRPC likes"},
	} {
		_, ownDialer, err := test.dialer.route(test.target)
		got := "as gRPC likes"
		if err != nil {
			got = "refused"
		} else if ownDialer != nil {
			got = "directly"
		}
		if got != test.want {
			t.Errorf("%s with %+v: %q, want %q", test.target, test.dialer, got, test.want)
		}
	}
}
