package dot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// maxTransitions keeps a small file from asking for a huge table.
const maxTransitions = 1 << 24

// Options settle what a file leaves open.
type Options struct {
	Initial string        // the initial state's name, if the file marks none
	Machine dfav1.Machine // if the file does not state it
}

// Parse reads a machine. The initial state becomes state 0, and the others
// keep their order.
func Parse(ctx context.Context, data []byte, options Options) (*dfav1.Model, error) {
	g, err := parseGraph(ctx, data)
	if err != nil {
		return nil, err
	}
	arrows := g.takeStartArrows()
	initial, err := g.initialStates(arrows, options.Initial)
	if err != nil {
		return nil, err
	}
	b := newBuilder(g)
	if b.form == foreignForm {
		b.model.Machine, b.dialect, err = g.chooseDialect(options.Machine, arrows)
		if err != nil {
			return nil, err
		}
	}
	if err := b.start(initial); err != nil {
		return nil, err
	}
	if err := b.addStates(); err != nil {
		return nil, err
	}
	if err := b.addTransitions(ctx); err != nil {
		return nil, err
	}
	return b.finish(), nil
}

// form says who wrote a file, and so how its labels are read.
type form int

const (
	foreignForm  form = iota // another program, or a person
	joinedForm               // WriteJoined, or the first release in either of its forms
	exchangeForm             // WriteExchange
)

type transition struct {
	from, symbol, to uint32
	output           int32
	count            uint64
}

type builder struct {
	*graph
	model            *dfav1.Model
	form             form
	dialect          dialect // of a foreign file
	sink             int
	symbols, outputs map[string]uint32
	transitions      []transition
	growth           budget.Growth
}

func newBuilder(g *graph) *builder {
	b := &builder{graph: g, model: &dfav1.Model{Version: 1}, sink: none, symbols: map[string]uint32{}, outputs: map[string]uint32{}}
	b.model.Machine = dfav1.Machine(dfav1.Machine_value["MACHINE_"+strings.ToUpper(g.attributes.get("machine"))])
	switch {
	case b.model.Machine == dfav1.Machine_MACHINE_UNSPECIFIED:
		return b
	case g.attributes.get("form") == "exchange":
		b.form = exchangeForm
	default:
		b.form = joinedForm
	}
	for _, s := range parseList(g.attributes.get("alphabet")) {
		b.symbol(s.symbol)
	}
	for _, s := range parseList(g.attributes.get("outputs")) {
		b.output(s.symbol)
	}
	if sink, err := strconv.Atoi(g.attributes.get("sink")); err == nil && sink > 0 && b.model.Machine.IsAcceptor() {
		b.sink = min(sink, len(g.nodes))
	}
	return b
}

func intern(numbers map[string]uint32, names *[]string, name string) uint32 {
	number, known := numbers[name]
	if !known {
		number = uint32(len(*names))
		numbers[name] = number
		*names = append(*names, name)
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
	counted := slices.ContainsFunc(b.nodes, func(n *node) bool { return b.form != foreignForm && n.get("stops") != "" })
	for q, n := range b.nodes {
		n.state = q
		if n.accepts() && m.Machine.IsAcceptor() {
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
	var output string
	var ok bool
	switch b.form {
	case foreignForm:
		output, ok = b.dialect.mooreOutput(n)
	case joinedForm:
		_, output, ok = strings.Cut(n.get("label"), "|")
		output, _ = cutName(output)
	case exchangeForm:
		_, output, ok = strings.Cut(n.verbatim("label"), "|")
		output = trimOutput(output)
		ok = ok && n.get("unknown") == ""
	}
	if !ok {
		return none
	}
	return b.output(output)
}

func (b *builder) addTransitions(ctx context.Context) error {
	var others []transition
	for _, e := range b.edges {
		steps, err := b.stepsOf(e)
		if err != nil {
			return err
		}
		counts, err := b.countsOf(e, len(steps))
		if err != nil {
			return err
		}
		for i, s := range steps {
			t := transition{from: uint32(e.from.state), to: uint32(e.to.state), output: none, count: counts[i]}
			if s.hasOutput && b.model.Machine == dfav1.Machine_MACHINE_MEALY {
				t.output = b.output(s.output)
			}
			if b.isOther(s) {
				others = append(others, t)
				continue
			}
			t.symbol = b.symbol(s.symbol)
			b.transitions = append(b.transitions, t)
		}
		if err := b.grow(ctx, len(b.transitions)); err != nil {
			return err
		}
	}
	if b.sink != none {
		for q := range b.model.States {
			others = append(others, transition{from: q, to: uint32(b.sink)})
		}
	}
	if len(others) == 0 {
		return nil
	}
	if err := b.grow(ctx, len(b.transitions)+len(others)*len(b.model.Alphabet)); err != nil {
		return err
	}
	b.addOthers(others)
	return nil
}

// grow makes sure of room for so many transitions.
func (b *builder) grow(ctx context.Context, transitions int) error {
	const bytesPerTransition = 80
	if transitions > maxTransitions {
		return fault.Limitf("the graph stands for more than %d transitions", maxTransitions)
	}
	return b.growth.To(ctx, bytesPerTransition*int64(transitions))
}

func (b *builder) stepsOf(e edge) ([]step, error) {
	label := e.get("label")
	switch {
	case label == "":
		return nil, fmt.Errorf("%v has no label", e)
	case b.form == joinedForm:
		return parseLabel(label, b.cutClassOrName), nil
	case b.form == exchangeForm:
		return []step{b.exchangeStep(e)}, nil
	}
	steps := b.dialect.steps(e)
	if steps == nil && b.dialect.mealy {
		return nil, fmt.Errorf("%v has the label %q, where a Mealy machine has input/output (see --machine)", e, label)
	}
	if steps == nil {
		return nil, fmt.Errorf("%v has a blank label", e)
	}
	return steps, nil
}

// countsOf returns the counts of an edge's steps, which are 0 if the file has none.
func (b *builder) countsOf(e edge, steps int) (counts []uint64, err error) {
	counts = make([]uint64, steps)
	if len(b.model.StopCounts) == 0 {
		return counts, nil
	}
	fields := strings.Fields(e.get("counts"))
	for i := 0; i < steps && len(fields) == steps && err == nil; i++ {
		counts[i], err = strconv.ParseUint(fields[i], 10, 64)
	}
	if len(fields) != steps || err != nil {
		return nil, fmt.Errorf("%v needs a number for each symbol in its attribute counts", e)
	}
	return counts, nil
}

func (b *builder) finish() *dfav1.Model {
	m := b.model
	slices.SortStableFunc(b.transitions, func(s, t transition) int {
		return cmp.Or(cmp.Compare(s.from, t.from), cmp.Compare(s.symbol, t.symbol), cmp.Compare(s.to, t.to))
	})
	for _, t := range slices.Compact(b.transitions) {
		m.Sources = append(m.Sources, t.from)
		m.Symbols = append(m.Symbols, t.symbol)
		m.Targets = append(m.Targets, t.to)
		if m.Machine == dfav1.Machine_MACHINE_MEALY {
			m.Outputs = append(m.Outputs, t.output)
		}
		if len(m.StopCounts) > 0 {
			m.TransitionCounts = append(m.TransitionCounts, t.count)
		}
	}
	return m
}
