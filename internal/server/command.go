package server

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/version"
)

// Command returns the command that runs services until its context ends.
// They listen on address unless a flag says otherwise.
func Command(name, short, address string, services ...Service) *cobra.Command {
	var c config
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Long: short + `.

Each flag can also be set from the environment: --max-streams is CONJECTURE_MAX_STREAMS.
The server logs to standard error, and stops gracefully at SIGINT or SIGTERM.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := FlagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			return c.run(cmd, services)
		},
	}
	c.addFlags(cmd.Flags(), address)
	return cmd
}

// Main runs a Command as a whole program.
func Main(cmd *cobra.Command) {
	// The first signal stops the server gracefully. The second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	cmd.Version = version.String()
	cmd.Example = Example(cmd.Name())
	cmd.SilenceErrors = true
	cmd.SilenceUsage = true
	if err := cmd.ExecuteContext(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", cmd.Name(), err)
		os.Exit(2)
	}
}

// Example returns the examples in the help of a Command that is called so.
func Example(command string) string {
	return fmt.Sprintf(`  %[1]s
  %[1]s --listen unix:/run/user/1000/conjecture.sock
  %[1]s --listen :7350 --tls-cert cert.pem --tls-key key.pem --token-file token
  CONJECTURE_STORE=postgres://lab@db/studies %[1]s`, command)
}

func (c *config) run(cmd *cobra.Command, services []Service) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	if err := c.limits.Check(); err != nil {
		return err
	}
	s := setup{limits: c.limits.OrDefault(), logger: c.logger(cmd.ErrOrStderr())}
	transport, access, err := c.security()
	if err != nil {
		return err
	}
	s.access = access
	if transport != nil {
		s.options = append(s.options, grpc.Creds(credentials.NewTLS(transport)))
	}
	if c.metricsListen != "" {
		metrics, stop, err := serveMetrics(c.metricsListen, s.logger)
		if err != nil {
			return err
		}
		defer stop()
		s.metrics = metrics
	}
	traces, flushTraces, err := exportTraces(ctx, c.otlpURL, cmd.Root().Name(), s.logger)
	if err != nil {
		return err
	}
	defer flushTraces()
	s.options = append(s.options, traces)
	s.store, err = c.openStore(ctx)
	if err != nil {
		return err
	}
	defer s.store.Close()
	listeners, address, err := listen(ctx, c.listen, access.studiesOnly)
	if err != nil {
		return err
	}
	server := newServer(s, services)
	server.manager.EnforceMemory()
	if !c.private { // a private server opens its store only when it is asked to
		go server.worker.JoinSearches()
	}
	s.logger.Info("listening", "address", address, "tls", transport != nil, "max_memory", s.limits.Memory, "version", version.String())
	defer s.logger.Info("stopped")
	if c.private {
		fmt.Fprintln(cmd.OutOrStdout(), address)
		go func() {
			defer stop()
			_, _ = io.Copy(io.Discard, cmd.InOrStdin()) // it ends with the parent, however that ends
		}()
	}
	return server.serve(ctx, listeners)
}

// openStore fails at the start if it can, but lets a private server start quickly.
func (c *config) openStore(ctx context.Context) (*store.Store, error) {
	if c.private {
		return store.Lazy(c.store), nil
	}
	return store.Open(ctx, c.store)
}
