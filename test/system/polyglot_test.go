//go:build system

package system

import (
	"regexp"
	"strings"
	"testing"
)

func wantMatch(t *testing.T, output, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(output) {
		t.Errorf("got\n%s\nwant\n%s", output, pattern)
	}
}

// The client keeps gRPC's default limit of 4 MiB, which its large model passes.
func TestNode(t *testing.T) {
	both := " --dfa " + serve(t, "conjecture-dfa") + " --pattern " + serve(t, "conjecture-pattern")
	shell(t, root, "make node")
	wantMatch(t, shell(t, root, "node examples/node/build/main.js --products 100000"+both),
		`^automaton: \d states, 100001 symbols\npattern: 2500 order <.> opened\npattern: 2500 order <.> paid with <.> points\n$`)
}

func TestTheDocumentedGrpcurlLines(t *testing.T) {
	address := serve(t, "conjecture", "serve")
	var output string
	for _, line := range regexp.MustCompile(`(?m)^grpcurl (.*\\\n)*.*`).FindAllString(read(t, "docs/clients.md"), -1) {
		output += shell(t, root, strings.ReplaceAll(line, "localhost:7350", address))
	}
	wantMatch(t, output, `"states": 2`)
	wantMatch(t, output, `"text": "job (<|\\u003c)`)
}
