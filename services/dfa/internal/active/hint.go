package active

// The model of a similar system is not trusted, but says which transitions lead
// to new states and by which words to prove it, as in the rebuilding of adaptive
// L# (Kruger, Junges and Rot, 2024). It also adds to the prior.

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// hintAttempts is how many transitions may fail to lead to a state of the hint before it is given up.
const hintAttempts = 2

// Hint is a machine in the learner's own symbols and outputs. State 0 is initial.
type Hint struct {
	// Next and Output have an entry for each state and input. Output is that of
	// the target in a Moore machine. Next is None for a missing transition.
	Next   []automaton.State
	Output []automaton.Label
}

// guide matches the basis with a hint. A nil one has nothing to say.
type guide struct {
	hint     *hypothesis
	basis    *basis
	images   []state // by state of the basis: where its access word leads in the hint, or none
	attempts []int   // by state of the hint
	next     transition
}

func newGuide(hint *Hint, b *basis) *guide {
	if hint == nil {
		return nil
	}
	h := &hypothesis{inputs: b.inputs, next: hint.Next, output: hint.Output}
	return &guide{hint: h, basis: b, attempts: make([]int, len(hint.Next)/int(b.inputs))}
}

// image returns the hint's state after a transition from the basis, or none.
func (g *guide) image(t transition) state {
	for _, word := range g.basis.access[len(g.images):] {
		g.images = append(g.images, g.hint.run(0, word))
	}
	return g.hint.run(g.images[g.hint.source(t)], []symbol{g.hint.input(t)})
}

// target returns the state that the hint gives a transition, or none.
func (g *guide) target(t transition) state {
	if g == nil {
		return none
	}
	image := g.image(t)
	if image == none {
		return none
	}
	return state(slices.Index(g.images, image))
}

// repair returns the attempt at the next state of the hint that the basis lacks, or nil.
func (g *guide) repair() *repair {
	for ; g != nil && g.next < g.basis.transitions(); g.next++ {
		image := g.image(g.next)
		if image == none || g.attempts[image] == hintAttempts || g.target(g.next) != none {
			continue
		}
		g.attempts[image]++
		r := &repair{tree: g.basis.tree, basis: g.basis, stuck: g.next}
		for q, other := range g.images {
			o := objection{target: state(q), x: none, y: none}
			if other != none {
				o.witness = g.hint.separator(image, other)
			}
			r.objections = append(r.objections, o)
		}
		g.next++
		return r
	}
	return nil
}
