// Package budget shares a process's memory and cores among its calls.
//
// A call has an account, on which it reserves memory before it allocates it.
// Reservations are estimates, so a process that the services have to themselves
// also watches its heap: see Memory.Enforce.
package budget

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

const (
	// reservableShare of the limit can be reserved. The rest is for garbage, for
	// the program itself and for what no account sees.
	reservableShare = 0.75
	// An account is small up to this share of what can be reserved. Larger ones
	// leave smallsShare free, so that a busy server still does small jobs.
	smallShare  = 0.01
	smallsShare = 0.1
	// patience is how long a reservation waits for room.
	patience = 3 * time.Second
)

// Busy is the reason of an error that other calls have caused. Trying again may work.
const Busy = "MEMORY_BUSY"

// IsBusy reports whether an error has the reason Busy.
func IsBusy(err error) bool {
	known, ok := errors.AsType[*fault.Error](err)
	return ok && known.Reason == Busy
}

// Use is what a call needs memory for.
type Use int

// The uses of memory.
const (
	Request  Use = iota // the message that is being read or handled
	Held                // the examples, or the models, that it holds
	Work                // what a running job needs besides
	Response            // a long response, while it is being sent
	uses
)

// Memory is the budget of all calls.
type Memory struct {
	limit      int64
	reservable int64
	heapLimit  atomic.Int64 // what may be live, while Enforce runs; else 0

	mu       sync.Mutex
	reserved int64
	peak     int64 // of reserved, since Enforce last looked
	accounts map[*account]struct{}
	freed    chan struct{} // if somebody waits, closed when reserved falls
}

type account struct {
	memory *Memory
	stop   context.CancelCauseFunc
	ended  chan struct{}

	// These are guarded by the memory's lock.
	bytes   [uses]int64
	stopped bool
}

func (a *account) total() int64 { return a.active() + a.bytes[Held] }

// active is what a call has for what it is doing now.
func (a *account) active() int64 { return a.bytes[Request] + a.bytes[Work] + a.bytes[Response] }

type accountKey struct{}

// NewMemory returns the budget of a process that may take limit bytes.
func NewMemory(limit int64) *Memory {
	return &Memory{limit: limit, reservable: share(limit, reservableShare), accounts: map[*account]struct{}{}}
}

func share(bytes int64, fraction float64) int64 { return int64(float64(bytes) * fraction) }

// Run calls a function with a context that has an account, and releases what the
// account holds afterwards. A context that has one already is used as it is.
func (m *Memory) Run(ctx context.Context, call func(context.Context) error) error {
	if accountOf(ctx) != nil {
		return call(ctx)
	}
	a := &account{memory: m, ended: make(chan struct{})}
	inner, stop := context.WithCancelCause(context.WithValue(ctx, accountKey{}, a))
	a.stop = stop
	inner = context.WithValue(inner, jobKey{}, stop)
	m.mu.Lock()
	m.accounts[a] = struct{}{}
	m.mu.Unlock()
	defer m.close(a)

	err := call(inner)
	if err != nil && inner.Err() != nil && ctx.Err() == nil {
		return context.Cause(inner) // the call was stopped for want of memory
	}
	return err
}

func (m *Memory) close(a *account) {
	a.stop(nil)
	m.mu.Lock()
	defer m.mu.Unlock()
	for use := range uses {
		m.set(a, use, 0)
	}
	delete(m.accounts, a)
	close(a.ended)
}

func accountOf(ctx context.Context) *account {
	a, _ := ctx.Value(accountKey{}).(*account)
	return a
}

// Reserve sets what the call of a context has for one use. For more than it had,
// it waits briefly, and then fails as past a limit. Asking for less never fails.
// A context without an account may have anything.
func Reserve(ctx context.Context, use Use, bytes int64) error {
	a := accountOf(ctx)
	if a == nil {
		return nil
	}
	m := a.memory
	var giveUp <-chan time.Time
	for {
		had, freed, err := m.try(a, use, bytes)
		if err != nil || freed == nil && m.heapHasRoom(bytes-had) {
			return err
		}
		var again <-chan time.Time
		if freed == nil {
			_, _, _ = m.try(a, use, had) // which is less
			again = time.After(patience / 10)
		}
		if giveUp == nil {
			giveUp = time.After(patience)
		}
		select {
		case <-freed:
		case <-again:
		case <-ctx.Done():
			return ctx.Err()
		case <-giveUp:
			return m.noRoom(a)
		}
	}
}

// noRoom is the error of a call for which memory has run out. If the others hold
// little, as idle watchers do, it need not try again.
func (m *Memory) noRoom(a *account) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.reserved-a.total() <= m.Small() {
		return fault.Limitf("the call needs more than the %s of memory that the process may take (--max-memory)", size(m.limit))
	}
	return fault.New(fault.Exhausted, Busy, "other calls hold too much of the %s of memory that the process may take (--max-memory): try again later", size(m.limit))
}

// Hold adds to what a call holds.
func Hold(ctx context.Context, bytes int64) error {
	return Reserve(ctx, Held, Reserved(ctx, Held)+bytes)
}

// Release gives back all that a call has for one use.
func Release(ctx context.Context, use Use) { _ = Reserve(ctx, use, 0) }

// Reserved returns what a call has for one use.
func Reserved(ctx context.Context, use Use) int64 {
	a := accountOf(ctx)
	if a == nil {
		return 0
	}
	a.memory.mu.Lock()
	defer a.memory.mu.Unlock()
	return a.bytes[use]
}

// try makes a reservation, or refuses it for good, or returns what to wait for.
func (m *Memory) try(a *account, use Use, bytes int64) (had int64, freed <-chan struct{}, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	had = a.bytes[use]
	growth := bytes - had
	total := a.total() + growth
	room := m.reservable
	if total > m.Small() {
		room -= share(m.reservable, smallsShare)
	}
	_, open := m.accounts[a]
	switch {
	case growth > 0 && !open: // a goroutine has outlived its call
		return had, nil, context.Canceled
	case growth <= 0 || m.reserved+growth <= room:
		m.set(a, use, bytes)
		return had, nil, nil
	case total > room:
		return had, nil, fault.Limitf("the call needs about %s of memory, and may have %s of the %s that the process may take (--max-memory)",
			size(total), size(room), size(m.limit))
	}
	if m.freed == nil {
		m.freed = make(chan struct{})
	}
	return had, m.freed, nil
}

func (m *Memory) set(a *account, use Use, bytes int64) {
	growth := bytes - a.bytes[use]
	a.bytes[use] = bytes
	m.reserved += growth
	m.peak = max(m.peak, m.reserved)
	if growth < 0 && m.freed != nil {
		close(m.freed)
		m.freed = nil
	}
}

// Small is the most that a call can hold and still count as small.
func (m *Memory) Small() int64 { return share(m.reservable, smallShare) }

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
