package dot

// The kind of machine in another program's file, and the outputs of its states.

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// guessMachine fails if nothing tells, or if states and edges tell of different kinds.
func (g *graph) guessMachine(byAALpy bool) (dfav1.Machine, error) {
	accepts := slices.ContainsFunc(g.nodes, (*node).accepts)
	labelled := slices.ContainsFunc(g.nodes, func(n *node) bool { return !n.isLabelledByName() })
	someMealy := slices.ContainsFunc(g.edges, looksMealy)
	allMealy := someMealy && !slices.ContainsFunc(g.edges, func(e edge) bool { return !looksMealy(e) || hasPath(e) })
	var unclear string
	switch {
	case (accepts || g.namesOutputs()) && allMealy && !byAALpy:
		unclear = "every edge looks like input/output, but the states look accepting or show outputs: say with --machine which kind it is"
	case accepts:
		return dfav1.Machine_MACHINE_ACCEPTOR, nil
	case g.namesOutputs():
		return dfav1.Machine_MACHINE_MOORE, nil
	case someMealy && labelled && !byAALpy && (!allMealy || g.repeatsLabel()):
		unclear = "the outputs could be on the states, or after a slash on the edges: say with --machine whether it is moore or mealy"
	case someMealy:
		return dfav1.Machine_MACHINE_MEALY, nil
	case labelled:
		return dfav1.Machine_MACHINE_MOORE, nil
	default:
		unclear = "no state is accepting (shape=doublecircle), and no label shows an output: " +
			"say with --machine whether it is an acceptor that accepts nothing, or a Moore machine whose states are labelled by their outputs"
	}
	return dfav1.Machine_MACHINE_UNSPECIFIED, errors.New(unclear)
}

func looksMealy(e edge) bool {
	return dialect{mealy: true}.steps(e) != nil || dialect{mealy: true, verbatim: true}.steps(e) != nil
}

// hasPath reports whether a label's first slash starts a word, as in "GET /a".
func hasPath(e edge) bool {
	before, after, _ := strings.Cut(e.get("label"), "/")
	return strings.HasSuffix(before, " ") && !strings.HasPrefix(after, " ")
}

// repeatsLabel reports whether two states have one label, which then is no name.
func (g *graph) repeatsLabel() bool {
	seen := map[string]bool{}
	for _, n := range g.nodes {
		if !n.isLabelledByName() && seen[n.get("label")] {
			return true
		}
		seen[n.get("label")] = true
	}
	return false
}

// namesOutputs reports whether states are labelled by a name and an output. An
// output such as "SYN|ACK" looks the same. So unless a state shows its own name,
// the names must differ, and no other state may have a label without one.
func (g *graph) namesOutputs() bool {
	names := map[string]bool{}
	consistent := true
	for _, n := range g.nodes {
		name, _, ok := n.cutOutput(unbrace(n.get("label")))
		switch {
		case !ok:
			consistent = consistent && n.isLabelledByName()
		case n.isCalled(name):
			return true
		default:
			consistent = consistent && (name == "" || !names[name]) && !g.isPastStates(name)
			names[name] = true
		}
	}
	return consistent && len(names) > 0
}

// isPastStates reports whether a text is a number too high for a state's, as in "200 / OK".
func (g *graph) isPastStates(text string) bool {
	number, err := strconv.Atoi(text)
	return err == nil && number > len(g.nodes)
}

// isLabelledByName reports whether a label says no more than the state's name.
func (n *node) isLabelledByName() bool {
	label := n.get("label")
	return label == "" || n.isCalled(label)
}

// isCalled reports whether a text is the state's name: s3 may be called s3, q3 or 3.
func (n *node) isCalled(text string) bool {
	number := func(name string) string { return strings.TrimLeftFunc(name, unicode.IsLetter) }
	return text == `\N` || text == n.name || number(text) != "" && number(text) == number(n.name)
}

// cutOutput reads AALpy's "name|output" and LearnLib's "name / output". After
// the state's own name, a bare slash or a line break will also do.
func (n *node) cutOutput(label string) (name, output string, ok bool) {
	name, output, ok = strings.Cut(label, "|")
	if strings.Contains(name, " / ") {
		name, output, ok = strings.Cut(label, " / ")
	}
	if end := strings.IndexAny(label, "/\n"); !ok && end >= 0 && n.isCalled(label[:end]) {
		return label[:end], label[end+1:], true
	}
	return strings.TrimSpace(name), output, ok
}

func (d dialect) mooreOutput(n *node) (output string, ok bool) {
	label := unbrace(d.label(n.attributes))
	_, output, ok = n.cutOutput(label)
	switch {
	case !d.bareOutputs && (ok || n.isLabelledByName()):
		return strings.TrimSpace(output), ok
	case label == "" || label == `\N`:
		return n.name, true
	}
	return strings.TrimSpace(label), true
}
