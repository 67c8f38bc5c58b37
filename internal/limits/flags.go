package limits

import (
	"errors"

	"github.com/spf13/pflag"
)

// AddFlags adds a flag for each limit, with its present value as the default.
func (l *Limits) AddFlags(flags *pflag.FlagSet) {
	flags.IntVar(&l.WordLength, "max-word-length", l.WordLength, "refuse a word of more than `N` symbols, or a line of more bytes")
	flags.IntVar(&l.Alphabet, "max-alphabet", l.Alphabet, "allow a stream `N` distinct symbols")
	flags.Uint64Var(&l.Examples, "max-examples", l.Examples, "allow a stream `N` examples")
	flags.Int64Var(&l.StreamBytes, "max-stream-memory", l.StreamBytes, "allow a stream's examples this many `BYTES` of memory")
	flags.IntVar(&l.Streams, "max-streams", l.Streams, "allow `N` concurrent calls")
	flags.IntVar(&l.Searches, "max-searches", l.Searches, "allow `N` concurrent searches")
}

// Check refuses limits that would allow nothing.
func (l *Limits) Check() error {
	if min(l.WordLength, l.Alphabet, l.Streams, l.Searches) < 1 || l.Examples < 1 || l.StreamBytes < 1 {
		return errors.New("each --max-… limit must be at least 1")
	}
	return nil
}
