package dfa

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/monitor"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// learnedModelToProto adds a profile of the sample to a model that has its counts.
func learnedModelToProto(a *automaton.Automaton, examples *sample.Snapshot) *dfav1.Model {
	m := modelToProto(a)
	if a.Kind != automaton.Acceptor || a.StopCounts == nil || examples.Labelled(automaton.Accept) == 0 {
		return m
	}
	p := monitor.NewProfile(a, examples)
	m.Profile = &dfav1.Profile{
		Traces: uint32(p.Traces), Rejected: uint32(p.Rejected), Scatter: p.Counts.Scatter, UsualCounts: slices.Concat(p.Counts.Usual...),
	}
	for _, tail := range p.Tails {
		m.Profile.Tails = append(m.Profile.Tails, &dfav1.Tail{Scores: tail.Scores, Traces: tail.Traces})
	}
	for _, node := range p.Prefixes {
		m.Profile.PrefixSymbols = append(m.Profile.PrefixSymbols, node.Symbol)
		m.Profile.PrefixTraces = append(m.Profile.PrefixTraces, node.Traces)
		m.Profile.PrefixChildren = append(m.Profile.PrefixChildren, node.Children)
	}
	for _, symbol := range p.Counts.Symbols {
		m.Profile.Counted = append(m.Profile.Counted, uint32(symbol))
	}
	return m
}

// profileFromProto returns the profile of m, whose canonical form is a, or nil.
func profileFromProto(m *dfav1.Model, a *automaton.Automaton) (*monitor.Profile, error) {
	in := m.Profile
	if in == nil {
		return nil, nil
	}
	p := &monitor.Profile{Traces: int(in.Traces), Rejected: int(in.Rejected), Counts: monitor.Counts{Scatter: in.Scatter}}
	if !slices.Equal(m.Alphabet, a.Alphabet) || a.StopCounts == nil {
		return nil, fmt.Errorf("the model has been changed since it was learned: remove its profile")
	}
	size := min(len(in.Counted), monitor.MostCounted) + 1
	usual := min(max(len(in.UsualCounts)/size, 1), monitor.MostUsual)
	err := cmp.Or(
		checkLength("tails", len(in.Tails), len(p.Tails)),
		checkLength("prefix_traces", len(in.PrefixTraces), len(in.PrefixSymbols)),
		checkLength("prefix_children", len(in.PrefixChildren), len(in.PrefixSymbols)),
		checkLength("counted", len(in.Counted), size-1),
		checkLength("scatter", len(in.Scatter), size*(size+1)/2),
		checkLength("usual_counts", len(in.UsualCounts), usual*size),
		checkRange("prefix_symbols", in.PrefixSymbols, int(monitor.End), len(a.Alphabet)),
		checkRange("counted", in.Counted, 0, len(a.Alphabet)),
	)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(in.Scatter, func(x float64) bool { return !(math.Abs(x) < 1e30) }) {
		return nil, fmt.Errorf("scatter has an entry that is too large, or no number")
	}
	for i, tail := range in.Tails {
		if err := checkLength("a tail's traces", len(tail.Traces), max(len(tail.Scores), 1)); err != nil || len(tail.Scores) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("a tail has no scores"))
		}
		p.Tails[i] = monitor.Tail{Scores: tail.Scores, Traces: tail.Traces}
	}
	for i, symbol := range in.PrefixSymbols {
		p.Prefixes = append(p.Prefixes, monitor.Prefix{Symbol: symbol, Traces: in.PrefixTraces[i], Children: in.PrefixChildren[i]})
	}
	for _, symbol := range in.Counted {
		p.Counts.Symbols = append(p.Counts.Symbols, automaton.Symbol(symbol))
	}
	p.Counts.Usual = slices.Collect(slices.Chunk(in.UsualCounts, size))
	return p, nil
}
