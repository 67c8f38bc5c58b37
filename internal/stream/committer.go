package stream

// A write costs a sync of the disk, whatever its size. So a study's batches are
// noted in memory while a write is under way, and the next write takes them all
// as one entry. Intake overlaps with writing, and the rate of durable examples
// does not depend on how the client batches them.

import (
	"context"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// notedBytes that wait to be written pause intake.
const notedBytes = 2 << 20

// committer writes a stream's batches to its study, and then acknowledges them.
type committer struct {
	acknowledge func(examples uint64, refusals []*commonv1.Refusal)
	noted       chan struct{}

	mu    sync.Mutex
	notes notes

	writing sync.Mutex // guards what is below
	journal *journal
	failure error // after one write has failed, none may follow
}

// notes are what one write stores and acknowledges.
type notes struct {
	data              []byte // a StoredBatches; messages end to end parse as their union
	examples, refused int
	refusals          []*commonv1.Refusal // to send
	owed              bool                // an acknowledgement, even if there is nothing to store
}

// noteBatch adds a batch of count examples to the next write.
func (s *committer) noteBatch(examples proto.Message, count int, refusals []*commonv1.Refusal, source string) error {
	packed, err := anypb.New(examples)
	if err != nil {
		return err
	}
	batch := &commonv1.StoredBatch{Examples: packed, Refusals: refusals, Source: source}
	s.mu.Lock()
	defer s.mu.Unlock()
	data, err := proto.MarshalOptions{}.MarshalAppend(s.notes.data, &commonv1.StoredBatches{Batches: []*commonv1.StoredBatch{batch}})
	if err != nil {
		return err
	}
	s.notes.data = data
	s.notes.examples += count
	s.notes.refused += len(refusals)
	s.notes.refusals = append(s.notes.refusals, refusals...)
	return nil
}

// noteRequest has the next write acknowledged, and reports whether intake must wait for it.
func (s *committer) noteRequest() (full bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes.owed = true
	return len(s.notes.data) >= notedBytes
}

// remind has the refusals of stored examples sent again.
func (s *committer) remind(refusals []*commonv1.Refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes.refusals = append(s.notes.refusals, refusals...)
}

// keepWriting writes what is noted, until ctx ends.
func (s *committer) keepWriting(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.noted:
		}
		if err := s.commit(ctx, nil); err != nil {
			return err
		}
	}
}

// commit stores and acknowledges all that is noted. Then it lends the journal to next, if given.
func (s *committer) commit(ctx context.Context, next func(*journal) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	notes := s.notes.take()
	s.mu.Unlock()
	if s.failure == nil && notes.examples > 0 {
		s.failure = s.journal.AppendBatch(ctx, notes.data, notes.examples, notes.refused)
	}
	if s.failure == nil && (notes.owed || notes.examples > 0 || len(notes.refusals) > 0) {
		s.acknowledge(s.journal.Study.Examples, notes.refusals)
	}
	if s.failure == nil && next != nil {
		s.failure = next(s.journal)
	}
	return s.failure
}

func (n *notes) take() (taken notes) {
	taken, *n = *n, notes{}
	return taken
}
