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
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

type journal[C proto.Message, E Examples[E], R Result] struct {
	*store.Writer
	loop     *Loop[C, E, R]
	lastDrop time.Time
}

// openJournal creates or takes over a study, and returns a learner that has all its examples.
func (l *Loop[C, E, R]) openJournal(ctx context.Context, config C, options *commonv1.StreamOptions) (*journal[C, E, R], Learner[E, R], error) {
	if l.store == nil {
		return nil, nil, fault.New(fault.Precondition, "NO_STORE", "this server stores no studies")
	}
	claimant := store.Claimant{ID: options.GetWriter().GetId(), Attempt: options.GetWriter().GetAttempt()}
	study, err := l.store.Get(ctx, options.GetStudy())
	if store.IsNotFound(err) && claimant.Attempt == 0 {
		study, err = l.createStudy(ctx, options.GetStudy(), config)
	}
	if err != nil {
		return nil, nil, err
	}
	learner, err := l.newLearner(study, config)
	if err != nil {
		return nil, nil, err
	}
	writer, err := l.store.Claim(ctx, study, claimant)
	if err != nil {
		return nil, nil, err
	}
	j := &journal[C, E, R]{Writer: writer, loop: l}
	return j, learner, j.restore(ctx, learner)
}

func (l *Loop[C, E, R]) createStudy(ctx context.Context, name string, config C) (*store.Study, error) {
	if _, err := l.kind.NewLearner(config); err != nil {
		return nil, err
	}
	if !present(config) {
		config = empty[C]()
	}
	packed, err := anypb.New(config)
	if err != nil {
		return nil, err
	}
	data, err := proto.Marshal(packed)
	if err != nil {
		return nil, err
	}
	if err := l.store.Create(ctx, name, l.kind.Name(), data); err != nil {
		return nil, err
	}
	return l.store.Get(ctx, name)
}

// newLearner returns an empty learner with a study's configuration. Whatever
// the wanted configuration sets must agree with it.
func (l *Loop[C, E, R]) newLearner(study *store.Study, wanted C) (Learner[E, R], error) {
	if study.Service != l.kind.Name() {
		return nil, fault.New(fault.Precondition, "WRONG_SERVICE", "study %q belongs to the %s service", study.Name, study.Service)
	}
	config, err := storedConfig[C](study)
	if err != nil {
		return nil, err
	}
	if field := l.firstConflict(config, wanted); field != nil {
		remedy := "export its examples to a new study"
		if study.Examples == 0 {
			remedy = "delete the study, which is empty"
		}
		return nil, fault.New(fault.Precondition, "CONFIG_MISMATCH",
			"study %q was created with another setting of %s (%s): leave the setting out, or %s",
			study.Name, field.Name(), describe(config.ProtoReflect(), field), remedy)
	}
	return l.kind.NewLearner(config)
}

func storedConfig[C proto.Message](study *store.Study) (C, error) {
	var packed anypb.Any
	config := empty[C]()
	err := proto.Unmarshal(study.Config, &packed)
	if err == nil {
		err = packed.UnmarshalTo(config)
	}
	if err != nil {
		return config, store.Damaged(study, err)
	}
	return config, nil
}

// Defaulter is a Kind whose configurations can say the same in several ways.
type Defaulter[C proto.Message] interface {
	// WithDefaults returns a copy that spells out what the configuration leaves to its defaults.
	WithDefaults(config C) C
}

// firstConflict returns a setting that is wanted, and would change the stored configuration.
func (l *Loop[C, E, R]) firstConflict(stored, wanted C) protoreflect.FieldDescriptor {
	if !present(wanted) {
		return nil
	}
	spelled := func(config C) C { return config }
	if defaulter, ok := l.kind.(Defaulter[C]); ok {
		spelled = defaulter.WithDefaults
	}
	want := wanted.ProtoReflect()
	fields := want.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if !want.Has(field) {
			continue
		}
		changed := proto.CloneOf(stored)
		changed.ProtoReflect().Set(field, want.Get(field))
		if !proto.Equal(spelled(changed), spelled(stored)) {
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
func (j *journal[C, E, R]) restore(ctx context.Context, learner Learner[E, R]) error {
	summary, err := j.loop.summary(ctx, &j.Study)
	if err != nil {
		return err
	}
	j.Study.Dropped = summary.Through
	refused := summary.Refused
	err = j.loop.replay(ctx, &j.Study, summary, learner, func(b *batch[E]) error {
		refused += uint64(b.count(commonv1.Standing_STANDING_REFUSED))
		return nil
	})
	j.Study.Refused = refused // a retraction may have changed it
	return err
}

func (j *journal[C, E, R]) appendConjecture(ctx context.Context, revised *Revised[R]) (err error) {
	if revised.answersFlush() && j.Study.Retention != (store.Retention{}) {
		if err := j.drop(ctx); err != nil {
			return err
		}
	}
	conjecture, counts := revised.Result.Messages(revised.Revision)
	var snapshot commonv1.Snapshot
	snapshot.Conjecture, err = anypb.New(conjecture)
	if err != nil {
		return err
	}
	if present(counts) {
		snapshot.Counts, err = anypb.New(counts)
		if err != nil {
			return err
		}
	}
	data, err := proto.Marshal(&snapshot)
	if err != nil {
		return err
	}
	current := revised.Revision.GetExamples() == j.Study.Examples
	return j.AppendConjecture(ctx, data, revised.answersFlush() && current)
}

// recall returns the refusals of the stored examples from one offset up to
// another. If these examples are sent again, it checks that they are the same.
func (j *journal[C, E, R]) recall(ctx context.Context, from, to uint64, again E) ([]*commonv1.Refusal, error) {
	gone := min(max(j.Study.Dropped, from), to) - from
	from += gone
	if from == to {
		return nil, nil
	}
	var next func() ([]byte, bool)
	if present(again) {
		again = again.Slice(int(gone), again.Len())
		var stop func()
		next, stop = iter.Pull(again.Keys())
		defer stop()
	}
	var refusals []*commonv1.Refusal
	for b, err := range j.loop.batches(ctx, &j.Study, from) {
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
func (b *batch[E]) firstDifference(from, to uint64, next func() ([]byte, bool)) uint64 {
	position := b.offset
	for stored := range b.examples.Keys() {
		position++
		if from < position && position <= to {
			if key, _ := next(); !bytes.Equal(key, stored) {
				return position
			}
		}
	}
	return 0
}
