package pattern

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/inclusion"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	// witnessWork bounds the search for a witness: about two million states.
	witnessWork = 1 << 27
	// defaultSampleLimit is the most substitutions of a characteristic set, unless a request says otherwise.
	defaultSampleLimit = 1_000_000
	// responseBytes is the size at which a streamed answer is sent on.
	responseBytes = 1 << 18
)

func (s *service) Includes(ctx context.Context, request *patternv1.IncludesRequest) (*patternv1.IncludesResponse, error) {
	pair, err := s.newPair(ctx, request.GetOuter(), request.GetInner(), request.GetAlphabet())
	if err != nil {
		return nil, err
	}
	answer, err := pair.includes(ctx, pair.first, pair.second)
	return &patternv1.IncludesResponse{Inclusion: answer}, err
}

func (s *service) Compare(ctx context.Context, request *patternv1.CompareRequest) (*patternv1.CompareResponse, error) {
	pair, err := s.newPair(ctx, request.GetLeft(), request.GetRight(), request.GetAlphabet())
	if err != nil {
		return nil, err
	}
	response := &patternv1.CompareResponse{}
	response.LeftInRight, err = pair.includes(ctx, pair.second, pair.first)
	if err != nil {
		return nil, err
	}
	response.RightInLeft, err = pair.includes(ctx, pair.first, pair.second)
	if err != nil {
		return nil, err
	}
	response.Equivalent = response.LeftInRight.Included && response.RightInLeft.Included
	return response, nil
}

// pair is two models over one alphabet.
type pair struct {
	first, second model
	alphabet      []string
}

func (s *service) newPair(ctx context.Context, first, second *patternv1.Model, alphabet string) (p pair, err error) {
	p.first, p.second, err = s.holdBoth(ctx, [2]string{"the first model", "the second model"}, first, second)
	if err != nil {
		return p, err
	}
	p.first = p.first.bare()
	p.second = p.second.bare()
	p.alphabet = symbolsOf(p.first.unit, alphabet)
	if len(p.alphabet) == 0 {
		return p, nil
	}
	for _, symbol := range slices.Sorted(maps.Keys(inclusion.Symbols(slices.Concat(p.first.patterns, p.second.patterns)))) {
		if _, found := slices.BinarySearch(p.alphabet, symbol); !found {
			return p, fault.Invalidf("a pattern has the symbol %.100q, which is not in the alphabet", symbol)
		}
	}
	return p, nil
}

// symbolsOf returns the distinct symbols of a text, sorted.
func symbolsOf(unit pattern.Unit, text string) []string {
	return slices.Compact(slices.Sorted(unit.Symbols(text)))
}

func (p pair) includes(ctx context.Context, outer, inner model) (*patternv1.Inclusion, error) {
	meter := work.NewMeter(ctx)
	answer, err := inclusion.NewOuter(outer.unit, outer.patterns, p.alphabet, meter).Includes(inner.patterns, meter.Allow(witnessWork))
	if errors.Is(err, inclusion.ErrTooHard) {
		return nil, fault.Limitf("the inclusion does not hold syntactically, and deciding it exactly is past the limit of about two million states")
	}
	message := &patternv1.Inclusion{Included: answer.Included, Syntactic: answer.Syntactic}
	if !answer.Included {
		message.Witness = append([]byte{}, answer.Witness...)
	}
	return message, err
}

var substitutions = map[patternv1.Substitution]inclusion.Substitution{
	patternv1.Substitution_SUBSTITUTION_UNSPECIFIED: inclusion.NoneOrOne,
	patternv1.Substitution_SUBSTITUTION_MIXED:       inclusion.NoneOrOne,
	patternv1.Substitution_SUBSTITUTION_ONE:         inclusion.One,
	patternv1.Substitution_SUBSTITUTION_ONE_OR_TWO:  inclusion.OneOrTwo,
}

func (s *service) Sample(request *patternv1.SampleRequest, call patternv1.PatternService_SampleServer) error {
	m, err := s.holdModel(call.Context(), "the model", request.GetModel())
	if err != nil {
		return err
	}
	substitution, known := substitutions[request.Substitution]
	if !known {
		return fault.Invalidf("unknown substitution %d", request.Substitution)
	}
	lines, err := inclusion.Sample(call.Context(), m.patterns, substitution, symbolsOf(m.unit, request.Alphabet), cmp.Or(request.Limit, defaultSampleLimit))
	if err != nil {
		return err
	}
	return inBatches(lines, func(line string) int { return len(line) + 4 }, func(lines []string) error {
		examples := &patternv1.Examples{Lines: lines}
		if slices.ContainsFunc(lines, func(line string) bool { return !utf8.ValidString(line) }) {
			examples = &patternv1.Examples{Packed: &patternv1.PackedLines{}}
			for _, line := range lines {
				examples.Packed.Append(line)
			}
		}
		return call.Send(&patternv1.SampleResponse{Examples: examples})
	})
}

func messageSize[M proto.Message](message M) int { return proto.Size(message) }

// inBatches sends items in runs of about responseBytes.
func inBatches[T any](items []T, size func(T) int, send func([]T) error) error {
	for len(items) > 0 {
		n := 0
		for bytes := 0; n < len(items) && bytes < responseBytes; n++ {
			bytes += size(items[n])
		}
		if err := send(items[:n]); err != nil {
			return err
		}
		items = items[n:]
	}
	return nil
}
