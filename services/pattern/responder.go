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
}

func newResponder() *responder { return &responder{sent: &outcome{}, refused: map[uint64]bool{}} }

func (r *responder) respond(response stream.Response[*result]) proto.Message {
	message := &patternv1.LearnResponse{Ack: response.Ack, Refusals: response.Refusals, Progress: response.Progress, Piece: response.Piece}
	if response.Revised == nil {
		return message
	}
	result := response.Revised.Result
	whole, counts, now := result.conjecture, result.counts, result.outcome
	message.Conjecture = &patternv1.Conjecture{
		Revision:       response.Revised.Revision,
		Changes:        r.changes(whole.Model.Unit, now, counts.Lines),
		Guarantee:      whole.Guarantee,
		Counterexample: whole.Counterexample,
		Refused:        whole.Refused,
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
			r.refused[refusal.Position], message.Refusals = true, append(message.Refusals, refusal)
		}
	}
	r.sent, r.counts = now, counts.Lines
	return message
}

// changes leads from the patterns last sent to those of an outcome. One pattern
// replaces another if it now wins a line that stands for the other, or if the
// other won a line that stands for it.
func (r *responder) changes(unit patternv1.Unit, now *outcome, counts map[string]uint64) *patternv1.Changes {
	changes := &patternv1.Changes{Unit: unit}
	additions := make([]*patternv1.Addition, len(now.messages))
	for i, p := range now.messages {
		if _, known := r.counts[p.Id]; !known {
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
		if i, _ := o.index().Match(line, nil); i >= 0 {
			winners = append(winners, i)
		}
	}
	return winners
}
