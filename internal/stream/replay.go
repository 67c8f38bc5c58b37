package stream

// A study's learner is rebuilt by giving it the stored batches again, less the
// examples that were refused or retracted. A retraction must leave the study as
// if the example had never been sent, so in the batches before it, an example
// that was refused because of another one is judged again.

import (
	"context"
	"errors"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const kept = commonv1.Standing_STANDING_KEPT

// Run is a study's examples at consecutive positions, all of one standing.
type Run struct {
	Offset   uint64
	Examples proto.Message
	Standing commonv1.Standing
	Source   string
}

// batch is a stored batch.
type batch[E Examples[E]] struct {
	offset    uint64
	examples  E
	source    string
	refusals  []*commonv1.Refusal // as they were first sent
	standings []commonv1.Standing // of each example
}

func (b *batch[E]) end() uint64 { return b.offset + uint64(len(b.standings)) }

func (b *batch[E]) mark(position uint64, standing commonv1.Standing) {
	b.standings[position-b.offset-1] = standing
}

func (b *batch[E]) count(standing commonv1.Standing) (n int) {
	for _, s := range b.standings {
		if s == standing {
			n++
		}
	}
	return n
}

// eachRun visits the batch's runs in order. It cuts where the standing changes
// nearest the middle, because slicing costs as much as the whole is long.
func (b *batch[E]) eachRun(visit func(run *batch[E]) error) error {
	n := len(b.standings)
	for distance := range n/2 + 1 {
		for _, cut := range [...]int{n/2 - distance, n/2 + distance} {
			if cut > 0 && cut < n && b.standings[cut-1] != b.standings[cut] {
				if err := b.slice(0, cut).eachRun(visit); err != nil {
					return err
				}
				return b.slice(cut, n).eachRun(visit)
			}
		}
	}
	return visit(b)
}

func (b *batch[E]) slice(from, to int) *batch[E] {
	return &batch[E]{offset: b.offset + uint64(from), examples: b.examples.Slice(from, to), source: b.source, standings: b.standings[from:to]}
}

// batches yields the stored batches that hold the examples after an offset, with all marked as kept.
func (l *Loop[C, E, R]) batches(ctx context.Context, study *store.Study, offset uint64) iter.Seq2[*batch[E], error] {
	return func(yield func(*batch[E], error) bool) {
		for entry, err := range l.store.Batches(ctx, study, offset) {
			if err != nil {
				yield(nil, err)
				return
			}
			batches, err := decodeBatches[E](entry)
			if err == nil && batches[0].offset > offset {
				err = errors.New("a batch is missing")
			}
			if err != nil {
				yield(nil, store.Damaged(study, err))
				return
			}
			for _, b := range batches {
				if b.end() > offset && !yield(b, nil) {
					return
				}
			}
			offset = entry.Examples
		}
	}
}

// decodeBatches returns an entry's batches, of which there is at least one.
func decodeBatches[E Examples[E]](entry store.Entry) ([]*batch[E], error) {
	var stored commonv1.StoredBatches
	if err := proto.Unmarshal(entry.Data, &stored); err != nil {
		return nil, err
	}
	if len(stored.Batches) == 0 {
		return nil, errors.New("an entry is empty")
	}
	batches := make([]*batch[E], len(stored.Batches))
	offset := entry.Examples
	for i, b := range slices.Backward(stored.Batches) {
		examples := empty[E]()
		if err := b.GetExamples().UnmarshalTo(examples); err != nil {
			return nil, err
		}
		count, err := countExamples(examples)
		if err != nil {
			return nil, err
		}
		offset -= uint64(count)
		standings := slices.Repeat([]commonv1.Standing{kept}, count)
		batches[i] = &batch[E]{offset: offset, examples: examples, source: b.Source, refusals: b.Refusals, standings: standings}
	}
	return batches, nil
}

// retractions returns the retracted positions in order, and how many examples
// the study had at its last retraction.
func (l *Loop[C, E, R]) retractions(ctx context.Context, study *store.Study) (positions []uint64, before uint64, err error) {
	entries, err := l.store.Retractions(ctx, study)
	for _, entry := range entries {
		var stored commonv1.StoredRetraction
		if err := proto.Unmarshal(entry.Data, &stored); err != nil {
			return nil, 0, store.Damaged(study, err)
		}
		positions, before = append(positions, stored.GetPositions()...), entry.Examples
	}
	slices.Sort(positions)
	return positions, before, err
}

// replay visits a study's batches with their standings, and gives the learner
// what is kept. A study without retractions needs no learner for that.
func (l *Loop[C, E, R]) replay(ctx context.Context, study *store.Study, learner Learner[E, R], visit func(*batch[E]) error) error {
	retracted, judgeAgain, err := l.retractions(ctx, study)
	if err != nil {
		return err
	}
	for b, err := range l.batches(ctx, study, 0) {
		if err != nil {
			return err
		}
		for _, refusal := range b.refusals {
			if refusal.GetPosition() > judgeAgain || wrongInItself(refusal) {
				b.mark(refusal.GetPosition(), commonv1.Standing_STANDING_REFUSED)
			}
		}
		for ; len(retracted) > 0 && retracted[0] <= b.end(); retracted = retracted[1:] {
			b.mark(retracted[0], commonv1.Standing_STANDING_RETRACTED)
		}
		if learner != nil {
			if err := l.relearn(study, learner, b); err != nil {
				return err
			}
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

func wrongInItself(refusal *commonv1.Refusal) bool {
	return refusal.GetReason() == fault.LimitExceeded || refusal.GetReason() == fault.InvalidArgument
}

// relearn gives a learner a batch's kept examples, and marks those that it refuses.
func (l *Loop[C, E, R]) relearn(study *store.Study, learner Learner[E, R], b *batch[E]) error {
	var refusals []*commonv1.Refusal
	err := b.eachRun(func(run *batch[E]) error {
		if run.standings[0] != kept {
			return nil
		}
		more, err := l.add(learner, run.offset, run.examples)
		refusals = append(refusals, more...)
		return err
	})
	for _, refusal := range refusals {
		if wrongInItself(refusal) {
			// A server with lower limits must not quietly drop what another has acknowledged.
			return fault.Limitf("this server cannot take example %d of study %q: %s", refusal.GetPosition(), study.Name, refusal.GetMessage())
		}
		b.mark(refusal.GetPosition(), commonv1.Standing_STANDING_REFUSED)
	}
	return err
}

// Export visits all of a study's examples, in order.
func (m *Manager) Export(ctx context.Context, study *store.Study, visit func(Run) error) error {
	service, err := m.serviceOf(study)
	if err != nil {
		return err
	}
	return service.export(ctx, study, visit)
}

func (l *Loop[C, E, R]) export(ctx context.Context, study *store.Study, visit func(Run) error) (err error) {
	var learner Learner[E, R]
	if study.Retracted > 0 {
		learner, err = l.newLearner(study, empty[C]())
		if err != nil {
			return err
		}
	}
	return l.replay(ctx, study, learner, func(b *batch[E]) error {
		return b.eachRun(func(run *batch[E]) error {
			return visit(Run{Offset: run.offset, Examples: run.examples, Standing: run.standings[0], Source: run.source})
		})
	})
}
