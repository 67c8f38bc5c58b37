package auto

import (
	"fmt"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// A candidate is ignored if it gets more than one example in so many wrong.
const exceptionOneIn = 16

// pool keeps the best candidate of each family. A beam goes on from its family's,
// and may replace it by one that ties on the beam's own cost.
type pool struct {
	examples                     *sample.Snapshot
	byLabels, byWalks, bySources rated

	better     func(func() Result)
	found      func(*automaton.Automaton)
	scorer     *score.Scorer // nil until needed
	looksKnown bool
	looks      bool
	announced  *automaton.Automaton
}

// rated is a candidate with its rating. The zero value is no candidate.
type rated struct {
	score.Candidate
	score.Rating
	learner Learner
}

// beats reports whether a candidate has the shorter description or, if they tie,
// answers for more words.
func (r rated) beats(other rated) bool {
	const rounding = 1e-6
	if r.Automaton == nil || other.Automaton == nil {
		return r.Automaton != nil
	}
	if gain := other.Rating.Bits - r.Rating.Bits; gain > rounding || gain < -rounding {
		return gain > 0
	}
	return len(r.Automaton.Edges) > len(other.Automaton.Edges) || r.Description != "" && r.Automaton.Equal(other.Automaton)
}

func (r rated) result(examples *sample.Snapshot) Result {
	result := Result{Automaton: r.Automaton, Learner: r.learner, Description: r.Description, Trust: r.Trust}
	if n := len(r.Exceptions); n > 0 {
		result.Automaton = score.WithExceptions(r.Automaton, examples, r.Exceptions)
		if r.Description != "" {
			result.Description += fmt.Sprintf(", but for %d of the examples", n)
		}
	}
	return result
}

// traces reports whether the sample looks like traces of software.
func (p *pool) traces() bool {
	if !p.looksKnown {
		p.looksKnown = true
		p.looks = score.LooksLikeTraces(p.examples)
	}
	return p.looks
}

// tracesExplained reports whether package source leads on traces with outputs, and gets
// most new ones right. What it lacks then is rare transitions, which no beam places better.
func (p *pool) tracesExplained() bool {
	t := p.bySources.Trust
	return t.Measures.Traces && t.Accuracy > 0.5 && !p.byLabels.beats(p.bySources)
}

func (p *pool) rate(c score.Candidate, learner Learner) rated {
	if p.scorer == nil {
		p.scorer = score.New(p.examples)
	}
	c.Automaton = c.Automaton.Minimise()
	r := rated{c, p.scorer.Rate(c), learner}
	if len(r.Exceptions)*exceptionOneIn > p.examples.Len() {
		return rated{}
	}
	if p.found != nil && len(r.Exceptions) == 0 {
		p.found(r.Automaton)
	}
	return r
}

// rateWithPruning also tries an acceptor of traces without the transitions that no
// positive word uses. Label evidence sends them wherever the negative words allow.
func (p *pool) rateWithPruning(a *automaton.Automaton, learner Learner) rated {
	whole := p.rate(score.Candidate{Automaton: a}, learner)
	if !slices.Contains(whole.Steps, 0) || !p.traces() {
		return whole
	}
	d := whole.Automaton.Draft()
	used := d.Transitions[:0]
	for i, t := range d.Transitions {
		if whole.Steps[i] > 0 {
			used = append(used, t)
		}
	}
	d.Transitions = used
	if pruned := p.rate(score.Candidate{Automaton: d.Build()}, max(learner, BySource)); pruned.beats(whole) {
		return pruned
	}
	return whole
}

// offer makes a candidate its family's, if it is better.
func (p *pool) offer(family *rated, r rated) {
	if r.beats(*family) {
		p.replace(family, r)
	}
}

func (p *pool) replace(family *rated, r rated) {
	*family = r
	if best := p.best(); p.better != nil && best.Automaton != p.announced {
		p.announced = best.Automaton
		p.better(func() Result { return best.result(p.examples) })
	}
}

// best returns the best candidate. One that several families have keeps the name of the first.
func (p *pool) best() rated {
	best := p.byLabels
	for _, r := range []rated{p.byWalks, p.bySources} {
		if !r.beats(best) {
			continue
		}
		if best.Automaton != nil && r.Automaton.Equal(best.Automaton) {
			r.learner = best.learner
		}
		best = r
	}
	return best
}
