package stream

// Revising runs one job at a time, outside the session's lock, so examples keep
// coming in. A flush cancels a job that nobody asked for. Flushes that pile up
// behind another flush share one answer.

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/conjecture-lab/conjecture/internal/budget"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// flushPatience is how long intake pauses for a flush to be taken up, so that
// its answer accounts for exactly the examples before it. It covers the end of
// a cancelled job, and an earlier flush of a small sample.
const flushPatience = 100 * time.Millisecond

// flush is a client's request for the result of batch learning.
type flush struct{ started, answered chan struct{} }

// task is a job and what it stands for.
type task[R Result] struct {
	job      Job[R]
	examples uint64
	flush    bool
}

func (s *session[C, E, R]) requestFlush() {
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
func (s *session[C, E, R]) awaitFlush() {
	if s.lastFlush != nil {
		select {
		case <-s.lastFlush.answered:
		case <-s.ctx.Done():
		}
	}
}

// repeatFlush posts the last flush's answer again, if it still holds.
func (s *session[C, E, R]) repeatFlush() (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.flushed == nil {
		return false, nil
	}
	if err := s.commit(func(j *journal[C, E, R]) error { return j.Check(s.ctx) }); err != nil {
		return false, err
	}
	s.out.post(s.flushed)
	return true, nil
}

// keepRevising runs jobs as they fall due, until the session ends.
func (s *session[C, E, R]) keepRevising() error {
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

func (s *session[C, E, R]) reviseIfDue() error {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	task, flush := s.nextTask(cancel)
	if task == nil {
		return nil
	}
	defer signal(s.wake) // examples that came meanwhile may refute the result
	err := s.revise(ctx, task, newReporter(s.out))
	switch {
	case flush == nil && (ctx.Err() != nil || budget.IsBusy(err)): // nobody asked for it, and it is tried again
		return nil
	case flush != nil && err == nil:
		close(flush.answered)
	}
	return err
}

// nextTask returns the task that is due, if any, and the flush that it answers.
func (s *session[C, E, R]) nextTask(cancel context.CancelFunc) (*task[R], *flush) {
	s.mu.Lock()
	defer s.mu.Unlock()
	flush := s.waiting
	s.waiting = nil
	s.abandon = nil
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

func (s *session[C, E, R]) prepare(flush bool) *task[R] {
	return &task[R]{job: s.learner.Revise(flush), examples: s.received, flush: flush}
}

// revise runs a task and publishes its result. With a reporter, it publishes the
// improvements on the way too.
func (s *session[C, E, R]) revise(ctx context.Context, task *task[R], reporter *reporter[R]) error {
	var result, announced, none R
	var err error
	if reporter == nil {
		result, err = s.loop.run(ctx, task.job, silence[R]{})
	} else {
		result, announced, err = s.runReporting(ctx, task, reporter)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	news := s.learner.Adopt(result)
	if announced != none {
		news = announced != result
	}
	if !news && !task.flush {
		return nil
	}
	return s.publish(result, task.examples, task.flush)
}

// runReporting returns a task's result, and the last improvement that it published.
func (s *session[C, E, R]) runReporting(ctx context.Context, task *task[R], reporter *reporter[R]) (result, announced R, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = s.loop.guard(func() (err error) {
			result, err = s.loop.run(ctx, task.job, reporter)
			return err
		})
	}()
	for {
		select {
		case <-done:
			return result, announced, err
		case <-reporter.news:
			if best := reporter.best.Swap(nil); best != nil {
				announced = *best
				s.announce(*best, task.examples)
			}
		}
	}
}

func (s *session[C, E, R]) announce(result R, examples uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.publish(result, examples, false) // a failure ends the session, and so the job
}

// publish makes a result the next revision. The caller holds the lock.
func (s *session[C, E, R]) publish(result R, examples uint64, flush bool) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.revision++
	next := revised(result, s.revision, examples, flush)
	if err := s.commit(func(j *journal[C, E, R]) error { return j.appendConjecture(s.ctx, next) }); err != nil {
		s.end(err)
		return err
	}
	s.flushed = nil
	if flush && examples == s.received {
		s.flushed = next
	}
	s.out.post(next)
	return nil
}

// revised makes a result a revision, which accounts for so many examples.
func revised[R Result](result R, number, examples uint64, flush bool) *Revised[R] {
	revision := &commonv1.Revision{
		Number:    number,
		Cause:     commonv1.Cause_CAUSE_IMPROVED,
		Examples:  examples,
		RefutedBy: result.RefutedBy(),
	}
	if flush {
		revision.Cause = commonv1.Cause_CAUSE_FLUSHED
	} else if revision.RefutedBy != 0 {
		revision.Cause = commonv1.Cause_CAUSE_REFUTED
	}
	return &Revised[R]{Result: result, Revision: revision}
}

// reporter is the Reporter of a job whose client listens. It keeps the newest improvement.
type reporter[R Result] struct {
	out  *outbox[R]
	best atomic.Pointer[R]
	news chan struct{}
}

func newReporter[R Result](out *outbox[R]) *reporter[R] {
	return &reporter[R]{out: out, news: make(chan struct{}, 1)}
}

func (r *reporter[R]) Improved(result R) {
	r.best.Store(&result)
	signal(r.news)
}

func (r *reporter[R]) Progress(progress *commonv1.Progress) { r.out.report(progress) }

// silence is the Reporter of a job whose client wants only the result.
type silence[R Result] struct{}

func (silence[R]) Improved(R)                  {}
func (silence[R]) Progress(*commonv1.Progress) {}
