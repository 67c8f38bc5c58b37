package dfa

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	longestOutput = 1 << 20 // bytes
	// lastWords is how long a system has to end its step after Ctrl-C, and to exit after its input is closed.
	lastWords = 2 * time.Second
	// leastSilence is how long, at least, a system must keep quiet to show that it is not a line ahead.
	leastSilence = 20 * time.Millisecond
)

// lineProtocol says how to talk to a system.
type lineProtocol struct {
	reset    string
	timeout  time.Duration
	verdicts bool // outputs say whether a word is accepted
}

// lineSystem is a system that answers each line with a line.
type lineSystem struct {
	lineProtocol
	in  io.Writer
	out *bufio.Reader
	// close ends the system, and says how it ended.
	close func() error

	// For listen.
	source        io.Reader // of out
	lines, resets int
	slowest       time.Duration // of the answers after the first, which may include starting

	timer    *time.Timer
	timedOut atomic.Bool
}

// system talks through in and out. Its hangUp ends a read that is blocked.
func (p lineProtocol) system(ctx context.Context, in io.Writer, out io.Reader, hangUp func(), close func() error) *lineSystem {
	s := &lineSystem{lineProtocol: p, source: out, in: in, out: bufio.NewReaderSize(out, longestOutput), close: close}
	s.timer = time.AfterFunc(p.timeout, func() {
		s.timedOut.Store(true)
		hangUp()
	})
	s.timer.Stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, hangUp) })
	return s
}

// connect opens a connection to a system.
func (p lineProtocol) connect(ctx context.Context, address string) (*lineSystem, error) {
	dialer := net.Dialer{Timeout: p.timeout}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the system: %w", err)
	}
	hangUp := func() { _ = conn.Close() }
	return p.system(ctx, conn, conn, hangUp, func() error {
		hangUp()
		return errors.New("it closed the connection")
	}), nil
}

// start runs a copy of a command, which learns its number from the environment.
func (p lineProtocol) start(ctx context.Context, command []string, number int, stderr *os.File) (*lineSystem, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "CONJECTURE_SYSTEM="+strconv.Itoa(number))
	cmd.Stderr = stderr
	isolate(cmd)
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the system: %w", err)
	}
	hangUp := func() {
		_ = in.Close()
		_ = out.Close()
	}
	return p.system(ctx, in, out, hangUp, sync.OnceValue(func() error {
		_ = in.Close()
		defer time.AfterFunc(lastWords, func() { killAll(cmd) }).Stop()
		_ = cmd.Wait() // the process's state says more
		return fmt.Errorf("it ended (%s)", cmd.ProcessState)
	})), nil
}

func (s *lineSystem) Reset(ctx context.Context) (string, error) { return s.Step(ctx, s.reset) }

func (s *lineSystem) Step(_ context.Context, input string) (string, error) {
	began := time.Now()
	s.timer.Reset(s.timeout)
	_, err := io.WriteString(s.in, input+"\n")
	var line []byte
	if err == nil {
		line, err = s.out.ReadSlice('\n')
	}
	s.timer.Stop()
	switch {
	case s.timedOut.Load():
		return "", fmt.Errorf("it gave no line within %s (--timeout); does it flush its output?", s.timeout)
	case errors.Is(err, bufio.ErrBufferFull):
		return "", fmt.Errorf("its line is longer than %d bytes", longestOutput)
	case err != nil:
		return "", s.close()
	case s.out.Buffered() > 0:
		more, _ := s.out.Peek(min(s.out.Buffered(), shownWord))
		return "", fmt.Errorf("it wrote more lines than it read: %.80q, then %q", line, more)
	}
	output := strings.TrimRight(string(line), "\r\n")
	if s.listen(input, time.Since(began)) {
		return "", errors.New("it wrote more lines than it read; does it begin with a greeting?")
	}
	if s.verdicts {
		return verdict(output)
	}
	return output, nil
}

// listen reports whether a further line follows an answer. After a greeting every
// answer would be read one step late, which looks like another machine. It waits
// only twice: at the second line, before a study has stored a step, and at the
// second reset, when the time of a reset is known.
func (s *lineSystem) listen(input string, took time.Duration) bool {
	s.lines++
	if input == s.reset {
		s.resets++
	}
	if s.lines > 1 {
		s.slowest = max(s.slowest, took)
	}
	due := s.lines == 2 || input == s.reset && s.resets == 2
	source, ok := s.source.(interface{ SetReadDeadline(time.Time) error })
	// A pipe on Windows has no deadlines.
	if !due || !ok || source.SetReadDeadline(time.Now().Add(2*s.slowest+leastSilence)) != nil {
		return false
	}
	_, err := s.out.Peek(1)
	_ = source.SetReadDeadline(time.Time{}) // if it is closed, the next step says so
	return err == nil
}

func verdict(output string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(output)) {
	case "1", "+", "true", "yes", "accept":
		return "1", nil
	case "0", "-", "false", "no", "reject":
		return "0", nil
	}
	return "", fmt.Errorf("it said %.80q, but an acceptor says 1 or 0, whether it accepts the word so far, even to a reset", output)
}
