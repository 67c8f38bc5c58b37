// Package gibbs settles the transitions of an acceptor that its sample leaves in doubt.
//
// The smallest automaton that agrees with a sparse sample is wrong in a few rarely
// used places, and no single automaton near it is likely to be right. So Markov
// chains draw many from the posterior, which may have a few more states, and these vote
// on new words. The automaton is then changed to side with the votes as far as it can
// without a new state, and without leaving the sample.
//
// The result and the work counted do not depend on the number of cores.
package gibbs

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// Chains mix slowly, so few and long ones do best. Three times the ballots gain nothing.
	chains, ballots, sweepsPerBallot = 2, 40, 24
	// A chain has one spare state for so many of the automaton's: about a fifth of a
	// random machine's states cannot be reached, and the sample misses some others.
	statesPerSpare = 3.5
	// A poll is refused past this many symbols in a word or in all words, or pairs of
	// a word and a transition. A draw reads a word once for each state.
	maxLength, maxText, maxPairs = 1 << 9, 1 << 21, 1 << 28
	// A chain that has read this many symbols casts its ballot without further sweeps.
	ballotSymbols = 1 << 24
	// symbolsPerStep is how many symbols a machine reads in the time of a step.
	symbolsPerStep = 2
)

// Poll collects the votes of likely automata on some words.
type Poll struct {
	start   *automaton.Automaton
	words   []word
	labels  []automaton.Label
	probes  []word
	chains  []*chain
	votes   [][]int32 // by chain and probe
	ballots int
}

// New starts from a trim acceptor that agrees with a sample and has its alphabet.
// The probes are the new words. It returns nil if all that is too large.
func New(examples *sample.Snapshot, a *automaton.Automaton, probes [][]automaton.Symbol, seed uint64) *Poll {
	states := a.States() + 1 + int(float64(a.States())/statesPerSpare)
	if len(a.Alphabet) == 0 || states*len(a.Alphabet) > maxPairs/(examples.Len()+len(probes)+1) {
		return nil
	}
	p, text := &Poll{start: a, probes: probes}, 0
	for example := range examples.All() {
		text += len(example.Word)
		if text > maxText || len(example.Word) > maxLength {
			return nil
		}
		p.words = append(p.words, slices.Clone(example.Word))
		p.labels = append(p.labels, example.Label)
	}
	for i := range uint64(chains) {
		p.chains = append(p.chains, newChain(newMachine(a, states), p.words, p.labels, rand.New(rand.NewPCG(seed, i))))
		p.votes = append(p.votes, make([]int32, len(probes)))
	}
	return p
}

// Closed reports whether more ballots would add little.
func (p *Poll) Closed() bool { return p.ballots >= ballots }

// Ballot moves each chain on and takes its votes. It returns the work done, in the steps of package work.
func (p *Poll) Ballot(ctx context.Context) (steps uint64) {
	parallel.For(parallel.Workers(), len(p.chains), func(_, i int) {
		c := p.chains[i]
		for sweep := 0; sweep < sweepsPerBallot && c.steps < ballotSymbols; sweep++ {
			c.sweep(ctx)
		}
		c.vote(p.probes, p.votes[i])
	})
	p.ballots++
	for _, c := range p.chains {
		steps += c.steps / symbolsPerStep
		c.steps = 0
	}
	return steps
}
