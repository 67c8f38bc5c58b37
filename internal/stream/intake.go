package stream

import (
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const longestSource = 4096

func (s *session[C, E, R]) openStudy(config C, options *commonv1.StreamOptions) error {
	j, learner, err := s.loop.openJournal(s.ctx, config, options)
	if err != nil {
		return err
	}
	s.learner = learner
	s.received = j.Study.Examples
	s.revision = j.Study.Revision
	s.committer = &committer[C, E, R]{journal: j, acknowledge: s.out.acknowledge, noted: make(chan struct{}, 1)}
	switch writer := options.GetWriter(); {
	case writer.GetHeard() > s.received: // as after a failover to a database that lagged
		return fault.New(fault.DataLoss, "STORE_DAMAGED",
			"study %q holds %d examples, but %d were acknowledged", j.Study.Name, s.received, writer.GetHeard())
	case writer.GetAttempt() > 0:
		var none E
		return s.recall(writer.GetHeard(), s.received, none)
	}
	return nil
}

// takeIn gives the learner the examples of a request that it has not had yet,
// and has it acknowledged: at once, or for a study when it is on disk.
func (s *session[C, E, R]) takeIn(request Request[C, E]) error {
	count, err := countExamples(request.Examples)
	if err != nil {
		return err
	}
	if err := s.noteSource(request.Options); err != nil {
		return err
	}
	offset := s.received // only this goroutine changes it
	if request.Offset != nil {
		offset = *request.Offset
	}
	if offset > s.received {
		return fault.New(fault.Precondition, "OFFSET_GAP",
			"the batch has offset %d, but the stream holds only %d examples", offset, s.received)
	}
	repeated := int(min(s.received-offset, uint64(count)))
	if repeated > 0 && s.committer != nil {
		if err := s.recall(offset, offset+uint64(repeated), request.Examples); err != nil {
			return err
		}
	}
	switch {
	case repeated == count && s.committer == nil:
		s.out.acknowledge(s.received, nil)
	case repeated == count:
	case repeated == 0:
		err = s.add(request.Examples)
	default:
		err = s.add(request.Examples.Slice(repeated, count))
	}
	if err != nil || s.committer == nil {
		return err
	}
	if full := s.committer.noteRequest(); full || s.lockStep() {
		return s.commit(nil)
	}
	signal(s.committer.noted)
	return nil
}

func (s *session[C, E, R]) noteSource(options *commonv1.StreamOptions) error {
	if len(options.GetSource()) > longestSource || proto.Size(options.GetSourceFile()) > 2*longestSource {
		return fault.Invalidf("options.source, or the path of its file, is longer than %d bytes", longestSource)
	}
	if options != nil && s.committer != nil {
		s.source = options.Source
		s.committer.sourceFile = options.SourceFile
	}
	return nil
}

// recall has the refusals of stored examples sent again; see journal.recall.
func (s *session[C, E, R]) recall(from, to uint64, again E) error {
	return s.commit(func(j *journal[C, E, R]) error {
		refusals, err := j.recall(s.ctx, from, to, again)
		s.committer.remind(refusals)
		return err
	})
}

func (s *session[C, E, R]) add(examples E) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spoiled = true // until the end, which a panic does not reach either
	refusals, err := s.loop.add(s.ctx, s.learner, s.received, examples)
	if err == nil && s.committer != nil {
		err = s.committer.noteBatch(examples, refusals, s.source)
	}
	if err != nil {
		return err
	}
	s.received += uint64(examples.Len())
	s.flushed, s.spoiled = nil, false
	if s.committer == nil {
		s.out.acknowledge(s.received, refusals) // before a conjecture can account for them
	}
	return nil
}

// commit is committer.commit for a study, and does nothing for a stream in memory.
func (s *session[C, E, R]) commit(next func(*journal[C, E, R]) error) error {
	if s.committer == nil {
		return nil
	}
	return s.committer.commit(s.ctx, next)
}
