package stream

// A study with a retention drops its oldest examples. Its writer gives a second
// learner the last summary and the examples that have expired, stores that
// learner's summary, and deletes their batches. The summary thus stands for
// exactly the dropped examples, and those that are kept can still be retracted.

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// Between flushes, a stream drops examples when it has so many too many, or after so long.
const (
	dropExamples = 100_000
	dropInterval = time.Minute
)

// Summarizer is a Learner that can do without examples once it has seen them.
type Summarizer[E any] interface {
	// CanSummarize says why its configuration needs every example, if it does.
	CanSummarize() error
	// Summarizes reports whether the summary can stand for an example of a batch.
	Summarizes(examples E, i int) bool
	// Summary returns examples that stand for all such examples so far, and for how many each.
	Summary() (standIns E, counts []uint64)
	// AddSummary takes them back in.
	AddSummary(standIns E, counts []uint64)
}

func summarizerOf[E Examples[E], R Result](study *store.Study, learner Learner[E, R]) (Summarizer[E], error) {
	summarizer, ok := learner.(Summarizer[E])
	if !ok {
		return nil, fault.New(fault.Precondition, "WRONG_SERVICE", "study %q belongs to the %s service, which needs every example", study.Name, study.Service)
	}
	return summarizer, summarizer.CanSummarize()
}

// Retain sets a study's retention, and drops what has expired. A stream that writes to the study starts over.
func (m *Manager) Retain(ctx context.Context, study *store.Study, retention store.Retention) error {
	service, err := m.serviceOf(study)
	if err != nil {
		return err
	}
	return service.retain(ctx, study, retention)
}

func (l *Loop[C, E, R]) retain(ctx context.Context, study *store.Study, retention store.Retention) error {
	learner, err := l.newLearner(study, empty[C]())
	if err != nil {
		return err
	}
	if _, err := summarizerOf(study, learner); err != nil {
		return err
	}
	if err := l.store.SetRetention(ctx, study, retention); err != nil {
		return err
	}
	writer, err := l.store.Interrupt(ctx, study)
	if err == nil {
		err = (&journal[C, E, R]{Writer: writer, loop: l}).drop(ctx)
	}
	if store.IsChanged(err) {
		return nil // the stream is back, and drops them itself
	}
	return err
}

func (j *journal[C, E, R]) dropIsDue() bool {
	retention := j.Study.Retention
	tooMany := retention.Examples > 0 && j.Study.Examples-j.Study.Dropped >= retention.Examples+dropExamples
	return tooMany || retention != store.Retention{} && time.Since(j.lastDrop) >= dropInterval
}

var errAllSeen = errors.New("the rest is kept")

// drop replaces the examples that have expired by their summary.
func (j *journal[C, E, R]) drop(ctx context.Context) error {
	j.lastDrop = time.Now()
	through, err := j.Expired(ctx)
	if err != nil || through <= j.Study.Dropped {
		return err
	}
	last, err := j.loop.summary(ctx, &j.Study)
	if err != nil || through <= last.Through {
		return err
	}
	learner, err := j.loop.newLearner(&j.Study, empty[C]())
	if err != nil {
		return err
	}
	summarizer, err := summarizerOf(&j.Study, learner)
	if err != nil {
		return err
	}
	if err := addSummary(&j.Study, learner, last); err != nil {
		return err
	}
	next := &commonv1.StoredSummary{Through: through, Refused: last.Refused, Sources: last.Sources}
	err = j.loop.replay(ctx, &j.Study, last, nil, func(b *batch[E]) error {
		if b.offset >= through {
			return errAllSeen
		}
		b = b.slice(0, int(min(b.end(), through)-b.offset))
		if err := j.loop.relearn(ctx, &j.Study, learner, b); err != nil {
			return err
		}
		return noteDropped(next, b, summarizer)
	})
	if err != nil && !errors.Is(err, errAllSeen) {
		return err
	}
	standIns, counts := summarizer.Summary()
	next.Counts = counts
	next.StandIns, err = anypb.New(standIns)
	if err != nil {
		return err
	}
	data, err := proto.Marshal(next)
	if err != nil {
		return err
	}
	return j.AppendSummary(ctx, data, through)
}

// noteDropped adds to a summary what must be known of a batch beside its stand-ins.
func noteDropped[E Examples[E]](summary *commonv1.StoredSummary, b *batch[E], summarizer Summarizer[E]) error {
	count := uint64(0)
	for i, standing := range b.standings {
		b.standings[i] = dropped
		switch {
		case !summarizer.Summarizes(b.examples, i):
			b.standings[i] = kept
		case standing == commonv1.Standing_STANDING_REFUSED:
			summary.Refused++
			count++
		case standing != commonv1.Standing_STANDING_REPLACED:
			count++
		}
	}
	if count > 0 {
		i := slices.IndexFunc(summary.Sources, func(s *commonv1.DroppedSource) bool { return s.Source == b.source })
		if i < 0 {
			i = len(summary.Sources)
			summary.Sources = append(summary.Sources, &commonv1.DroppedSource{Source: b.source})
		}
		summary.Sources[i].Examples += count
		summary.Sources[i].SourceFile = b.sourceFile
	}
	return b.eachRun(func(run *batch[E]) error {
		if run.standings[0] == dropped {
			return nil
		}
		examples, err := anypb.New(run.examples)
		stored := &commonv1.StoredBatch{Examples: examples, Refusals: run.refusals, Source: run.source, SourceFile: run.sourceFile}
		summary.Retained = append(summary.Retained, &commonv1.RetainedBatch{Offset: run.offset, End: run.end(), Batch: stored})
		return err
	})
}

// summary returns a study's summary, which is empty if it has dropped nothing.
func (m *Manager) summary(ctx context.Context, study *store.Study) (*commonv1.StoredSummary, error) {
	data, err := m.store.Summary(ctx, study)
	if err != nil {
		return nil, err
	}
	var summary commonv1.StoredSummary
	if err := proto.Unmarshal(data, &summary); err != nil {
		return nil, store.Damaged(study, err)
	}
	return &summary, nil
}

func addSummary[E Examples[E], R Result](study *store.Study, learner Learner[E, R], summary *commonv1.StoredSummary) error {
	if summary.StandIns == nil {
		return nil
	}
	summarizer, err := summarizerOf(study, learner)
	if err != nil {
		return err
	}
	standIns, err := decodeBatch[E](&commonv1.StoredBatch{Examples: summary.StandIns})
	if err != nil || standIns.examples.Len() != len(summary.Counts) {
		return store.Damaged(study, "its summary is malformed")
	}
	summarizer.AddSummary(standIns.examples, summary.Counts)
	return nil
}

// batchesBeside yields the examples that a study holds beside its summary.
func (l *Loop[C, E, R]) batchesBeside(ctx context.Context, study *store.Study, summary *commonv1.StoredSummary) iter.Seq2[*batch[E], error] {
	return func(yield func(*batch[E], error) bool) {
		for _, retained := range summary.Retained {
			b, err := decodeBatch[E](retained.Batch)
			if err != nil {
				yield(nil, store.Damaged(study, err))
				return
			}
			b.offset = retained.Offset
			if !yield(b, nil) {
				return
			}
		}
		l.batches(ctx, study, summary.Through)(yield)
	}
}

// checkNotDropped refuses the position of an example that only the summary stands for.
func (m *Manager) checkNotDropped(ctx context.Context, study *store.Study, positions []uint64) error {
	summary, err := m.summary(ctx, study)
	if err != nil {
		return err
	}
	for _, position := range positions {
		holds := func(b *commonv1.RetainedBatch) bool { return b.Offset < position && position <= b.End }
		if position <= summary.Through && !slices.ContainsFunc(summary.Retained, holds) {
			return fault.New(fault.Precondition, "EXAMPLE_DROPPED",
				"study %q has dropped example %d, which now counts only in the learner's summary and cannot be retracted", study.Name, position)
		}
	}
	return nil
}
