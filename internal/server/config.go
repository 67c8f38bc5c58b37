package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/secret"
	"github.com/conjecture-lab/conjecture/internal/socket"
)

// config is a listening server's flags.
type config struct {
	listen, store             string
	certFile, keyFile, caFile string
	tokenFile                 string
	insecure, private         bool
	metricsListen, otlpURL    string
	logLevel                  slog.Level
	logJSON                   bool
	limits                    limits.Limits
}

func (c *config) addFlags(flags *pflag.FlagSet, address string) {
	flags.StringVar(&c.listen, "listen", address, "listen on `HOST:PORT`, where port 0 picks a free one, or on unix:PATH")
	flags.BoolVar(&c.private, "private", false, "serve a parent process: print the address when ready, open the store at its first use, and stop when standard input closes")
	flags.StringVar(&c.store, "store", "", "keep studies in this SQLite `PATH` or at a postgres:// URL (default: in the user's data folder)")
	flags.StringVar(&c.certFile, "tls-cert", "", "serve TLS with the certificate in this PEM `FILE`")
	flags.StringVar(&c.keyFile, "tls-key", "", "the certificate's key, a PEM `FILE`")
	flags.StringVar(&c.caFile, "tls-client-ca", "", "require client certificates signed by an authority in this PEM `FILE`")
	flags.StringVar(&c.tokenFile, "token-file", "", "require the bearer token in this `FILE` (or set "+secret.TokenVariable+")")
	flags.BoolVar(&c.insecure, "insecure", false, "listen beyond loopback without TLS or without authentication")
	flags.StringVar(&c.metricsListen, "metrics-listen", "", "serve Prometheus metrics at http://`HOST:PORT`/metrics")
	flags.StringVar(&c.otlpURL, "otlp-endpoint", "", "send OpenTelemetry traces to the OTLP collector at this `URL` or HOST:PORT")
	flags.TextVar(&c.logLevel, "log-level", slog.LevelInfo, "log from this `LEVEL` up: debug, info, warn or error")
	flags.BoolVar(&c.logJSON, "json", false, "log as JSON Lines")
	c.limits = limits.Default()
	c.limits.AddFlags(flags)
}

// FlagsFromEnvironment sets each flag that was not given, such as --max-streams,
// from its variable, such as CONJECTURE_MAX_STREAMS.
func FlagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "CONJECTURE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && err == nil {
			err = flag.Value.Set(value)
			if err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	})
	return err
}

func (c *config) logger(log io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.logLevel}
	if c.logJSON {
		return slog.New(slog.NewJSONHandler(log, options))
	}
	return slog.New(slog.NewTextHandler(log, options))
}

// security returns the TLS configuration, if any, and who may call. It refuses
// to expose a server that lacks either encryption or authentication.
func (c *config) security() (*tls.Config, access, error) {
	transport, err := c.tls()
	if err != nil {
		return nil, access{}, err
	}
	a := access{certificate: c.caFile != "", tokenHint: "this server needs its token on every call"}
	a.token, err = secret.Token(c.tokenFile)
	if err != nil {
		return nil, access{}, err
	}
	authenticates := a.certificate || a.token != ""
	if err := c.checkAddresses(c.insecure || transport != nil && authenticates); err != nil {
		return nil, access{}, err
	}
	if _, unix := socket.Path(c.listen); !authenticates && !unix {
		a, err = guardStudiesWithOwnToken()
	}
	return transport, a, err
}

func (c *config) tls() (*tls.Config, error) {
	if c.certFile == "" && c.keyFile == "" {
		if c.caFile != "" {
			return nil, errors.New("--tls-client-ca needs --tls-cert and --tls-key")
		}
		return nil, nil
	}
	transport, err := secret.TLS(c.certFile, c.keyFile, c.caFile)
	if err == nil && c.caFile != "" {
		// Each call asks for the certificate, so that health checks need none.
		transport.ClientAuth = tls.VerifyClientCertIfGiven
	}
	return transport, err
}

func (c *config) checkAddresses(mayExpose bool) error {
	var addresses [][2]string
	if path, unix := socket.Path(c.listen); !unix {
		addresses = append(addresses, [2]string{"--listen", c.listen})
	} else if path == "" {
		return errors.New("--listen unix: needs the path of a socket")
	}
	if c.metricsListen != "" {
		addresses = append(addresses, [2]string{"--metrics-listen", c.metricsListen})
	}
	for _, pair := range addresses {
		flag, address := pair[0], pair[1]
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		if !mayExpose && !client.IsLoopback(address) {
			return fmt.Errorf("%s %s is beyond loopback: give --tls-cert and --tls-key, with --token-file or --tls-client-ca, or else --insecure", flag, address)
		}
	}
	return nil
}

func guardStudiesWithOwnToken() (access, error) {
	path, err := client.TokenFile()
	if err != nil {
		return access{}, fmt.Errorf("no folder for the token (give --token-file): %w", err)
	}
	token, err := secret.OwnToken(path)
	return access{
		token:       token,
		studiesOnly: true,
		tokenHint:   "studies need the one in conjecture/token, in the data folder of the user who runs the server (--token-file)",
	}, err
}
