// Package limits states what one server lets its clients use.
package limits

// MessageBytes is the largest request that a server reads. It is above gRPC's
// default so that a large model fits into one request.
const MessageBytes = 256 << 20

// Limits are set above real use. An error about one names its flag.
type Limits struct {
	WordLength  int    // --max-word-length: symbols of a word, or bytes of a line
	Alphabet    int    // --max-alphabet: distinct symbols, or outputs, of a stream
	Examples    uint64 // --max-examples: examples of a stream
	StreamBytes int64  // --max-stream-memory: memory that a stream's learner holds
	Streams     int    // --max-streams: concurrent calls
	Searches    int    // --max-searches: concurrent runs of CPU-heavy learners
}

// Default returns the limits of a server that sets none.
func Default() Limits {
	return Limits{
		WordLength:  2 << 20,
		Alphabet:    1 << 20,
		Examples:    10_000_000_000,
		StreamBytes: 4 << 30,
		Streams:     4096,
		Searches:    8,
	}
}
