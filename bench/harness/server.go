package harness

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const serverStartLimit = 10 * time.Second

// Serve starts a server on a free loopback port, which it appends to the command,
// and waits until it listens.
func Serve(ctx context.Context, command Command) (address string, stop func(), err error) {
	address, stopMeasured, err := ServeMeasured(ctx, command)
	return address, func() { stopMeasured() }, err
}

// ServeMeasured is Serve, with a stop that returns the server's peak memory.
func ServeMeasured(ctx context.Context, command Command) (address string, stop func() (peak int64), err error) {
	address, err = FreeAddress()
	if err != nil {
		return "", nil, err
	}
	process := exec.CommandContext(ctx, command[0], append(command[1:len(command):len(command)], address)...)
	if err := process.Start(); err != nil {
		return "", nil, err
	}
	stop = func() int64 {
		if process.Process.Signal(os.Interrupt) != nil {
			_ = process.Process.Kill()
		}
		_ = process.Wait() // how a stopped server exits does not bear on the measurement
		return peakBytes(process.ProcessState)
	}
	for start := time.Now(); time.Since(start) < serverStartLimit; time.Sleep(10 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			return address, stop, connection.Close()
		}
	}
	stop()
	return "", nil, fmt.Errorf("%s does not listen on %s", command[0], address)
}

// ServeConjecture starts both services, with their studies in the scratch directory.
func ServeConjecture(ctx context.Context, conjecture, scratch string) (address string, stop func(), err error) {
	return Serve(ctx, Command{conjecture, "serve", "--store", filepath.Join(scratch, "studies.db"), "--listen"})
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
