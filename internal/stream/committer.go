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
type committer[C proto.Message, E Examples[E], R Result] struct {
	acknowledge func(examples uint64, refusals []*commonv1.Refusal)
	noted       chan struct{}
	sourceFile  *commonv1.SourceFile // of the next batches; the intake's own

	mu    sync.Mutex
	notes notes

	writing sync.Mutex // guards what is below
	journal *journal[C, E, R]
	failure error // after one write has failed, none may follow
}

// notes are what one write stores and acknowledges.
type notes struct {
	data              []byte // a StoredBatches; messages end to end parse as their union
	examples, refused int
	refusals          []*commonv1.Refusal // to send
	owed              bool                // an acknowledgement, even if there is nothing to store
}

// noteBatch adds a batch to the next write.
func (c *committer[C, E, R]) noteBatch(examples E, refusals []*commonv1.Refusal, source string) error {
	packed, err := anypb.New(examples)
	if err != nil {
		return err
	}
	batch := &commonv1.StoredBatch{Examples: packed, Refusals: refusals, Source: source, SourceFile: c.sourceFile}
	c.mu.Lock()
	defer c.mu.Unlock()
	data, err := proto.MarshalOptions{}.MarshalAppend(c.notes.data, &commonv1.StoredBatches{Batches: []*commonv1.StoredBatch{batch}})
	if err != nil {
		return err
	}
	c.notes.data = data
	c.notes.examples += examples.Len()
	c.notes.refused += len(refusals)
	c.notes.refusals = append(c.notes.refusals, refusals...)
	return nil
}

// noteRequest has the next write acknowledged, and reports whether intake must wait for it.
func (c *committer[C, E, R]) noteRequest() (full bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notes.owed = true
	return len(c.notes.data) >= notedBytes
}

// remind has the refusals of stored examples sent again.
func (c *committer[C, E, R]) remind(refusals []*commonv1.Refusal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notes.refusals = append(c.notes.refusals, refusals...)
}

// keepWriting writes what is noted, until ctx ends.
func (c *committer[C, E, R]) keepWriting(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-c.noted:
		}
		if err := c.commit(ctx, nil); err != nil {
			return err
		}
	}
}

// commit stores and acknowledges all that is noted. Then it lends the journal to next, if given.
func (c *committer[C, E, R]) commit(ctx context.Context, next func(*journal[C, E, R]) error) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	notes := c.notes.take()
	c.mu.Unlock()
	if c.failure == nil && notes.examples > 0 {
		c.failure = c.journal.AppendBatch(ctx, notes.data, notes.examples, notes.refused)
	}
	if c.failure == nil && (notes.owed || notes.examples > 0 || len(notes.refusals) > 0) {
		c.acknowledge(c.journal.Study.Examples, notes.refusals)
	}
	if c.failure == nil && notes.examples > 0 && c.journal.dropIsDue() {
		c.failure = c.journal.drop(ctx)
	}
	if c.failure == nil && next != nil {
		c.failure = next(c.journal)
	}
	return c.failure
}

func (n *notes) take() (taken notes) {
	taken, *n = *n, notes{}
	return taken
}
