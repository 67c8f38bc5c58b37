package pattern

import (
	"context"
	"errors"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func (s *service) Match(ctx context.Context, request *patternv1.MatchRequest) (*patternv1.MatchResponse, error) {
	m, err := s.newMatcher(ctx, request.GetModel(), false)
	if err != nil {
		return nil, err
	}
	matches, err := m.match(ctx, request.GetLines())
	return &patternv1.MatchResponse{Matches: matches}, err
}

func (s *service) MatchStream(call patternv1.PatternService_MatchStreamServer) error {
	var m *matcher
	for {
		request, err := call.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && m == nil:
			m, err = s.newMatcher(call.Context(), request.Model, request.PatternsOnly)
		case err == nil && request.Model != nil:
			err = fault.Invalidf("only the first request of a stream may carry a model")
		}
		if err != nil {
			return err
		}
		matches, err := m.match(call.Context(), request.Lines)
		if err != nil {
			return err
		}
		err = stream.SendInPieces(call, &patternv1.MatchStreamResponse{Matches: matches}, func(piece *commonv1.Piece) proto.Message {
			return &patternv1.MatchStreamResponse{Piece: piece}
		})
		if err != nil {
			return err
		}
	}
}
