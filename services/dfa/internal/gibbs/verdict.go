package gibbs

import (
	"context"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// verdict is an automaton on its way to the votes. Its last state is the sink, which stays as it is.
type verdict struct {
	*machine
	examples, probes *traffic
	labels           []automaton.Label // by example
	votes            []int32           // by probe
	says             []automaton.Label // by state
}

// Verdict returns a minimal acceptor that agrees with the sample, has no more states than
// the first, and sides with at least as many votes. It stops early if the context ends.
func (p *Poll) Verdict(ctx context.Context) (a *automaton.Automaton, steps uint64) {
	m := newMachine(p.start, p.start.States()+1)
	v := verdict{
		machine: m, examples: newTraffic(m, p.words), probes: newTraffic(m, p.probes), labels: p.labels,
		votes: make([]int32, len(p.probes)), says: make([]automaton.Label, p.start.States()+1),
	}
	for _, votes := range p.votes {
		for i, n := range votes {
			v.votes[i] += n
		}
	}
	// Each change wins votes, so this ends.
	for changed := true; changed; {
		changed = false
		v.relabel()
		for transition := int32(0); transition < v.sink()*m.symbols && work.Yield(ctx) == nil; transition++ {
			changed = v.examples.counts[transition] <= busy && v.improve(transition) || changed
		}
	}
	draft := automaton.Draft{Alphabet: p.start.Alphabet, Labels: v.says}
	for transition, to := range m.next {
		from := int32(transition) / m.symbols
		symbol := int32(transition) % m.symbols
		draft.Transitions = append(draft.Transitions, automaton.Transition{From: from, Symbol: symbol, To: to})
	}
	return draft.Build().Minimise(), m.steps / symbolsPerStep
}

func (v *verdict) sink() automaton.State { return automaton.State(len(v.says) - 1) }

// relabel leaves to the votes each state in which no example ends.
func (v *verdict) relabel() {
	lead := make([]int64, len(v.says))
	for i, q := range v.probes.ends {
		lead[q] += int64(v.votes[i])
	}
	for q := range v.sink() {
		v.says[q] = automaton.Reject
		if lead[q] > 0 {
			v.says[q] = automaton.Accept
		}
	}
	for i, q := range v.examples.ends {
		v.says[q] = v.labels[i]
	}
}

// improve sends a transition where it wins most votes, and reports whether that is a change.
func (v *verdict) improve(transition int32) bool {
	examples := v.examples.through(transition)
	probes := v.probes.through(transition)
	old := v.next[transition]
	best := old
	most, _ := v.support(old, examples, probes)
	for to := range v.sink() + 1 {
		v.next[transition] = to
		if votes, agrees := v.support(to, examples, probes); agrees && votes > most {
			best = to
			most = votes
		}
	}
	v.next[transition] = old
	v.redirect(transition, best, v.examples, v.probes)
	return best != old
}

// support adds up the votes on the probes that are accepted, if some visits go on from a state.
func (v *verdict) support(from automaton.State, examples, probes []visit) (votes int64, agrees bool) {
	for _, e := range examples {
		if v.says[v.run(from, e.rest)] != v.labels[e.word] {
			return 0, false
		}
	}
	for _, p := range probes {
		if v.says[v.run(from, p.rest)] == automaton.Accept {
			votes += int64(v.votes[p.word])
		}
	}
	return votes, true
}
