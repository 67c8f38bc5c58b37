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
type batch struct {
	offset    uint64
	examples  proto.Message
	source    string
	refusals  []*commonv1.Refusal // as they were first sent
	standings []commonv1.Standing // of each example
}

func (b *batch) end() uint64 { return b.offset + uint64(len(b.standings)) }

func (b *batch) mark(position uint64, standing commonv1.Standing) {
	b.standings[position-b.offset-1] = standing
}

func (b *batch) count(standing commonv1.Standing) (n int) {
	for _, s := range b.standings {
		if s == standing {
			n++
		}
	}
	return n
}

// eachRun visits the batch's runs in order. It cuts where the standing changes
// nearest the middle, because slicing costs as much as the whole is long.
func (b *batch) eachRun(kind Kind, visit func(run Run, count int) error) error {
	n := len(b.standings)
	for distance := range n/2 + 1 {
		for _, cut := range [...]int{n/2 - distance, n/2 + distance} {
			if cut > 0 && cut < n && b.standings[cut-1] != b.standings[cut] {
				if err := b.slice(kind, 0, cut).eachRun(kind, visit); err != nil {
					return err
				}
				return b.slice(kind, cut, n).eachRun(kind, visit)
			}
		}
	}
	return visit(Run{Offset: b.offset, Examples: b.examples, Standing: b.standings[0], Source: b.source}, n)
}

func (b *batch) slice(kind Kind, from, to int) *batch {
	return &batch{offset: b.offset + uint64(from), examples: kind.Slice(b.examples, from, to), source: b.source, standings: b.standings[from:to]}
}

// batches yields the stored batches that hold the examples after an offset, with all marked as kept.
func (h *Manager) batches(ctx context.Context, kind Kind, study *store.Study, offset uint64) iter.Seq2[*batch, error] {
	return func(yield func(*batch, error) bool) {
		for entry, err := range h.store.Batches(ctx, study, offset) {
			if err != nil {
				yield(nil, err)
				return
			}
			batches, err := decodeBatches(kind, entry)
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
func decodeBatches(kind Kind, entry store.Entry) ([]*batch, error) {
	var stored commonv1.StoredBatches
	if err := proto.Unmarshal(entry.Data, &stored); err != nil {
		return nil, err
	}
	if len(stored.Batches) == 0 {
		return nil, errors.New("an entry is empty")
	}
	batches := make([]*batch, len(stored.Batches))
	offset := entry.Examples
	for i, b := range slices.Backward(stored.Batches) {
		examples, err := b.GetExamples().UnmarshalNew()
		if err != nil {
			return nil, err
		}
		count, err := kind.Len(examples)
		if err != nil {
			return nil, err
		}
		offset -= uint64(count)
		standings := slices.Repeat([]commonv1.Standing{kept}, count)
		batches[i] = &batch{offset: offset, examples: examples, source: b.Source, refusals: b.Refusals, standings: standings}
	}
	return batches, nil
}

// retractions returns the retracted positions in order, and how many examples
// the study had at its last retraction.
func (h *Manager) retractions(ctx context.Context, study *store.Study) (positions []uint64, before uint64, err error) {
	entries, err := h.store.Retractions(ctx, study)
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
func (h *Manager) replay(ctx context.Context, kind Kind, study *store.Study, learner Learner, visit func(*batch) error) error {
	retracted, judgeAgain, err := h.retractions(ctx, study)
	if err != nil {
		return err
	}
	for b, err := range h.batches(ctx, kind, study, 0) {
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
			if err := h.relearn(kind, study, learner, b); err != nil {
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
func (h *Manager) relearn(kind Kind, study *store.Study, learner Learner, b *batch) error {
	var refusals []*commonv1.Refusal
	err := b.eachRun(kind, func(run Run, count int) error {
		if run.Standing != kept {
			return nil
		}
		more, err := h.add(learner, run.Offset, count, run.Examples)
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
func (h *Manager) Export(ctx context.Context, study *store.Study, visit func(Run) error) error {
	kind, err := h.kindOf(study)
	if err != nil {
		return err
	}
	var learner Learner
	if study.Retracted > 0 {
		learner, err = newLearner(kind, study, nil)
		if err != nil {
			return err
		}
	}
	return h.replay(ctx, kind, study, learner, func(b *batch) error {
		return b.eachRun(kind, func(run Run, _ int) error { return visit(run) })
	})
}
