// Package app holds what all commands share: global flags, the standard streams,
// the connection to the services, and exit codes.
package app

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/safe"
)

// App is what all commands share: the global flags and the standard streams.
type App struct {
	JSON bool // --json
	connection

	// Out takes results. It is flushed when the command ends, and its first
	// error sticks, so only a loop that could go on for long need check it.
	Out    *bufio.Writer
	Stderr *os.File
}

func New(stdout io.Writer, stderr *os.File) *App {
	return &App{Out: bufio.NewWriterSize(pipeWriter{stdout}, 64<<10), Stderr: stderr}
}

// Printf writes a result for people. Users' text must go through package safe.
func (a *App) Printf(format string, args ...any) {
	fmt.Fprintf(a.Out, format, args...)
}

// Notef writes one line to standard error.
func (a *App) Notef(format string, args ...any) {
	fmt.Fprintln(a.Stderr, safe.Line(fmt.Sprintf(format, args...)))
}

// PrintJSON writes a protobuf message, or any other value, as one line of JSON.
func (a *App) PrintJSON(v any) error {
	if m, ok := v.(proto.Message); ok {
		v = ProtoJSON{m}
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := a.Out.Write(line.Bytes())
	return err
}

// ProtoJSON lets a protobuf message be part of a value for encoding/json.
type ProtoJSON struct{ proto.Message }

func (m ProtoJSON) MarshalJSON() ([]byte, error) { return protojson.Marshal(m.Message) }

// WriteTo calls write on standard output if path is empty or "-", and
// otherwise on a file that appears whole or not at all.
func (a *App) WriteTo(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" || files.IsStandardOutput(path) {
		return write(a.Out)
	}
	return files.Write(path, write)
}

// ErrClosedPipe says that nobody reads standard output any more.
var ErrClosedPipe = errors.New("standard output is closed")

// pipeWriter tells a closed standard output from any other broken connection.
type pipeWriter struct{ io.Writer }

func (w pipeWriter) Write(p []byte) (int, error) {
	const windowsNoData = syscall.Errno(232) // ERROR_NO_DATA: the pipe is being closed
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && errors.Is(err, windowsNoData) {
		err = ErrClosedPipe
	}
	return n, err
}
