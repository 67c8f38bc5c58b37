package active

// Two things are not trusted, but say where to look for counterexamples: the
// model of a similar system, and runs of which only the last outputs are known.

import (
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Hint is a machine in the learner's own symbols and outputs. State 0 is initial.
type Hint struct {
	// Next and Output have an entry for each state and input. Output is that of
	// the target in a Moore machine. Both are None for a missing transition.
	Next   []automaton.State
	Output []automaton.Label

	usedUp int // the hypothesis from which it has no more differences, by its count of changes
}

// differences yields shortest words at whose end a complete hypothesis and the
// hint give different outputs. It leaves out the transitions of the hint that
// the system has contradicted.
func (hint *Hint) differences(h *hypothesis, tree *tree, changes int) iter.Seq[[]symbol] {
	return func(yield func([]symbol) bool) {
		if hint == nil || hint.usedUp == changes {
			return
		}
		queue := []pair{{}}
		seen := map[[2]state]bool{{}: true}
		wrong := make([]bool, len(hint.Next))
		for i := 0; i < len(queue); i++ {
			for a := range h.inputs {
				t, u := h.at(queue[i].p, a), h.at(queue[i].q, a)
				if hint.Next[u] == none {
					continue
				}
				if h.output[t] != hint.Output[u] && !wrong[u] {
					word := wordTo(queue, i, a)
					wrong[u] = tree.knows(word)
					if !wrong[u] && !yield(word) {
						return
					}
				}
				if key := [2]state{h.next[t], hint.Next[u]}; !seen[key] {
					seen[key] = true
					queue = append(queue, pair{key[0], key[1], int32(i), a})
				}
			}
		}
		hint.usedUp = changes
	}
}

// partialRuns are the examples that the tree cannot hold, because the outputs of their first inputs are unknown.
type partialRuns struct {
	words   [][]symbol
	outputs [][]label
	bytes   int64

	changes int // names the hypothesis that agreeing speaks of
	next    int // the run to compare next
	agreed  int // runs in a row before it
}

func (p *partialRuns) add(word []symbol, outputs []label) {
	p.words = append(p.words, slices.Clone(word))
	p.outputs = append(p.outputs, slices.Clone(outputs))
	p.bytes += 48 + 4*int64(len(word)+len(outputs))
	p.agreed = 0
}

// agree reports whether a hypothesis has been found to agree with all runs.
func (p *partialRuns) agree(changes int) bool {
	return len(p.words) == 0 || p.changes == changes && p.agreed == len(p.words)
}

// disagreeing yields the next word on which a complete hypothesis differs from
// its run, unless the system's own answer is known.
func (p *partialRuns) disagreeing(h *hypothesis, tree *tree, changes int) iter.Seq[[]symbol] {
	return func(yield func([]symbol) bool) {
		if p.changes != changes {
			p.changes = changes
			p.agreed = 0
		}
		for ; p.agreed < len(p.words); p.agreed++ {
			word := p.words[p.next]
			if !h.produces(word, p.outputs[p.next]) && !tree.knows(word) {
				yield(word)
				return
			}
			p.next = (p.next + 1) % len(p.words)
		}
	}
}

// produces reports whether a complete hypothesis's run on a word ends with some outputs, at most one for each input.
func (h *hypothesis) produces(word []symbol, outputs []label) bool {
	silent := len(word) - len(outputs)
	q := h.run(0, word[:silent])
	for i, a := range word[silent:] {
		if h.output[h.at(q, a)] != outputs[i] {
			return false
		}
		q = h.next[h.at(q, a)]
	}
	return true
}
