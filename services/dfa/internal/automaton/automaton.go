// Package automaton holds the machines that the learners return, and the
// classical algorithms on them.
//
// Transitions are stored by source state in one flat list, so memory follows
// the number of transitions and not states times symbols.
package automaton

import "sort"

// Symbol is an index into an alphabet.
type Symbol = int32

// State is an index into an automaton's states. State 0 is initial.
type State = int32

// Label is what a machine says of a word: Reject or Accept for an acceptor,
// and an index into Outputs for a Moore or Mealy machine.
type Label = int32

// None stands for a missing symbol, state or label.
const None = -1

// The labels of an acceptor.
const (
	Reject Label = 0
	Accept Label = 1
)

// Kind says where a machine keeps its labels.
type Kind int

// The kinds of machine.
const (
	Acceptor Kind = iota // each state accepts or rejects; a missing transition rejects
	Moore                // each state has an output, or None
	Mealy                // each transition has an output, or None
)

// Edge is a transition. Its Output means nothing unless the machine is Mealy.
type Edge struct {
	Symbol Symbol
	To     State
	Output Label
}

// Automaton is a finite machine with at least one state. Only an acceptor may
// be non-deterministic. Once built, it is never changed.
type Automaton struct {
	Kind     Kind
	Alphabet []string // distinct, sorted by CompareNames
	Outputs  []string // likewise; empty for an acceptor
	Labels   []Label  // by state; all None in a Mealy machine
	First    []int32  // state q has Edges[First[q]:First[q+1]]
	Edges    []Edge   // sorted by source, symbol and target

	// Frequencies, for a statistical learner's acceptor, else nil.
	EdgeCounts []uint64 // by edge: how often the sample takes it
	StopCounts []uint64 // by state: how many words of the sample end there
}

// States returns the number of states.
func (a *Automaton) States() int { return len(a.Labels) }

// Out returns the transitions that leave q.
func (a *Automaton) Out(q State) []Edge { return a.Edges[a.First[q]:a.First[q+1]] }

// Find returns the index in Edges of q's first transition on s, or None.
func (a *Automaton) Find(q State, s Symbol) int32 {
	out := a.Out(q)
	// A state that has each symbol once has s in place s, which spares the search.
	if uint(s) < uint(len(out)) && out[s].Symbol == s && (s == 0 || out[s-1].Symbol != s) {
		return a.First[q] + s
	}
	i := sort.Search(len(out), func(i int) bool { return out[i].Symbol >= s })
	if i == len(out) || out[i].Symbol != s {
		return None
	}
	return a.First[q] + int32(i)
}

// Step returns the s-successor of q in a deterministic machine, or None.
func (a *Automaton) Step(q State, s Symbol) State {
	if i := a.Find(q, s); i != None {
		return a.Edges[i].To
	}
	return None
}
