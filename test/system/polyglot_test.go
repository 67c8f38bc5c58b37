//go:build system

package system

import (
	"fmt"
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

// The clients keep gRPC's default limit of 4 MiB, which their large models pass.
func TestPythonAndNode(t *testing.T) {
	dfa := " --dfa " + serve(t, "conjecture-dfa")
	both := dfa + " --pattern " + serve(t, "conjecture-pattern")
	const python = "PYTHONPATH=examples/python/generated python3 examples/python/"
	shell(t, root, "make python node")

	streamed := shell(t, root, python+"stream.py --pages 100000"+both)
	wantMatch(t, streamed, `verdicts: accept reject\npattern: 2500 job <.> finished in <.> ms\npattern: 2500 job <.> started\n$`)
	var states, symbols, size int
	if _, err := fmt.Sscanf(streamed, "automaton: %d states, %d symbols, %d bytes", &states, &symbols, &size); err != nil || symbols != 100_002 || size <= 4<<20 {
		t.Errorf("the model is not large: %s", streamed)
	}
	wantMatch(t, shell(t, root, python+"teacher.py --modulus 11"+dfa), `(?s)^1 states: wrong on ''\n.*\n11 states: right\n$`)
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
