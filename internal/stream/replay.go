package stream

// A study's learner is rebuilt by giving it the stored batches again, less the
// examples that were refused or retracted. A retraction must leave the study as
// if the example had never been sent, so in the batches before it, an example
// that was refused because of another one is judged again.

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	kept    = commonv1.Standing_STANDING_KEPT
	dropped = commonv1.Standing_STANDING_DROPPED
)

// Run is a study's examples at consecutive positions, all of one standing.
type Run struct {
	Offset     uint64
	Examples   proto.Message
	Standing   commonv1.Standing
	Source     string
	SourceFile *commonv1.SourceFile
	// Dropped counts a source's examples of that standing, in place of Examples and Offset.
	Dropped uint64
}

// batch is a stored batch.
type batch[E Examples[E]] struct {
	offset     uint64
	examples   E
	source     string
	sourceFile *commonv1.SourceFile
	refusals   []*commonv1.Refusal // as they were first sent
	standings  []commonv1.Standing // of each example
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
	part := *b
	part.offset += uint64(from)
	part.examples = b.examples.Slice(from, to)
	part.standings = b.standings[from:to]
	part.refusals = slices.DeleteFunc(slices.Clone(b.refusals), func(refusal *commonv1.Refusal) bool {
		return refusal.GetPosition() <= part.offset || refusal.GetPosition() > part.end()
	})
	return &part
}

// batches yields the stored examples after an offset, with all marked as kept.
func (l *Loop[C, E, R]) batches(ctx context.Context, study *store.Study, offset uint64) iter.Seq2[*batch[E], error] {
	return func(yield func(*batch[E], error) bool) {
		for entry, err := range l.store.Batches(ctx, study, offset) {
			if err != nil {
				yield(nil, err)
				return
			}
			batches, err := decodeBatches[E](entry)
			if err != nil {
				yield(nil, store.Damaged(study, err))
				return
			}
			if batches[0].offset > offset {
				yield(nil, l.store.Missing(ctx, study, offset))
				return
			}
			for _, b := range batches {
				if b.end() <= offset {
					continue
				}
				if b.offset < offset {
					b = b.slice(int(offset-b.offset), len(b.standings))
				}
				if !yield(b, nil) {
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
		decoded, err := decodeBatch[E](b)
		if err != nil {
			return nil, err
		}
		offset -= uint64(decoded.examples.Len())
		decoded.offset = offset
		batches[i] = decoded
	}
	return batches, nil
}

// decodeBatch leaves the offset to its caller.
func decodeBatch[E Examples[E]](stored *commonv1.StoredBatch) (*batch[E], error) {
	examples := empty[E]()
	if err := stored.GetExamples().UnmarshalTo(examples); err != nil {
		return nil, err
	}
	count, err := countExamples(examples)
	standings := slices.Repeat([]commonv1.Standing{kept}, count)
	return &batch[E]{examples: examples, source: stored.Source, sourceFile: stored.SourceFile, refusals: stored.Refusals, standings: standings}, err
}

// retraction is an example that was taken back.
type retraction struct {
	position uint64
	standing commonv1.Standing
}

func comparePosition(r retraction, position uint64) int { return cmp.Compare(r.position, position) }

// retractions returns a study's retractions in the order of their positions, and
// how many examples the study had at the last one.
func (m *Manager) retractions(ctx context.Context, study *store.Study) (all []retraction, before uint64, err error) {
	entries, err := m.store.Retractions(ctx, study)
	for _, entry := range entries {
		var stored commonv1.StoredRetraction
		if err := proto.Unmarshal(entry.Data, &stored); err != nil {
			return nil, 0, store.Damaged(study, err)
		}
		standing := commonv1.Standing_STANDING_RETRACTED
		if stored.Replaced {
			standing = commonv1.Standing_STANDING_REPLACED
		}
		for _, position := range stored.Positions {
			all = append(all, retraction{position, standing})
		}
		before = entry.Examples
	}
	slices.SortFunc(all, func(a, b retraction) int { return comparePosition(a, b.position) })
	return all, before, err
}

// replay gives an empty learner, which may be nil, a study's summary and the
// examples that are kept, and visits its batches with their standings.
func (l *Loop[C, E, R]) replay(ctx context.Context, study *store.Study, summary *commonv1.StoredSummary, learner Learner[E, R], visit func(*batch[E]) error) error {
	retracted, judgeAgain, err := l.retractions(ctx, study)
	if err != nil {
		return err
	}
	if learner != nil {
		if err := addSummary(study, learner, summary); err != nil {
			return err
		}
	}
	for b, err := range l.batchesBeside(ctx, study, summary) {
		if err != nil {
			return err
		}
		for _, refusal := range b.refusals {
			if refusal.GetPosition() > judgeAgain || wrongInItself(refusal) {
				b.mark(refusal.GetPosition(), commonv1.Standing_STANDING_REFUSED)
			}
		}
		for ; len(retracted) > 0 && retracted[0].position <= b.end(); retracted = retracted[1:] {
			if retracted[0].position > b.offset { // or it has been dropped
				b.mark(retracted[0].position, retracted[0].standing)
			}
		}
		if learner != nil {
			if err := l.relearn(ctx, study, learner, b); err != nil {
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
func (l *Loop[C, E, R]) relearn(ctx context.Context, study *store.Study, learner Learner[E, R], b *batch[E]) error {
	var refusals []*commonv1.Refusal
	err := b.eachRun(func(run *batch[E]) error {
		if run.standings[0] != kept {
			return nil
		}
		more, err := l.add(ctx, learner, run.offset, run.examples)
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
	if study.Retracted > 0 && study.Refused > 0 { // only a learner can judge the refused examples again
		learner, err = l.newLearner(study, empty[C]())
		if err != nil {
			return err
		}
	}
	summary, err := l.summary(ctx, study)
	if err != nil {
		return err
	}
	for _, source := range summary.Sources {
		if err := visit(Run{Standing: dropped, Dropped: source.Examples, Source: source.Source, SourceFile: source.SourceFile}); err != nil {
			return err
		}
	}
	return l.replay(ctx, study, summary, learner, func(b *batch[E]) error {
		return b.eachRun(func(run *batch[E]) error {
			return visit(Run{Offset: run.offset, Examples: run.examples, Standing: run.standings[0], Source: run.source, SourceFile: run.sourceFile})
		})
	})
}
