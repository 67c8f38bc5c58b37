//go:build faults && linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/internal/store/postgrestest"
)

func TestSQLite(t *testing.T) {
	for name, test := range map[string]func(*testing.T, string){
		"server killed":       testServerKilled,
		"connections cut":     testConnectionsCut,
		"two writers":         testTwoWriters,
		"disk full":           testDiskFull,
		"command line killed": testCommandLineKilled,
	} {
		t.Run(name, func(t *testing.T) { test(t, newSQLite(t)) })
	}
}

func TestPostgres(t *testing.T) {
	database := postgrestest.Start(t)
	for name, test := range map[string]func(*testing.T, string){
		"server killed":             testServerKilled,
		"connections cut":           testConnectionsCut,
		"two writers":               testTwoWriters,
		"replica killed":            testReplicaKilled,
		"replica frozen and thawed": testReplicaFrozen,
		"replica frozen unnoticed":  testReplicaFrozenUnnoticed,
		"database reports no space": testDatabaseFull,
		"database crashed":          func(t *testing.T, store string) { testDatabaseCrashed(t, store, database) },
	} {
		t.Run(name, func(t *testing.T) { test(t, database.NewDatabase(t)) })
	}
}

// One time in four, the server is first shut down in good order too.
func testServerKilled(t *testing.T, store string) {
	server := newReplica(t, store)
	c := dial(t, server.address)
	eachRound(t, *rounds, func(r *round) {
		r.survive(c, func(*writer) {
			server.stop(syscall.SIGKILL)
			server.start(t)
			if r.rand.IntN(4) == 0 {
				server.stop(syscall.SIGTERM)
				server.start(t)
			}
		})
	})
}

func testConnectionsCut(t *testing.T, store string) {
	front := newBalancer(t, newReplica(t, store).address)
	c := dial(t, front.address)
	eachRound(t, *rounds, func(r *round) {
		r.survive(c, func(*writer) {
			front.cut()
			for range r.rand.IntN(3) { // again, about when the writer is back
				time.Sleep(15 * time.Millisecond)
				r.pause()
				front.strand()
			}
		})
	})
}

// A watcher goes through the failover too, and must see the last conjecture.
func testReplicaKilled(t *testing.T, store string) {
	active, spare := newReplica(t, store), newReplica(t, store)
	front := newBalancer(t, active.address)
	c := dial(t, front.address)
	eachRound(t, *rounds, func(r *round) {
		watching, watched := make(chan struct{}), make(chan error, 1)
		r.survive(c, func(*writer) {
			go func() {
				first := true
				for state, err := range c.WatchStudy(r.ctx, r.name) {
					if first {
						close(watching)
					}
					first = false
					if err != nil || state.Study.Flushed && state.Study.Examples == roundExamples {
						watched <- err
						return
					}
				}
			}()
			<-watching
			front.route(spare.address)
			active.stop(syscall.SIGKILL)
		})
		r.check(<-watched)
		active.start(t)
		active, spare = spare, active
	})
}

// The thawed replica still holds batches, and believes that it is the writer.
// In every other round the study must be complete before it thaws.
func testReplicaFrozen(t *testing.T, store string) {
	active, spare := newReplica(t, store), newReplica(t, store)
	front := newBalancer(t, active.address)
	c := dial(t, front.address)
	eachRound(t, *rounds, func(r *round) {
		r.survive(c, func(w *writer) {
			active.signal(syscall.SIGSTOP)
			front.route(spare.address)
			front.strand()
			if r.rand.IntN(2) == 0 {
				r.check(w.sync())
			} else {
				time.Sleep(10 * time.Millisecond) // about when the writer is back
				r.pause()
			}
			active.signal(syscall.SIGCONT)
		})
		active, spare = spare, active
	})
}

// Nothing closes the connection, so only the client's pings can tell. That takes
// twenty seconds, and there is one round.
func testReplicaFrozenUnnoticed(t *testing.T, store string) {
	active, spare := newReplica(t, store), newReplica(t, store)
	front := newBalancer(t, active.address)
	eachRound(t, 1, func(r *round) {
		r.survive(dial(t, front.address), func(*writer) {
			active.signal(syscall.SIGSTOP)
			front.route(spare.address)
		})
	})
}

func testDatabaseCrashed(t *testing.T, store string, database *postgrestest.Server) {
	c := dial(t, newReplica(t, store).address)
	eachRound(t, *rounds, func(r *round) {
		r.survive(c, func(*writer) {
			database.Crash()
			database.Resume()
		})
	})
}

func testTwoWriters(t *testing.T, store string) {
	front := newBalancer(t, newReplica(t, store).address)
	here, there := dial(t, front.address), dial(t, newReplica(t, store).address)
	eachRound(t, *rounds, func(r *round) {
		early, late := r.examples(roundExamples), r.examples(roundExamples/2)
		first := r.open(here)
		var second *writer
		var held uint64
		_, err := r.stream(first, early, func() {
			second = r.open(there)
			held = second.acknowledged()
			if r.rand.IntN(2) == 0 {
				front.cut() // reconnecting must not take the study back
			}
		})
		if status.Code(err) != codes.Aborted || first.acknowledged() > held {
			t.Fatalf("%s: the first writer ended with %v and %d acknowledged; the second found %d", r.name, err, first.acknowledged(), held)
		}
		r.check(r.sendAll(second, late))
		result, err := second.close()
		r.check(err)
		r.verify(there, slices.Concat(early[:held], late), result)
	})
}

// runOutOfSpace checks that a stream fails, and that another completes the study later.
func (r *round) runOutOfSpace(address string, want codes.Code, fill, free func()) {
	c := dial(r.t, address)
	defer c.Close()
	examples := r.examples(roundExamples)
	first := r.open(c)
	if _, err := r.stream(first, examples, fill); status.Code(err) != want {
		r.t.Fatalf("%s: with no space, the stream ended with %v", r.name, err)
	}
	free()
	second := r.open(c)
	if second.acknowledged() < first.acknowledged() {
		r.t.Fatalf("%s: %d examples were acknowledged, and %d are left", r.name, first.acknowledged(), second.acknowledged())
	}
	r.check(r.sendAll(second, examples[second.acknowledged():]))
	result, err := second.close()
	r.check(err)
	r.verify(c, examples, result)
}

// Mounting a small file system takes privileges, so the kernel's limit on the
// size of files stands in: it too cuts a write short, and fails the next.
func testDiskFull(t *testing.T, store string) {
	server := newReplica(t, store)
	limit := func(bytes uint64) {
		check(t, unix.Prlimit(server.process.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	eachRound(t, *rounds, func(r *round) {
		r.runOutOfSpace(server.address, codes.FailedPrecondition, func() {
			log, err := os.Stat(store + "-wal")
			r.check(err)
			limit(uint64(log.Size()) + r.rand.Uint64N(4096))
		}, func() {
			limit(unix.RLIM_INFINITY)
			if r.rand.IntN(2) == 0 {
				server.stop(syscall.SIGKILL)
				server.start(t)
			}
		})
		// Deleting also empties SQLite's log, so that the next round has to grow it.
		r.check(dial(t, server.address).DeleteStudy(r.ctx, r.name))
	})
}

// A trigger raises the error that PostgreSQL has for a full disk.
func testDatabaseFull(t *testing.T, store string) {
	server := newReplica(t, store)
	check(t, postgrestest.Exec(store, `CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'`))
	eachRound(t, *rounds, func(r *round) {
		r.runOutOfSpace(server.address, codes.ResourceExhausted, func() {
			r.check(postgrestest.Exec(store, `CREATE TRIGGER no_space AFTER INSERT ON conjecture_entries EXECUTE FUNCTION no_space()`))
		}, func() {
			r.check(postgrestest.Exec(store, `DROP TRIGGER no_space ON conjecture_entries`))
		})
	})
}

// The command and its built-in service die together, at any moment of their life.
func testCommandLineKilled(t *testing.T, store string) {
	var text strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&text, "worker %d finished job %d\n", i%7, i)
	}
	file := filepath.Join(t.TempDir(), "jobs.log")
	check(t, os.WriteFile(file, []byte(text.String()), 0o600))
	output := func(args ...string) string {
		out, err := command(append(args, "--store", store)...).Output()
		check(t, err)
		return string(out)
	}
	start := time.Now()
	want := output("pattern", "learn", file, "--study", "whole")
	life := time.Since(start)
	eachRound(t, *rounds, func(r *round) {
		learn := []string{"pattern", "learn", file, "--study", r.name, "--resume", "--store", store}
		for range 2 {
			doomed := command(learn...)
			r.check(doomed.Start())
			time.Sleep(time.Duration(r.rand.Int64N(int64(life))))
			_ = doomed.Process.Kill()
			_ = doomed.Wait()
		}
		if got := output(learn...); got != want || output("study", "export", r.name) != text.String() {
			t.Fatalf("%s: the export is not the file, or\n%s\nis not\n%s", r.name, got, want)
		}
		output("study", "delete", r.name)
	})
}
