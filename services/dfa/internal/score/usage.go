package score

import (
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// A sample of at most fewTraces traces with outputs is judged by stretches of so many
// steps, since a few whole traces say nothing of how often a new one goes astray.
const fewTraces, stretch = 20, 25

// usage says how the examples of a sample run through a deterministic automaton.
type usage struct {
	// counted has the frequencies of the examples that it gets right. Of an
	// acceptor's examples, these are the positive ones only.
	counted *automaton.Automaton
	wrong   []exception
	labels  []int // by label: the distinct prefixes that have it

	// The cases are those examples, or their stretches, numbered from 1. An example that
	// goes on from the one before is of the same case. A user is the one case that
	// takes an edge or ends in a state.
	cases                 int
	stretched             bool
	partial               bool   // some example has several outputs, but not all
	inNegatives           []bool // by symbol
	edgeUsers, stateUsers []user
	// lastUsers has, by edge, the Mealy examples that end with it and show no other output.
	lastUsers []user
}

// exception is an example that an automaton gets wrong.
type exception struct {
	index, length int
	label         automaton.Label
}

// user is nobody, several, or a case.
type user int32

const (
	nobody  user = 0
	several user = -1
)

func (u *user) add(other user) {
	if *u == nobody {
		*u = other
	} else if *u != other && other != nobody {
		*u = several
	}
}

// measure runs each example through the automaton.
func measure(examples *sample.Snapshot, a *automaton.Automaton) *usage {
	counted := *a
	counted.EdgeCounts = make([]uint64, len(a.Edges))
	counted.StopCounts = make([]uint64, a.States())
	u := &usage{
		counted: &counted, labels: make([]int, max(len(examples.Outputs()), 2)),
		edgeUsers: make([]user, len(a.Edges)), stateUsers: make([]user, a.States()), lastUsers: make([]user, len(a.Edges)),
		inNegatives: make([]bool, len(a.Alphabet)),
	}
	var path []int32
	last := 0 // the length of the last counted example if it is a prefix of this one, else 0
	for example := range examples.All() {
		if example.Shared < last {
			last = 0
		}
		path = follow(a, example.Word, path[:min(len(path), example.Shared)])
		right, given := true, 0
		for length, label := range example.Labels() {
			given++
			right = right && labelAt(a, path, length) == label
			if length > example.Shared || length == len(example.Word) {
				u.labels[label]++
			}
		}
		switch {
		case !right:
			u.wrong = append(u.wrong, exception{example.Index, len(example.Word), example.Label})
		case a.Kind != automaton.Acceptor || example.Label == automaton.Accept:
			if last == 0 {
				u.cases++
			}
			last = len(example.Word)
			u.partial = u.partial || given > 1 && given < len(example.Word)
			u.count(path, len(example.Outputs) > 0 && examples.Len() <= fewTraces)
			if given == 1 {
				u.countLast(path)
			}
		default:
			for _, symbol := range example.Word {
				u.inNegatives[symbol] = true
			}
		}
	}
	return u
}

// follow extends the edges that a word takes, as far as they exist.
func follow(a *automaton.Automaton, word []automaton.Symbol, path []int32) []int32 {
	q := end(a, path)
	for _, symbol := range word[len(path):] {
		edge := a.Find(q, symbol)
		if edge == automaton.None {
			break
		}
		path = append(path, edge)
		q = a.Edges[edge].To
	}
	return path
}

func end(a *automaton.Automaton, path []int32) automaton.State {
	if len(path) == 0 {
		return 0
	}
	return a.Edges[path[len(path)-1]].To
}

// labelAt returns what the automaton says after so many symbols of a word.
func labelAt(a *automaton.Automaton, path []int32, length int) automaton.Label {
	switch {
	case length > len(path):
		return a.Default()
	case a.Kind == automaton.Mealy:
		return a.Edges[path[length-1]].Output
	}
	return a.Labels[end(a, path[:length])]
}

func (u *usage) count(path []int32, inStretches bool) {
	for i, edge := range path {
		if inStretches && i%stretch == 0 && i > 0 && i+stretch <= len(path) {
			u.cases++
			u.stretched = true
		}
		u.counted.EdgeCounts[edge]++
		u.edgeUsers[edge].add(user(u.cases))
	}
	u.counted.StopCounts[end(u.counted, path)]++
}

// countLast notes where the last case ends. It has one label, and so vouches for no other.
func (u *usage) countLast(path []int32) {
	if u.counted.Kind != automaton.Mealy {
		u.stateUsers[end(u.counted, path)].add(user(u.cases))
	} else if len(path) > 1 {
		u.lastUsers[path[len(path)-1]].add(user(u.cases))
	}
}

// lonely returns the share of cases that alone use a symbol, and the share that alone
// use a symbol, a final state or a cell of the table.
func (u *usage) lonely(c classes) (bySymbol, byAny float64) {
	a := u.counted
	symbolUsers := make([]user, len(a.Alphabet))
	cellUsers := make([]user, len(a.Edges))
	lastUsers := make([]user, len(a.Edges))
	for i, cell := range c.cells(a) {
		lastUsers[cell].add(u.lastUsers[i])
		symbolUsers[a.Edges[i].Symbol].add(u.edgeUsers[i])
		cellUsers[cell].add(u.edgeUsers[i])
	}
	for symbol, known := range u.inNegatives {
		if known {
			symbolUsers[symbol] = several
		}
	}
	bySymbol = u.share(symbolUsers)
	byAny = u.share(symbolUsers, cellUsers, lastUsers, u.stateUsers)
	if !u.stretched {
		return bySymbol, byAny
	}
	// A new trace begins in the initial state, which stretches may seldom visit.
	var steps, singles uint64
	for _, count := range a.EdgeCounts[:a.First[1]] {
		steps += count
		if count == 1 {
			singles++
		}
	}
	return bySymbol, max(byAny, float64(singles)/float64(max(steps, 1)))
}

// share returns the share of cases that are the only user of something.
func (u *usage) share(lists ...[]user) float64 {
	distinct := map[user]bool{}
	for _, users := range lists {
		for _, one := range users {
			if one > nobody {
				distinct[one] = true
			}
		}
	}
	return float64(len(distinct)) / float64(max(u.cases, 1))
}
