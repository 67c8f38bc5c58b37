package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// StudyState is a study and one of its conjectures.
type StudyState struct {
	Study *commonv1.Study
	// Conjecture is a *dfav1.Conjecture, a *patternv1.Conjecture, or nil.
	Conjecture proto.Message
	// Counts is a *patternv1.Counts, or nil.
	Counts proto.Message
}

// StudyExamples are a study's examples at consecutive positions.
type StudyExamples struct {
	// Examples is a *dfav1.Examples or a *patternv1.Examples.
	Examples proto.Message
	// Offset is one less than the position of the first.
	Offset   uint64
	Standing commonv1.Standing
	Source   string
	// SourceFile is nil unless the client that sent them described its file.
	SourceFile *commonv1.SourceFile
	// Dropped counts the source's first examples of that standing, in place of Examples and Offset.
	Dropped uint64
}

func (c *Client) studies() commonv1.StudyServiceClient { return commonv1.NewStudyServiceClient(c.conn) }

// Study returns a study without its conjecture.
func (c *Client) Study(ctx context.Context, name string) (*commonv1.Study, error) {
	response, err := c.studies().GetStudy(ctx, &commonv1.GetStudyRequest{Name: name})
	return response.GetStudy(), err
}

// StudyAt returns a study with the conjecture of one of its last revisions, or
// for 0 with the newest.
func (c *Client) StudyAt(ctx context.Context, name string, revision uint64) (StudyState, error) {
	response, err := c.studies().GetStudy(ctx, &commonv1.GetStudyRequest{Name: name, Revision: &revision},
		grpc.MaxCallRecvMsgSize(math.MaxInt32))
	if err != nil {
		return StudyState{}, err
	}
	return newStudyState(response.GetStudy(), response.GetSnapshot())
}

// Studies yields all studies, by name. An error is the last thing yielded.
func (c *Client) Studies(ctx context.Context) iter.Seq2[*commonv1.Study, error] {
	return func(yield func(*commonv1.Study, error) bool) {
		request := &commonv1.ListStudiesRequest{}
		for {
			page, err := c.studies().ListStudies(ctx, request)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, study := range page.GetStudies() {
				if !yield(study, nil) {
					return
				}
			}
			if page.GetNextPageToken() == "" {
				return
			}
			request = &commonv1.ListStudiesRequest{PageToken: page.GetNextPageToken()}
		}
	}
}

// WatchStudy yields a study as it is, and again whenever it has changed, with
// its conjecture if that is new. It reconnects by itself. An error is the last
// thing yielded.
func (c *Client) WatchStudy(ctx context.Context, name string) iter.Seq2[StudyState, error] {
	return c.watchStudy(ctx, name, false)
}

// AwaitStudy is WatchStudy for a study that may not exist yet.
func (c *Client) AwaitStudy(ctx context.Context, name string) iter.Seq2[StudyState, error] {
	return c.watchStudy(ctx, name, true)
}

func (c *Client) watchStudy(ctx context.Context, name string, wait bool) iter.Seq2[StudyState, error] {
	return func(yield func(StudyState, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var outage outage
		var last *commonv1.Study
		reached := false // a server that never answered is not waited for
		for {
			request := &commonv1.WatchStudyRequest{Name: name, AfterRevision: last.GetRevision(), Wait: wait && last == nil}
			call, err := c.studies().WatchStudy(ctx, request)
			reached = reached || wait && err == nil
			for err == nil {
				var state StudyState
				state, err = receiveState(call)
				if err == nil {
					outage.end()
					last = state.Study
					reached = true
					if !yield(state, nil) {
						return
					}
				}
			}
			if !reached || !outage.retry(ctx, err) {
				yield(StudyState{}, orCancellation(ctx, err))
				return
			}
		}
	}
}

func receiveState(call grpc.ClientStream) (StudyState, error) {
	var response commonv1.WatchStudyResponse
	if err := receiveWhole(call, &response); err != nil {
		return StudyState{}, err
	}
	return newStudyState(response.GetStudy(), response.GetSnapshot())
}

// ExportStudy yields a study's examples in order: those that count or, with
// all, the refused and retracted ones too. An error is the last thing yielded.
func (c *Client) ExportStudy(ctx context.Context, name string, all bool) iter.Seq2[StudyExamples, error] {
	return func(yield func(StudyExamples, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		call, err := c.studies().ExportStudy(ctx, &commonv1.ExportStudyRequest{Name: name, All: all})
		for err == nil {
			var run StudyExamples
			run, err = receiveExamples(call)
			if err == nil && !yield(run, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(StudyExamples{}, err)
		}
	}
}

func receiveExamples(call grpc.ClientStream) (StudyExamples, error) {
	var response commonv1.ExportStudyResponse
	if err := receiveWhole(call, &response); err != nil {
		return StudyExamples{}, err
	}
	examples, err := unpack(response.GetExamples())
	return StudyExamples{
		Examples: examples, Offset: response.GetOffset(), Standing: response.GetStanding(),
		Source: response.GetSource(), SourceFile: response.GetSourceFile(), Dropped: response.GetDropped(),
	}, err
}

// Retract takes back a study's examples at these positions, counted from 1. The
// server learns again as if they had never been sent.
func (c *Client) Retract(ctx context.Context, name string, positions ...uint64) (*commonv1.Study, error) {
	response, err := c.studies().RetractExamples(ctx, &commonv1.RetractExamplesRequest{Name: name, Positions: positions})
	return response.GetStudy(), err
}

// Replace takes back examples in whose place the caller's stream will send
// others. Unlike Retract, it leaves learning to that stream.
func (c *Client) Replace(ctx context.Context, name string, positions ...uint64) error {
	_, err := c.studies().RetractExamples(ctx, &commonv1.RetractExamplesRequest{Name: name, Positions: positions, Replaced: true})
	return err
}

// SetSourceFile is SetSource with what it takes to recognise the file later.
func (s *Stream[E, C]) SetSourceFile(name string, file *commonv1.SourceFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queueGathered()
	s.source = &commonv1.StreamOptions{Source: name, SourceFile: file}
}

// SetRetention says how many of its lines a study of patterns keeps. Of the others
// it keeps only the learner's summary. With nil it keeps all from now on.
func (c *Client) SetRetention(ctx context.Context, name string, retention *commonv1.Retention) (*commonv1.Study, error) {
	response, err := c.studies().SetRetention(ctx, &commonv1.SetRetentionRequest{Name: name, Retention: retention})
	return response.GetStudy(), err
}

// StartSearch queues a search for a better conjecture of a DFA study, and returns
// at once. WatchStudy follows it.
func (c *Client) StartSearch(ctx context.Context, request *commonv1.StartSearchRequest) (*commonv1.Study, error) {
	response, err := c.studies().StartSearch(ctx, request)
	return response.GetStudy(), err
}

// CancelSearch ends a study's search, if one is running.
func (c *Client) CancelSearch(ctx context.Context, name string) (*commonv1.Study, error) {
	response, err := c.studies().CancelSearch(ctx, &commonv1.CancelSearchRequest{Name: name})
	return response.GetStudy(), err
}

// DeleteStudy deletes a study for good.
func (c *Client) DeleteStudy(ctx context.Context, name string) error {
	_, err := c.EraseStudy(ctx, name)
	return err
}

// EraseStudy is DeleteStudy with a warning, if the store's file may still hold some of the study's text.
func (c *Client) EraseStudy(ctx context.Context, name string) (warning string, err error) {
	response, err := c.studies().DeleteStudy(ctx, &commonv1.DeleteStudyRequest{Name: name})
	return response.GetWarning(), err
}

func newStudyState(study *commonv1.Study, snapshot *commonv1.Snapshot) (state StudyState, err error) {
	state.Study = study
	state.Conjecture, err = unpack(snapshot.GetConjecture())
	if err != nil {
		return state, err
	}
	state.Counts, err = unpack(snapshot.GetCounts())
	return state, err
}

func unpack(packed *anypb.Any) (proto.Message, error) {
	if packed == nil {
		return nil, nil
	}
	return packed.UnmarshalNew()
}
