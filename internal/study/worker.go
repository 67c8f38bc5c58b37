package study

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/stream"
)

// searchInterval is how often a server looks for a first search, and a running
// attempt asks whether it still matters.
const searchInterval = time.Second

// refusalPause keeps a server that cannot run a search from racing through its queue.
const refusalPause = 3 * time.Second

// Worker takes up the attempts of searches. It starts with the first search that
// its own server is asked for, or that JoinSearches finds.
type Worker struct {
	manager *stream.Manager
	store   *store.Store
	running sync.Map     // the attempts that run here
	asked   sync.Map     // by a study's ID, the last search that a client asked this server for
	left    atomic.Int64 // the last search that was too large for this server
}

func (w *Worker) start(ctx context.Context) (*store.Queue, error) {
	return w.store.Queue(ctx, w.manager.Workers(w.run))
}

// JoinSearches waits until the store has a search, whoever started it, and then
// starts the worker. Until then the queue costs nothing.
func (w *Worker) JoinSearches() {
	workers := w.manager.Workers(w.run)
	for ctx := workers.Until; workers.Count > 0; {
		// A store that is down is reported by the calls that need it.
		if found, _ := w.store.AnySearch(ctx); found {
			_, err := w.start(ctx)
			if err == nil || ctx.Err() != nil {
				return
			}
			workers.Logger.Warn("cannot take part in searches", "error", err)
		}
		select {
		case <-time.After(searchInterval):
		case <-ctx.Done():
			return
		}
	}
}

var errNeedless = errors.New("the attempt no longer matters")

func (w *Worker) run(ctx context.Context, attempt store.Attempt) error {
	study, err := w.check(ctx, attempt)
	if study == nil {
		return err
	}
	if _, twice := w.running.LoadOrStore(attempt, true); twice {
		return store.ErrBusy // a backup is of use only on another replica
	}
	defer w.running.Delete(attempt)

	running, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { w.stopIfNeedless(running, attempt, stop) })
	err = w.manager.Attempt(running, study, attempt.Number)
	stop(nil)
	watching.Wait()

	known, _ := errors.AsType[*fault.Error](err)
	switch {
	case err == nil:
		return w.store.MarkDone(ctx, attempt.Search, attempt.Number)
	case errors.Is(context.Cause(running), errNeedless), store.IsNotFound(err):
		return nil
	case budget.IsBusy(err):
		return store.ErrBusy
	case known != nil && known.Reason == fault.LimitExceeded:
		return w.refuse(ctx, study, err)
	}
	return err
}

// refuse answers an attempt that is past this server's limits. That counts against
// a search only where it was asked for, so that adding a small machine ends none.
func (w *Worker) refuse(ctx context.Context, study *store.Study, cause error) error {
	if asked, _ := w.asked.Load(study.ID); asked == study.Search.ID {
		return cause
	}
	if w.left.Swap(study.Search.ID) != study.Search.ID {
		w.manager.Workers(w.run).Logger.Warn("leaving a search to servers with higher limits", "study", study.Name, "limit", cause)
	}
	select {
	case <-time.After(refusalPause):
	case <-ctx.Done():
	}
	return store.ErrBusy
}

func (w *Worker) stopIfNeedless(ctx context.Context, attempt store.Attempt, stop context.CancelCauseFunc) {
	for {
		select {
		case <-time.After(searchInterval):
		case <-ctx.Done():
			return
		}
		// While the store is down, the attempt goes on.
		if study, err := w.check(ctx, attempt); study == nil && err == nil {
			stop(errNeedless)
		}
	}
}

// check returns an attempt's study if the attempt is still to be done. If not, it
// tidies up after whoever made it needless, who may have died since.
func (w *Worker) check(ctx context.Context, attempt store.Attempt) (*store.Study, error) {
	study, err := w.store.Searched(ctx, attempt.Search)
	if err != nil {
		return nil, err
	}
	var search store.Search
	if study != nil {
		search = study.Search
	}
	switch {
	case search.State == store.Outdated:
		if err := w.store.EndSearch(ctx, search.ID, store.Outdated, ""); err != nil {
			return nil, err
		}
		return nil, w.drop(ctx, attempt.Search, 0)
	case search.State != store.Running:
		return nil, w.drop(ctx, attempt.Search, 0)
	case attempt.Number >= search.Needed:
		return nil, w.drop(ctx, attempt.Search, search.Needed)
	}
	done, err := w.store.IsDone(ctx, search.ID, attempt.Number)
	switch {
	case err != nil:
		return nil, err
	case done:
		return nil, w.store.CountDone(ctx, search.ID)
	}
	return study, nil
}

func (w *Worker) drop(ctx context.Context, search int64, from int) error {
	queue, err := w.start(ctx)
	if err != nil {
		return err
	}
	return queue.Drop(ctx, search, from)
}
