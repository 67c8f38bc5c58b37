package pattern

import (
	"cmp"
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// partBytes of lines are matched by one goroutine, in about half a millisecond.
const partBytes = 1 << 15

// matcher applies a model during one call.
type matcher struct {
	patterns     []pattern.Pattern
	index        *index.Index
	patternsOnly bool
	mostSpans    int                  // of one line
	messages     []*patternv1.Pattern // made at first use
	numbers      []uint32             // in packed matches; given at first use
	numbered     uint32
	parts        []part // kept for their buffers
}

// part is consecutive lines of a packed batch, and the offsets of their values and fields.
type part struct {
	first                 int
	lines                 *patternv1.PackedLines
	offsets, fieldOffsets []uint32
}

func (s *service) newMatcher(ctx context.Context, message *patternv1.Model, patternsOnly bool) (*matcher, error) {
	model, err := s.holdModel(ctx, "the model", message)
	if err != nil {
		return nil, err
	}
	n := len(model.patterns)
	mostSpans := 0
	for i := 0; i < n && !patternsOnly; i++ {
		mostSpans = max(mostSpans, model.patterns[i].Gaps()+len(model.patterns[i].AllVariables()))
	}
	return &matcher{
		patterns: model.patterns, index: index.New(model.patterns), patternsOnly: patternsOnly, mostSpans: mostSpans,
		messages: make([]*patternv1.Pattern, n), numbers: make([]uint32, n),
	}, nil
}

func (m *matcher) match(ctx context.Context, batch *patternv1.Examples) (*patternv1.Matches, error) {
	if err := checkBatch(batch); err != nil {
		return nil, err
	}
	if batch.GetPacked() != nil {
		if err := budget.Need(ctx, m.packedBytes(batch.Packed)); err != nil {
			return nil, err
		}
		return &patternv1.Matches{Packed: m.matchPacked(ctx, batch.Packed)}, ctx.Err()
	}
	matches := &patternv1.Matches{}
	var growth budget.Growth
	bytes := 0
	for _, line := range batch.GetLines() {
		const bytesPerMatch, bytesPerValue = 500, 100 // once encoded, each match repeats its pattern too
		match := m.spell(line)
		matches.List = append(matches.List, match)
		bytes += bytesPerMatch + bytesPerValue*len(match.Pattern.GetVariables()) + 2*len(line) + len(match.Pattern.GetText())
		if err := cmp.Or(growth.To(ctx, int64(bytes)), work.Yield(ctx)); err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// packedBytes is about the most that the matches of some lines can take.
func (m *matcher) packedBytes(lines *patternv1.PackedLines) int64 {
	const bytesPerLine, bytesPerSpan = 16, 32 // in the parts, joined, and encoded
	spans := min(len(lines.Lengths)*m.mostSpans, 2*(len(lines.Data)+len(lines.Lengths)))
	return int64(bytesPerLine*len(lines.Lengths) + bytesPerSpan*spans)
}

func (m *matcher) message(i int) *patternv1.Pattern {
	if m.messages[i] == nil {
		m.messages[i] = patternToProto(m.patterns[i])
		m.messages[i].Variables = variablesToProto(m.patterns[i].AllVariables())
	}
	return m.messages[i]
}

// spans returns the values and the fields of the line that a pattern has just won.
func (m *matcher) spans(winner int, found []pattern.Span) (values, fields []pattern.Span) {
	p := &m.patterns[winner]
	if p.Variables() == nil {
		return found, found
	}
	return found[:p.Gaps()], found[p.Gaps():]
}

func (m *matcher) spell(line string) *patternv1.Match {
	winner, found := m.index.Match(line, nil)
	if winner < 0 {
		return &patternv1.Match{}
	}
	match := &patternv1.Match{Pattern: m.message(winner), Fields: map[string]string{}}
	values, fields := m.spans(winner, found)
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

// matchPacked uses all cores. Its result is void if the context has ended.
func (m *matcher) matchPacked(ctx context.Context, lines *patternv1.PackedLines) *patternv1.PackedMatches {
	packed := &patternv1.PackedMatches{Patterns: make([]uint32, len(lines.Lengths))}
	if !m.patternsOnly {
		packed.ValueCounts = make([]uint32, len(lines.Lengths))
	}
	parts := m.divide(lines)
	parallel.For(parallel.Workers(), len(parts), func(_, i int) {
		if work.Yield(ctx) == nil {
			m.matchPart(&parts[i], packed)
		}
	})
	offsets := make([][]uint32, len(parts))
	fieldOffsets := make([][]uint32, len(parts))
	for i := range parts {
		offsets[i] = parts[i].offsets
		fieldOffsets[i] = parts[i].fieldOffsets
		parts[i].lines = nil
	}
	packed.Offsets = slices.Concat(offsets...)
	packed.FieldOffsets = slices.Concat(fieldOffsets...)
	m.number(packed)
	return packed
}

func (m *matcher) divide(lines *patternv1.PackedLines) []part {
	count := 0
	data := lines.Data
	for first := 0; first < len(lines.Lengths); count++ {
		end := first
		bytes := 0
		for ; end < len(lines.Lengths) && bytes+end-first < partBytes; end++ {
			bytes += int(lines.Lengths[end])
		}
		if count == len(m.parts) {
			m.parts = append(m.parts, part{})
		}
		m.parts[count].first = first
		m.parts[count].lines = &patternv1.PackedLines{Data: data[:bytes], Lengths: lines.Lengths[first:end]}
		data = data[bytes:]
		first = end
	}
	return m.parts[:count]
}

// matchPart fills in a part's lines. For now, a pattern's number is its place in the model, from 1.
func (m *matcher) matchPart(p *part, packed *patternv1.PackedMatches) {
	offsets := p.offsets[:0]
	fieldOffsets := p.fieldOffsets[:0]
	var found []pattern.Span
	for i, line := range linesOf(&patternv1.Examples{Packed: p.lines}) {
		if m.patternsOnly {
			packed.Patterns[p.first+i] = uint32(m.index.Winner(line) + 1)
			continue
		}
		var winner int
		winner, found = m.index.Match(line, found[:0])
		packed.Patterns[p.first+i] = uint32(winner + 1)
		if winner < 0 {
			continue
		}
		values, fields := m.spans(winner, found)
		packed.ValueCounts[p.first+i] = uint32(len(values))
		offsets = appendOffsets(offsets, values)
		fieldOffsets = appendOffsets(fieldOffsets, fields)
	}
	p.offsets = offsets
	p.fieldOffsets = fieldOffsets
}

// number gives the patterns their numbers in the call, in the order of their first lines.
func (m *matcher) number(packed *patternv1.PackedMatches) {
	for i, place := range packed.Patterns {
		if place == 0 {
			continue
		}
		winner := int(place) - 1
		if m.numbers[winner] == 0 {
			m.numbered++
			m.numbers[winner] = m.numbered
			packed.NewPatterns = append(packed.NewPatterns, m.message(winner))
		}
		packed.Patterns[i] = m.numbers[winner]
	}
}

func appendOffsets(offsets []uint32, spans []pattern.Span) []uint32 {
	for _, s := range spans {
		offsets = append(offsets, uint32(s.Start), uint32(s.End))
	}
	return offsets
}
