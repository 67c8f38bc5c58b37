// Study measures what a shared server promises, each on a fresh server in
// another process: the rate of durable examples, the time to reopen a study,
// the latency of many concurrent streams and of a short job beside long ones, and
// the memory that a reader costs who never reads.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

var (
	location  = flag.String("store", "", "the store, such as the URL of a scratch database (default: SQLite in the temporary folder)")
	parts     = flag.String("run", "unread,concurrent,fair,durable", "the parts to run; durable goes last, or its memory counts as the later servers'")
	examples  = flag.Int("examples", 1_000_000, "examples of a durable study")
	batchSize = flag.Int("batch", 1000, "examples in a batch")
	streams   = flag.Int("streams", 1000, "concurrent streams")
	rows      = flag.Int("rows", 4, "how many of the four loads of concurrent streams to run")
	interval  = flag.Duration("interval", time.Second, "the mean time between the requests of each concurrent stream")
	duration  = flag.Duration("duration", 5*time.Second, "how long the concurrent streams, and a reader that never reads, send")
)

const (
	wordLength = 24
	modulus    = 7 // the target accepts the binary numbers that this divides
)

// bench starts servers on one store.
type bench struct {
	command harness.Command
	token   string
}

func main() {
	harness.Main(func(ctx context.Context, conjecture, scratch string) error {
		if *location == "" {
			*location = filepath.Join(scratch, "studies.db")
		}
		b := bench{token: fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64())}
		tokenFile := filepath.Join(scratch, "token")
		if err := os.WriteFile(tokenFile, []byte(b.token), 0o600); err != nil {
			return err
		}
		b.command = harness.Command{conjecture, "serve", "--store", *location, "--token-file", tokenFile, "--listen"}
		for name := range strings.SplitSeq(*parts, ",") {
			part := map[string]func(context.Context) error{"unread": b.unread, "durable": b.durable, "concurrent": b.concurrent, "fair": b.fair}[name]
			if part == nil {
				return fmt.Errorf("-run: there is no part %q", name)
			}
			if err := part(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

// withServer runs a task against a fresh server, and returns that server's peak memory.
func (b bench) withServer(ctx context.Context, task func(address string, c *client.Client) error) (peak string, err error) {
	address, stop, err := harness.ServeMeasured(ctx, b.command)
	if err != nil {
		return "", err
	}
	defer func() { peak = fmt.Sprintf("%d MiB", stop()>>20) }()
	c, err := client.Dial(address, client.WithToken(b.token))
	if err != nil {
		return "", err
	}
	defer c.Close()
	return "", task(address, c)
}

// studyName is new in each run, since the store may be used again.
func studyName() string { return fmt.Sprintf("bench-%016x", rand.Uint64()) }

// randomWords returns labelled binary words of up to wordLength symbols.
func randomWords(random *rand.Rand, count int) *dfav1.Examples {
	p := &dfav1.PackedExamples{}
	for range count {
		length, remainder := wordLength-random.IntN(8), 0
		for range length {
			bit := random.IntN(2)
			p.SymbolBytes = append(p.SymbolBytes, byte(bit))
			remainder = (2*remainder + bit) % modulus
		}
		p.Lengths = append(p.Lengths, uint32(length))
		p.Accept = append(p.Accept, remainder == 0)
	}
	return &dfav1.Examples{Packed: p}
}

// randomLines returns lines of a log, about 90 bytes each.
func randomLines(random *rand.Rand, count int) *patternv1.Examples {
	formats := []string{
		"2026-03-01 10:%02d:%02d INFO scheduler: job %d of queue default finished after %d ms on worker 7",
		"2026-03-01 10:%02d:%02d WARN gateway: request %d was retried, upstream answered with status %d",
		"2026-03-01 10:%02d:%02d INFO storage: wrote block blk_%d of %d bytes to volume /data/a",
	}
	p := &patternv1.PackedLines{}
	for range count {
		p.Append(fmt.Sprintf(formats[random.IntN(len(formats))], random.IntN(60), random.IntN(60), random.Uint32(), random.IntN(600)))
	}
	return &patternv1.Examples{Packed: p}
}
