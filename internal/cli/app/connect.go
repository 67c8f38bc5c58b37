package app

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/secret"
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/internal/socket"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

// connection is a command's way to the services: a server's, or its own.
type connection struct {
	flags *pflag.FlagSet

	Address, tokenFile, store string
	tls, insecure             bool
	certFile, keyFile, caFile string
	limits                    limits.Limits

	Client *client.Client
	close  func() error
}

// AddFlags gives the connection's flags to groups of commands.
func (c *connection) AddFlags(groups ...*cobra.Command) {
	c.flags = pflag.NewFlagSet("connection", pflag.ContinueOnError)
	c.flags.StringVar(&c.Address, "server", "", "use the server at `HOST:PORT` or unix:PATH, not the built-in services")
	c.flags.StringVar(&c.store, "store", "", "without --server, keep studies in this SQLite `PATH` or at a postgres:// URL")
	c.flags.StringVar(&c.tokenFile, "token-file", "", "send the bearer token in this `FILE` (or set "+secret.TokenVariable+")")
	c.flags.BoolVar(&c.tls, "tls", false, "connect over TLS")
	c.flags.StringVar(&c.caFile, "tls-ca", "", "connect over TLS, and trust the authorities in this PEM `FILE`")
	c.flags.StringVar(&c.certFile, "tls-client-cert", "", "connect over TLS, with the certificate in this PEM `FILE`")
	c.flags.StringVar(&c.keyFile, "tls-client-key", "", "the certificate's key, a PEM `FILE`")
	c.flags.BoolVar(&c.insecure, "insecure", false, "send the token beyond loopback without TLS")
	// The built-in services take a server's limits, which help need not repeat.
	c.limits = limits.Default()
	c.limits.AddFlags(c.flags)
	c.flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = strings.HasPrefix(flag.Name, "max-") && flag.Name != "max-memory"
	})
	for _, group := range groups {
		group.PersistentFlags().AddFlagSet(c.flags)
	}
}

// Connect returns the command's client. It stays open until Disconnect.
func (c *connection) Connect() (*client.Client, error) {
	if c.Client != nil {
		return c.Client, nil
	}
	if err := cmp.Or(server.FlagsFromEnvironment(c.flags), c.limits.Check()); err != nil {
		return nil, err
	}
	if c.Address == "" {
		own, err := embedded.Start(embedded.Options{Studies: true, Store: c.store, Limits: c.limits, WholeProcess: true})
		if err != nil {
			return nil, err
		}
		c.Client = own.Client
		c.close = own.Close
		return c.Client, nil
	}
	if c.flags.Changed("store") {
		return nil, errors.New("--store is for the built-in services; a server keeps studies in its own")
	}
	options, err := c.dialOptions()
	if err != nil {
		return nil, err
	}
	c.Client, err = client.Dial(c.Address, options...)
	if err != nil {
		return nil, err
	}
	c.close = c.Client.Close
	return c.Client, nil
}

func (c *connection) dialOptions() ([]client.Option, error) {
	_, unix := socket.Path(c.Address)
	if _, _, err := net.SplitHostPort(c.Address); err != nil && !unix && !strings.Contains(c.Address, ":///") {
		return nil, fmt.Errorf("--server wants HOST:PORT or unix:PATH: %w", err)
	}
	token, err := secret.Token(c.tokenFile)
	if err != nil {
		return nil, err
	}
	options := []client.Option{client.WithToken(token)}
	if c.insecure {
		options = append(options, client.WithInsecure())
	}
	if c.tls || cmp.Or(c.caFile, c.certFile, c.keyFile) != "" {
		config, err := secret.TLS(c.certFile, c.keyFile, c.caFile)
		if err != nil {
			return nil, err
		}
		options = append(options, client.WithTLS(config))
	}
	return options, nil
}

// Disconnect ends the connection, if there is one. It returns the command's
// error, with the server's address if that server is the cause.
func (c *connection) Disconnect(err error) error {
	if c.Client == nil {
		return err
	}
	closeErr := c.close()
	if code := status.Code(err); c.Address != "" && (code == codes.Unavailable || code == codes.Unauthenticated || code == codes.Unimplemented) {
		return fmt.Errorf("server %s: %w", c.Address, err)
	}
	return cmp.Or(err, closeErr)
}
