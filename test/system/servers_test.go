//go:build system

package system

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"testing"
)

// serve starts a server on a free loopback port, and returns its address. It
// must stop gracefully when the test ends.
func serve(t *testing.T, command string, args ...string) string {
	t.Helper()
	cmd := exec.Command(command, append(args, "--listen", "127.0.0.1:0", "--json")...)
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			t.Error(err)
		}
		if err := cmd.Wait(); err != nil {
			t.Errorf("%s: %v", command, err)
		}
	})
	first, _ := bufio.NewReader(log).ReadBytes('\n')
	var listening struct{ Address string }
	if err := json.Unmarshal(first, &listening); err != nil || listening.Address == "" {
		t.Fatalf("%s began with %q", command, first)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return listening.Address
}
