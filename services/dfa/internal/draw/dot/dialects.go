package dot

// AALpy and LearnLib write one transition on each edge, and a name as it is,
// commas and all. AALpy does not even escape a backslash. People join parallel
// edges, as "a, b" or "a/x, b/y", or with a line for each. Which of these a file
// does is decided once, from all its labels.

import (
	"slices"
	"strings"
	"unicode/utf8"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// dialect is a way to read the labels of another program's file.
type dialect struct {
	mealy       bool
	verbatim    bool // a backslash or an entity is part of a name
	commas      bool // commas join transitions
	spacedSlash bool // an input ends at " / ", and not at the first slash
	bareOutputs bool // every Moore state is labelled by its output alone
}

// chooseDialect also finds the kind of machine, unless that is given.
func (g *graph) chooseDialect(machine dfav1.Machine, arrows []edge) (dfav1.Machine, dialect, error) {
	byAALpy := len(arrows) == 1 && arrows[0].from.name == "__start0" && arrows[0].attributes["label"] == `""`
	if machine == dfav1.Machine_MACHINE_UNSPECIFIED {
		var err error
		machine, err = g.guessMachine(byAALpy)
		if err != nil {
			return machine, dialect{}, err
		}
	}
	lines := dialect{
		mealy:       machine == dfav1.Machine_MACHINE_MEALY,
		spacedSlash: !byAALpy && !slices.ContainsFunc(g.edges, func(e edge) bool { return !strings.Contains(e.get("label"), " / ") }),
		bareOutputs: !g.namesOutputs(),
	}
	verbatim, commas := lines, lines
	verbatim.verbatim = true
	commas.commas = true
	whole := g.read(verbatim)
	byLine := g.read(lines)
	byComma := g.read(commas)

	if byAALpy {
		if byComma.cuts && !byComma.failed && !byComma.forks && (byComma.characters || byComma.recurs) {
			return machine, commas, nil
		}
		if whole.failed && !byLine.failed {
			return machine, lines, nil
		}
		return machine, verbatim, nil
	}
	// The textbook NFA, with "0,1" on one edge and "1" on another, is the one
	// case where commas make a file non-deterministic.
	textbook := byComma.characters && byComma.recurs && !byLine.complete
	likelyList := byComma.characters || byComma.recurs || byComma.spaced
	switch {
	case likelyList && (!byComma.forks || byLine.forks || textbook):
		return machine, commas, nil
	case (byLine.failed && !whole.failed) || (byLine.forks && !whole.forks && !byLine.recurs):
		return machine, verbatim, nil
	}
	return machine, lines, nil
}

// reading describes the transitions that a dialect finds in a file.
type reading struct {
	failed     bool // some label gives none
	forks      bool // some state has two on one symbol
	complete   bool // every state has one on every symbol
	cuts       bool // some label gives several
	characters bool // every symbol is one character
	recurs     bool // a symbol from a label with several also has a label to itself
	spaced     bool // every label with several and a comma has a space after a comma
}

func (g *graph) read(d dialect) reading {
	type cell struct {
		from   *node
		symbol string
	}
	r := reading{characters: true, spaced: true}
	taken := map[cell]bool{}
	alone := map[string]bool{}
	listed := map[string]bool{}
	symbols := map[string]bool{}
	for _, e := range g.edges {
		steps := d.steps(e)
		r.failed = r.failed || steps == nil
		if len(steps) > 1 {
			label := e.get("label")
			r.cuts = true
			r.spaced = r.spaced && (!strings.Contains(label, ",") || strings.Contains(label, ", ") || strings.Contains(label, ",\n"))
		}
		for _, s := range steps {
			alone[s.symbol] = alone[s.symbol] || len(steps) == 1
			listed[s.symbol] = listed[s.symbol] || len(steps) > 1
			r.recurs = r.recurs || alone[s.symbol] && listed[s.symbol]
			r.characters = r.characters && utf8.RuneCountInString(s.symbol) == 1
			r.forks = r.forks || taken[cell{e.from, s.symbol}]
			taken[cell{e.from, s.symbol}] = true
			symbols[s.symbol] = true
		}
	}
	r.complete = len(taken) == len(g.nodes)*len(symbols)
	return r
}

func (d dialect) label(a attributes) string {
	if d.verbatim {
		return strings.ReplaceAll(a.verbatim("label"), `\"`, `"`)
	}
	return a.get("label")
}

// steps reads an edge's label. It returns nil if a Mealy machine's has no output.
func (d dialect) steps(e edge) (steps []step) {
	label := d.label(e.attributes)
	inputs, output, broken := strings.Cut(label, "\n")
	if d.mealy && broken && e.isHTML("label") && !strings.Contains(inputs, "/") { // "input | input<br />output"
		for input := range strings.SplitSeq(inputs, "|") {
			steps = append(steps, step{strings.TrimSpace(input), strings.TrimSpace(output), true})
		}
		return steps
	}
	for line := range strings.SplitSeq(label, "\n") {
		if broken {
			line = strings.TrimSuffix(strings.TrimSpace(line), ",")
		}
		switch {
		case line == "":
		case d.mealy:
			pairs := d.mealySteps(line)
			if pairs == nil {
				return nil
			}
			steps = append(steps, pairs...)
		default:
			for _, symbol := range cutList(line, d.commas) {
				steps = append(steps, step{symbol: symbol})
			}
		}
	}
	return steps
}

// mealySteps reads "a/x" and "a/x; b/y", and with commas also "a, b/x" and "a/x, b/y".
func (d dialect) mealySteps(line string) (steps []step) {
	slash := "/"
	if d.spacedSlash {
		slash = " / "
	}
	pairs := cutList(line, d.commas)
	if len(pairs) == 1 && !d.verbatim {
		pairs = strings.Split(line, ";")
	}
	if slices.ContainsFunc(pairs, func(pair string) bool { return strings.Count(pair, "/") != 1 }) {
		pairs = []string{line}
	}
	for _, pair := range pairs {
		inputs, output, ok := strings.Cut(pair, slash)
		if !ok {
			inputs, output, ok = strings.Cut(pair, "/")
		}
		if !ok || inputs == "" {
			return nil
		}
		for _, input := range cutList(strings.TrimSpace(inputs), d.commas) {
			steps = append(steps, step{input, strings.TrimSpace(output), true})
		}
	}
	return steps
}

// cutList cuts text at the commas outside brackets, if the file has lists and
// no part is empty.
func cutList(text string, lists bool) (parts []string) {
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		case r == ',' && depth <= 0 && lists:
			parts = append(parts, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	parts = append(parts, strings.TrimSpace(text[start:]))
	if len(parts) == 1 || slices.Contains(parts, "") {
		return []string{text}
	}
	return parts
}
