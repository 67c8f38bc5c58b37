// Package draw decides what a drawing of a machine shows: which states, which
// edges, and what their labels say. Package dot writes that for Graphviz, and
// package svg lays it out itself.
package draw

import (
	"math"
	"slices"
	"strconv"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// None stands for no state, and for an unknown output.
const None = -1

// Diagram is what a drawing shows. Names in it are quoted where they would be
// unclear otherwise.
type Diagram struct {
	States []State // the first is initial
	Edges  []Edge
	Sink   int    // the rejecting state that is left out, or None
	Legend []Line // printed below
}

// State is a state with its number in the model.
type State struct {
	Number    int
	Name      string // by which other texts refer to it
	Title     string
	Accepting bool
	Mark      Mark
	Lines     []Line // transitions that are listed inside it, in place of edges
}

// Edge joins transitions between two states, which are given by their numbers.
type Edge struct {
	From, To    int
	Transitions []int // indexes into the model's lists, in the label's order
	Label       []Line
	Count       uint64 // how often the sample takes them
	Mark        Mark
}

// Line is a line of text.
type Line struct {
	Text string
	Mark Mark
}

// Mark says how a part of a diagram differs between two models.
type Mark int

// The marks.
const (
	Same Mark = iota
	Removed
	Added
	Changed
)

// MostCount returns the highest count of an edge, which is 0 without counts.
func (d *Diagram) MostCount() (most uint64) {
	for _, e := range d.Edges {
		most = max(most, e.Count)
	}
	return most
}

// Width returns the width of an edge's line, which grows with the root of its count.
func (e Edge) Width(most uint64) float64 {
	const thinnest, thickest = 0.6, 6.0
	return thinnest + (thickest-thinnest)*math.Sqrt(float64(e.Count)/float64(most))
}

// Joined returns the diagram of a valid model with parallel edges joined and
// the sink hidden. Nothing is lost: package dot reads its labels back.
func Joined(m *dfav1.Model) Diagram {
	d := Diagram{Sink: findSink(m)}
	d.States = states(m, d.Sink)
	l := newLabeller(m, nil)
	d.Edges = l.join(func(t int) bool { return int(m.Targets[t]) != d.Sink })
	for i := range d.Edges {
		e := &d.Edges[i]
		groups := l.groups(e.Transitions)
		e.Transitions = nil
		for _, g := range groups {
			e.Label = append(e.Label, g.lines(edgeWidth, false)...)
			for _, term := range g.terms {
				e.Transitions = append(e.Transitions, term.transitions...)
			}
		}
	}
	return d
}

func states(m *dfav1.Model, sink int) []State {
	all := make([]State, m.States)
	for q := range all {
		all[q] = State{Number: q, Name: strconv.Itoa(q), Title: strconv.Itoa(q)}
		if m.Machine == dfav1.Machine_MACHINE_MOORE && m.Outputs[q] != None {
			all[q].Title += " / " + Quote(m.OutputAlphabet[m.Outputs[q]])
		}
	}
	for _, q := range m.Accepting {
		all[q].Accepting = true
	}
	return slices.DeleteFunc(all, func(s State) bool { return s.Number == sink })
}

// join puts the shown transitions on edges without labels. In a comparison,
// those that differ get an edge of their own, but a state has only one loop.
func (l *labeller) join(shown func(t int) bool) (edges []Edge) {
	type key struct {
		from, to uint32
		differs  bool
	}
	index := map[key]int{}
	for t, from := range l.model.Sources {
		if !shown(t) {
			continue
		}
		to, mark := l.model.Targets[t], l.change(t).Mark
		k := key{from, to, mark != Same && from != to}
		i, known := index[k]
		if !known {
			i = len(edges)
			index[k] = i
			edges = append(edges, Edge{From: int(from), To: int(to), Mark: mark})
		}
		e := &edges[i]
		e.Transitions = append(e.Transitions, t)
		e.Count += l.count(t)
		if e.Mark != mark {
			e.Mark = Changed
		}
	}
	return edges
}

// findSink returns a state of a complete deterministic acceptor that rejects
// every word and is not initial. Missing transitions can then stand for it.
func findSink(m *dfav1.Model) int {
	if !m.Machine.IsAcceptor() || len(m.TransitionCounts) > 0 || len(m.Sources) != int(m.States)*len(m.Alphabet) {
		return None
	}
	live := make([]bool, m.States)
	live[0] = true
	for _, q := range m.Accepting {
		live[q] = true
	}
	taken := make([]bool, len(m.Sources))
	for t, from := range m.Sources {
		cell := int(from)*len(m.Alphabet) + int(m.Symbols[t])
		if taken[cell] {
			return None
		}
		taken[cell] = true
		live[from] = live[from] || m.Targets[t] != from
	}
	return slices.Index(live, false)
}
