package stream

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// Retract takes examples of a study back, and stores the conjecture that the
// rest yields. A stream that writes to the study is fenced. If its client
// reconnects first, the next conjecture is that stream's.
func (h *Manager) Retract(ctx context.Context, study *store.Study, positions []uint64) error {
	if len(positions) == 0 {
		return fault.Invalidf("no positions to retract")
	}
	for _, position := range positions {
		if position == 0 || position > study.Examples {
			return fault.Invalidf("study %q has no example %d: it has %d, counted from 1", study.Name, position, study.Examples)
		}
	}
	kind, err := h.kindOf(study)
	if err != nil {
		return err
	}
	learner, err := newLearner(kind, study, nil)
	if err != nil {
		return err
	}
	writer, err := h.storeRetraction(ctx, study, positions)
	for store.IsChanged(err) {
		writer, err = h.storeRetraction(ctx, study, positions)
	}
	if err != nil || writer.Study.Flushed {
		return err
	}
	j := &journal{Writer: writer, manager: h, kind: kind}
	if err := j.restore(ctx, learner); err != nil {
		return err
	}
	result, err := h.run(ctx, learner.Revise(true), silence{})
	if err != nil {
		return err
	}
	if err := j.appendConjecture(ctx, result.revised(j.Study.Revision+1, j.Study.Examples, true)); !store.IsChanged(err) {
		return err
	}
	return nil
}

// storeRetraction stores those of the positions that are not retracted yet.
func (h *Manager) storeRetraction(ctx context.Context, study *store.Study, positions []uint64) (*store.Writer, error) {
	writer, err := h.store.Interrupt(ctx, study)
	if err != nil {
		return nil, err
	}
	earlier, _, err := h.retractions(ctx, &writer.Study)
	if err != nil {
		return nil, err
	}
	positions = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(positions))), func(position uint64) bool {
		_, found := slices.BinarySearch(earlier, position)
		return found
	})
	if len(positions) == 0 {
		return writer, nil
	}
	data, err := proto.Marshal(&commonv1.StoredRetraction{Positions: positions})
	if err != nil {
		return nil, err
	}
	return writer, writer.AppendRetraction(ctx, data, len(positions))
}
