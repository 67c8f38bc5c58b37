// Package cli is the command line. The packages below it hold the commands of
// each group, and what they share.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
)

// Main runs the command that the process was given, and exits.
func Main() {
	postponeCollection()
	// The first signal asks the command to finish. The second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	// With a listener, a closed pipe is a write error, and deferred calls run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	os.Exit(run(ctx, os.Args[1:]))
}

// postponeCollection moves the first garbage collection from 4 to 16 MB of heap.
// A small command then has none, which would take a fifth of its time.
func postponeCollection() {
	percent := debug.SetGCPercent(400)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, percent)
}

// run executes one command line and returns its exit code.
func run(ctx context.Context, args []string) int {
	a := app.New(os.Stdout, os.Stderr)
	root := rootCommand(a)
	root.SetArgs(args)
	err := a.Disconnect(root.ExecuteContext(ctx))
	if flushErr := a.Out.Flush(); err == nil {
		err = flushErr
	}
	code, message := app.Explain(ctx, err)
	if message != "" {
		fmt.Fprintln(a.Stderr, "conjecture:", safe.Line(message))
	}
	return code
}
