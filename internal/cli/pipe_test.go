//go:build unix

package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// process is a running command whose standard streams the test holds.
type process struct {
	*exec.Cmd
	t      *testing.T
	stdin  io.WriteCloser
	stdout io.ReadCloser
	lines  *bufio.Scanner
	stderr strings.Builder
}

func startProcess(t *testing.T, args ...string) *process {
	// The deadline only ends a test that would otherwise hang.
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, "conjecture", args...), t: t}
	var err error
	p.stdin, err = p.StdinPipe()
	if err == nil {
		p.stdout, err = p.StdoutPipe()
	}
	p.Stderr = &p.stderr
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	p.lines = bufio.NewScanner(p.stdout)
	p.lines.Buffer(nil, 1<<24)
	return p
}

// answers writes input, leaves the pipe open, and waits for a line with want.
func (p *process) answers(input, want string) {
	p.t.Helper()
	if _, err := io.WriteString(p.stdin, input); err != nil && input != "" {
		p.t.Fatal(err)
	}
	for p.lines.Scan() {
		if strings.Contains(p.lines.Text(), want) {
			return
		}
	}
	err := p.Wait()
	p.t.Fatalf("no line with %q: %v, %s", want, err, &p.stderr)
}

func (p *process) interrupt() {
	if err := p.Process.Signal(os.Interrupt); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) ends(code int, message string) {
	p.t.Helper()
	_, _ = io.Copy(io.Discard, p.stdout)
	err := p.Wait()
	if got := p.stderr.String(); p.ProcessState.ExitCode() != code || !strings.Contains(got, message) || message == "" && got != "" {
		p.t.Errorf("ended with %v and %q, want code %d and %q", err, got, code, message)
	}
}

func TestFollowAnswersAnOpenPipeAndOutlivesARefusal(t *testing.T) {
	p := startProcess(t, "dfa", "learn", "-", "--follow", "--json", "--algorithm", "rpni")
	p.answers("+ a\n", `"examples":"1"`)
	p.answers("- a a\n", `"refutedBy":"2"`)
	p.answers("- a\n- a a a\n", `"refutedBy":"4"`)
	p.stdin.Close()
	p.ends(2, "standard input, line 3")
}

func TestInterruptEndsAFollowedStreamWithItsModel(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model.json")
	p := startProcess(t, "dfa", "learn", "-", "--follow", "--algorithm", "rpni", "-o", model)
	p.answers("+ a\n-\n", "after 2 examples")
	p.interrupt()
	p.ends(0, "best conjecture so far")

	p = startProcess(t, "dfa", "classify", model, "-")
	p.answers("a\n", "1")
	p.answers("\n", "0")
	p.interrupt()
	p.ends(130, "interrupted")
}

func TestInterruptEndsASearchWithTheBestSoFar(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var noise strings.Builder
	for word := range 600 {
		fmt.Fprintf(&noise, "%c %s\n", "+-"[random.IntN(2)], strings.Join(strings.Split(fmt.Sprintf("%b", word), ""), " "))
	}
	p := startProcess(t, "dfa", "learn", "-", "--follow", "--budget", "1h")
	if _, err := io.WriteString(p.stdin, noise.String()); err != nil {
		t.Fatal(err)
	}
	p.stdin.Close()
	p.answers("", "after 600 examples")
	p.interrupt()
	p.answers("", "Guarantee:")
	p.ends(0, "best conjecture so far, from 600 examples")
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	p := startProcess(t, "dfa", "learn", "-", "--follow", "--algorithm", "rpni")
	p.answers("+ a\n", "Conjecture 1")
	p.stdout.Close()
	if runtime.GOOS != "linux" { // where poll may not report it, the next write does
		_, _ = io.WriteString(p.stdin, "- a a\n")
	}
	p.ends(0, "")
}

func TestAStudyStoresWhatAnOpenPipeHasGiven(t *testing.T) {
	for command, lines := range map[string]string{"pattern": "job 1 done\njob 2 done\n", "dfa": "+ a b\n- a\n"} {
		store := filepath.Join(t.TempDir(), "studies.db")
		watcher := startProcess(t, "study", "watch", "live", "--store", store)
		watcher.answers("", "Waiting for study")
		p := startProcess(t, command, "learn", "-", "--study", "live", "--store", store)
		if _, err := io.WriteString(p.stdin, lines); err != nil {
			t.Fatal(err)
		}
		watcher.answers("", "2 examples")
		p.interrupt()
		p.ends(130, "has kept 2 examples")
		watcher.interrupt()
		watcher.ends(0, "")
	}
}
