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
func (m *Manager) Retract(ctx context.Context, study *store.Study, positions []uint64) error {
	service, err := m.serviceOf(study)
	if err != nil {
		return err
	}
	return service.retract(ctx, study, positions)
}

// Replace is Retract for a client that will send other examples in their place. It learns nothing.
func (m *Manager) Replace(ctx context.Context, study *store.Study, positions []uint64) error {
	_, err := m.takeBack(ctx, study, positions, true)
	return err
}

func (l *Loop[C, E, R]) retract(ctx context.Context, study *store.Study, positions []uint64) error {
	learner, err := l.newLearner(study, empty[C]())
	if err != nil {
		return err
	}
	writer, err := l.takeBack(ctx, study, positions, false)
	if err != nil || writer.Study.Flushed {
		return err
	}
	j := &journal[C, E, R]{Writer: writer, loop: l}
	if err := j.restore(ctx, learner); err != nil {
		return err
	}
	result, err := l.run(ctx, learner.Revise(true), silence[R]{})
	if err != nil {
		return err
	}
	if err := j.appendConjecture(ctx, revised(result, j.Study.Revision+1, j.Study.Examples, true)); !store.IsChanged(err) {
		return err
	}
	return nil
}

// takeBack stores a retraction, however often the study's writer comes back meanwhile.
func (m *Manager) takeBack(ctx context.Context, study *store.Study, positions []uint64, replaced bool) (*store.Writer, error) {
	if len(positions) == 0 {
		return nil, fault.Invalidf("no positions to retract")
	}
	for _, position := range positions {
		if position == 0 || position > study.Examples {
			return nil, fault.Invalidf("study %q has no example %d: it has %d, counted from 1", study.Name, position, study.Examples)
		}
	}
	for {
		writer, err := m.storeRetraction(ctx, study, positions, replaced)
		if !store.IsChanged(err) {
			return writer, err
		}
	}
}

// storeRetraction stores those of the positions that are not retracted yet.
func (m *Manager) storeRetraction(ctx context.Context, study *store.Study, positions []uint64, replaced bool) (*store.Writer, error) {
	writer, err := m.store.Interrupt(ctx, study)
	if err != nil {
		return nil, err
	}
	earlier, _, err := m.retractions(ctx, &writer.Study)
	if err != nil {
		return nil, err
	}
	positions = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(positions))), func(position uint64) bool {
		_, found := slices.BinarySearchFunc(earlier, position, comparePosition)
		return found
	})
	if len(positions) == 0 {
		return writer, nil
	}
	if err := m.checkNotDropped(ctx, study, positions); err != nil {
		return nil, err
	}
	data, err := proto.Marshal(&commonv1.StoredRetraction{Positions: positions, Replaced: replaced})
	if err != nil {
		return nil, err
	}
	return writer, writer.AppendRetraction(ctx, data, len(positions))
}
