package active

import (
	"iter"
	"slices"
)

// partialRuns are the examples that the tree cannot hold, because the outputs of their
// first inputs are unknown. One that the hypothesis contradicts is asked in full.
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
