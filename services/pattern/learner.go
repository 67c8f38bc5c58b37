package pattern

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// recentBytes bounds the batches that are kept while a job runs, to name the
// one line among them that refutes its result.
const recentBytes = 4 << 20

// engine is one of the two ways to learn: with K, or without.
type engine interface {
	// add reports whether the line is the first to refute the conjecture, or refuses it.
	add(position uint64, line string, negative bool) (refutes bool, refusal *commonv1.Refusal)
	stale() bool
	revise(flush bool) func(context.Context) (*outcome, error)
	bytes() int64
}

// outcome is what an engine has learned.
type outcome struct {
	patterns  []pattern.Pattern // most specific first
	counts    []uint64
	examples  []string // a line that each pattern wins, or nil
	guarantee *patternv1.Guarantee
	refused   []*commonv1.Refusal
	strays    []*patternv1.Stray
	adopt     func() // makes it the engine's conjecture

	// The learner adds these.
	messages []*patternv1.Pattern
	index    func() *index.Index
}

// result is what a job returns.
type result struct {
	conjecture *patternv1.Conjecture
	counts     *patternv1.Counts
	outcome    *outcome
}

func (r *result) RefutedBy() uint64 { return r.conjecture.GetRevision().GetRefutedBy() }

func (r *result) Messages(revision *commonv1.Revision) (conjecture, counts proto.Message) {
	return r.revised(revision), r.counts
}

// revised returns the conjecture as one revision.
func (r *result) revised(revision *commonv1.Revision) *patternv1.Conjecture {
	conjecture := stream.ShallowCopy(r.conjecture)
	conjecture.Revision = revision
	return conjecture
}

// learner is the state of one stream.
type learner struct {
	engine     engine
	pinned     model
	pins       *index.Index
	pinBytes   int64
	lineLength int

	current        *outcome
	counterexample *counterexample // the first to refute current

	running     bool // a job has been handed out and not adopted
	recent      []recentBatch
	recentBytes int
}

type counterexample struct {
	position uint64
	line     []byte
}

type recentBatch struct {
	first    uint64
	examples *patternv1.Examples
	refusals []*commonv1.Refusal
}

func newLearner(config *patternv1.Config, limits limits.Limits) (stream.Learner[*patternv1.Examples, *result], error) {
	pinned, err := pinnedModel(config, limits)
	if err != nil {
		return nil, err
	}
	engine, err := newEngine(config, pinned)
	if err != nil {
		return nil, err
	}
	return &learner{engine: engine, pinned: pinned, pins: index.New(pinned.patterns), pinBytes: modelBytes(config.GetPinned()), lineLength: limits.WordLength}, nil
}

func (l *learner) Stale() bool  { return l.engine.stale() }
func (l *learner) Bytes() int64 { return l.pinBytes + l.engine.bytes() }

func (l *learner) Add(first uint64, batch *patternv1.Examples) (refusals []*commonv1.Refusal, _ error) {
	bytes := 0
	for i, line := range linesOf(batch) {
		position, negative := first+uint64(i), batch.IsNegative(i)
		bytes += len(line) + 1
		var refutes bool
		var refusal *commonv1.Refusal
		if negative || len(line) > l.lineLength {
			refusal = l.screen(line)
		}
		if refusal == nil {
			refutes, refusal = l.engine.add(position, line, negative)
		}
		if refusal != nil {
			refusal.Position = position
			refusals = append(refusals, refusal)
		} else if refutes && l.current != nil && l.counterexample == nil {
			l.counterexample = &counterexample{position, append([]byte{}, line...)}
		}
	}
	if l.running && l.recentBytes < recentBytes {
		l.recent = append(l.recent, recentBatch{first, batch, refusals})
		l.recentBytes += bytes
	}
	return refusals, nil
}

// screen refuses a line that is too long, or a negative one that a pinned pattern matches.
func (l *learner) screen(line string) *commonv1.Refusal {
	if len(line) > l.lineLength {
		return &commonv1.Refusal{
			Reason:  fault.LimitExceeded,
			Message: fmt.Sprintf("the line has %d bytes, past the limit of %d (--max-word-length)", len(line), l.lineLength),
		}
	}
	if i := l.pins.Winner(line); i >= 0 {
		return &commonv1.Refusal{
			Reason:  reasonInseparable,
			Message: fmt.Sprintf("the pinned pattern %.200q matches this negative example", l.pinned.patterns[i]),
		}
	}
	return nil
}

func (l *learner) Revise(flush bool) stream.Job[*result] {
	learn := l.engine.revise(flush)
	refuter := l.counterexample
	pinned := l.pinned
	l.running = true
	l.recent = nil
	l.recentBytes = 0
	return stream.Job[*result]{Run: func(ctx context.Context, _ stream.Reporter[*result]) (*result, error) {
		o, err := learn(ctx)
		if err != nil {
			return nil, err
		}
		o.mergeEqualTexts()
		o.index = sync.OnceValue(func() *index.Index { return index.New(o.patterns) })
		return o.result(pinned, refuter), nil
	}}
}

// mergeEqualTexts gives each id one pattern. Lines that a pinned pattern's strict
// variables keep out may lead to the same text, which then stands without variables.
func (o *outcome) mergeEqualTexts() {
	for i := len(o.patterns) - 1; i > 0; i-- {
		if !o.patterns[i].Equal(o.patterns[i-1]) {
			continue
		}
		// The engine keeps the lists that it gave.
		o.patterns = slices.Delete(slices.Clone(o.patterns), i, i+1)
		o.patterns[i-1] = o.patterns[i-1].Bare()
		o.counts = slices.Concat(o.counts[:i-1], []uint64{o.counts[i-1] + o.counts[i]}, o.counts[i+1:])
		if o.examples != nil {
			o.examples = slices.Concat(o.examples[:i-1], []string{max(o.examples[i-1], o.examples[i])}, o.examples[i+1:])
		}
	}
}

func (o *outcome) result(pinned model, refuter *counterexample) *result {
	conjecture := &patternv1.Conjecture{
		Revision:  &commonv1.Revision{},
		Model:     &patternv1.Model{Version: 1, Unit: unitToProto(pinned.unit)},
		Guarantee: o.guarantee,
		Refused:   o.refused,
		Strays:    o.strays,
	}
	if refuter != nil {
		conjecture.Revision.RefutedBy = refuter.position
		conjecture.Counterexample = refuter.line
	}
	counts := &patternv1.Counts{Lines: make(map[string]uint64, len(o.patterns))}
	for i, p := range o.patterns {
		message := patternToProto(p)
		message.Pinned = pinned.has(p)
		if len(message.Variables) > 0 {
			conjecture.Model.Version = modelVersion
		}
		o.messages = append(o.messages, message)
		counts.Lines[message.Id] = o.counts[i]
		counts.Total += o.counts[i]
	}
	conjecture.Model.Patterns = slices.SortedFunc(slices.Values(o.messages), func(a, b *patternv1.Pattern) int { return strings.Compare(a.Text, b.Text) })
	return &result{conjecture: conjecture, counts: counts, outcome: o}
}

func (l *learner) Adopt(result *result) (changed bool) {
	o := result.outcome
	changed = l.current == nil || !slices.EqualFunc(o.patterns, l.current.patterns, pattern.Pattern.Identical) ||
		!slices.EqualFunc(o.refused, l.current.refused, func(a, b *commonv1.Refusal) bool { return a.Position == b.Position })
	o.adopt()
	l.current = o
	l.counterexample = nil
	if l.engine.stale() {
		l.counterexample = l.recentCounterexample()
	}
	l.running = false
	l.recent = nil
	return changed
}

func (l *learner) recentCounterexample() *counterexample {
	for _, batch := range l.recent {
		for i, line := range linesOf(batch.examples) {
			position := batch.first + uint64(i)
			if len(batch.refusals) > 0 && batch.refusals[0].Position == position {
				batch.refusals = batch.refusals[1:]
				continue
			}
			if (l.current.index().Winner(line) >= 0) == batch.examples.IsNegative(i) {
				return &counterexample{position, append([]byte{}, line...)}
			}
		}
	}
	return nil
}
