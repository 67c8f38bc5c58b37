package main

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

	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/files"
	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/safe"
)

// app is what all commands share: the global flags and the standard streams.
type app struct {
	json bool // --json
	connection

	// out takes results. It is flushed when the command ends, and its first
	// error sticks, so only a loop that could go on for long need check it.
	out    *bufio.Writer
	stderr *os.File
}

func newApp(stdout io.Writer, stderr *os.File) *app {
	return &app{out: bufio.NewWriterSize(pipeWriter{stdout}, 64<<10), stderr: stderr}
}

// printf writes a result for people. Users' text must go through package safe.
func (a *app) printf(format string, args ...any) {
	fmt.Fprintf(a.out, format, args...)
}

// notef writes one line to standard error.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, safe.Line(fmt.Sprintf(format, args...)))
}

// printJSON writes a protobuf message, or any other value, as one line of JSON.
func (a *app) printJSON(v any) error {
	if m, ok := v.(proto.Message); ok {
		v = protoJSON{m}
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := a.out.Write(line.Bytes())
	return err
}

// protoJSON lets a protobuf message be part of a value for encoding/json.
type protoJSON struct{ proto.Message }

func (m protoJSON) MarshalJSON() ([]byte, error) { return protojson.Marshal(m.Message) }

// writeTo calls write on standard output if path is empty or "-", and
// otherwise on a file that appears whole or not at all.
func (a *app) writeTo(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" || files.IsStandardOutput(path) {
		return write(a.out)
	}
	return files.Write(path, write)
}

// errClosedPipe says that nobody reads standard output any more.
var errClosedPipe = errors.New("standard output is closed")

// pipeWriter tells a closed standard output from any other broken connection.
type pipeWriter struct{ io.Writer }

func (w pipeWriter) Write(p []byte) (int, error) {
	const windowsNoData = syscall.Errno(232) // ERROR_NO_DATA: the pipe is being closed
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && errors.Is(err, windowsNoData) {
		err = errClosedPipe
	}
	return n, err
}
