//go:build faults && linux

package faults

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/store/postgrestest"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

var (
	attempts    = flag.Uint("attempts", 12, "attempts of each search")
	attemptWork = flag.Uint64("work", 100, "units of work of each attempt")
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lab is replicas of one core each on one store. The first is never harmed.
type lab struct {
	testing.TB
	store    string
	client   *client.Client
	replicas []*exec.Cmd
	address  string
}

func newLab(t testing.TB, store string, replicas int) *lab {
	l := &lab{TB: t, store: store}
	for range replicas {
		l.addReplica(fmt.Sprint("127.0.0.1:", postgrestest.FreePort(t)))
	}
	addRandomLabels(t, l.client)
	return l
}

func (l *lab) addReplica(address string) {
	process := command("serve", "--listen", address, "--store", l.store, "--log-level", "error")
	process.Env = append(process.Env, "GOMAXPROCS=1")
	must(l, process.Start())
	l.replicas = append(l.replicas, process)
	c, err := client.Dial(address, client.WithToken(token))
	must(l, err)
	l.Cleanup(func() {
		c.Close()
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		err = listStudies(l.Context(), c)
		if err == nil || time.Now().After(deadline) {
			break
		}
	}
	must(l, err)
	if l.client == nil {
		l.client, l.address = c, address
	}
}

func listStudies(ctx context.Context, c *client.Client) error {
	for _, err := range c.Studies(ctx) {
		return err
	}
	return nil
}

// addRandomLabels makes a study on which no attempt gets strong trust, so that all are needed.
func addRandomLabels(t testing.TB, c *client.Client) {
	stream, err := c.DFA().Learn(t.Context(), &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_EDSM}, client.DFAOptions{Study: "hard", Pace: commonv1.Pace_PACE_ON_FLUSH})
	must(t, err)
	random := rand.New(rand.NewPCG(*seed, 2))
	for _, word := range random.Perm(1 << 13)[:400] {
		must(t, stream.AddText(fmt.Sprintf("%b", word), random.IntN(2) == 0))
	}
	_, err = stream.Close()
	must(t, err)
}

// runSearch returns the model of a whole search. It calls midway once, when a third is done.
func runSearch(t testing.TB, c *client.Client, request *commonv1.StartSearchRequest, midway func()) *dfav1.Model {
	_, err := c.StartSearch(t.Context(), request)
	must(t, err)
	for state, err := range c.WatchStudy(t.Context(), request.Name) {
		must(t, err)
		search := state.Study.Search
		if search.State != commonv1.SearchState_SEARCH_STATE_RUNNING {
			if search.State != commonv1.SearchState_SEARCH_STATE_FINISHED || search.Done != request.Attempts || midway != nil {
				t.Fatalf("the search has failed, or has ended before its fault: %v", search)
			}
			break
		}
		if midway != nil && search.Done >= request.Attempts/3 {
			midway()
			midway = nil
		}
	}
	state, err := c.StudyAt(t.Context(), request.Name, 0)
	must(t, err)
	return state.Conjecture.(*dfav1.Conjecture).Model
}

func (l *lab) search(work uint64, midway func()) *dfav1.Model {
	return runSearch(l, l.client, &commonv1.StartSearchRequest{Name: "hard", Attempts: uint32(*attempts), Work: work}, midway)
}

// strike returns a fault of the last replica.
func (l *lab) strike(signal syscall.Signal) func() {
	return func() { must(l, l.replicas[len(l.replicas)-1].Process.Signal(signal)) }
}

// busiest ends the replicas, and returns the most CPU time that one of them has used.
func (l *lab) busiest() (most time.Duration) {
	for _, process := range l.replicas {
		_ = process.Process.Kill()
		_ = process.Wait()
		most = max(most, process.ProcessState.UserTime()+process.ProcessState.SystemTime())
	}
	return most
}

func TestASearchOutlivesItsReplicas(t *testing.T) {
	database := postgrestest.Start(t)
	want := newLab(t, database.NewDatabase(t), 1).search(*attemptWork, nil)
	same := func(t *testing.T, got *dfav1.Model) {
		if !proto.Equal(got, want) {
			t.Errorf("the model has %d states, and that of one replica %d", got.States, want.States)
		}
	}
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP, "stopped": syscall.SIGTERM} {
		t.Run("one of two "+name, func(t *testing.T) {
			l := newLab(t, postgrestest.Pooled(t, database.NewDatabase(t)), 2)
			same(t, l.search(*attemptWork, l.strike(signal)))
		})
	}
	t.Run("the database crashed", func(t *testing.T) {
		l := newLab(t, database.NewDatabase(t), 2)
		same(t, l.search(*attemptWork, func() {
			database.Crash()
			database.Resume()
		}))
	})
	t.Run("a server on SQLite killed and restarted", func(t *testing.T) {
		l := newLab(t, newSQLite(t), 1)
		same(t, l.search(*attemptWork, func() {
			l.strike(syscall.SIGKILL)()
			_ = l.replicas[0].Wait()
			l.addReplica(l.address)
		}))
	})
}

// BenchmarkReplicas times one search on one replica, on two, and on two of which one is lost.
func BenchmarkReplicas(b *testing.B) {
	database := postgrestest.Start(b)
	var want *dfav1.Model
	var alone time.Duration
	for _, test := range []struct {
		name     string
		replicas int
		signal   syscall.Signal
	}{{"one", 1, 0}, {"two", 2, 0}, {"two, one killed", 2, syscall.SIGKILL}, {"two, one frozen", 2, syscall.SIGSTOP}} {
		b.Run(test.name, func(b *testing.B) {
			l := newLab(b, database.NewDatabase(b), test.replicas)
			var midway func()
			if test.signal != 0 {
				midway = l.strike(test.signal)
			}
			if b.N > 1 {
				b.Fatal("give -benchtime 1x")
			}
			b.ResetTimer()
			got := l.search(*attemptWork, midway)
			b.StopTimer()
			if want == nil {
				want, alone = got, b.Elapsed()
			}
			if !proto.Equal(got, want) {
				b.Fatal("the model differs")
			}
			b.ReportMetric(alone.Seconds()/b.Elapsed().Seconds(), "speedup")
			b.ReportMetric(l.busiest().Seconds(), "CPU-s/busiest-replica")
		})
	}
}

// BenchmarkHundredReplicas reports what a hundred replicas, all in this process and
// behind one pooler, ask of the database: during a search of very short attempts, and after it.
func BenchmarkHundredReplicas(b *testing.B) {
	const replicas, shortAttempts, idle = 100, 400, 10 * time.Second
	direct := postgrestest.Start(b).NewDatabase(b)
	pooled := postgrestest.Pooled(b, direct)
	clients := make([]*embedded.Client, replicas)
	for i := range clients {
		var err error
		clients[i], err = embedded.Start(embedded.Options{Store: pooled, Limits: embedded.Limits{Searches: 1}})
		must(b, err)
		defer clients[i].Close()
	}
	first := clients[0].Client
	addRandomLabels(b, first)
	// Asking for a search makes an embedded server a worker.
	joining := &commonv1.StartSearchRequest{Name: "hard", Attempts: 1, Work: 1}
	var starting sync.WaitGroup
	for _, c := range clients {
		starting.Go(func() {
			if _, err := c.StartSearch(b.Context(), joining); err != nil {
				b.Error(err)
			}
		})
	}
	starting.Wait()
	_, err := first.CancelSearch(b.Context(), "hard")
	must(b, err)

	before, start := databaseLoad(b, direct), time.Now()
	runSearch(b, first, &commonv1.StartSearchRequest{Name: "hard", Attempts: shortAttempts, Work: 1}, nil)
	elapsed, after := time.Since(start), databaseLoad(b, direct)
	time.Sleep(idle) // for the backups that are left in the queue
	rested := databaseLoad(b, direct)
	time.Sleep(idle)
	b.ReportMetric(shortAttempts/elapsed.Seconds(), "attempts/s")
	b.ReportMetric((after.transactions-before.transactions)/elapsed.Seconds(), "transactions/s")
	b.ReportMetric((rested.logBytes-before.logBytes)/shortAttempts, "WAL-bytes/attempt")
	idleRate := (databaseLoad(b, direct).transactions - rested.transactions) / idle.Seconds()
	b.ReportMetric((rested.transactions-before.transactions-idleRate*idle.Seconds())/shortAttempts, "transactions/attempt")
	b.ReportMetric(idleRate, "idle-transactions/s")
}

type load struct{ transactions, logBytes float64 }

func databaseLoad(t testing.TB, url string) (l load) {
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	must(t, conn.QueryRow(t.Context(), `
		SELECT (xact_commit + xact_rollback)::float8, (pg_current_wal_insert_lsn() - '0/0')::float8
		FROM pg_stat_database WHERE datname = current_database()`).Scan(&l.transactions, &l.logBytes))
	return l
}
