// Conjecture learns automata and patterns from examples. It is a client of the
// two services, which it runs in process unless it is given a server.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/safe"
)

func main() {
	// The first signal asks the command to finish. The second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	// With a listener, a closed pipe is a write error, and deferred calls run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	os.Exit(run(ctx, os.Args[1:]))
}

// run executes one command line and returns its exit code.
func run(ctx context.Context, args []string) int {
	a := newApp(os.Stdout, os.Stderr)
	root := a.rootCommand()
	root.SetArgs(args)
	err := a.disconnect(root.ExecuteContext(ctx))
	if flushErr := a.out.Flush(); err == nil {
		err = flushErr
	}
	code, message := explain(ctx, err)
	if message != "" {
		fmt.Fprintln(a.stderr, "conjecture:", safe.Line(message))
	}
	return code
}
