package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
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
			return c.run(cmd.Context(), cmd.Root().Name(), c.logger(cmd.ErrOrStderr()), services)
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
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	if err := cmd.ExecuteContext(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", cmd.Name(), err)
		os.Exit(2)
	}
}

// Example returns the examples in the help of a Command that is called so.
func Example(command string) string {
	return fmt.Sprintf(`  %[1]s
  %[1]s --listen :7350 --tls-cert cert.pem --tls-key key.pem --token-file token
  CONJECTURE_STORE=postgres://lab@db/studies %[1]s`, command)
}

func (c *config) run(ctx context.Context, name string, logger *slog.Logger, services []Service) error {
	if err := c.limits.Check(); err != nil {
		return err
	}
	s := setup{limits: c.limits, logger: logger}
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
	if c.otlpURL != "" {
		traces, stop, err := exportTraces(ctx, c.otlpURL, name, s.logger)
		if err != nil {
			return err
		}
		defer stop()
		s.options = append(s.options, traces)
	}
	s.store, err = store.Open(ctx, c.store)
	if err != nil {
		return err
	}
	defer s.store.Close()
	listener, err := net.Listen("tcp", c.listen)
	if err != nil {
		return err
	}
	s.logger.Info("listening", "address", listener.Addr().String(), "tls", transport != nil, "version", version.String())
	defer s.logger.Info("stopped")
	return newServer(s, services).serve(ctx, listener)
}
