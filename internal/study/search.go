package study

import (
	"cmp"
	"context"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/work"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const defaultAttempts = 16

func (s *service) StartSearch(ctx context.Context, request *commonv1.StartSearchRequest) (*commonv1.StartSearchResponse, error) {
	attempts := int(cmp.Or(request.GetAttempts(), defaultAttempts))
	units := cmp.Or(request.GetWork(), work.DefaultWork)
	if attempts > store.MaxAttempts {
		return nil, fault.Limitf("%d attempts are past the limit of %d: give each more work instead", attempts, store.MaxAttempts)
	}
	study, err := s.store.Get(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	if err := s.manager.CheckSearch(study); err != nil {
		return nil, err
	}
	if study.Examples == 0 {
		return nil, fault.Invalidf("study %q has no examples", study.Name)
	}
	queue, err := s.worker.start(ctx)
	if err != nil {
		return nil, err
	}
	if study.Search.State != store.Running && !isAnswered(study, attempts, units, request.GetSeed()) {
		if err := queue.Start(ctx, study, attempts, units, request.GetSeed()); err != nil {
			return nil, err
		}
	}
	study, err = s.store.Get(ctx, study.Name)
	if err != nil {
		return nil, err
	}
	if search := study.Search; !search.Is(attempts, units, request.GetSeed()) {
		return nil, fault.New(fault.Precondition, "SEARCH_RUNNING",
			"study %q is being searched with %d attempts of %d units from seed %d: ask for the same, or cancel that search first",
			study.Name, search.Attempts, uint64(search.Work), uint64(search.Seed))
	}
	s.worker.asked.Store(study.ID, study.Search.ID)
	message, err := studyToProto(study)
	return &commonv1.StartSearchResponse{Study: message}, err
}

// isAnswered reports whether a study's newest conjecture is already the result of such a search.
func isAnswered(study *store.Study, attempts int, units, seed uint64) bool {
	last := study.Search
	return last.State == store.Finished && last.Is(attempts, units, seed) && last.Fits(study.Totals) && last.BestRevision == study.Revision
}

func (s *service) CancelSearch(ctx context.Context, request *commonv1.CancelSearchRequest) (*commonv1.CancelSearchResponse, error) {
	study, err := s.store.Get(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	if study.Search.State == store.Running {
		if err := s.store.EndSearch(ctx, study.Search.ID, store.Cancelled, ""); err != nil {
			return nil, err
		}
	}
	after, err := s.GetStudy(ctx, &commonv1.GetStudyRequest{Name: study.Name})
	return &commonv1.CancelSearchResponse{Study: after.GetStudy()}, err
}

var searchStates = map[store.SearchState]commonv1.SearchState{
	store.Running:   commonv1.SearchState_SEARCH_STATE_RUNNING,
	store.Finished:  commonv1.SearchState_SEARCH_STATE_FINISHED,
	store.Cancelled: commonv1.SearchState_SEARCH_STATE_CANCELLED,
	store.Outdated:  commonv1.SearchState_SEARCH_STATE_OUTDATED,
	store.Failed:    commonv1.SearchState_SEARCH_STATE_FAILED,
	store.PastLimit: commonv1.SearchState_SEARCH_STATE_FAILED,
}

func searchToProto(search store.Search) *commonv1.Search {
	if search.ID == 0 {
		return nil
	}
	message := &commonv1.Search{
		Attempts:     uint32(search.Attempts),
		Work:         uint64(search.Work),
		Seed:         uint64(search.Seed),
		State:        searchStates[search.State],
		Needed:       uint32(search.Needed),
		Done:         uint32(min(search.Done, search.Needed)),
		BestRevision: search.BestRevision,
		Failure:      search.Failure,
		PastLimit:    search.State == store.PastLimit,
		Unbeaten:     search.BestRevision > 0 && search.Best == store.NoAttempt,
	}
	if search.BestRevision > 0 && !message.Unbeaten {
		message.BestSeed = search.SeedOf(search.Best)
	}
	return message
}
