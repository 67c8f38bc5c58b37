package pattern

import (
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/diff"
)

func (s *service) Diff(request *patternv1.DiffRequest, call patternv1.PatternService_DiffServer) error {
	before, after, err := s.holdBoth(call.Context(), [2]string{"the old model", "the new model"}, request.GetOld().GetModel(), request.GetNew().GetModel())
	if err != nil {
		return err
	}
	differences, err := diff.Between(call.Context(), events(before, request.Old), events(after, request.New))
	if err != nil {
		return err
	}
	var messages []*patternv1.Difference
	for _, d := range differences {
		messages = append(messages, differenceToProto(d, request))
	}
	return inBatches(messages, messageSize, func(batch []*patternv1.Difference) error {
		return call.Send(&patternv1.DiffResponse{Differences: batch})
	})
}

func events(m model, side *patternv1.DiffSide) (events []diff.Event) {
	for _, p := range m.patterns {
		events = append(events, diff.Event{Pattern: p, Lines: side.Counts[p.ID()]})
	}
	return events
}

func differenceToProto(d diff.Difference, request *patternv1.DiffRequest) *patternv1.Difference {
	message := &patternv1.Difference{Kind: patternv1.DifferenceKind(d.Kind), Pattern: patternToProto(d.Pattern), Factor: d.Factor}
	if len(request.Old.Counts) > 0 {
		message.OldCount = &d.OldLines
	}
	if len(request.New.Counts) > 0 {
		message.NewCount = &d.NewLines
	}
	for _, side := range []*patternv1.DiffSide{request.Old, request.New} {
		if line, found := side.Lines[message.Pattern.Id]; found {
			message.Line = append([]byte{}, line...)
		}
	}
	return message
}
