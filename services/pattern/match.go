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
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// bytesPerCheck of lines are matched in about a millisecond.
const bytesPerCheck = 1 << 18

func (s *service) Match(ctx context.Context, request *patternv1.MatchRequest) (*patternv1.MatchResponse, error) {
	m, err := s.newMatcher(request.GetModel())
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
			m, err = s.newMatcher(request.Model)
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

// matcher applies a model during one call.
type matcher struct {
	patterns []pattern.Pattern
	index    *index.Index
	messages []*patternv1.Pattern // made at first use
	numbers  []uint32             // in packed matches; given at first use
	numbered uint32
	values   []pattern.Span
	// offsets and fieldOffsets are how many the last packed batch had.
	offsets, fieldOffsets int
}

func (s *service) newMatcher(message *patternv1.Model) (*matcher, error) {
	model, err := modelFromProto("the model", message, s.limits)
	if err != nil {
		return nil, err
	}
	n := len(model.patterns)
	return &matcher{
		patterns: model.patterns, index: index.New(model.patterns),
		messages: make([]*patternv1.Pattern, n), numbers: make([]uint32, n),
	}, nil
}

func (m *matcher) match(ctx context.Context, batch *patternv1.Examples) (*patternv1.Matches, error) {
	if err := checkBatch(batch); err != nil {
		return nil, err
	}
	matches := &patternv1.Matches{}
	if n := batch.Len(); batch.GetPacked() != nil {
		matches.Packed = &patternv1.PackedMatches{
			Patterns: make([]uint32, n), ValueCounts: make([]uint32, n),
			Offsets: make([]uint32, 0, m.offsets+m.offsets/8), FieldOffsets: make([]uint32, 0, m.fieldOffsets+m.fieldOffsets/8),
		}
	}
	unchecked := 0
	for i, line := range linesOf(batch) {
		unchecked += len(line) + 1
		if unchecked > bytesPerCheck {
			unchecked = 0
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
		var winner int
		winner, m.values = m.index.Match(line, m.values[:0])
		if matches.Packed == nil {
			matches.List = append(matches.List, m.spell(line, winner))
		} else if winner >= 0 {
			m.pack(matches.Packed, i, winner)
		}
	}
	m.offsets = len(matches.Packed.GetOffsets())
	m.fieldOffsets = len(matches.Packed.GetFieldOffsets())
	return matches, nil
}

func (m *matcher) message(i int) *patternv1.Pattern {
	if m.messages[i] == nil {
		m.messages[i] = patternToProto(m.patterns[i])
		m.messages[i].Variables = variablesToProto(m.patterns[i].AllVariables())
	}
	return m.messages[i]
}

// spans returns the values and the fields of the line that a pattern has just won.
func (m *matcher) spans(winner int) (values, fields []pattern.Span) {
	p := &m.patterns[winner]
	if p.Variables() == nil {
		return m.values, m.values
	}
	return m.values[:p.Gaps()], m.values[p.Gaps():]
}

func (m *matcher) spell(line string, winner int) *patternv1.Match {
	if winner < 0 {
		return &patternv1.Match{}
	}
	match := &patternv1.Match{Pattern: m.message(winner), Fields: map[string]string{}}
	values, fields := m.spans(winner)
	for _, value := range values {
		match.Values = append(match.Values, line[value.Start:value.End])
	}
	for _, v := range match.Pattern.Variables {
		if v.Name != "" {
			match.Fields[v.Name] = line[fields[0].Start:fields[0].End]
			fields = fields[1:]
		}
	}
	return match
}

func (m *matcher) pack(packed *patternv1.PackedMatches, line, winner int) {
	if m.numbers[winner] == 0 {
		m.numbered++
		m.numbers[winner] = m.numbered
		packed.NewPatterns = append(packed.NewPatterns, m.message(winner))
	}
	values, fields := m.spans(winner)
	packed.Patterns[line] = m.numbers[winner]
	packed.ValueCounts[line] = uint32(len(values))
	packed.Offsets = appendOffsets(packed.Offsets, values)
	packed.FieldOffsets = appendOffsets(packed.FieldOffsets, fields)
}

func appendOffsets(offsets []uint32, spans []pattern.Span) []uint32 {
	for _, s := range spans {
		offsets = append(offsets, uint32(s.Start), uint32(s.End))
	}
	return offsets
}
