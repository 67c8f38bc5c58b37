// Package active learns a Mealy or Moore machine by asking a system.
//
// A Learner is a deterministic step machine without I/O. Next gives a system its
// query, Observe takes what the system said, and Answered frees the system. The
// hypothesis depends on the observations alone, whoever asked for them, so
// observing a study's examples again restores it.
//
// The states are a basis of words that are proven apart (basis.go). All other
// transitions are guessed (fold.go), and tested by the walks that promise most
// for their cost (tester.go). A test that fails leads to other guesses, or to a
// new state (repair.go).
package active

import (
	"cmp"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Config describes the system and how to test it.
type Config struct {
	Inputs    int
	Moore     bool // outputs belong to states, and a reset has one
	Systems   int
	Seed      uint64
	ResetCost int     // where an input costs 1
	Noise     float64 // the share of outputs that may be wrong
	// MaxCost, if above 0, replaces the rule for stopping. Spent counts against it.
	MaxCost uint64
	Spent   Cost
	// ExtraStates bounds a complete test, or is negative for none.
	ExtraStates int
	Hint        *Hint
	Weights     *Weights // nil for Fitted
}

// Cost counts what systems were sent.
type Cost struct{ Inputs, Resets uint64 }

// Conflict is a word to which the system has given two answers. Both runs are whole.
type Conflict struct {
	Word           []automaton.Symbol
	Earlier, Later []automaton.Label
}

// Learner is the state of one run.
type Learner struct {
	config Config
	tree   *tree
	basis  *basis
	folder folder
	guide  *guide

	h         *hypothesis
	prior     *prior // of h
	changes   int    // of h
	refuted   bool
	doubts    []node     // ends of runs that are yet to be compared with h
	questions [][]symbol // must be answered before there is a new hypothesis
	repair    *repair

	identifier *identifier // nil while guessing pays
	record     record
	outputs    int // distinct ones

	tested   Cost // of the tests before the last change
	survived Cost // of those since

	partial  partialRuns
	tester   *tester
	proof    *completeTest
	systems  []system
	spent    Cost
	promised uint64 // the cost of the open queries
}

// New returns a learner that has observed nothing.
func New(config Config) *Learner {
	config.Weights = cmp.Or(config.Weights, &Fitted)
	tree := newTree(config.Moore, config.Noise)
	l := &Learner{
		config:  config,
		tree:    tree,
		basis:   newBasis(tree, int32(config.Inputs)),
		folder:  folder{tree: tree},
		h:       newHypothesis(1, int32(config.Inputs)),
		refuted: true,
		systems: make([]system, config.Systems),
		spent:   config.Spent,
	}
	l.guide = newGuide(config.Hint, l.basis)
	l.prior = &prior{h: l.h, guide: l.guide}
	l.tester = newTester(l.basis, config)
	l.advance()
	return l
}

// Observe takes a word from the initial state, with the last outputs of its run.
// It reports a conflict with earlier observations that noise cannot explain.
func (l *Learner) Observe(word []automaton.Symbol, outputs []automaton.Label) *Conflict {
	// The outputs are those of the prefixes from this length on.
	start := len(word) + 1 - len(outputs)
	x := l.tree.find(root, word[:max(start-1, 0)])
	if x == none || start > 0 && l.config.Moore && l.tree.output[x] == none {
		l.partial.add(word, outputs)
		return nil
	}
	l.count(word, len(outputs))
	var conflict *Conflict
	for i, output := range outputs {
		if length := start + i; length > 0 {
			parent := x
			x = l.tree.child(parent, word[length-1])
			if x == none {
				x = l.tree.grow(parent, word[length-1])
			}
		}
		l.outputs = max(l.outputs, int(output)+1)
		if !l.tree.vote(x, output) {
			conflict = &Conflict{Word: l.tree.word(x), Earlier: l.tree.outputs(x), Later: l.tree.outputs(x)}
			conflict.Later[len(conflict.Later)-1] = output
			break
		}
	}
	if !l.refuted {
		l.doubts = append(l.doubts, x)
	}
	l.advance()
	return conflict
}

// count notes the steps that led to a word's last outputs.
func (l *Learner) count(word []symbol, outputs int) {
	l.record.observed(word, outputs)
	if l.settled() {
		l.survived.Inputs += uint64(min(len(word), outputs))
		if outputs > len(word) || outputs == len(word) && !l.config.Moore {
			l.survived.Resets++
		}
	}
}

// settled reports whether the hypothesis agrees with the tree.
func (l *Learner) settled() bool { return !l.refuted && len(l.doubts) == 0 }

// advance works towards a hypothesis that agrees with the tree, until there is
// one or a question stands in the way.
func (l *Learner) advance() {
	for {
		for len(l.questions) > 0 && l.tree.knows(l.questions[0]) {
			l.questions = l.questions[1:]
			if l.repair != nil { // its other questions may no longer be needed
				l.questions = nil
			}
		}
		switch {
		case len(l.questions) > 0 && len(l.doubts) == 0, l.settled():
			return
		case !l.tree.knows(nil):
			l.questions = [][]symbol{nil}
		case len(l.doubts) > 0:
			if !l.resolveDoubt() {
				return
			}
		case l.repair != nil:
			l.questions = l.repair.questions()
			l.record.posed(l.questions)
			if len(l.questions) == 0 {
				l.repair = nil
			}
		default:
			l.rebuild()
		}
	}
}

// rebuild follows the hint while that has new states, asks what identification
// needs if guesses fail, and otherwise folds.
func (l *Learner) rebuild() {
	l.repair = l.guide.repair()
	if l.repair != nil {
		return
	}
	if l.identifier == nil && l.record.guessesFail() {
		l.identifier = newIdentifier(l.basis, l.config.Seed)
	}
	if l.identifier != nil {
		l.questions = l.identifier.questions(l.outputs)
	}
	if len(l.questions) == 0 {
		l.fold()
	}
}

// resolveDoubt compares the first doubtful run with the hypothesis. It reports
// false if they differ, but the run must first be asked again.
func (l *Learner) resolveDoubt() bool {
	l.questions = nil
	switch x := l.compare(l.tree.word(l.doubts[0])); {
	case x == none:
		l.doubts = l.doubts[1:]
	case l.tree.certain(x):
		l.doubts = nil
		l.refuted = true
	default:
		l.questions = [][]symbol{l.tree.word(x)}
		return false
	}
	return true
}

// compare returns the first node on a word with which the hypothesis disagrees,
// or none. On the way it guesses the transitions that are taken for the first time.
func (l *Learner) compare(word []symbol) node {
	h := l.h
	x, q := root, state(0)
	for _, a := range word {
		x = l.tree.child(x, a)
		t := h.at(q, a)
		if h.next[t] == none {
			l.guess(t, l.tree.output[x])
		}
		if h.output[t] != l.tree.output[x] {
			return x
		}
		q = h.next[t]
	}
	return none
}

// guess gives a transition its most probable target, if any fits its output.
func (l *Learner) guess(t transition, output label) {
	h := l.h
	best := 0.0
	for q, weight := range l.prior.weights(t, output, h.states()) {
		if weight > best && h.admits(output, state(q)) {
			best = weight
			h.next[t] = state(q)
			h.output[t] = output
		}
	}
	if best > 0 {
		l.changed()
	}
}

func (l *Learner) fold() {
	l.record.folds++
	if stuck := l.folder.fold(l.basis, l.prior); stuck != none {
		l.repair = newRepair(&l.folder, l.basis, stuck)
		return
	}
	l.h = l.folder.h
	l.prior.h = l.h
	l.refuted = false
	l.changed()
}

func (l *Learner) changed() {
	l.changes++
	l.tested.Inputs += l.survived.Inputs
	l.tested.Resets += l.survived.Resets
	l.survived = Cost{}
	l.proof = nil
}

// Status says where a learner stands.
type Status struct {
	Changes     int // grows whenever the model changes
	States      int
	Transitions int  // of a complete model with these states
	Complete    bool // every transition has been taken
	Consistent  bool // the model agrees with all observations
	Proven      bool // it has passed the complete test
	Cost        Cost // of the answers
	Survived    Cost // of the observations since the last change
}

// Status takes time in proportion to the model.
func (l *Learner) Status() Status {
	return Status{
		Changes:     l.changes,
		States:      l.h.states(),
		Transitions: len(l.h.next),
		Complete:    l.h.complete(),
		Consistent:  l.settled() && l.partial.agree(l.changes),
		Proven:      l.proven(),
		Cost:        l.spent,
		Survived:    l.survived,
	}
}

// Model returns the hypothesis, for the caller to give a kind and names.
func (l *Learner) Model() automaton.Draft { return l.h.draft() }

// Bytes estimates the memory held.
func (l *Learner) Bytes() int64 {
	const perNode = 64 // in the tree, the folder and the tester
	return perNode*int64(l.tree.size()) + l.tester.bytes() + l.partial.bytes
}
