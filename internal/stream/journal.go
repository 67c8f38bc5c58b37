package stream

// A journal is a study in the hands of its writer. A batch is learned, then
// stored, and only then acknowledged; a conjecture is stored after the batches
// that it accounts for, then sent. If storing fails the stream ends, and its
// learner with it, so no client sees a state that is ahead of the disk.

import (
	"bytes"
	"context"
	"iter"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

type journal struct {
	*store.Writer
	manager *Manager
	kind    Kind
}

// openJournal creates or takes over a study, and returns a learner that has all its examples.
func (h *Manager) openJournal(ctx context.Context, kind Kind, config proto.Message, options *commonv1.StreamOptions) (*journal, Learner, error) {
	if h.store == nil {
		return nil, nil, fault.New(fault.Precondition, "NO_STORE", "this server stores no studies")
	}
	claimant := store.Claimant{ID: options.GetWriter().GetId(), Attempt: options.GetWriter().GetAttempt()}
	study, err := h.store.Get(ctx, options.GetStudy())
	if store.IsNotFound(err) && claimant.Attempt == 0 {
		study, err = h.createStudy(ctx, kind, options.GetStudy(), config)
	}
	if err != nil {
		return nil, nil, err
	}
	learner, err := newLearner(kind, study, config)
	if err != nil {
		return nil, nil, err
	}
	writer, err := h.store.Claim(ctx, study, claimant)
	if err != nil {
		return nil, nil, err
	}
	j := &journal{Writer: writer, manager: h, kind: kind}
	return j, learner, j.restore(ctx, learner)
}

func (h *Manager) createStudy(ctx context.Context, kind Kind, name string, config proto.Message) (*store.Study, error) {
	if _, err := kind.NewLearner(config); err != nil {
		return nil, err
	}
	if !present(config) {
		request := kind.NewRequest().ProtoReflect()
		config = request.NewField(request.Descriptor().Fields().ByName("config")).Message().Interface()
	}
	packed, err := anypb.New(config)
	if err != nil {
		return nil, err
	}
	data, err := proto.Marshal(packed)
	if err != nil {
		return nil, err
	}
	if err := h.store.Create(ctx, name, kind.Name(), data); err != nil {
		return nil, err
	}
	return h.store.Get(ctx, name)
}

// newLearner returns an empty learner with a study's configuration. Whatever
// the wanted configuration sets must agree with it.
func newLearner(kind Kind, study *store.Study, wanted proto.Message) (Learner, error) {
	if study.Service != kind.Name() {
		return nil, fault.New(fault.Precondition, "WRONG_SERVICE", "study %q belongs to the %s service", study.Name, study.Service)
	}
	var packed anypb.Any
	if err := proto.Unmarshal(study.Config, &packed); err != nil {
		return nil, store.Damaged(study, err)
	}
	config, err := packed.UnmarshalNew()
	if err != nil {
		return nil, store.Damaged(study, err)
	}
	if field := firstConflict(config, wanted); field != nil {
		remedy := "export its examples to a new study"
		if study.Examples == 0 {
			remedy = "delete the study, which is empty"
		}
		return nil, fault.New(fault.Precondition, "CONFIG_MISMATCH",
			"study %q was created with another setting of %s (%s): leave the setting out, or %s",
			study.Name, field.Name(), describe(config.ProtoReflect(), field), remedy)
	}
	return kind.NewLearner(config)
}

func firstConflict(stored, wanted proto.Message) protoreflect.FieldDescriptor {
	if !present(wanted) {
		return nil
	}
	have, want := stored.ProtoReflect(), wanted.ProtoReflect()
	fields := want.Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); want.Has(field) && !want.Get(field).Equal(have.Get(field)) {
			return field
		}
	}
	return nil
}

// describe shows one field of a configuration briefly.
func describe(config protoreflect.Message, field protoreflect.FieldDescriptor) string {
	const longest = 120
	if !config.Has(field) {
		return "the default"
	}
	alone := config.New()
	alone.Set(field, config.Get(field))
	_, value, _ := strings.Cut(protojson.MarshalOptions{}.Format(alone.Interface()), ":")
	if len(value) > longest {
		return "too long to show"
	}
	return strings.TrimSpace(strings.TrimSuffix(value, "}"))
}

// restore gives an empty learner the study's examples.
func (j *journal) restore(ctx context.Context, learner Learner) error {
	refused := uint64(0)
	err := j.manager.replay(ctx, j.kind, &j.Study, learner, func(b *batch) error {
		refused += uint64(b.count(commonv1.Standing_STANDING_REFUSED))
		return nil
	})
	j.Study.Refused = refused // a retraction may have changed it
	return err
}

func (j *journal) appendConjecture(ctx context.Context, result *Result) (err error) {
	var snapshot commonv1.Snapshot
	snapshot.Conjecture, err = anypb.New(result.Conjecture)
	if err != nil {
		return err
	}
	if present(result.Counts) {
		snapshot.Counts, err = anypb.New(result.Counts)
		if err != nil {
			return err
		}
	}
	data, err := proto.Marshal(&snapshot)
	if err != nil {
		return err
	}
	current := result.Conjecture.GetRevision().GetExamples() == j.Study.Examples
	return j.AppendConjecture(ctx, data, result.answersFlush() && current)
}

// keyed is the Examples message of any service.
type keyed interface{ Keys() iter.Seq[[]byte] }

// recall returns the refusals of the stored examples from one offset up to
// another. If these examples are sent again, it checks that they are the same.
func (j *journal) recall(ctx context.Context, from, to uint64, again proto.Message) ([]*commonv1.Refusal, error) {
	var next func() ([]byte, bool)
	if again != nil {
		var stop func()
		next, stop = iter.Pull(again.(keyed).Keys())
		defer stop()
	}
	var refusals []*commonv1.Refusal
	for b, err := range j.manager.batches(ctx, j.kind, &j.Study, from) {
		if err != nil {
			return nil, err
		}
		for _, refusal := range b.refusals {
			if from < refusal.GetPosition() && refusal.GetPosition() <= to {
				refusals = append(refusals, refusal)
			}
		}
		if next != nil {
			if position := b.firstDifference(from, to, next); position != 0 {
				return nil, fault.New(fault.Precondition, "OFFSET_CONFLICT",
					"study %q holds another example at position %d; its next offset is %d", j.Study.Name, position, j.Study.Examples)
			}
		}
		if b.end() >= to {
			break
		}
	}
	return refusals, nil
}

// firstDifference compares the batch's examples between two offsets with the
// next keys, and returns the position of the first that differs, or 0.
func (b *batch) firstDifference(from, to uint64, next func() ([]byte, bool)) uint64 {
	position := b.offset
	for stored := range b.examples.(keyed).Keys() {
		position++
		if from < position && position <= to {
			if key, _ := next(); !bytes.Equal(key, stored) {
				return position
			}
		}
	}
	return 0
}
