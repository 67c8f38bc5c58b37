package draw

// Two machines are drawn as one, in which a pair of states is one state, and a
// transition that has changed is there twice: as it was, and as it is.

import (
	"fmt"
	"slices"
	"strconv"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/diff"
)

// maxCompared is the most states of a comparison that are all drawn.
const maxCompared = 40

// overlay is two machines as one. Its states are indexes into the result's.
type overlay struct {
	*diff.Result
	ofRight     []int // by right state
	transitions []overlayTransition
}

type overlayTransition struct {
	from, to int
	edge     automaton.Edge
	change
}

// Comparison returns the diagram of two machines of some kind, with their differences marked.
func Comparison(r *diff.Result, machine dfav1.Machine) Diagram {
	o := newOverlay(r)
	states := o.states()
	shown := o.shown(states)
	m := &dfav1.Model{Machine: machine, Alphabet: r.Left.Alphabet, OutputAlphabet: r.Left.Outputs}
	d := Diagram{Sink: None}
	numbers := make([]uint32, len(states))
	for i, s := range states {
		if shown[i] {
			numbers[i] = m.States
			s.Number = int(m.States)
			d.States = append(d.States, s)
			m.States++
		}
	}
	changes := []change{}
	for _, t := range o.transitions {
		if shown[t.from] && shown[t.to] {
			m.Sources = append(m.Sources, numbers[t.from])
			m.Symbols = append(m.Symbols, uint32(t.edge.Symbol))
			m.Targets = append(m.Targets, numbers[t.to])
			m.Outputs = append(m.Outputs, t.edge.Output)
			changes = append(changes, t.change)
		}
	}
	d.Legend = []Line{
		{Removed.Sign() + "only in the first model (dashed)", Removed},
		{Added.Sign() + "only in the second model (thick)", Added},
		{Changed.Sign() + "different in the two (dotted)", Changed},
	}
	d.explain("States have their numbers in the first model, and new ones in the second.")
	if len(d.States) < len(states) {
		d.explain(fmt.Sprintf("Hidden: %d of %d states, which are the same in both and not on the way to a difference.", len(states)-len(d.States), len(states)))
	}
	l := newLabeller(m, changes)
	d.Edges = l.join(func(int) bool { return true })
	d.label(l)
	return d
}

func newOverlay(r *diff.Result) *overlay {
	o := &overlay{Result: r, ofRight: make([]int, r.Right.States())}
	for i, pair := range r.States {
		if pair.Right != None {
			o.ofRight[pair.Right] = i
		}
	}
	type place struct {
		states diff.Pair
		symbol automaton.Symbol
	}
	notes := map[place]string{}
	for _, c := range r.Changes {
		notes[place{c.States, c.Symbol}] = note(c)
	}
	for i, pair := range r.States {
		for left, right := range r.Transitions(pair) {
			text, differs := notes[place{pair, max(left.Symbol, right.Symbol)}]
			if !differs {
				o.transitions = append(o.transitions, overlayTransition{from: i, to: int(left.To), edge: left})
				continue
			}
			if left.To != None {
				o.transitions = append(o.transitions, overlayTransition{i, int(left.To), left, change{Removed, text}})
			}
			if right.To != None {
				o.transitions = append(o.transitions, overlayTransition{i, o.ofRight[right.To], right, change{Added, text}})
			}
		}
	}
	return o
}

func note(c diff.Change) string {
	if c.FewExamples {
		return "(few examples)"
	}
	return ""
}

func (o *overlay) states() []State {
	states := make([]State, len(o.States))
	for i, pair := range o.States {
		switch {
		case pair.Left == None:
			states[i] = overlayState(o.Right, pair.Right, fmt.Sprint("new ", pair.Right), Added)
		case pair.Right == None:
			states[i] = overlayState(o.Left, pair.Left, strconv.Itoa(i), Removed)
		case o.Left.Labels[pair.Left] != o.Right.Labels[pair.Right]:
			states[i] = overlayState(o.Right, pair.Right, strconv.Itoa(i), Changed)
			states[i].Title += " (was " + labelName(o.Left, pair.Left) + ")"
		default:
			states[i] = overlayState(o.Left, pair.Left, strconv.Itoa(i), Same)
		}
	}
	if start := &states[o.ofRight[0]]; o.ofRight[0] != 0 {
		start.Title += " (new start)"
		start.Mark = max(start.Mark, Added)
	}
	return states
}

func overlayState(a *automaton.Automaton, q automaton.State, name string, mark Mark) State {
	s := State{Name: name, Title: mark.Sign() + name, Mark: mark, Accepting: a.Kind == automaton.Acceptor && a.Labels[q] == automaton.Accept}
	if a.Kind == automaton.Moore && a.Labels[q] != None {
		s.Title += " / " + labelName(a, q)
	}
	return s
}

func labelName(a *automaton.Automaton, q automaton.State) string {
	switch label := a.Labels[q]; {
	case a.Kind == automaton.Acceptor:
		return [...]string{automaton.Reject: "rejecting", automaton.Accept: "accepting"}[label]
	case label == None:
		return "unknown"
	default:
		return Quote(a.Outputs[label])
	}
}

// shown says which states are drawn: of large machines, only those at a
// difference and those on a shortest way to one.
func (o *overlay) shown(states []State) []bool {
	if len(states) <= maxCompared {
		return slices.Repeat([]bool{true}, len(states))
	}
	successors := make([][]int, len(states))
	for _, t := range o.transitions {
		successors[t.from] = append(successors[t.from], t.to)
	}
	parents := slices.Repeat([]int{None}, len(states))
	queue := []int{0, o.ofRight[0]}
	for _, start := range queue {
		parents[start] = start
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range successors[queue[0]] {
			if parents[next] == None {
				parents[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	shown := make([]bool, len(states))
	show := func(i int) {
		for ; !shown[i]; i = parents[i] {
			shown[i] = true
		}
	}
	for i, s := range states {
		if i == 0 || s.Mark != Same {
			show(i)
		}
	}
	for _, t := range o.transitions {
		if t.Mark != Same {
			show(t.from)
			show(t.to)
		}
	}
	return shown
}
