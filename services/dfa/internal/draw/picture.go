package draw

// A picture is for the eye alone, so it may do more than a joined diagram. It
// shows counts, hides rare paths, and gives a short name to a set of inputs that
// recurs. In a protocol nearly every state can fall into the same few error
// states. Those edges would cover all others, so they are listed inside their
// sources instead, with the loops, as in a UML statechart.

import (
	"fmt"
	"slices"
	"strings"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

const (
	// insideWidth is where a line inside a state is broken, in characters.
	insideWidth = 36
	// legendWidth is the same for the legend.
	legendWidth = 110
	// An error state has edges from at least minErrorSources states, and from one state in errorShare.
	minErrorSources = 6
	errorShare      = 4
	// A set of inputs gets a short name if it has at least minSetSize, and is shown minSetUses times.
	minSetSize = 3
	minSetUses = 3
)

// Picture returns the diagram of a valid model. It hides the transitions that
// the sample takes fewer than minCount times, and the states that only they reach.
func Picture(m *dfav1.Model, minCount uint64) Diagram {
	d := Diagram{Sink: findSink(m)}
	d.States = states(m, d.Sink)
	l := newLabeller(m, nil)
	d.Edges = l.join(func(t int) bool { return int(m.Targets[t]) != d.Sink && l.count(t) >= minCount })
	if len(m.StopCounts) > 0 {
		d.showCounts(l, minCount)
	} else {
		d.label(l)
	}
	return d
}

// label labels the edges of a model without counts, or lists them inside their sources.
func (d *Diagram) label(l *labeller) {
	groups := make([][]group, len(d.Edges))
	for i, e := range d.Edges {
		groups[i] = l.groups(e.Transitions)
	}
	d.nameSets(groups)
	inside := make([]bool, len(d.Edges))
	if l.model.Machine == dfav1.Machine_MACHINE_MEALY {
		inside = d.chooseInside()
	}
	var drawn []Edge
	for i, e := range d.Edges {
		if inside[i] {
			d.list(e, groups[i], false)
			continue
		}
		for _, g := range groups[i] {
			e.Label = append(e.Label, g.lines(edgeWidth, true)...)
		}
		drawn = append(drawn, e)
	}
	for i, e := range d.Edges {
		if inside[i] {
			d.list(e, groups[i], true)
		}
	}
	d.Edges = drawn
}

// showCounts labels each symbol and each accepting state with its count.
func (d *Diagram) showCounts(l *labeller, minCount uint64) {
	m := l.model
	if minCount > 0 {
		depths := d.Depths(false)
		d.States = slices.DeleteFunc(d.States, func(s State) bool { return depths[s.Number] == None })
		d.Edges = slices.DeleteFunc(d.Edges, func(e Edge) bool { return depths[e.From] == None })
	}
	shown := 0
	for i := range d.Edges {
		e := &d.Edges[i]
		shown += len(e.Transitions)
		for _, symbols := range l.terms(e.Transitions, false) {
			var count uint64
			for _, t := range symbols.transitions {
				count += l.count(t)
			}
			symbols.text += fmt.Sprintf(" (%d)", count)
			e.Label = append(e.Label, group{terms: []term{symbols}}.lines(edgeWidth, true)...)
		}
	}
	for i, s := range d.States {
		if stops := m.StopCounts[s.Number]; stops > 0 {
			d.States[i].Title += fmt.Sprintf(" (%d)", stops)
		}
	}
	d.explain("In brackets: how often the sample takes a transition, or ends in a state.")
	if shown < len(m.Sources) {
		d.explain(fmt.Sprintf("Paths taken fewer than %d times are hidden: %d of %d transitions, and %d of %d states.",
			minCount, len(m.Sources)-shown, len(m.Sources), int(m.States)-len(d.States), m.States))
	}
}

// explain adds a sentence to the legend.
func (d *Diagram) explain(text string) {
	for _, line := range wrap(strings.Split(text, " "), legendWidth) {
		d.Legend = append(d.Legend, Line{Text: line})
	}
}

// nameSets replaces each set of inputs that recurs by a name such as
// "DEBUG +2", which the legend explains.
func (d *Diagram) nameSets(groups [][]group) {
	spell := func(g group) string {
		texts := make([]string, len(g.terms))
		for i, term := range g.terms {
			texts[i] = term.text
		}
		return strings.Join(texts, ", ")
	}
	uses := map[string]int{}
	for _, g := range slices.Concat(groups...) {
		uses[spell(g)]++
	}
	meanings := map[string]string{}
	for _, edge := range groups {
		for i, g := range edge {
			set := spell(g)
			if len(g.terms) < minSetSize || len(set) <= edgeWidth || uses[set] < minSetUses {
				continue
			}
			name := fmt.Sprintf("{%s +%d}", g.terms[0].text, len(g.terms)-1)
			if meanings[name] == "" {
				meanings[name] = set
				d.explain(name + " = " + set)
			}
			if meanings[name] == set {
				edge[i].terms = []term{{text: name}}
			}
		}
	}
}

// chooseInside says for each edge whether it is listed inside its source. If
// there are error states, that goes for the loops, and for the edges into an
// error state but the one that first reaches it.
func (d *Diagram) chooseInside() []bool {
	sources := make([]int, len(d.States))
	for _, e := range d.Edges {
		if e.From != e.To {
			sources[e.To]++
		}
	}
	isError := func(sources int) bool { return sources >= max(minErrorSources, len(d.States)/errorShare) }
	inside := make([]bool, len(d.Edges))
	if !slices.ContainsFunc(sources, isError) {
		return inside
	}
	d.explain("A line inside a state is a transition that stays there, or that leads to the state after →.")
	depths := d.Depths(true)
	reached := make([]bool, len(d.States))
	for i, e := range d.Edges {
		first := !reached[e.To] && depths[e.To] == depths[e.From]+1
		reached[e.To] = reached[e.To] || first
		inside[i] = e.From == e.To || isError(sources[e.To]) && !first
	}
	return inside
}

// list writes an edge inside its source: the group of the other inputs, or the rest.
func (d *Diagram) list(e Edge, groups []group, other bool) {
	s := &d.States[e.From]
	for _, g := range groups {
		if other != (g.terms[0].text == Other) {
			continue
		}
		lines := g.lines(insideWidth, true)
		for i := range lines[1:] {
			lines[1+i].Text = "  " + lines[1+i].Text
		}
		if e.To != e.From {
			lines[len(lines)-1].Text += " → " + d.States[e.To].Name
		}
		s.Lines = append(s.Lines, lines...)
	}
}

// Depths returns the depth of each state, by number, in a tree that grows from
// the initial state by the most frequent edge, or else breadth first. Other
// states have the depth None, or with everywhere set start trees of their own.
func (d *Diagram) Depths(everywhere bool) []int {
	depths := slices.Repeat([]int{None}, d.States[len(d.States)-1].Number+1)
	out := make([][]Edge, len(depths))
	for _, e := range d.Edges {
		out[e.From] = append(out[e.From], e)
	}
	var frontier []Edge // most frequent first, and then oldest first
	reach := func(q, depth int) {
		depths[q] = depth
		for _, e := range out[q] {
			at := len(frontier)
			for at > 0 && frontier[at-1].Count < e.Count {
				at--
			}
			frontier = slices.Insert(frontier, at, e)
		}
	}
	for i, s := range d.States {
		if depths[s.Number] != None || i > 0 && !everywhere {
			continue
		}
		reach(s.Number, 0)
		for len(frontier) > 0 {
			e := frontier[0]
			frontier = frontier[1:]
			if depths[e.To] == None {
				reach(e.To, depths[e.From]+1)
			}
		}
	}
	return depths
}
