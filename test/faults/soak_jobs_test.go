//go:build faults && linux

package faults

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

const soakBatch = 1000 // examples

type soakJob struct {
	name string
	run  func(*visit) error
}

// visit is one client's one job.
type visit struct {
	*soak
	ctx    context.Context
	client *client.Client
	random *rand.Rand
}

var soakJobs = func() (jobs []soakJob) {
	brief := &dfav1.Budget{Limit: &dfav1.Budget_Work{Work: 300}}
	automata := []struct {
		name    string
		config  *dfav1.Config
		draw    func(*rand.Rand) *dfav1.Examples
		batches int // of a large job
	}{
		{"auto", nil, multiples, 400},
		{"auto, random labels", &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_AUTO, Budget: brief}, randomLabels, 200},
		{"auto, positives", nil, reads, 100},
		{"auto, Mealy", &dfav1.Config{Machine: dfav1.Machine_MACHINE_MEALY}, counterTraces, 100},
		{"rpni", &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_RPNI}, multiples, 1000},
		{"rpni-quotient", &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT}, multiples, 20},
		{"edsm", &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_EDSM, Budget: brief}, randomLabels, 200},
		{"search", &dfav1.Config{Budget: brief}, randomLabels, 50},
		{"exact", &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_EXACT, Budget: brief}, multiples, 50},
		{"noise", &dfav1.Config{Noise: 0.05, Budget: brief}, multiples, 50},
		{"k-testable", &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_K_TESTABLE}, reads, 100},
		{"alergia", &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_ALERGIA}, reads, 100},
	}
	for _, a := range automata {
		jobs = append(jobs,
			soakJob{a.name + ", small", func(v *visit) error {
				_, err := v.client.DFA().Infer(v.ctx, a.config, a.draw(v.random).Slice(0, 100))
				return err
			}},
			soakJob{a.name + ", large", func(v *visit) error { return v.learnWords(a.config, a.batches, a.draw) }})
	}
	union := &patternv1.Config{MaxPatterns: 3}
	return append(jobs,
		soakJob{"templates, small", func(v *visit) error { return v.learnLines(nil, 1, logLines) }},
		soakJob{"templates, large", func(v *visit) error { return v.learnLines(nil, 300, logLines) }},
		soakJob{"templates, no two lines alike", func(v *visit) error { return v.learnLines(nil, 100, randomLines) }},
		soakJob{"union, small", func(v *visit) error { return v.learnLines(union, 1, logLines) }},
		soakJob{"union, large", func(v *visit) error { return v.learnLines(union, 30, logLines) }},
		soakJob{"query", (*visit).query},
		soakJob{"one request of up to 120 MB", (*visit).inferMuch},
		soakJob{"analysis, small", func(v *visit) error { return v.analyse(1e3, 5e4) }},
		soakJob{"analysis, medium", func(v *visit) error { return v.analyse(5e4, 3e5) }},
		soakJob{"analysis, large", func(v *visit) error { return v.analyse(3e5, 1e6) }},
	)
}()

// drawBatches yields the same batches each time.
func drawBatches[E any](seed uint64, count int, draw func(*rand.Rand) E) iter.Seq[E] {
	return func(yield func(E) bool) {
		random := rand.New(rand.NewPCG(seed, 1))
		for i := 0; i < count && yield(draw(random)); i++ {
		}
	}
}

// options returns a pace and, one time in three, the name of a new study.
func (v *visit) options() (commonv1.Pace, string) {
	pace := []commonv1.Pace{commonv1.Pace_PACE_LATEST, commonv1.Pace_PACE_ON_FLUSH}[v.random.IntN(2)]
	if v.random.IntN(3) > 0 {
		return pace, ""
	}
	return pace, fmt.Sprintf("%x", v.random.Uint64())
}

func (v *visit) learnWords(config *dfav1.Config, batches int, draw func(*rand.Rand) *dfav1.Examples) error {
	pace, study := v.options()
	stream, err := v.client.DFA().Learn(v.ctx, config, client.DFAOptions{Pace: pace, Study: study})
	if err != nil {
		return err
	}
	return feed(v, stream.Stream, study, drawBatches(v.random.Uint64(), 1+v.random.IntN(batches), draw))
}

func (v *visit) learnLines(config *patternv1.Config, batches int, draw func(*rand.Rand) *patternv1.Examples) error {
	pace, study := v.options()
	stream, err := v.client.Patterns().Learn(v.ctx, config, client.PatternOptions{Pace: pace, Study: study})
	if err != nil {
		return err
	}
	return feed(v, stream.Stream, study, drawBatches(v.random.Uint64(), 1+v.random.IntN(batches), draw))
}

// feed sends batches and closes the stream, and notes what a study has promised to keep.
func feed[E client.Batch[E], C any](v *visit, stream *client.Stream[E, C], study string, batches iter.Seq[E]) error {
	for batch := range batches {
		if stream.Send(batch) != nil {
			break // closing reports the error too
		}
	}
	_, err := stream.Close()
	if study != "" {
		sent := func() (all []string) {
			for batch := range batches {
				all = append(all, keys(batch)...)
			}
			return all
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		v.promises = append(v.promises, promise{study, sent, stream.Acknowledged()})
	}
	return err
}

// inferMuch sends a list of short words, which takes twenty times its length once
// decoded. The client spares itself that by sending the list as an unknown field.
func (v *visit) inferMuch() error {
	one, err := proto.Marshal(&dfav1.Examples{List: []*dfav1.Example{{Text: "abab", Accept: new(true)}}})
	if err != nil {
		return err
	}
	size := 120_000_000 >> v.random.IntN(6)
	examples := new(dfav1.Examples)
	examples.ProtoReflect().SetUnknown(bytes.Repeat(one, size/len(one)))
	_, err = v.client.DFA().Infer(v.ctx, nil, examples)
	return err
}

// analyse sends one of the large requests. Some are past a limit other than memory.
func (v *visit) analyse(least, most int) error {
	large := largeRequests[v.random.IntN(len(largeRequests))]
	err := send(v.ctx, v.server.address, large.build(least+v.random.IntN(most-least)))
	if status.Code(err) == codes.ResourceExhausted && !strings.Contains(err.Error(), "--max-memory") {
		return nil
	}
	return err
}

func (v *visit) query() error {
	settings := &dfav1.QuerySettings{Inputs: []string{"0", "1", "2"}, Machine: dfav1.Machine_MACHINE_MEALY}
	_, err := v.client.DFA().Query(v.ctx, settings, client.QueryOptions{}, &counter{modulus: 2 + v.random.IntN(30)})
	return err
}

// counter is a Mealy machine that adds up its inputs, and says if the sum is a multiple.
type counter struct{ modulus, sum int }

func (c *counter) Reset(context.Context) (string, error) {
	c.sum = 0
	return "", nil
}

func (c *counter) Step(_ context.Context, input string) (string, error) {
	return fmt.Sprint(c.add(input[0] - '0')), nil
}

func (c *counter) add(n byte) uint32 {
	c.sum = (c.sum + int(n)) % c.modulus
	return uint32(min(c.sum, 1))
}

// randomWords returns a batch of words, which finish labels.
func randomWords(random *rand.Rand, symbols, length int, finish func(*dfav1.PackedExamples, []byte)) *dfav1.Examples {
	p := new(dfav1.PackedExamples)
	for range soakBatch {
		for range length {
			p.SymbolBytes = append(p.SymbolBytes, byte(random.IntN(symbols)))
		}
		p.Lengths = append(p.Lengths, uint32(length))
		finish(p, p.SymbolBytes[len(p.SymbolBytes)-length:])
	}
	return &dfav1.Examples{Packed: p}
}

// multiples accepts the binary numbers that 7 divides.
func multiples(random *rand.Rand) *dfav1.Examples {
	return randomWords(random, 2, 4+random.IntN(21), func(p *dfav1.PackedExamples, word []byte) {
		remainder := 0
		for _, bit := range word {
			remainder = (2*remainder + int(bit)) % 7
		}
		p.Accept = append(p.Accept, remainder == 0)
	})
}

// randomLabels fits no small automaton. Its words are too long to come twice in a small job.
func randomLabels(random *rand.Rand) *dfav1.Examples {
	return randomWords(random, 2, 32, func(p *dfav1.PackedExamples, _ []byte) { p.Accept = append(p.Accept, random.IntN(2) == 0) })
}

func reads(random *rand.Rand) *dfav1.Examples {
	return randomWords(random, 4, 100, func(p *dfav1.PackedExamples, _ []byte) { p.Accept = append(p.Accept, true) })
}

func counterTraces(random *rand.Rand) *dfav1.Examples {
	return randomWords(random, 3, 30, func(p *dfav1.PackedExamples, word []byte) {
		system := counter{modulus: 9}
		for _, input := range word {
			p.Outputs = append(p.Outputs, system.add(input))
		}
		p.OutputAlphabet = []string{"0", "1"}
		p.OutputLengths = append(p.OutputLengths, uint32(len(word)))
	})
}

func logLines(random *rand.Rand) *patternv1.Examples {
	formats := []string{"job %d finished after %d ms", "request %d was retried with status %d", "wrote block blk_%d of %d bytes"}
	batch := new(patternv1.Examples)
	for range soakBatch {
		batch.Lines = append(batch.Lines, fmt.Sprintf(formats[random.IntN(len(formats))], random.Uint32(), random.IntN(600)))
	}
	return batch
}

func randomLines(random *rand.Rand) *patternv1.Examples {
	batch := new(patternv1.Examples)
	for range soakBatch {
		line := make([]byte, 20+random.IntN(100))
		for i := range line {
			line[i] = "abcdefghijklmnopqrstuvwxyz    "[random.IntN(30)]
		}
		batch.Lines = append(batch.Lines, string(line))
	}
	return batch
}
