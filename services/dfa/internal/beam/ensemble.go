package beam

// A sparse sample leaves some rarely used transitions open, so many automata tie
// for the least cost, and each is wrong in its own few places. The one to return
// is the one that agrees most with the others on new words: taking them all for
// equally likely targets, it has the least expected error.

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	ensembleSize = 384
	// ensembleSlack is how much more than the least a member may cost and still vote.
	ensembleSlack = 1
	// It votes on at most ensembleWords new words. A new word has at most probeLength symbols.
	ensembleWords, probeLength = 4096, 64
)

// ensemble holds the latest automata of nearly the least cost.
type ensemble struct {
	words   [][]automaton.Symbol
	members []member
}

type member struct {
	automaton *automaton.Automaton
	cost      float64
	answers   []automaton.Label // by word
}

// spliceWords makes at most n words like the sample's: the first half of one, and the second half
// of another.
func spliceWords(examples *sample.Snapshot, n int) (words [][]automaton.Symbol) {
	rng := rand.New(rand.NewPCG(0, 0))
	var sources [][]automaton.Symbol
	rank, stride := 0, examples.Len()/n+1
	for example := range examples.All() {
		rank++
		if (rank-1)%stride == 0 {
			sources = append(sources, slices.Clone(example.Word[:min(len(example.Word), probeLength)]))
		}
	}
	for range min(n, len(sources)*len(sources)) {
		u := sources[rng.IntN(len(sources))]
		v := sources[rng.IntN(len(sources))]
		words = append(words, slices.Concat(u[:len(u)/2], v[len(v)/2:]))
	}
	return words
}

// add admits an automaton unless it costs too much more than the least.
func (p *ensemble) add(a *automaton.Automaton, cost, least float64) {
	p.members = append(p.members, member{automaton: a, cost: cost})
	p.members = slices.DeleteFunc(p.members, func(m member) bool { return m.cost > least+ensembleSlack })
	if len(p.members) > ensembleSize {
		p.members = slices.Delete(p.members, 0, 1)
	}
}

// consensus returns the member of a cost that agrees most with all members, or nil.
func (p *ensemble) consensus(ctx context.Context, examples *sample.Snapshot, cost float64) (best *automaton.Automaton) {
	if p.words == nil {
		p.words = spliceWords(examples, ensembleWords)
	}
	for i := range p.members {
		if ctx.Err() != nil {
			return nil
		}
		m := &p.members[i]
		for _, word := range p.words[len(m.answers):] {
			m.answers = append(m.answers, m.automaton.Run(word))
		}
	}
	agreement := make([]int, len(p.members))
	votes := map[automaton.Label]int{}
	for word := range p.words {
		if !slices.ContainsFunc(p.members, func(m member) bool { return m.answers[word] != p.members[0].answers[word] }) {
			continue
		}
		clear(votes)
		for _, m := range p.members {
			votes[m.answers[word]]++
		}
		for i, m := range p.members {
			agreement[i] += votes[m.answers[word]]
		}
	}
	most := -1
	for i, m := range p.members {
		if m.cost == cost && agreement[i] > most {
			best = m.automaton
			most = agreement[i]
		}
	}
	return best
}
