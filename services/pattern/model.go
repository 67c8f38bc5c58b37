package pattern

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// modelVersion is the version of the model format that this service writes.
const modelVersion = 1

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
		patterns[i], err = pattern.Parse(unit, p.GetText())
		if err != nil {
			return model{}, fault.Invalidf("%s, pattern %d: %w", field, i+1, err)
		}
		if patterns[i].MinLength() > limits.WordLength {
			return model{}, fault.Limitf("%s, pattern %d: it matches only lines longer than %d bytes (--max-word-length)", field, i+1, limits.WordLength)
		}
	}
	slices.SortFunc(patterns, pattern.Compare)
	return model{unit, slices.CompactFunc(patterns, pattern.Pattern.Equal)}, nil
}

func (m model) has(p pattern.Pattern) bool {
	_, found := slices.BinarySearchFunc(m.patterns, p, pattern.Compare)
	return found
}

func patternToProto(p pattern.Pattern) *patternv1.Pattern {
	return &patternv1.Pattern{Text: p.String(), Id: p.ID()}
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
