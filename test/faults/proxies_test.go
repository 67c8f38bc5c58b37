//go:build faults && linux

package faults

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/store/postgrestest"
)

// nginxConfig is the one in docs/operating.md, for one process in one folder.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path temp;
	fastcgi_temp_path temp;
	proxy_temp_path temp;
	scgi_temp_path temp;
	uwsgi_temp_path temp;
	upstream conjecture {
		server %s max_fails=0;
		server %s max_fails=0 backup;
	}
	server {
		listen %s http2;
		client_max_body_size 0;
		client_body_timeout 1d;
		grpc_read_timeout 1d;
		grpc_send_timeout 1d;
		location / { grpc_pass grpc://conjecture; }
	}
}
`

// newNginx returns the address of a proxy that prefers the first of two replicas.
func newNginx(t *testing.T, active, spare *replica) string {
	address := fmt.Sprint("127.0.0.1:", postgrestest.FreePort(t))
	postgrestest.StartProxy(t, address, fmt.Sprintf(nginxConfig, active.address, spare.address, address), "nginx", "-e", "stderr", "-p", ".", "-c")
	return address
}

func TestBehindProxies(t *testing.T) {
	database := postgrestest.Start(t)
	t.Run("nginx, replica killed", func(t *testing.T) { testKilledBehindNginx(t, database.NewDatabase(t), syscall.SIGKILL) })
	t.Run("nginx, replica shut down", func(t *testing.T) { testKilledBehindNginx(t, database.NewDatabase(t), syscall.SIGTERM) })
	for name, test := range map[string]func(*testing.T, string){
		"replica killed":   testReplicaKilled,
		"two writers":      testTwoWriters,
		"database crashed": func(t *testing.T, store string) { testDatabaseCrashed(t, store, database) },
	} {
		t.Run("pgbouncer, "+name, func(t *testing.T) { test(t, postgrestest.Pooled(t, database.NewDatabase(t))) })
	}
}

func testKilledBehindNginx(t *testing.T, store string, signal syscall.Signal) {
	active := newReplica(t, store)
	c := dial(t, newNginx(t, active, newReplica(t, store)))
	eachRound(t, *rounds, func(r *round) {
		r.survive(c, func(*writer) { active.stop(signal) })
		if r.outages == 0 {
			t.Fatalf("%s: the writer was not on the replica that stopped", r.name)
		}
		active.start(t)
	})
}
