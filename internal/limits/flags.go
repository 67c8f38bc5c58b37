package limits

import (
	"errors"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// leastMemory leaves a little room beside the program itself.
const leastMemory = 64 << 20

// AddFlags adds a flag for each limit, with its present value as the default.
func (l *Limits) AddFlags(flags *pflag.FlagSet) {
	flags.IntVar(&l.WordLength, "max-word-length", l.WordLength, "refuse a word of more than `N` symbols, or a line of more bytes")
	flags.IntVar(&l.Alphabet, "max-alphabet", l.Alphabet, "allow a stream `N` distinct symbols")
	flags.Uint64Var(&l.Examples, "max-examples", l.Examples, "allow a stream `N` examples")
	flags.Var((*bytes)(&l.Memory), "max-memory", "keep the whole process within this many `BYTES`, such as 8GiB")
	flags.Var((*bytes)(&l.StreamBytes), "max-stream-memory", "allow a stream's examples this many `BYTES` of memory")
	flags.IntVar(&l.Streams, "max-streams", l.Streams, "allow `N` concurrent calls")
	flags.IntVar(&l.Searches, "max-searches", l.Searches, "allow `N` concurrent searches")
}

// Check refuses limits that would allow nothing.
func (l *Limits) Check() error {
	if min(l.WordLength, l.Alphabet, l.Streams, l.Searches) < 1 || l.Examples < 1 || l.StreamBytes < 1 {
		return errors.New("each --max-… limit must be at least 1")
	}
	if l.Memory < leastMemory {
		return fmt.Errorf("--max-memory is %s, and must be at least %s", (*bytes)(&l.Memory), humanize.IBytes(leastMemory))
	}
	return nil
}

// bytes is a flag's value: a number, with or without a unit.
type bytes int64

func (b *bytes) String() string { return humanize.IBytes(uint64(*b)) }
func (b *bytes) Type() string   { return "BYTES" }

func (b *bytes) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 {
		return errors.New("give a number of bytes, such as 500000000, 500MB or 8GiB")
	}
	*b = bytes(n)
	return nil
}
