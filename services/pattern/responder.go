package pattern

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/stream"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// responder builds one stream's responses. A slow reader skips conjectures, so
// the changes are worked out here, against what the reader was last sent.
type responder struct {
	sent    *outcome
	counts  map[string]uint64 // of sent, by id
	refused map[uint64]bool   // positions
	lines   *lineReporter
}

func newResponder(lines *lineReporter) *responder {
	return &responder{sent: &outcome{}, refused: map[uint64]bool{}, lines: lines}
}

func (r *responder) respond(response stream.Response[*result]) proto.Message {
	message := &patternv1.LearnResponse{Ack: response.Ack, Refusals: response.Refusals, Progress: response.Progress, Piece: response.Piece}
	if response.Revised != nil {
		r.addConjecture(message, response.Revised)
	}
	if response.Piece == nil {
		message.Lines = r.lines.take(response, r.sent, r.counts)
	}
	return message
}

func (r *responder) addConjecture(message *patternv1.LearnResponse, revised *stream.Revised[*result]) {
	result := revised.Result
	whole := result.conjecture
	counts := result.counts
	now := result.outcome
	message.Conjecture = &patternv1.Conjecture{
		Revision:       revised.Revision,
		Changes:        r.changes(whole.Model, now, counts.Lines),
		Guarantee:      whole.Guarantee,
		Counterexample: whole.Counterexample,
		Refused:        whole.Refused,
		Strays:         whole.Strays,
	}
	message.Counts = &patternv1.Counts{Lines: map[string]uint64{}, Total: counts.Total}
	for id, count := range counts.Lines {
		if old, known := r.counts[id]; !known || old != count {
			message.Counts.Lines[id] = count
		}
	}
	message.Refusals = slices.Clip(message.Refusals)
	for _, refusal := range whole.Refused {
		if !r.refused[refusal.Position] {
			r.refused[refusal.Position] = true
			message.Refusals = append(message.Refusals, refusal)
		}
	}
	r.sent = now
	r.counts = counts.Lines
}

// changes leads from the patterns last sent to those of an outcome. One pattern
// replaces another if it now wins a line that stands for the other, or if the
// other won a line that stands for it.
func (r *responder) changes(model *patternv1.Model, now *outcome, counts map[string]uint64) *patternv1.Changes {
	changes := &patternv1.Changes{Version: model.Version, Unit: model.Unit}
	additions := make([]*patternv1.Addition, len(now.messages))
	for i, p := range now.messages {
		was, known := slices.BinarySearchFunc(r.sent.patterns, now.patterns[i], pattern.Compare)
		if !known || !r.sent.patterns[was].Identical(now.patterns[i]) {
			additions[i] = &patternv1.Addition{Pattern: p}
			changes.Added = append(changes.Added, additions[i])
		}
	}
	link := func(was, is int) {
		if _, stays := counts[r.sent.messages[was].Id]; !stays && additions[is] != nil {
			additions[is].Replaces = append(additions[is].Replaces, r.sent.messages[was].Id)
		}
	}
	for was, p := range r.sent.messages {
		if _, stays := counts[p.Id]; !stays {
			changes.Removed = append(changes.Removed, p.Id)
			for _, is := range now.winners(r.sent.probes(was)) {
				link(was, is)
			}
		}
	}
	for is, addition := range additions {
		if addition != nil && len(changes.Removed) > 0 {
			for _, was := range r.sent.winners(now.probes(is)) {
				link(was, is)
			}
			slices.Sort(addition.Replaces)
			addition.Replaces = slices.Compact(addition.Replaces)
		}
	}
	return changes
}

// probes returns lines that stand for a pattern: a real one if there is any, and
// the pattern with its gaps filled by a symbol that hardly any constant has.
func (o *outcome) probes(i int) []string {
	p := o.patterns[i]
	filler := "\x00"
	if p.Unit() == pattern.Token {
		filler = " \x00 "
	}
	var filled strings.Builder
	for gap := range p.Gaps() {
		filled.WriteString(p.Constant(gap) + strings.Repeat(filler, max(p.Gap(gap), 1)))
	}
	probes := []string{filled.String() + p.Constant(p.Gaps())}
	if o.examples != nil && o.counts[i] > 0 {
		probes = append(probes, o.examples[i])
	}
	return probes
}

func (o *outcome) winners(lines []string) (winners []int) {
	for _, line := range lines {
		if i := o.index().Winner(line); i >= 0 {
			winners = append(winners, i)
		}
	}
	return winners
}
