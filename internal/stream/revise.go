package stream

// Revising runs one job at a time, outside the session's lock, so examples keep
// coming in. A flush cancels a job that nobody asked for. Flushes that pile up
// behind another flush share one answer.

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// flushPatience is how long intake pauses for a flush to be taken up, so that
// its answer accounts for exactly the examples before it. It covers the end of
// a cancelled job, and an earlier flush of a small sample.
const flushPatience = 100 * time.Millisecond

// flush is a client's request for the result of batch learning.
type flush struct{ started, answered chan struct{} }

// task is a job and what it stands for.
type task struct {
	job      Job
	examples uint64
	flush    bool
}

func (s *session) requestFlush() {
	s.mu.Lock()
	shared := s.waiting != nil
	if !shared {
		s.waiting = &flush{started: make(chan struct{}), answered: make(chan struct{})}
		s.lastFlush = s.waiting
	}
	if s.abandon != nil {
		s.abandon()
	}
	s.mu.Unlock()
	if shared {
		return
	}
	signal(s.wake)
	select {
	case <-s.lastFlush.started:
	case <-time.After(flushPatience):
	case <-s.ctx.Done():
	}
}

// awaitFlush returns when no flush is owed, or the session has ended.
func (s *session) awaitFlush() {
	if s.lastFlush != nil {
		select {
		case <-s.lastFlush.answered:
		case <-s.ctx.Done():
		}
	}
}

// repeatFlush posts the last flush's answer again, if it still holds.
func (s *session) repeatFlush() (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.flushed == nil {
		return false, nil
	}
	if err := s.commit(func(j *journal) error { return j.Check(s.ctx) }); err != nil {
		return false, err
	}
	s.out.post(s.flushed)
	return true, nil
}

// keepRevising runs jobs as they fall due, until the session ends.
func (s *session) keepRevising() error {
	for {
		select {
		case <-s.ctx.Done():
			return nil
		case <-s.wake:
		}
		if err := s.reviseIfDue(); err != nil {
			return err
		}
	}
}

func (s *session) reviseIfDue() error {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	task, flush := s.nextTask(cancel)
	if task == nil {
		return nil
	}
	defer signal(s.wake) // examples that came meanwhile may refute the result
	err := s.revise(ctx, task, newReporter(s.out))
	switch {
	case flush == nil && ctx.Err() != nil:
		return nil
	case flush != nil && err == nil:
		close(flush.answered)
	}
	return err
}

// nextTask returns the task that is due, if any, and the flush that it answers.
func (s *session) nextTask(cancel context.CancelFunc) (*task, *flush) {
	s.mu.Lock()
	defer s.mu.Unlock()
	flush := s.waiting
	s.waiting, s.abandon = nil, nil
	switch {
	case s.spoiled:
	case flush != nil:
		close(flush.started)
		return s.prepare(true), flush
	case s.pace == commonv1.Pace_PACE_LATEST && s.flushed == nil && s.learner.Stale():
		s.abandon = cancel
		return s.prepare(false), nil
	}
	return nil, nil
}

func (s *session) prepare(flush bool) *task {
	return &task{job: s.learner.Revise(flush), examples: s.received, flush: flush}
}

// revise runs a task and publishes its result. With a reporter, it publishes the
// improvements on the way too.
func (s *session) revise(ctx context.Context, task *task, reporter *reporter) error {
	var result, announced *Result
	var err error
	if reporter == nil {
		result, err = s.manager.run(ctx, task.job, silence{})
	} else {
		result, announced, err = s.runReporting(ctx, task, reporter)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	news := s.learner.Adopt(result)
	if announced != nil {
		news = announced != result
	}
	if !news && !task.flush {
		return nil
	}
	return s.publish(result, task.examples, task.flush)
}

// runReporting returns a task's result, and the last improvement that it published.
func (s *session) runReporting(ctx context.Context, task *task, reporter *reporter) (result, announced *Result, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = s.manager.guard(func() (err error) {
			result, err = s.manager.run(ctx, task.job, reporter)
			return err
		})
	}()
	for {
		select {
		case <-done:
			return result, announced, err
		case <-reporter.news:
			if best := reporter.best.Swap(nil); best != nil {
				announced = best
				s.announce(best, task.examples)
			}
		}
	}
}

func (s *session) announce(result *Result, examples uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.publish(result, examples, false) // a failure ends the session, and so the job
}

// publish makes a result the next revision. The caller holds the lock.
func (s *session) publish(result *Result, examples uint64, flush bool) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.revision++
	result = result.revised(s.revision, examples, flush)
	if err := s.commit(func(j *journal) error { return j.appendConjecture(s.ctx, result) }); err != nil {
		s.end(err)
		return err
	}
	s.flushed = nil
	if flush && examples == s.received {
		s.flushed = result
	}
	s.out.post(result)
	return nil
}

// revised returns a shallow copy with its Revision filled in. A learner may
// return a result again while the first is still being sent.
func (r *Result) revised(number, examples uint64, flush bool) *Result {
	revision := &commonv1.Revision{
		Number:    number,
		Cause:     commonv1.Cause_CAUSE_IMPROVED,
		Examples:  examples,
		RefutedBy: r.Conjecture.GetRevision().GetRefutedBy(),
	}
	if flush {
		revision.Cause = commonv1.Cause_CAUSE_FLUSHED
	} else if revision.RefutedBy != 0 {
		revision.Cause = commonv1.Cause_CAUSE_REFUTED
	}
	original := r.Conjecture.ProtoReflect()
	duplicate := original.New()
	original.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		duplicate.Set(field, value)
		return true
	})
	duplicate.Set(original.Descriptor().Fields().ByName("revision"), protoreflect.ValueOfMessage(revision.ProtoReflect()))
	return &Result{Conjecture: duplicate.Interface().(Conjecture), Counts: r.Counts, State: r.State}
}

// reporter is the Reporter of a job whose client listens. It keeps the newest improvement.
type reporter struct {
	out  *outbox
	best atomic.Pointer[Result]
	news chan struct{}
}

func newReporter(out *outbox) *reporter { return &reporter{out: out, news: make(chan struct{}, 1)} }

func (h *reporter) Improved(result *Result) {
	h.best.Store(result)
	signal(h.news)
}

func (h *reporter) Progress(progress *commonv1.Progress) { h.out.report(progress) }

// silence is the Reporter of a job whose client wants only the result.
type silence struct{}

func (silence) Improved(*Result)            {}
func (silence) Progress(*commonv1.Progress) {}
