package client

import (
	"context"
	"errors"
	"iter"

	"google.golang.org/grpc"

	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

var errMalformedMatches = errors.New("the server's matches do not fit the lines")

// Match is what a model says of a line.
type Match struct {
	Line string
	// Pattern is the most specific one that matches, or nil. Within one call,
	// the same pattern is the same pointer.
	Pattern *patternv1.Pattern
	// Values has a part of Line for each gap.
	Values []string
}

// Match applies a model to lines, which may hold any bytes.
func (p *Patterns) Match(ctx context.Context, model *patternv1.Model, lines ...string) ([]Match, error) {
	batch := packed(&patternv1.Examples{Lines: lines})
	response, err := p.rpc.Match(ctx, &patternv1.MatchRequest{Model: model, Lines: batch})
	if err != nil {
		return nil, err
	}
	return new(unpacker).unpack(batch, response.GetMatches().GetPacked())
}

// MatchAll applies a model, which it sends once, to a sequence of batches. It
// calls each with every batch's matches in turn, and stops at the first error.
// The slices are used again once each has returned; the strings are not.
func (p *Patterns) MatchAll(ctx context.Context, model *patternv1.Model, batches iter.Seq2[*patternv1.Examples, error], each func([]Match) error) error {
	open := func(ctx context.Context, options ...grpc.CallOption) (matchCall, error) {
		call, err := p.rpc.MatchStream(ctx, options...)
		return wholeMatches{call}, err
	}
	var u unpacker
	return exchange(ctx, open, &patternv1.MatchStreamRequest{Model: model}, batches,
		func(lines *patternv1.Examples) *patternv1.MatchStreamRequest {
			return &patternv1.MatchStreamRequest{Lines: packed(lines)}
		},
		func(lines *patternv1.Examples, response *patternv1.MatchStreamResponse) error {
			matches, err := u.unpack(lines, response.GetMatches().GetPacked())
			if err != nil {
				return err
			}
			return each(matches)
		})
}

type matchCall = grpc.BidiStreamingClient[patternv1.MatchStreamRequest, patternv1.MatchStreamResponse]

// wholeMatches joins the responses that come in pieces.
type wholeMatches struct{ matchCall }

func (c wholeMatches) Recv() (*patternv1.MatchStreamResponse, error) {
	response := new(patternv1.MatchStreamResponse)
	return response, receiveWhole(c, response)
}

func packed(batch *patternv1.Examples) *patternv1.Examples {
	if batch.GetPacked() != nil {
		return batch
	}
	lines := &patternv1.PackedLines{}
	for _, line := range batch.GetLines() {
		lines.Append(line)
	}
	return &patternv1.Examples{Packed: lines}
}

// unpacker reads the packed matches of one call.
type unpacker struct {
	patterns []*patternv1.Pattern
	matches  []Match
	values   []string
}

func (u *unpacker) unpack(lines *patternv1.Examples, m *patternv1.PackedMatches) ([]Match, error) {
	if len(m.GetPatterns()) != lines.Len() || len(m.GetValueCounts()) != lines.Len() {
		return nil, errMalformedMatches
	}
	u.patterns, u.matches, u.values = append(u.patterns, m.GetNewPatterns()...), u.matches[:0], u.values[:0]
	offsets := m.GetOffsets()
	for i, line := range lines.All() {
		number, first := int(m.Patterns[i]), len(u.values)
		if number > len(u.patterns) || int(m.ValueCounts[i]) > len(offsets)/2 {
			return nil, errMalformedMatches
		}
		for range m.ValueCounts[i] {
			if offsets[0] > offsets[1] || int(offsets[1]) > len(line) {
				return nil, errMalformedMatches
			}
			u.values, offsets = append(u.values, line[offsets[0]:offsets[1]]), offsets[2:]
		}
		u.matches = append(u.matches, Match{Line: line, Values: u.values[first:len(u.values):len(u.values)]})
		if number > 0 {
			u.matches[i].Pattern = u.patterns[number-1]
		}
	}
	return u.matches, nil
}
