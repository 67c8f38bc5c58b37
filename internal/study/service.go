// Package study serves StudyService, for the studies of every service that a
// server runs. It needs nothing but the store, so any replica can answer.
package study

import (
	"cmp"
	"context"
	"math"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	defaultPageSize = 100
	largestPageSize = 1000
	// pageBytes end a page early. A configuration can hold a whole model.
	pageBytes = 2 << 20
)

type service struct {
	commonv1.UnimplementedStudyServiceServer
	manager *stream.Manager
	store   *store.Store
	worker  *Worker
	pollers pollers
}

// Register adds StudyService to a server, and returns the worker for its searches.
func Register(server grpc.ServiceRegistrar, manager *stream.Manager, studies *store.Store) *Worker {
	worker := &Worker{manager: manager, store: studies}
	commonv1.RegisterStudyServiceServer(server, &service{manager: manager, store: studies, worker: worker, pollers: pollers{byID: map[int64]*poller{}}})
	return worker
}

func (s *service) GetStudy(ctx context.Context, request *commonv1.GetStudyRequest) (*commonv1.GetStudyResponse, error) {
	study, err := s.store.Get(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	response := &commonv1.GetStudyResponse{}
	if revision := cmp.Or(request.GetRevision(), study.Revision); request.Revision != nil && revision > 0 {
		response.Snapshot, err = s.manager.Snapshot(ctx, study, revision)
		if err != nil {
			return nil, err
		}
	}
	response.Study, err = studyToProto(study)
	return response, err
}

func (s *service) ListStudies(ctx context.Context, request *commonv1.ListStudiesRequest) (*commonv1.ListStudiesResponse, error) {
	size := int(min(cmp.Or(request.GetPageSize(), defaultPageSize), largestPageSize))
	studies, err := s.store.List(ctx, request.GetPageToken(), size+1)
	if err != nil {
		return nil, err
	}
	response := &commonv1.ListStudiesResponse{}
	bytes := 0
	for i, study := range studies {
		bytes += len(study.Config)
		if i == size || i > 0 && bytes > pageBytes {
			response.NextPageToken = studies[i-1].Name
			break
		}
		message, err := studyToProto(study)
		if err != nil {
			return nil, err
		}
		response.Studies = append(response.Studies, message)
	}
	return response, nil
}

func (s *service) ExportStudy(request *commonv1.ExportStudyRequest, wire commonv1.StudyService_ExportStudyServer) error {
	study, err := s.store.Get(wire.Context(), request.GetName())
	if err != nil {
		return err
	}
	return s.manager.Export(wire.Context(), study, func(run stream.Run) error {
		if run.Standing != commonv1.Standing_STANDING_KEPT && !request.GetAll() {
			return nil
		}
		response := &commonv1.ExportStudyResponse{Offset: run.Offset, Standing: run.Standing, Source: run.Source, SourceFile: run.SourceFile, Dropped: run.Dropped}
		if run.Examples != nil {
			examples, err := anypb.New(run.Examples)
			if err != nil {
				return err
			}
			response.Examples = examples
		}
		return stream.SendInPieces(wire, response, func(piece *commonv1.Piece) proto.Message {
			return &commonv1.ExportStudyResponse{Piece: piece}
		})
	})
}

func (s *service) RetractExamples(ctx context.Context, request *commonv1.RetractExamplesRequest) (*commonv1.RetractExamplesResponse, error) {
	study, err := s.store.Get(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	retract := s.manager.Retract
	if request.GetReplaced() {
		retract = s.manager.Replace
	}
	if err := retract(ctx, study, request.GetPositions()); err != nil {
		return nil, err
	}
	after, err := s.GetStudy(ctx, &commonv1.GetStudyRequest{Name: study.Name})
	return &commonv1.RetractExamplesResponse{Study: after.GetStudy()}, err
}

func (s *service) SetRetention(ctx context.Context, request *commonv1.SetRetentionRequest) (*commonv1.SetRetentionResponse, error) {
	retention := store.Retention{Examples: request.GetRetention().GetExamples(), Age: request.GetRetention().GetAge().AsDuration()}
	if retention.Age < 0 || retention.Examples > math.MaxInt64 {
		return nil, fault.Invalidf("the limits of a retention are from 0 to 2^63 - 1")
	}
	study, err := s.store.Get(ctx, request.GetName())
	if err != nil {
		return nil, err
	}
	if err := s.manager.Retain(ctx, study, retention); err != nil {
		return nil, err
	}
	after, err := s.GetStudy(ctx, &commonv1.GetStudyRequest{Name: study.Name})
	return &commonv1.SetRetentionResponse{Study: after.GetStudy()}, err
}

func (s *service) DeleteStudy(ctx context.Context, request *commonv1.DeleteStudyRequest) (*commonv1.DeleteStudyResponse, error) {
	remains, err := s.store.Delete(ctx, request.GetName())
	if remains != nil {
		return &commonv1.DeleteStudyResponse{Warning: "some of its text may stay in the store's file until the next deletion: " + remains.Error()}, nil
	}
	return &commonv1.DeleteStudyResponse{}, err
}

func studyToProto(study *store.Study) (*commonv1.Study, error) {
	var config anypb.Any
	if err := proto.Unmarshal(study.Config, &config); err != nil {
		return nil, store.Damaged(study, err)
	}
	return &commonv1.Study{
		Name:       study.Name,
		Service:    study.Service,
		Config:     &config,
		Examples:   study.Examples,
		Refused:    study.Refused,
		Retracted:  study.Retracted,
		Revision:   study.Revision,
		Flushed:    study.Flushed,
		CreateTime: timestamppb.New(study.Created),
		UpdateTime: timestamppb.New(study.Updated),
		Search:     searchToProto(study.Search),
		Retention:  retentionToProto(study.Retention),
		Dropped:    study.Dropped,
	}, nil
}

func retentionToProto(retention store.Retention) *commonv1.Retention {
	if retention == (store.Retention{}) {
		return nil
	}
	message := &commonv1.Retention{Examples: retention.Examples}
	if retention.Age > 0 {
		message.Age = durationpb.New(retention.Age)
	}
	return message
}
