//go:build faults && linux

package faults

// The soak gives one server more than it can hold. Each client draws jobs from the
// mix in soak_jobs_test.go, and leaves some of them without a word. A job may be
// refused for want of memory; nothing else may go wrong.

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
)

var (
	soakTime    = flag.Duration("soak", 20*time.Second, "how long the soak's clients start jobs")
	soakClients = flag.Int("clients", 8, "the soak's concurrent clients")
)

const (
	// jobPatience is how long a client waits for a job, before it goes away.
	jobPatience = 30 * time.Second
	// nearIdle is how much more memory than at its start a server may keep. Much of
	// it is the program's own code, which is read in as it is used.
	nearIdle = 80 << 20
)

// The ways in which a job may end.
const (
	finished  = "finished"
	refused   = "refused"
	abandoned = "abandoned"
)

type soak struct {
	t      *testing.T
	server *replica

	mu       sync.Mutex
	endings  map[string]map[string]int // by job, and by how it ended
	promises []promise
}

// promise is what a study's writer has sent, and how much of that was acknowledged.
type promise struct {
	study        string
	sent         func() []string // the keys of the examples
	acknowledged uint64
}

func TestSoak(t *testing.T) {
	s := &soak{t: t, server: newCappedServer(t), endings: map[string]map[string]int{}}
	idle := s.memory("VmRSS")

	end := time.Now().Add(*soakTime)
	var clients sync.WaitGroup
	for i := range *soakClients {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(*seed, uint64(i)))
			for time.Now().Before(end) && !t.Failed() {
				s.runJob(soakJobs[random.IntN(len(soakJobs))], random.Uint64())
			}
		})
	}
	clients.Wait()
	for _, name := range slices.Sorted(maps.Keys(s.endings)) {
		t.Logf("%-36s %v", name, s.endings[name])
	}

	acknowledged := s.checkPromises()
	for deadline := time.Now().Add(2 * time.Minute); s.memory("VmRSS") > idle+nearIdle && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	peak, last := s.memory("VmHWM"), s.memory("VmRSS")
	t.Logf("%d acknowledged examples in %d studies; resident memory: %d MiB idle, %d MiB at most, %d MiB at the end; %d MiB count against the cap",
		acknowledged, len(s.promises), idle>>20, peak>>20, last>>20, s.memory("VmData")>>20)
	if last > idle+nearIdle {
		t.Error("the server has kept too much memory")
	}
	s.server.stop(syscall.SIGTERM)
	if !s.server.process.ProcessState.Success() {
		t.Errorf("the server ended with %v", s.server.process.ProcessState)
	}
}

// memory returns a figure of the server's, in bytes.
func (s *soak) memory(name string) int64 {
	page, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.server.process.Process.Pid))
	check(s.t, err)
	_, rest, _ := strings.Cut(string(page), name+":")
	var kibibytes int64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		s.t.Fatal("the server has died")
	}
	return kibibytes << 10
}

// runJob runs a job on a connection of its own, which one time in four is dropped on the way.
func (s *soak) runJob(job soakJob, seed uint64) {
	c, err := client.Dial(s.server.address, client.WithToken(token))
	if err != nil {
		s.t.Error(err)
		return
	}
	defer c.Close()
	random := rand.New(rand.NewPCG(seed, 0))
	patience := jobPatience
	if random.IntN(4) == 0 {
		patience = time.Duration(random.ExpFloat64() * float64(500*time.Millisecond))
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	vanish := time.AfterFunc(patience, func() {
		cancel()
		c.Close()
	})
	err = job.run(&visit{soak: s, ctx: ctx, client: c, random: random})
	ending := finished
	switch {
	case !vanish.Stop():
		ending = abandoned
	case status.Code(err) == codes.ResourceExhausted && strings.Contains(err.Error(), "--max-memory"):
		ending = refused
	case err != nil:
		s.t.Errorf("%s, seed %d: %v", job.name, seed, err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endings[job.name] == nil {
		s.endings[job.name] = map[string]int{}
	}
	s.endings[job.name][ending]++
}

// checkPromises checks that each study holds the first examples that were sent,
// and at least those that were acknowledged. It counts the latter.
func (s *soak) checkPromises() (acknowledged uint64) {
	c := dial(s.t, s.server.address)
	for _, p := range s.promises {
		var stored []string
		for run, err := range c.ExportStudy(s.t.Context(), p.study, true) {
			check(s.t, err)
			stored = append(stored, keys(run.Examples)...)
		}
		sent := p.sent()
		if uint64(len(stored)) < p.acknowledged || len(stored) > len(sent) || !slices.Equal(stored, sent[:len(stored)]) {
			s.t.Errorf("%s: %d examples were acknowledged, and the %d stored are not the first that were sent", p.study, p.acknowledged, len(stored))
		}
		acknowledged += p.acknowledged
	}
	return acknowledged
}
