package client

import (
	"context"
	"iter"

	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// NewPatternModel returns a model over characters, from the patterns' notation.
func NewPatternModel(patterns ...string) *patternv1.Model {
	model := &patternv1.Model{Version: 1}
	for _, text := range patterns {
		model.Patterns = append(model.Patterns, &patternv1.Pattern{Text: text})
	}
	return model
}

// Includes decides whether outer matches every line that inner does. Lines are
// made of the symbols in alphabet or, if that is empty, of any.
func (p *Patterns) Includes(ctx context.Context, outer, inner *patternv1.Model, alphabet string) (*patternv1.Inclusion, error) {
	response, err := p.rpc.Includes(ctx, &patternv1.IncludesRequest{Outer: outer, Inner: inner, Alphabet: alphabet})
	return response.GetInclusion(), err
}

// Compare is Includes both ways.
func (p *Patterns) Compare(ctx context.Context, left, right *patternv1.Model, alphabet string) (*patternv1.CompareResponse, error) {
	return p.rpc.Compare(ctx, &patternv1.CompareRequest{Left: left, Right: right, Alphabet: alphabet})
}

// Sample returns a characteristic set.
func (p *Patterns) Sample(ctx context.Context, request *patternv1.SampleRequest) (lines []string, err error) {
	return gatherAll(ctx, p.rpc.Sample, request, func(response *patternv1.SampleResponse) (lines []string) {
		for _, line := range response.GetExamples().All() {
			lines = append(lines, line)
		}
		return lines
	})
}

// Export translates a model's patterns, the most specific first.
func (p *Patterns) Export(ctx context.Context, model *patternv1.Model, syntax patternv1.Syntax) ([]*patternv1.Expression, error) {
	return gatherAll(ctx, p.rpc.Export, &patternv1.ExportRequest{Model: model, Syntax: syntax}, (*patternv1.ExportResponse).GetExpressions)
}

// Diff lists the events that are new, gone, or changed in rate.
func (p *Patterns) Diff(ctx context.Context, before, after *patternv1.DiffSide) ([]*patternv1.Difference, error) {
	return gatherAll(ctx, p.rpc.Diff, &patternv1.DiffRequest{Old: before, New: after}, (*patternv1.DiffResponse).GetDifferences)
}

// Summarise matches a log, and returns it as one side of a Diff.
func (p *Patterns) Summarise(ctx context.Context, model *patternv1.Model, log iter.Seq2[*patternv1.Examples, error]) (*patternv1.DiffSide, error) {
	side := &patternv1.DiffSide{
		Model:  &patternv1.Model{Version: model.GetVersion(), Unit: model.GetUnit()},
		Counts: map[string]uint64{},
		Lines:  map[string][]byte{},
	}
	return side, p.MatchAll(ctx, model, log, func(matches []Match) error {
		for _, m := range matches {
			if m.Pattern == nil {
				continue
			}
			id := m.Pattern.Id
			side.Counts[id]++
			if side.Lines[id] == nil {
				side.Lines[id] = append([]byte{}, m.Line...)
				side.Model.Patterns = append(side.Model.Patterns, &patternv1.Pattern{Text: m.Pattern.Text, Variables: m.Pattern.Variables})
			}
		}
		return nil
	})
}

// gatherAll joins the items of all responses of a call.
func gatherAll[Request, Response, Item any](
	ctx context.Context, open streamingCall[Request, Response], request Request, items func(*Response) []Item,
) (all []Item, _ error) {
	for batch, err := range callForBatches(ctx, open, request, items) {
		if err != nil {
			return nil, err
		}
		all = append(all, batch...)
	}
	return all, nil
}
