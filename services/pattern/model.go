package pattern

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// modelVersion is the newest version of the model format. A model without variables is written as version 1.
const modelVersion = 2

// model is a validated Model: distinct patterns, most specific first.
type model struct {
	unit     pattern.Unit
	patterns []pattern.Pattern
}

func unitFromProto(unit patternv1.Unit) (pattern.Unit, error) {
	switch unit {
	case patternv1.Unit_UNIT_UNSPECIFIED, patternv1.Unit_UNIT_CHAR:
		return pattern.Char, nil
	case patternv1.Unit_UNIT_TOKEN:
		return pattern.Token, nil
	}
	return 0, fault.Invalidf("unknown unit %d", unit)
}

func unitToProto(unit pattern.Unit) patternv1.Unit {
	if unit == pattern.Token {
		return patternv1.Unit_UNIT_TOKEN
	}
	return patternv1.Unit_UNIT_CHAR
}

// modelBytes is what a model takes once it is parsed and indexed, or exported.
func modelBytes(m *patternv1.Model) int64 {
	const bytesPerPattern, bytesPerByte = 400, 24
	return int64(bytesPerPattern*len(m.GetPatterns()) + bytesPerByte*proto.Size(m))
}

// holdModel is modelFromProto within the call's budget.
func (s *service) holdModel(ctx context.Context, field string, m *patternv1.Model) (model, error) {
	if err := budget.Hold(ctx, modelBytes(m)); err != nil {
		return model{}, err
	}
	return modelFromProto(field, m, s.limits)
}

// holdBoth holds two models that are to be compared.
func (s *service) holdBoth(ctx context.Context, fields [2]string, a, b *patternv1.Model) (first, second model, err error) {
	first, err = s.holdModel(ctx, fields[0], a)
	if err != nil {
		return first, second, err
	}
	second, err = s.holdModel(ctx, fields[1], b)
	if err == nil && first.unit != second.unit {
		err = fault.Invalidf("a model over characters cannot be compared with one over tokens")
	}
	return first, second, err
}

// modelFromProto validates the model in the named field of a request.
func modelFromProto(field string, m *patternv1.Model, limits limits.Limits) (model, error) {
	if m == nil {
		return model{}, fault.Invalidf("%s is missing", field)
	}
	if m.Version > modelVersion {
		return model{}, fault.Invalidf("%s has format version %d, but this release reads only up to %d", field, m.Version, modelVersion)
	}
	unit, err := unitFromProto(m.Unit)
	if err != nil {
		return model{}, fault.Invalidf("%s: %w", field, err)
	}
	patterns := make([]pattern.Pattern, len(m.Patterns))
	for i, p := range m.Patterns {
		patterns[i], err = patternFromProto(unit, p)
		if err != nil {
			return model{}, fault.Invalidf("%s, pattern %d: %w", field, i+1, err)
		}
		if patterns[i].MinLength() > limits.WordLength {
			return model{}, fault.Limitf("%s, pattern %d: it matches only lines longer than %d bytes (--max-word-length)", field, i+1, limits.WordLength)
		}
	}
	slices.SortStableFunc(patterns, pattern.Compare)
	return model{unit, slices.CompactFunc(patterns, pattern.Pattern.Equal)}, nil
}

func (m model) has(p pattern.Pattern) bool {
	_, found := slices.BinarySearchFunc(m.patterns, p, pattern.Compare)
	return found
}

// bare returns the model without its variables, so that its language is that of its texts.
func (m model) bare() model { return model{m.unit, pattern.Texts(m.patterns)} }

func patternFromProto(unit pattern.Unit, message *patternv1.Pattern) (pattern.Pattern, error) {
	p, err := pattern.Parse(unit, message.GetText())
	given := message.GetVariables()
	if err != nil || len(given) == 0 {
		return p, err
	}
	// A text that was edited to have other gaps has left its variables behind.
	if int(given[len(given)-1].GetGap()) != p.Gaps() && message.Id != "" && message.Id != p.ID() {
		return p, nil
	}
	variables := make([]pattern.Variable, len(given))
	for i, v := range given {
		if _, known := patternv1.Type_name[int32(v.GetType())]; !known {
			return p, fmt.Errorf("variable %d: unknown type %d", i+1, v.GetType())
		}
		variables[i] = pattern.Variable{
			Gap: int(v.GetGap()) - 1, Name: v.GetName(), Type: max(pattern.Type(v.GetType()), pattern.Text), Strict: v.GetStrict(),
		}
	}
	return p.WithVariables(variables)
}

func patternToProto(p pattern.Pattern) *patternv1.Pattern {
	return &patternv1.Pattern{Text: p.String(), Id: p.ID(), Variables: variablesToProto(p.Variables())}
}

func variablesToProto(variables []pattern.Variable) (messages []*patternv1.Variable) {
	for _, v := range variables {
		messages = append(messages, &patternv1.Variable{Gap: uint32(v.Gap + 1), Name: v.Name, Type: patternv1.Type(v.Type), Strict: v.Strict})
	}
	return messages
}

// checkBatch says why a batch is malformed, if it is.
func checkBatch(batch *patternv1.Examples) error {
	if err := batch.Check(); err != nil {
		return fault.Invalidf("malformed batch: %w", err)
	}
	return nil
}

// linesOf is batch.All without the copy. Nothing changes a request once it is parsed.
func linesOf(batch *patternv1.Examples) iter.Seq2[int, string] {
	packed := batch.GetPacked()
	return func(yield func(int, string) bool) {
		for i, line := range batch.GetLines() {
			if !yield(i, line) {
				return
			}
		}
		rest := unsafe.String(unsafe.SliceData(packed.GetData()), len(packed.GetData()))
		for i, length := range packed.GetLengths() {
			if !yield(i, rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}
