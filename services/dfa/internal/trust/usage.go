package trust

import (
	"slices"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// usage says how the examples of a sample run through a deterministic automaton.
type usage struct {
	labels []int // by label: the distinct prefixes that have it
	// An example is lonely if it alone takes some transition, or is the only one
	// with a label in some state. Negative examples are never lonely, for an
	// acceptor rejects whatever it knows nothing of.
	examples, lonely int
	steps            []int // by transition: the distinct prefixes of positive examples that end with it
}

// lonelyShare is the chance that a new example is lonely, by Laplace's rule. It
// is zero if the examples were not run.
func (u usage) lonelyShare() float64 {
	if u.examples == 0 {
		return 0
	}
	return float64(u.lonely+1) / float64(u.examples+2)
}

// wordSaving returns the bits that an acceptor's states save in predicting the
// next symbol of a positive word.
func (u usage) wordSaving(a *automaton.Automaton) float64 {
	if a.Kind != automaton.Acceptor || u.steps == nil {
		return 0
	}
	symbols := make([]int, len(a.Alphabet))
	for i, edge := range a.Edges {
		symbols[edge.Symbol] += u.steps[i]
	}
	bits := Information(symbols)
	for q := range a.States() {
		bits -= Information(u.steps[a.First[q]:a.First[q+1]])
	}
	return max(bits, 0)
}

const (
	nobody  = 0
	several = -1
)

// claim notes that an example, counted from one, uses a transition or a state.
func claim(user *int32, example int32) {
	if *user == nobody {
		*user = example
	} else if *user != example && example != nobody {
		*user = several
	}
}

// tally is the usage of some parts of a sample, and who uses what.
type tally struct {
	usage
	edgeUsers, stateUsers []int32
}

func newTally(examples *sample.Snapshot, a *automaton.Automaton) *tally {
	u := usage{labels: make([]int, max(len(examples.Outputs()), 2)), steps: make([]int, len(a.Edges))}
	return &tally{u, make([]int32, len(a.Edges)), make([]int32, a.States())}
}

// measure runs the sample through the automaton, each distinct prefix once.
func measure(examples *sample.Snapshot, a *automaton.Automaton) usage {
	parts := examples.Parts()
	tallies := make([]*tally, min(parallel.Workers(), len(parts)))
	parallel.For(len(tallies), len(parts), func(worker, i int) {
		if tallies[worker] == nil { // made by its worker, it lies apart from the others in memory
			tallies[worker] = newTally(examples, a)
		}
		tallies[worker].run(parts[i], a)
	})
	tallies = slices.DeleteFunc(tallies, func(t *tally) bool { return t == nil })
	all := tallies[0]
	for _, t := range tallies[1:] {
		all.add(t)
	}
	if a.Kind == automaton.Acceptor {
		all.edgeUsers = append(all.edgeUsers, all.stateUsers...)
	}
	all.lonely = countUsers(all.edgeUsers)
	return all.usage
}

func (t *tally) add(other *tally) {
	t.examples += other.examples
	for label, count := range other.labels {
		t.labels[label] += count
	}
	for i, count := range other.steps {
		t.steps[i] += count
		claim(&t.edgeUsers[i], other.edgeUsers[i])
	}
	for q, user := range other.stateUsers {
		claim(&t.stateUsers[q], user)
	}
}

func (t *tally) run(part sample.Part, a *automaton.Automaton) {
	path := []pathStep{{edge: automaton.None}}
	counted := 0 // steps of the path that an earlier positive example took
	for example := range part.All() {
		path = follow(a, path[:example.Shared+1], example.Word[example.Shared:])
		counted = min(counted, example.Shared)
		for length, label := range example.Labels() {
			if step := &path[length]; !step.labelled {
				step.labelled = true
				t.labels[label]++
			}
		}
		end := path[len(path)-1].state
		if a.Kind == automaton.Acceptor && example.Label == automaton.Reject {
			continue
		}
		t.examples++
		if end == automaton.None {
			continue
		}
		user := int32(example.Index + 1)
		claim(&t.stateUsers[end], user)
		for i := counted; i > 0 && !path[i].shared; i-- {
			path[i].shared, t.edgeUsers[path[i].edge] = true, several
		}
		for _, step := range path[counted+1:] {
			claim(&t.edgeUsers[step.edge], user)
			t.steps[step.edge]++
		}
		counted = len(example.Word)
	}
}

// PositiveSteps counts, by transition of a deterministic acceptor, the distinct
// prefixes of positive examples that end with it.
func PositiveSteps(examples *sample.Snapshot, a *automaton.Automaton) []int {
	return measure(examples, a).steps
}

// pathStep is a prefix of the current example.
type pathStep struct {
	state    automaton.State // None once a transition is missing
	edge     int32           // that led here
	labelled bool            // its label has been counted
	shared   bool            // two positive examples begin with it
}

func follow(a *automaton.Automaton, path []pathStep, symbols []automaton.Symbol) []pathStep {
	step := pathStep{state: path[len(path)-1].state}
	for _, symbol := range symbols {
		if step.state != automaton.None {
			step.edge, step.state = a.Find(step.state, symbol), automaton.None
			if step.edge != automaton.None {
				step.state = a.Edges[step.edge].To
			}
		}
		path = append(path, step)
	}
	return path
}

// countUsers counts the distinct examples that are the only user of something.
func countUsers(users []int32) int {
	distinct := map[int32]bool{}
	for _, user := range users {
		if user > nobody {
			distinct[user] = true
		}
	}
	return len(distinct)
}
