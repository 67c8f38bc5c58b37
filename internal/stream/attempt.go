package stream

// An attempt of a search rebuilds the study's learner, runs it with the attempt's
// seed and work, and stores the conjecture if it is the best so far.

import (
	"context"
	"log/slog"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/store"
)

// Searcher is a Kind whose studies can be searched in attempts.
type Searcher[C proto.Message, E Examples[E], R Result] interface {
	// AttemptConfig returns the configuration of one attempt on a study, or says why there can be none.
	AttemptConfig(study C, seed, work uint64) (C, error)
	// Decisive reports whether a result makes the later attempts needless.
	Decisive(result R) bool
	// Bits ranks the Conjecture messages that account for a learner's examples: less is better.
	Bits(learner Learner[E, R], conjecture proto.Message) float64
}

// CheckSearch says why a study cannot be searched.
func (m *Manager) CheckSearch(study *store.Study) error {
	service, err := m.serviceOf(study)
	if err != nil {
		return err
	}
	return service.checkSearch(study)
}

// Workers returns what it takes to run attempts here, within the server's limits.
// There are none if no service of the server can search.
func (m *Manager) Workers(run func(context.Context, store.Attempt) error) store.Workers {
	workers := store.Workers{Until: m.draining, Run: run, Logger: slog.New(warningsOnly{m.logger.Handler()})}
	for _, service := range m.services {
		if service.searchable() {
			workers.Count = min(parallel.Workers(), m.limits.Searches)
		}
	}
	return workers
}

// warningsOnly keeps the queue's routine reports out of the server's log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// Attempt runs one attempt of a study's search, within the budgets.
func (m *Manager) Attempt(ctx context.Context, study *store.Study, number int) error {
	service, err := m.serviceOf(study)
	if err != nil {
		return err
	}
	return m.Memory.Run(ctx, func(ctx context.Context) error {
		return m.guard(func() error { return service.attempt(ctx, study, number) })
	})
}

func (l *Loop[C, E, R]) searchable() bool {
	_, ok := l.kind.(Searcher[C, E, R])
	return ok
}

func (l *Loop[C, E, R]) checkSearch(study *store.Study) error {
	_, _, err := l.attemptLearner(study, 0, 1)
	return err
}

func (l *Loop[C, E, R]) attemptLearner(study *store.Study, seed, work uint64) (Searcher[C, E, R], Learner[E, R], error) {
	searcher, ok := l.kind.(Searcher[C, E, R])
	if !ok {
		return nil, nil, fault.New(fault.Precondition, "WRONG_SERVICE", "study %q belongs to the %s service, which has no search", study.Name, study.Service)
	}
	config, err := storedConfig[C](study)
	if err != nil {
		return nil, nil, err
	}
	config, err = searcher.AttemptConfig(config, seed, work)
	if err != nil {
		return nil, nil, err
	}
	learner, err := l.kind.NewLearner(config)
	return searcher, learner, err
}

func (l *Loop[C, E, R]) attempt(ctx context.Context, study *store.Study, number int) error {
	search := study.Search
	searcher, learner, err := l.attemptLearner(study, search.SeedOf(number), uint64(search.Work))
	if err != nil {
		return err
	}
	earlier, err := l.earlierConjecture(ctx, study)
	if err != nil {
		return err
	}
	summary, err := l.summary(ctx, study)
	if err != nil {
		return err
	}
	if err := l.replay(ctx, study, summary, learner, func(*batch[E]) error { return nil }); err != nil {
		return err
	}
	job := learner.Revise(true)
	job.Heavy = false // the workers are few already, and leave the slots to those who wait for an answer
	result, err := l.run(ctx, job, silence[R]{})
	if err != nil {
		return err
	}
	conjecture, _ := result.Messages(nil)
	score := store.Score{Bits: searcher.Bits(learner, conjecture), Decisive: searcher.Decisive(result)}
	if earlier != nil && !score.Decisive && searcher.Bits(learner, earlier) < score.Bits {
		return l.store.SetBestRevision(ctx, search.ID, store.NoAttempt, study.Revision)
	}
	best, err := l.store.Offer(ctx, search.ID, number, score)
	if err != nil || !best {
		return err
	}
	for {
		if err := l.storeBest(ctx, search.ID, number, result); !store.IsChanged(err) {
			return err
		}
	}
}

// earlierConjecture returns the conjecture that a study had of all its examples before
// its search. It is nil once an attempt has beaten it, since Offer then refuses all that are worse.
func (m *Manager) earlierConjecture(ctx context.Context, study *store.Study) (proto.Message, error) {
	if !study.Flushed || study.Search.Best != store.NoAttempt {
		return nil, nil
	}
	snapshot, err := m.Snapshot(ctx, study, study.Revision)
	if err != nil {
		return nil, err
	}
	return snapshot.Conjecture.UnmarshalNew()
}

// storeBest makes a result the study's conjecture, unless it is no longer the best.
// A better one is offered before its own writer fences this one, so the best comes last.
func (l *Loop[C, E, R]) storeBest(ctx context.Context, search int64, number int, result R) error {
	study, err := l.awaitsBest(ctx, search, number)
	if study == nil {
		return err
	}
	writer, err := l.store.Interrupt(ctx, study)
	if err != nil {
		return err
	}
	if study, err := l.awaitsBest(ctx, search, number); study == nil {
		return err
	}
	j := &journal[C, E, R]{Writer: writer, loop: l}
	if err := j.appendConjecture(ctx, revised(result, j.Study.Revision+1, j.Study.Examples, true)); err != nil {
		return err
	}
	return l.store.SetBestRevision(ctx, search, number, j.Study.Revision)
}

// awaitsBest returns the study if an attempt is its search's best, and is not stored yet.
func (m *Manager) awaitsBest(ctx context.Context, search int64, number int) (*store.Study, error) {
	study, err := m.store.Searched(ctx, search)
	if study == nil || study.Search.State != store.Running || study.Search.Best != number || study.Search.BestRevision != 0 {
		return nil, err
	}
	return study, nil
}
