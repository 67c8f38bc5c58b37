// Package limits states what one server lets its clients use.
package limits

import (
	"cmp"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// MessageBytes is the largest request that a server reads. It is above gRPC's
// default so that a large model fits into one request.
const MessageBytes = 256 << 20

// ForeignBytes is what the process takes outside the Go runtime: its code, and SQLite's caches.
const ForeignBytes = 40 << 20

// Limits are set above real use. An error about one names its flag.
type Limits struct {
	WordLength  int    // --max-word-length: symbols of a word, or bytes of a line
	Alphabet    int    // --max-alphabet: distinct symbols, or outputs, of a stream
	Examples    uint64 // --max-examples: examples of a stream
	Memory      int64  // --max-memory: bytes of all requests, examples and running learners
	StreamBytes int64  // --max-stream-memory: memory that a stream's learner holds
	Streams     int    // --max-streams: concurrent calls
	Searches    int    // --max-searches: concurrent runs of CPU-heavy learners
}

// Default returns the limits of a server that sets none.
func Default() Limits { return Limits{}.OrDefault() }

// OrDefault gives each limit that is zero its default, and lowers Memory to what
// the process's own resource limits allow.
func (l Limits) OrDefault() Limits {
	return Limits{
		WordLength:  cmp.Or(l.WordLength, 2<<20),
		Alphabet:    cmp.Or(l.Alphabet, 1<<20),
		Examples:    cmp.Or(l.Examples, 10_000_000_000),
		Memory:      min(cmp.Or(l.Memory, machineMemory()/3*2), ulimitMemory()),
		StreamBytes: cmp.Or(l.StreamBytes, 4<<30),
		Streams:     cmp.Or(l.Streams, 16384),
		Searches:    cmp.Or(l.Searches, 256),
	}
}

// machineMemory is the memory of the machine or, if that is less, of the container.
var machineMemory = sync.OnceValue(func() int64 {
	least := uint64(math.MaxInt64)
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := source(); err == nil {
			least = min(least, bytes)
		}
	}
	return int64(least)
})
