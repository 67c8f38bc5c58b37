package store

// The attempts of searches are jobs of River, a queue in the store's own database.
//
// Each attempt is queued twice, with all the second copies after all the first.
// These are MapReduce's backup tasks: a worker that would otherwise be idle
// repeats an attempt that is not done yet, and whichever ends first counts. So a
// replica that dies, freezes or is merely slow delays a search by one attempt at
// most, and nobody has to notice. Should both copies be lost, River queues a job
// again once it is overdue. River counts that from a job's start, so a worker
// keeps moving the start of its job to the present.

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

const (
	// MaxAttempts is the most that one search can have.
	MaxAttempts = 10_000
	copies      = 2

	// overdue is when River takes a job for lost, unless it has been renewed.
	overdue   = time.Minute
	renewTime = overdue / 4
	// busyPause is how long an attempt waits in the queue after ErrBusy.
	busyPause = 3 * time.Second
	// An attempt that fails on so many tries fails its search.
	mostTries = 3
	// closeTime is how long Close waits for the workers to put their attempts back.
	closeTime = 400 * time.Millisecond
)

// Attempt is a job of the queue.
type Attempt struct {
	Search int64 `json:"search,string"`
	Number int   `json:"number"`
}

// Kind is the job's name in River's table.
func (Attempt) Kind() string { return "conjecture_attempt" }

// ErrBusy from a worker puts its attempt back, for this replica or another to take later.
var ErrBusy = errors.New("the attempt cannot run here now")

// Workers say how a process takes attempts up.
type Workers struct {
	// Until ends them. Their attempts go back to the queue.
	Until  context.Context
	Count  int
	Run    func(ctx context.Context, attempt Attempt) error
	Logger *slog.Logger
}

// Queue is a store's queue of attempts, with this process's workers.
type Queue struct {
	store  *Store
	db     *database
	client *river.Client[*sql.Tx]
	stop   context.CancelFunc
}

// Queue returns the store's queue. The first call creates or migrates River's
// tables, and starts the workers, which run until the store is closed.
func (s *Store) Queue(ctx context.Context, workers Workers) (*Queue, error) {
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	if s.queue != nil {
		return s.queue, nil
	}
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := db.migrateQueue(ctx, workers.Logger); err != nil {
		return nil, db.explain(ctx, err)
	}
	q := &Queue{store: s, db: db}
	workers.Until, q.stop = context.WithCancel(workers.Until)
	registry := river.NewWorkers()
	river.AddWorker(registry, river.WorkFunc(func(_ context.Context, job *river.Job[Attempt]) error {
		return q.work(workers, job) // the job's own context ends when it is overdue
	}))
	q.client, err = river.NewClient(db.queue(), &river.Config{
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers.Count}},
		Workers: registry,
		Logger:  workers.Logger,
		// A pooler passes on no notifications.
		PollOnly:             true,
		FetchCooldown:        5 * time.Millisecond,
		JobTimeout:           overdue,
		RescueStuckJobsAfter: overdue,
		JobStuckThreshold:    365 * 24 * time.Hour,
		// The search's row says all that is worth keeping.
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err == nil {
		err = q.client.Start(workers.Until)
	}
	if err != nil {
		q.stop()
		return nil, db.explain(ctx, err)
	}
	s.queue = q
	return q, nil
}

// migrateQueue tries again after a failure, since River takes no lock. Each of its
// steps is a transaction, so of two processes that race, one makes progress.
func (db *database) migrateQueue(ctx context.Context, logger *slog.Logger) error {
	const tries = 12
	migrator, err := rivermigrate.New(db.queue(), &rivermigrate.Config{Logger: logger})
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		if err == nil || try == tries || ctx.Err() != nil {
			return err
		}
		time.Sleep(rand.N(200 * time.Millisecond))
	}
}

func (q *Queue) work(workers Workers, job *river.Job[Attempt]) error {
	running, done := context.WithCancel(workers.Until)
	var renewing sync.WaitGroup
	renewing.Go(func() { q.keepRenewing(running, job.ID, renewTime) })
	err := workers.Run(running, job.Args)
	done()
	renewing.Wait()
	switch {
	case err == nil:
		return nil
	case workers.Until.Err() != nil:
		return river.JobSnooze(0)
	case errors.Is(err, ErrBusy) || kindOf(err) == fault.Unavailable:
		return river.JobSnooze(busyPause)
	case kindOf(err) == fault.Exhausted:
		return q.store.EndSearch(workers.Until, job.Args.Search, PastLimit, err.Error())
	case len(job.Errors)+1 < mostTries:
		return err
	}
	return q.store.EndSearch(workers.Until, job.Args.Search, Failed, err.Error())
}

// keepRenewing keeps a job from becoming overdue, until ctx ends.
func (q *Queue) keepRenewing(ctx context.Context, job int64, every time.Duration) {
	for {
		select {
		case <-time.After(every):
		case <-ctx.Done():
			return
		}
		renewal := &riverdriver.JobUpdateFullParams{ID: job, AttemptedAtDoUpdate: true, AttemptedAt: new(time.Now())}
		_, _ = q.db.queue().GetExecutor().JobUpdateFull(ctx, renewal) // at worst, the attempt is repeated
	}
}

func (s *Store) closeQueue() {
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	if s.queue == nil {
		return
	}
	s.queue.stop()
	select {
	case <-s.queue.client.Stopped():
	case <-time.After(closeTime):
	}
}

// Start stores a search in place of the study's last one, and queues its attempts.
// It does nothing if another search has been started since the study was read.
func (q *Queue) Start(ctx context.Context, study *Study, attempts int, work, seed uint64) error {
	return q.db.explain(ctx, q.start(ctx, study, attempts, work, seed))
}

func (q *Queue) start(ctx context.Context, study *Study, attempts int, work, seed uint64) error {
	const spread = 1000 // keeps apart the searches that start in one microsecond
	id := max(time.Now().UnixMicro()*spread, study.Search.ID+1) + rand.Int64N(spread)
	jobs := make([]river.InsertManyParams, copies*attempts)
	for i := range jobs {
		jobs[i].Args = Attempt{Search: id, Number: i % attempts}
	}
	tx, err := q.db.begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if _, err := q.client.InsertManyTx(ctx, tx, jobs); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM conjecture_searches WHERE id = $1`, study.Search.ID); err != nil {
		return err
	}
	result, err := tx.ExecContext(ctx, `
		INSERT INTO conjecture_searches (id, study, examples, retracted, attempts, needed, work, seed, state)
		SELECT $1, id, $3, $4, $5, $5, $6, $7, $8 FROM conjecture_studies WHERE id = $2 ON CONFLICT (study) DO NOTHING`,
		id, study.ID, int64(study.Examples), int64(study.Retracted), attempts, int64(work), int64(seed), Running)
	if err != nil {
		return err
	}
	if inserted, err := result.RowsAffected(); err != nil || inserted == 0 {
		return err
	}
	return tx.Commit()
}

// Drop takes a search's attempts from a number on out of the queue.
func (q *Queue) Drop(ctx context.Context, search int64, from int) error {
	jobs := river.NewJobDeleteManyParams().Kinds(Attempt{}.Kind()).First(MaxAttempts).
		Where(`args ->> 'search' = @search AND CAST(args ->> 'number' AS BIGINT) >= @from`,
			river.NamedArgs{"search": strconv.FormatInt(search, 10), "from": from})
	_, err := q.client.JobDeleteMany(ctx, jobs)
	return q.db.explain(ctx, err)
}
