// Package embedded runs both services inside a program: as a ready client that
// needs no network, or on a gRPC server of the program's own.
package embedded

import (
	"cmp"
	"log/slog"

	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/host"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/services/dfa"
	"github.com/conjecture-lab/conjecture/services/pattern"
)

// Limits are those of a server's --max-… flags. A field that is zero has its default.
type Limits = limits.Limits

// Options say how the services run. The zero value keeps no studies.
type Options struct {
	// Studies lets the services keep studies. Store is then a SQLite path or a
	// postgres:// URL or, if empty, the file in the user's data folder. It is
	// opened when a study is first used.
	Studies bool
	Store   string

	Limits Limits
	// WholeProcess makes Limits.Memory bound all the program's memory, and not only
	// what the services estimate for themselves. It sets the runtime's memory limit.
	WholeProcess bool
}

func (o Options) open() (limits.Limits, *store.Store, error) {
	l := o.Limits.OrDefault()
	if !o.Studies && o.Store == "" {
		return l, nil, l.Check()
	}
	return l, store.Lazy(o.Store), l.Check()
}

// Client calls services that run in this process.
type Client struct {
	*client.Client
	close func() error
}

// Start starts both services, and connects a client to them over a pipe in memory.
func Start(options Options) (*Client, error) {
	limits, studies, err := options.open()
	if err != nil {
		return nil, err
	}
	own, err := server.StartInProcess(studies, limits, dfa.Register, pattern.Register)
	if err != nil {
		return nil, err
	}
	if options.WholeProcess {
		own.EnforceMemory()
	}
	return &Client{own.Client, func() error { return cmp.Or(own.Close(), closeStore(studies)) }}, nil
}

// Close cancels all calls, stops the services and closes their store.
func (c *Client) Close() error { return c.close() }

// Services are both services on a server of the caller's.
type Services struct {
	host    *host.Host
	studies *store.Store
}

// Register adds both services to a server, and StudyService if they keep studies.
// The server decides who may call, how many calls there may be, and how large a
// request may be. Internal errors are logged with package slog.
func Register(server grpc.ServiceRegistrar, options Options) (*Services, error) {
	limits, studies, err := options.open()
	if err != nil {
		return nil, err
	}
	h := host.New(server, limits, studies, slog.Default())
	dfa.Register(h)
	pattern.Register(h)
	if options.WholeProcess {
		h.Manager.EnforceMemory()
	}
	return &Services{host: h, studies: studies}, nil
}

// Drain ends all streams as unavailable, once they have answered the flush that
// they owe. Call it before the server's GracefulStop, which would wait for them.
func (s *Services) Drain() { s.host.Manager.Drain() }

// Close closes the store. Call it after the server has stopped.
func (s *Services) Close() error {
	s.Drain()
	return closeStore(s.studies)
}

func closeStore(studies *store.Store) error {
	if studies == nil {
		return nil
	}
	return studies.Close()
}
