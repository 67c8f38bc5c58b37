package study

// The writer of a study may be on another replica, so watchers learn of changes
// from the store. One poller polls for all the watchers of a study, and they
// share what it last saw: the store's load and the server's memory do not grow
// with their number, and a slow one skips to the newest state.

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	pollInterval = 100 * time.Millisecond
	// waitInterval is longer, since those who wait for a study to exist share no poller.
	waitInterval = 500 * time.Millisecond
)

// observation is one state of a study, or the error that ends the watch.
type observation struct {
	study    *store.Study
	snapshot *commonv1.Snapshot
	err      error
	outdated chan struct{} // closed when there is a newer observation
}

type poller struct {
	latest   atomic.Pointer[observation]
	watchers int
	stop     context.CancelFunc
}

// pollers are the pollers that have watchers, by the study's ID.
type pollers struct {
	mu   sync.Mutex
	byID map[int64]*poller
}

func (s *service) WatchStudy(request *commonv1.WatchStudyRequest, wire commonv1.StudyService_WatchStudyServer) error {
	ctx := wire.Context()
	study, err := s.store.Get(ctx, request.GetName())
	for store.IsNotFound(err) && request.GetWait() {
		select {
		case <-time.After(waitInterval):
		case <-s.manager.Draining():
			return stream.ErrDraining
		case <-ctx.Done():
			return ctx.Err()
		}
		study, err = s.store.Get(ctx, request.GetName())
	}
	if err != nil {
		return err
	}
	shared := s.join(study)
	defer s.leave(study, shared)
	revision := request.GetAfterRevision()
	for {
		seen := shared.latest.Load()
		if seen.err != nil {
			return seen.err
		}
		// A poller that was there before may be behind what this watcher's client knows.
		if seen.study != nil && !behind(seen.study, study) {
			if err := sendObservation(wire, seen, revision); err != nil {
				return err
			}
			revision = max(revision, seen.study.Revision)
		}
		select {
		case <-seen.outdated:
		case <-s.manager.Draining():
			return stream.ErrDraining
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func behind(a, b *store.Study) bool {
	return a.Examples < b.Examples || a.Revision < b.Revision || a.Retracted < b.Retracted || a.Search.ID < b.Search.ID
}

func sendObservation(wire commonv1.StudyService_WatchStudyServer, seen *observation, after uint64) error {
	study, err := studyToProto(seen.study)
	if err != nil {
		return err
	}
	response := &commonv1.WatchStudyResponse{Study: study}
	if study.Revision > after {
		response.Snapshot = seen.snapshot
	}
	return stream.SendInPieces(wire, response, func(piece *commonv1.Piece) proto.Message {
		return &commonv1.WatchStudyResponse{Piece: piece}
	})
}

func (s *service) join(study *store.Study) *poller {
	s.pollers.mu.Lock()
	defer s.pollers.mu.Unlock()
	p := s.pollers.byID[study.ID]
	if p == nil || p.latest.Load().err != nil {
		ctx, stop := context.WithCancel(context.Background())
		p = &poller{stop: stop}
		p.latest.Store(&observation{outdated: make(chan struct{})})
		s.pollers.byID[study.ID] = p
		go s.poll(ctx, study, p)
	}
	p.watchers++
	return p
}

func (s *service) leave(study *store.Study, p *poller) {
	s.pollers.mu.Lock()
	defer s.pollers.mu.Unlock()
	p.watchers--
	if p.watchers == 0 {
		p.stop()
		if s.pollers.byID[study.ID] == p {
			delete(s.pollers.byID, study.ID)
		}
	}
}

// poll keeps a poller up to date until it is stopped or the store fails.
func (s *service) poll(ctx context.Context, study *store.Study, p *poller) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		last := p.latest.Load()
		if next := s.look(ctx, study, last); next != last {
			p.latest.Store(next)
			close(last.outdated)
			if next.err != nil {
				return
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// look returns a new observation, or the last one if nothing has changed.
func (s *service) look(ctx context.Context, watched *store.Study, last *observation) *observation {
	study, err := s.store.Get(ctx, watched.Name)
	switch {
	case store.IsNotFound(err) || err == nil && study.ID != watched.ID:
		return &observation{err: fault.New(fault.NotFound, "STUDY_NOT_FOUND", "study %q has been deleted", watched.Name)}
	case err != nil:
		return &observation{err: err}
	case last.study != nil && last.study.Totals == study.Totals && last.study.Search == study.Search:
		return last
	}
	next := &observation{study: study, snapshot: last.snapshot, outdated: make(chan struct{})}
	if study.Revision > 0 && (last.study == nil || last.study.Revision != study.Revision) {
		next.snapshot, next.err = s.manager.Snapshot(ctx, study, study.Revision)
		if store.IsNotFound(next.err) {
			return last // the writer is already far ahead
		}
	}
	return next
}
