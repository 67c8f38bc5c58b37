package client

import (
	"context"
	"errors"
	"iter"
	"slices"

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
	// Fields has a part of Line for each of Names, which belongs to the pattern.
	Names, Fields []string
}

// Field returns the value that has a name, if the line has one.
func (m *Match) Field(name string) (value string, ok bool) {
	i := slices.Index(m.Names, name)
	if i < 0 {
		return "", false
	}
	return m.Fields[i], true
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
	names    [][]string // of each pattern's fields
	matches  []Match
	parts    []string // the values and fields of matches
}

func (u *unpacker) unpack(lines *patternv1.Examples, m *patternv1.PackedMatches) ([]Match, error) {
	if len(m.GetPatterns()) != lines.Len() || len(m.GetValueCounts()) != lines.Len() {
		return nil, errMalformedMatches
	}
	for _, p := range m.GetNewPatterns() {
		u.patterns = append(u.patterns, p)
		u.names = append(u.names, fieldNames(p))
	}
	u.matches = u.matches[:0]
	u.parts = u.parts[:0]
	offsets, fieldOffsets := m.GetOffsets(), m.GetFieldOffsets()
	for i, line := range lines.All() {
		match := Match{Line: line}
		number := int(m.Patterns[i])
		if number > len(u.patterns) {
			return nil, errMalformedMatches
		}
		if number > 0 {
			match.Pattern = u.patterns[number-1]
			match.Names = u.names[number-1]
		}
		match.Values = u.cut(line, &offsets, int(m.ValueCounts[i]))
		match.Fields = u.cut(line, &fieldOffsets, len(match.Names))
		if len(match.Values) != int(m.ValueCounts[i]) || len(match.Fields) != len(match.Names) {
			return nil, errMalformedMatches
		}
		u.matches = append(u.matches, match)
	}
	return u.matches, nil
}

// cut takes n parts of a line off a list of offsets, or fewer if the list is malformed.
func (u *unpacker) cut(line string, offsets *[]uint32, n int) []string {
	first, rest := len(u.parts), *offsets
	for ; n > 0 && len(rest) >= 2 && rest[0] <= rest[1] && int(rest[1]) <= len(line); n-- {
		u.parts = append(u.parts, line[rest[0]:rest[1]])
		rest = rest[2:]
	}
	*offsets = rest
	return slices.Clip(u.parts[first:])
}

func fieldNames(p *patternv1.Pattern) (names []string) {
	for _, v := range p.GetVariables() {
		if v.GetName() != "" {
			names = append(names, v.GetName())
		}
	}
	return names
}
