package merge

// On a characteristic sample, RPNI never has to guess. Each blue node is its red
// parent's own child in the prefix tree, and for each red node that rejects it there
// is a suffix that gives the two different labels. That can be tested afterwards, or
// on the way, and the test stops at the first decision that lacks such witnesses.

import (
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// MayBeCharacteristic reports whether a prefix tree with Options.Weights bears out the
// decisions that RPNI has made so far. If not, the sample is characteristic for no target.
// If the meter stops the test, that is not known, and it reports true.
func (h *Hypothesis) MayBeCharacteristic(m *work.Meter, decisions []Decision) bool {
	_, ok := h.witnessed(m, decisions, h.sample.Kind() == automaton.Acceptor)
	return ok || m.Done()
}

// Determines reports whether a prefix tree with Options.Weights shows every transition
// of RPNI's finished automaton, and leaves each a single target. Then no other
// automaton with as few states agrees with the sample.
func (h *Hypothesis) Determines(m *work.Meter, decisions []Decision) bool {
	reds, ok := h.witnessed(m, decisions, true)
	if !ok {
		return false
	}
	for _, d := range decisions {
		if h.pay(m) != nil || d.Into != automaton.None && !h.separatedFromAll(d.Blue.Node, reds[d.Into+1:]) {
			return false
		}
	}
	return true
}

// witnessed tests decisions, and returns the red nodes. With complete, every
// one-symbol extension of a red node's word must have a label.
func (h *Hypothesis) witnessed(m *work.Meter, decisions []Decision, complete bool) (reds []Node, ok bool) {
	reds = []Node{Root}
	if complete && !h.labelsChildren(Root) {
		return nil, false
	}
	for _, d := range decisions {
		blue := d.Blue.Node
		switch {
		case h.pay(m) != nil:
			return nil, false
		case h.Weight(blue) == 0 && d.Into == 0: // the end of a trace whose last outputs are unknown
		case h.Child(reds[d.Blue.Parent], d.Blue.Symbol).Node != blue:
			return nil, false
		case d.Into != automaton.None:
			if !h.separatedFromAll(blue, reds[:d.Into]) {
				return nil, false
			}
		case !h.separatedFromAll(blue, reds), complete && !h.labelsChildren(blue):
			return nil, false
		default:
			reds = append(reds, blue)
		}
	}
	return reds, true
}

func (h *Hypothesis) labelsChildren(n Node) bool {
	labelled := 0
	for child := range h.Children(n) {
		if h.Label(child.Node) != automaton.None {
			labelled++
		}
	}
	return labelled == int(h.symbols)
}

func (h *Hypothesis) separatedFromAll(n Node, others []Node) bool {
	for _, other := range others {
		if !h.Separated(other, n) {
			return false
		}
	}
	return true
}

// Separated reports whether some suffix leads from two nodes of a prefix tree to different
// labels. The empty suffix does not count in a Mealy sample, where it labels the way in.
func (h *Hypothesis) Separated(m, n Node) bool {
	return m != 0 && n != 0 && (!h.mealy && h.differ(m, n) || h.differBelow(m, n))
}

func (h *Hypothesis) differ(m, n Node) bool {
	x, y := h.Label(m), h.Label(n)
	return x != y && x != automaton.None && y != automaton.None
}

func (h *Hypothesis) differBelow(m, n Node) bool {
	h.work++
	for child := range h.Children(n) {
		other := h.Child(m, child.Symbol).Node
		if other != 0 && (h.differ(other, child.Node) || h.differBelow(other, child.Node)) {
			return true
		}
	}
	return false
}
