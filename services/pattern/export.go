package pattern

import (
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/internal/fault"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

func (s *service) Export(request *patternv1.ExportRequest, call patternv1.PatternService_ExportServer) error {
	m, err := s.holdModel(call.Context(), "the model", request.GetModel())
	if err != nil {
		return err
	}
	if _, known := patternv1.Syntax_name[int32(request.Syntax)]; !known {
		return fault.Invalidf("unknown syntax %d", request.Syntax)
	}
	expressions := make([]*patternv1.Expression, len(m.patterns))
	for i, p := range m.patterns {
		expressions[i], err = export(p, request.Syntax)
		if err != nil {
			return err
		}
	}
	return inBatches(expressions, messageSize, func(batch []*patternv1.Expression) error {
		return call.Send(&patternv1.ExportResponse{Expressions: batch})
	})
}

func export(p pattern.Pattern, syntax patternv1.Syntax) (*patternv1.Expression, error) {
	expression := &patternv1.Expression{Pattern: patternToProto(p)}
	switch syntax {
	case patternv1.Syntax_SYNTAX_GLOB:
		glob, err := p.Glob()
		if err != nil {
			return nil, fault.Invalidf("%w", err)
		}
		if utf8.ValidString(glob) {
			expression.Text = glob
		} else {
			expression.Raw = []byte(glob)
		}
	case patternv1.Syntax_SYNTAX_GROK:
		expression.Text = p.Grok()
	case patternv1.Syntax_SYNTAX_LOKI:
		text, err := p.Loki()
		expression.Text = text
		if err != nil {
			expression.Omitted = err.Error()
		}
	default:
		expression.Text = p.RE2()
	}
	return expression, nil
}
