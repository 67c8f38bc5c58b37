package active

import (
	"iter"
	"slices"
)

const (
	// Testing stops when the hypothesis has survived patience times as many steps
	// as all tests before its last change took, and leastSteps for each transition.
	patience   = 4
	leastSteps = 100

	// Most of the learner's own time goes into the candidates of long series of
	// tests. Half as many raise the cost by only a few per cent.
	manyCandidates, fewCandidates = 16, 8
	longSurvival                  = 2000 // inputs
)

// plan gives a system the most urgent work that no other system has.
func (l *Learner) plan(s *system) {
	ask := l.askAll
	if l.repair != nil {
		ask = l.askFirst
	}
	if ask(s, slices.Values(l.questions)) {
		return
	}
	// While other systems work on the questions, this one tests the last hypothesis,
	// unless that would add to the doubts, or tests have been failing at once.
	if len(l.doubts) > 0 || l.refuted && float64(l.tested.Inputs) < 2*leastStepsPerFold*float64(l.record.folds) {
		return
	}
	if l.refuted || !l.h.complete() {
		l.test(s)
		return
	}
	if l.askFirst(s, l.partial.disagreeing(l.h, l.tree, l.changes)) {
		return
	}
	switch {
	case l.config.ExtraStates < 0 && l.config.MaxCost > 0, !l.testedEnough():
		l.test(s)
	case l.config.ExtraStates >= 0:
		if l.proof == nil {
			l.proof = newCompleteTest(l.h, l.basis, l.config.ExtraStates)
		}
		l.askAll(s, l.proof.words())
	}
}

func (l *Learner) test(s *system) {
	// After a change the next surprise is near, and would waste a long plan.
	steps := min(l.survived.Inputs/4, querySteps)
	candidates := manyCandidates
	if l.survived.Inputs > longSurvival {
		candidates = fewCandidates
	}
	l.tester.plan(l.h, l.prior, s, int(steps), candidates)
}

// testedEnough is the rule for stopping.
func (l *Learner) testedEnough() bool {
	survived := l.survived.Inputs + l.survived.Resets
	tested := l.tested.Inputs + l.tested.Resets
	return survived >= max(patience*tested, leastSteps*uint64(len(l.h.next)))
}

func (l *Learner) proven() bool { return l.settled() && l.proof != nil && l.proof.passed() }

// askAll fills a query with words, and reports whether there was one to ask.
func (l *Learner) askAll(s *system, words iter.Seq[[]symbol]) bool {
	for word := range words {
		if l.needs(word) {
			s.ask(word)
		}
		if len(s.query.Steps) >= querySteps {
			break
		}
	}
	return len(s.query.Steps) > 0
}

// askFirst is askAll for words of which each may make the next needless.
func (l *Learner) askFirst(s *system, words iter.Seq[[]symbol]) bool {
	for word := range words {
		if l.needs(word) {
			s.ask(word)
			return true
		}
	}
	return false
}

// needs reports whether a word is not known, and the systems' queries will not make it so.
func (l *Learner) needs(word []symbol) bool {
	if l.tree.knows(word) {
		return false
	}
	coming := int32(0)
	for i := range l.systems {
		if slices.ContainsFunc(l.systems[i].words, func(asked []symbol) bool { return slices.Equal(asked, word) }) {
			coming++
		}
	}
	return coming < max(l.tree.margin-1, 1)
}
