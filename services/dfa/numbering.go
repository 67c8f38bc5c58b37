package dfa

import "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"

// numbering gives outputs their labels in the order in which they come. The zero value is empty.
type numbering struct {
	names  []string // by label
	labels map[string]automaton.Label
}

func (n *numbering) label(name string) automaton.Label {
	label, known := n.labels[name]
	if !known {
		if n.labels == nil {
			n.labels = map[string]automaton.Label{}
		}
		label = automaton.Label(len(n.names))
		n.labels[name] = label
		n.names = append(n.names, name)
	}
	return label
}
