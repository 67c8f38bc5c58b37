package automaton

import (
	"cmp"
	"slices"
)

// Transition is an Edge with its source.
type Transition struct {
	From   State
	Symbol Symbol
	To     State
	Output Label  // read for a Mealy machine only
	Count  uint64 // read only if the draft has StopCounts
}

// Draft is a machine in any numbering. Its indices must be in range.
type Draft struct {
	Kind        Kind
	Alphabet    []string // distinct, in any order
	Outputs     []string // likewise
	Initial     State
	Labels      []Label // by state, at least one; an acceptor's None rejects
	Transitions []Transition
	StopCounts  []uint64 // by state, or nil
}

// Build returns the canonical form of the draft's reachable part: names are
// sorted, and states are numbered breadth first, by symbol. Targets of one
// symbol keep the order of their numbers in the draft, and repeated
// transitions become one. The result shares the lists of names that were
// sorted already, and nothing else.
func (d Draft) Build() *Automaton {
	a := &Automaton{Kind: d.Kind, First: make([]int32, 1, len(d.Labels)+1)}
	var symbols, outputs renumbering
	a.Alphabet, symbols = sortNames(d.Alphabet)
	a.Outputs, outputs = sortNames(d.Outputs)
	a.Labels = make([]Label, 0, len(d.Labels))
	a.Edges = make([]Edge, 0, len(d.Transitions))

	first, bySource := group(len(d.Labels), len(d.Transitions), func(i int) int32 { return d.Transitions[i].From })
	number := filled(len(d.Labels), None)
	number[d.Initial] = 0
	queue := append(make([]State, 0, len(d.Labels)), d.Initial)
	var out []Transition
	for i := 0; i < len(queue); i++ {
		q := queue[i]
		out = out[:0]
		for _, index := range bySource[first[q]:first[q+1]] {
			t := d.Transitions[index]
			t.Symbol = symbols.of(t.Symbol)
			out = append(out, t)
		}
		slices.SortFunc(out, compareTransitions)
		for j, t := range out {
			if number[t.To] == None {
				number[t.To] = State(len(queue))
				queue = append(queue, t.To)
			}
			out[j].To = number[t.To]
		}
		slices.SortFunc(out, compareTransitions)
		a.addState(d.Labels[q], out, outputs, d.StopCounts != nil)
		if d.StopCounts != nil {
			a.StopCounts = append(a.StopCounts, d.StopCounts[q])
		}
	}
	return a
}

// addState appends a state with its sorted transitions.
func (a *Automaton) addState(label Label, out []Transition, outputs renumbering, counted bool) {
	switch a.Kind {
	case Acceptor:
		label = max(label, Reject)
	case Moore:
		label = outputs.of(label)
	case Mealy:
		label = None
	}
	a.Labels = append(a.Labels, label)
	for i, t := range out {
		if i == 0 || compareTransitions(out[i-1], t) != 0 {
			edge := Edge{Symbol: t.Symbol, To: t.To}
			if a.Kind == Mealy {
				edge.Output = outputs.of(t.Output)
			}
			a.Edges = append(a.Edges, edge)
			if counted {
				a.EdgeCounts = append(a.EdgeCounts, 0)
			}
		}
		if counted {
			a.EdgeCounts[len(a.Edges)-1] += t.Count
		}
	}
	a.First = append(a.First, int32(len(a.Edges)))
}

// Draft returns a copy of the machine that can be changed and built again.
func (a *Automaton) Draft() Draft {
	d := Draft{
		Kind: a.Kind, Alphabet: slices.Clip(a.Alphabet), Outputs: slices.Clip(a.Outputs),
		Labels: slices.Clone(a.Labels), StopCounts: slices.Clone(a.StopCounts),
		Transitions: make([]Transition, len(a.Edges)),
	}
	for q := range State(a.States()) {
		for i := a.First[q]; i < a.First[q+1]; i++ {
			e := a.Edges[i]
			d.Transitions[i] = Transition{From: q, Symbol: e.Symbol, To: e.To, Output: e.Output}
		}
	}
	for i, count := range a.EdgeCounts {
		d.Transitions[i].Count = count
	}
	return d
}

func compareTransitions(s, t Transition) int {
	return cmp.Or(cmp.Compare(s.Symbol, t.Symbol), cmp.Compare(s.To, t.To))
}

// renumbering maps old indices to new ones. Nil changes nothing.
type renumbering []int32

func (r renumbering) of(i int32) int32 {
	if r == nil || i == None {
		return i
	}
	return r[i]
}

func sortNames(names []string) ([]string, renumbering) {
	if slices.IsSortedFunc(names, CompareNames) {
		return slices.Clip(names), nil
	}
	sorted := slices.Clone(names)
	slices.SortFunc(sorted, CompareNames)
	return sorted, Translate(names, sorted)
}

// Translate returns the index of each name in a sorted list, or None.
func Translate(names, sorted []string) []int32 {
	indices := make([]int32, len(names))
	for i, name := range names {
		indices[i] = Lookup(sorted, name)
	}
	return indices
}

// Lookup returns the index of a name in a sorted list, or None.
func Lookup(sorted []string, name string) int32 {
	if i, found := slices.BinarySearchFunc(sorted, name, CompareNames); found {
		return int32(i)
	}
	return None
}

// group is a stable counting sort of the numbers below n: those with key k are
// members[first[k]:first[k+1]].
func group(keys, n int, key func(i int) int32) (first, members []int32) {
	first = make([]int32, keys+2)
	for i := range n {
		first[key(i)+2]++
	}
	for k := 2; k < len(first); k++ {
		first[k] += first[k-1]
	}
	members = make([]int32, n)
	for i := range n {
		next := &first[key(i)+1]
		members[*next] = int32(i)
		*next++
	}
	return first[:keys+1], members
}

func filled(n int, value int32) []int32 { return slices.Repeat([]int32{value}, n) }
