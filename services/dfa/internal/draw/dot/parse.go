package dot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// Parse reads a machine. The initial state becomes state 0, and the others
// keep their order.
func Parse(data []byte) (*dfav1.Model, error) {
	g, err := parseGraph(data)
	if err != nil {
		return nil, err
	}
	initial, err := g.takeStartMarkers()
	if err != nil {
		return nil, err
	}
	b := newBuilder(g)
	if err := b.start(initial); err != nil {
		return nil, err
	}
	if err := b.addStates(); err != nil {
		return nil, err
	}
	if err := b.addTransitions(); err != nil {
		return nil, err
	}
	return b.finish(), nil
}

// takeStartMarkers removes the arrows into the initial states, with the unseen
// nodes that they come from, and returns those states.
func (g *graph) takeStartMarkers() (initial []*node, err error) {
	entered := map[*node]bool{}
	for _, e := range g.edges {
		entered[e.to] = true
	}
	isMarker := func(n *node) bool {
		unseen := slices.Contains([]string{"none", "point", "plain", "plaintext"}, n.get("shape")) || strings.Contains(n.get("style"), "invis")
		return !entered[n] && (unseen || strings.HasPrefix(n.name, "__start"))
	}
	for _, e := range g.edges {
		if isMarker(e.from) {
			initial = append(initial, e.to)
		}
	}
	if len(initial) == 0 {
		return nil, errors.New(`no state is marked as initial: add an edge such as "__start0 -> s0"`)
	}
	g.edges = slices.DeleteFunc(g.edges, func(e edge) bool { return isMarker(e.from) })
	g.nodes = slices.DeleteFunc(g.nodes, isMarker)
	return slices.Compact(initial), nil
}

// start moves the initial state to the front. Where an acceptor has several,
// as LearnLib's NFAs may, a new one does what any of them does.
func (b *builder) start(initial []*node) error {
	first := initial[0]
	if len(initial) > 1 {
		if b.own || !isAcceptor(b.model.Machine) {
			return fmt.Errorf("both %q and %q are marked as initial", initial[0].name, initial[1].name)
		}
		first = &node{attributes: attributes{}}
		isInitial := map[*node]bool{}
		for _, n := range initial {
			isInitial[n] = true
			if n.accepts() {
				first.attributes = n.attributes
			}
		}
		for _, e := range b.edges {
			if isInitial[e.from] {
				b.edges = append(b.edges, edge{first, e.to, e.attributes})
			}
		}
	}
	b.nodes = slices.Insert(slices.DeleteFunc(b.nodes, func(n *node) bool { return n == first }), 0, first)
	return nil
}

type transition struct {
	from, symbol, to uint32
	output           int32
	count            uint64
}

type builder struct {
	*graph
	model            *dfav1.Model
	own              bool // the file is one that Write made
	sink             int
	symbols, outputs map[string]uint32
	transitions      []transition
}

func newBuilder(g *graph) *builder {
	b := &builder{graph: g, model: &dfav1.Model{Version: 1}, sink: none, symbols: map[string]uint32{}, outputs: map[string]uint32{}}
	b.model.Machine = dfav1.Machine(dfav1.Machine_value["MACHINE_"+strings.ToUpper(g.attributes.get("machine"))])
	b.own = b.model.Machine != dfav1.Machine_MACHINE_UNSPECIFIED
	if !b.own {
		b.model.Machine = g.guessMachine()
		return b
	}
	for _, s := range parseLabel(g.attributes.get("alphabet")) {
		b.symbol(s.symbol)
	}
	for _, s := range parseLabel(g.attributes.get("outputs")) {
		b.output(s.symbol)
	}
	if sink, err := strconv.Atoi(g.attributes.get("sink")); err == nil && sink > 0 && isAcceptor(b.model.Machine) {
		b.sink = min(sink, len(g.nodes))
	}
	return b
}

func (n *node) accepts() bool { return n.get("shape") == "doublecircle" || n.get("peripheries") == "2" }

func (g *graph) guessMachine() dfav1.Machine {
	hasOutput := func(n *node) bool { _, ok := n.mooreOutput(); return ok }
	switch {
	case slices.ContainsFunc(g.nodes, (*node).accepts):
		return dfav1.Machine_MACHINE_ACCEPTOR
	case slices.ContainsFunc(g.nodes, hasOutput):
		return dfav1.Machine_MACHINE_MOORE
	case slices.ContainsFunc(g.edges, func(e edge) bool { return e.mealySteps(false) != nil }):
		return dfav1.Machine_MACHINE_MEALY
	}
	return dfav1.Machine_MACHINE_ACCEPTOR
}

func intern(numbers map[string]uint32, names *[]string, name string) uint32 {
	number, known := numbers[name]
	if !known {
		number = uint32(len(*names))
		numbers[name], *names = number, append(*names, name)
	}
	return number
}

func (b *builder) symbol(name string) uint32 { return intern(b.symbols, &b.model.Alphabet, name) }

func (b *builder) output(name string) int32 {
	return int32(intern(b.outputs, &b.model.OutputAlphabet, name))
}

func (b *builder) addStates() error {
	m := b.model
	if b.sink != none {
		b.nodes = slices.Insert(b.nodes, b.sink, &node{})
	}
	m.States = uint32(len(b.nodes))
	counted := slices.ContainsFunc(b.nodes, func(n *node) bool { return b.own && n.get("stops") != "" })
	for q, n := range b.nodes {
		n.state = q
		if n.accepts() && isAcceptor(m.Machine) {
			m.Accepting = append(m.Accepting, uint32(q))
		}
		if m.Machine == dfav1.Machine_MACHINE_MOORE {
			m.Outputs = append(m.Outputs, b.stateOutput(n))
		}
		if counted {
			stops, err := strconv.ParseUint(n.get("stops"), 10, 64)
			if err != nil {
				return fmt.Errorf("the state %q has no count in its attribute stops", n.name)
			}
			m.StopCounts = append(m.StopCounts, stops)
		}
	}
	return nil
}

func (b *builder) stateOutput(n *node) int32 {
	output, ok := n.mooreOutput()
	if !ok {
		return none
	}
	if b.own {
		output, _ = cutName(output)
	}
	return b.output(output)
}

func (b *builder) addTransitions() error {
	lists := !b.own && b.hasLists()
	for _, e := range b.edges {
		steps, err := b.stepsOf(e, lists)
		if err != nil {
			return err
		}
		counts := strings.Fields(e.get("counts"))
		for i, s := range steps {
			t := transition{from: uint32(e.from.state), symbol: b.symbol(s.symbol), to: uint32(e.to.state), output: none}
			if s.hasOutput && b.model.Machine == dfav1.Machine_MACHINE_MEALY {
				t.output = b.output(s.output)
			}
			if len(b.model.StopCounts) > 0 {
				if len(counts) == len(steps) {
					t.count, err = strconv.ParseUint(counts[i], 10, 64)
				}
				if len(counts) != len(steps) || err != nil {
					return fmt.Errorf("%v needs a number for each symbol in its attribute counts", e)
				}
			}
			b.transitions = append(b.transitions, t)
		}
	}
	return b.addSink()
}

// stepsOf reads an edge's label, which in another tool's file is a list only if lists is set.
func (b *builder) stepsOf(e edge, lists bool) (steps []step, err error) {
	label := e.get("label")
	switch {
	case label == "":
		return nil, fmt.Errorf("%v has no label", e)
	case b.own:
		return parseLabel(label), nil
	case b.model.Machine != dfav1.Machine_MACHINE_MEALY:
		return e.symbols(lists), nil
	}
	steps = e.mealySteps(lists)
	if steps == nil {
		return nil, fmt.Errorf("%v has the label %q, where other edges have input/output", e, label)
	}
	return steps, nil
}

// addSink leads every missing transition to the hidden sink.
func (b *builder) addSink() error {
	const maxTransitions = 1 << 24 // a small file must not ask for a huge table
	if b.sink == none {
		return nil
	}
	symbols := len(b.model.Alphabet)
	if len(b.nodes)*symbols > maxTransitions {
		return fmt.Errorf("its sink needs more than %d transitions: remove the attribute sink", maxTransitions)
	}
	taken := make([]bool, len(b.nodes)*symbols)
	for _, t := range b.transitions {
		taken[int(t.from)*symbols+int(t.symbol)] = true
	}
	for cell := range taken {
		if !taken[cell] {
			b.transitions = append(b.transitions, transition{from: uint32(cell / symbols), symbol: uint32(cell % symbols), to: uint32(b.sink)})
		}
	}
	return nil
}

func (b *builder) finish() *dfav1.Model {
	m := b.model
	slices.SortStableFunc(b.transitions, func(s, t transition) int {
		return cmp.Or(cmp.Compare(s.from, t.from), cmp.Compare(s.symbol, t.symbol), cmp.Compare(s.to, t.to))
	})
	for _, t := range slices.Compact(b.transitions) {
		m.Sources, m.Symbols, m.Targets = append(m.Sources, t.from), append(m.Symbols, t.symbol), append(m.Targets, t.to)
		if m.Machine == dfav1.Machine_MACHINE_MEALY {
			m.Outputs = append(m.Outputs, t.output)
		}
		if len(m.StopCounts) > 0 {
			m.TransitionCounts = append(m.TransitionCounts, t.count)
		}
	}
	return m
}
