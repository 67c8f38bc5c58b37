package system

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	root     string // of the repository
	commands = []string{"cmd/conjecture", "services/dfa/cmd/conjecture-dfa", "services/pattern/cmd/conjecture-pattern"}
)

// TestMain puts the three commands first on PATH, with a data folder of their own.
func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "system")
	if err == nil {
		defer os.RemoveAll(scratch)
		err = build(scratch)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Setenv("PATH", scratch+string(filepath.ListSeparator)+os.Getenv("PATH"))
	os.Setenv("XDG_DATA_HOME", scratch+"-data")
	defer os.RemoveAll(scratch + "-data")
	m.Run()
}

func build(folder string) (err error) {
	root, err = filepath.Abs("../..")
	if err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-o", folder)
	for _, command := range commands {
		cmd.Args = append(cmd.Args, "./"+command)
	}
	cmd.Dir, cmd.Stderr = root, os.Stderr
	return cmd.Run()
}

// shell runs a command line in a folder, and returns its standard output.
func shell(t *testing.T, folder, line string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", line)
	cmd.Dir, cmd.Stderr = folder, t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
