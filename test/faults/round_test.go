//go:build faults && linux

package faults

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

const (
	roundExamples = 2000
	largestBatch  = 80
	// lie marks an example that contradicts the one before it.
	lie = "!"
)

// round is one study. Its examples are numbers in binary, so each can be told
// from all others. Odd rounds learn their patterns, and even ones an automaton
// for divisibility by three.
type round struct {
	t        *testing.T
	ctx      context.Context
	rand     *rand.Rand
	name     string
	patterns bool
	next     int64
	refused  []uint64 // the positions that the round's writers heard of
	outages  int
}

// eachRound runs a fault's rounds, and reports how many outages the writers noticed.
func eachRound(t *testing.T, count int, run func(*round)) {
	outages := 0
	for i := range count {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		r := &round{t: t, ctx: ctx, rand: rand.New(rand.NewPCG(*seed, uint64(i))), name: fmt.Sprint("round ", i), patterns: i%2 == 1}
		run(r)
		cancel()
		outages += r.outages
	}
	t.Logf("%d rounds, in which writers reconnected %d times", count, outages)
}

func (r *round) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%s: %v", r.name, err)
	}
}

// pause waits for a random part of a few writes.
func (r *round) pause() { time.Sleep(time.Duration(r.rand.Int64N(int64(3 * time.Millisecond)))) }

func (r *round) examples(count int) (examples []string) {
	for range count {
		if last := len(examples) - 1; !r.patterns && last >= 0 && r.rand.IntN(50) == 0 {
			examples = append(examples, lie+strings.TrimPrefix(examples[last], lie))
		} else {
			r.next++
			examples = append(examples, strconv.FormatInt(r.next, 2))
		}
	}
	return examples
}

func words(examples []string) *dfav1.Examples {
	batch := new(dfav1.Examples)
	for _, example := range examples {
		word, lying := strings.CutPrefix(example, lie)
		n, _ := strconv.ParseInt(word, 2, 64)
		batch.List = append(batch.List, &dfav1.Example{Text: word, Accept: new(n%3 == 0 != lying)})
	}
	return batch
}

func lines(examples []string) *patternv1.Examples {
	batch := new(patternv1.Examples)
	for _, example := range examples {
		batch.Lines = append(batch.Lines, "sent "+example+[]string{" bytes", " packets to the gateway"}[len(example)%2])
	}
	return batch
}

// outcome is a conjecture's model and counts.
type outcome [2]proto.Message

// writer is a study's stream to either service.
type writer struct {
	send         func([]string) error
	sync         func() error
	close        func() (outcome, error)
	acknowledged func() uint64
}

func (r *round) open(c *client.Client) *writer {
	pace := commonv1.Pace(1 + r.rand.IntN(3))
	onReconnect := func(error) { r.outages++ }
	if r.patterns {
		s, err := c.Patterns().Learn(r.ctx, nil, client.PatternOptions{Study: r.name, Pace: pace, OnReconnect: onReconnect})
		r.check(err)
		return &writer{func(examples []string) error { return s.Send(lines(examples)) }, s.Sync, func() (outcome, error) {
			last, err := s.Close()
			return outcome{last.GetModel(), last.Counts}, err
		}, s.Acknowledged}
	}
	s, err := c.DFA().Learn(r.ctx, nil, client.DFAOptions{Study: r.name, Pace: pace, OnReconnect: onReconnect,
		OnRefusal: func(refusal *commonv1.Refusal) { r.refused = append(r.refused, refusal.Position) }})
	r.check(err)
	return &writer{func(examples []string) error { return s.Send(words(examples)) }, s.Sync, func() (outcome, error) {
		last, err := s.Close()
		return outcome{last.GetModel()}, err
	}, s.Acknowledged}
}

// sendAll sends batches of random sizes, without waiting for the server.
func (r *round) sendAll(w *writer, examples []string) error {
	for len(examples) > 0 {
		n := min(len(examples), 1+r.rand.IntN(largestBatch))
		if err := w.send(examples[:n]); err != nil {
			return err
		}
		examples = examples[n:]
	}
	return nil
}

// stream sends examples and closes. The fault strikes at a random moment, when
// some batches are acknowledged, some under way, and some yet to be sent.
func (r *round) stream(w *writer, examples []string, fault func()) (outcome, error) {
	safe := r.rand.IntN(len(examples) / 2)
	exposed := safe + r.rand.IntN(len(examples)/2)
	r.check(r.sendAll(w, examples[:safe]))
	r.check(w.sync())
	r.check(r.sendAll(w, examples[safe:exposed]))
	r.pause()
	fault()
	_ = r.sendAll(w, examples[exposed:]) // closing reports the error too
	return w.close()
}

// survive is a round whose one writer must outlast the fault.
func (r *round) survive(c *client.Client, fault func(*writer)) {
	examples := r.examples(roundExamples)
	w := r.open(c)
	result, err := r.stream(w, examples, func() { fault(w) })
	r.check(err)
	var lies []uint64
	for i, example := range examples {
		if strings.HasPrefix(example, lie) {
			lies = append(lies, uint64(i+1))
		}
	}
	if !slices.Equal(r.refused, lies) {
		r.t.Fatalf("%s: the writer heard of refusals at %v, want %v", r.name, r.refused, lies)
	}
	r.verify(c, examples, result)
}

// verify checks that the study holds exactly these examples, and that the
// result and the stored conjecture are those of batch learning.
func (r *round) verify(c *client.Client, examples []string, result outcome) {
	truths := slices.DeleteFunc(slices.Clone(examples), func(example string) bool { return strings.HasPrefix(example, lie) })
	var sent []string
	var want outcome
	if r.patterns {
		batch, err := c.Patterns().Infer(r.ctx, nil, lines(truths))
		r.check(err)
		sent, want = keys(lines(examples)), outcome{batch.GetModel(), batch.Counts}
	} else {
		batch, err := c.DFA().Infer(r.ctx, nil, words(truths))
		r.check(err)
		sent, want = keys(words(examples)), outcome{batch.GetModel()}
	}
	var stored []string
	for run, err := range c.ExportStudy(r.ctx, r.name, true) {
		r.check(err)
		stored = append(stored, keys(run.Examples)...)
	}
	if !slices.Equal(stored, sent) {
		r.t.Fatalf("%s: the %d examples stored are not the %d sent", r.name, len(stored), len(sent))
	}
	state, err := c.StudyAt(r.ctx, r.name, 0)
	r.check(err)
	for source, got := range map[string]outcome{"writer's": result, "stored": outcomeOf(state)} {
		if !proto.Equal(got[0], want[0]) || !proto.Equal(got[1], want[1]) || !state.Study.Flushed {
			r.t.Fatalf("%s: the %s conjecture is\n%v, and the batch result\n%v", r.name, source, got, want)
		}
	}
}

func outcomeOf(state client.StudyState) outcome {
	if c, ok := state.Conjecture.(*dfav1.Conjecture); ok {
		return outcome{c.GetModel()}
	}
	c, _ := state.Conjecture.(*patternv1.Conjecture)
	return outcome{c.GetModel(), state.Counts}
}

func keys(examples proto.Message) (all []string) {
	for key := range examples.(interface{ Keys() iter.Seq[[]byte] }).Keys() {
		all = append(all, string(key))
	}
	return all
}
