package sample

import (
	"slices"
	"unsafe"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// prefixes is a trie of traces that knows which example gave each output.
// Siblings form a digital search tree on the bits of their symbols, so a step
// costs the logarithm of the alphabet at most. Element 0 is the empty word.
type prefixes []prefix

type prefix struct {
	symbol   automaton.Symbol
	output   automaton.Label
	record   int32
	child    int32
	siblings [2]int32
}

func (p prefixes) bytes() int64 { return int64(cap(p)) * int64(unsafe.Sizeof(prefix{})) }

// link returns the place that holds, or would hold, a node's child on a symbol.
func (p prefixes) link(node int32, symbol automaton.Symbol) *int32 {
	link := &p[node].child
	for path := symbol; *link != 0 && p[*link].symbol != symbol; path >>= 1 {
		link = &p[*link].siblings[path&1]
	}
	return link
}

// add enters a word with its last outputs. If one of its prefixes is known to
// have another output, it changes nothing and returns that prefix and its length.
func (p *prefixes) add(word []automaton.Symbol, outputs []automaton.Label, record int32) (*prefix, int) {
	if len(*p) == 0 {
		*p = prefixes{{output: automaton.None}}
	}
	if known, length := p.clash(word, outputs); known != nil {
		return known, length
	}
	if len(*p)+len(word) > cap(*p) {
		*p = slices.Grow(*p, len(*p)+len(word)) // append would grow by a quarter, and copy five times as much
	}
	for node, length := int32(0), 0; ; length++ {
		if known := &(*p)[node]; known.output == automaton.None {
			known.output, known.record = outputAt(word, outputs, length), record
		}
		if length == len(word) {
			return nil, 0
		}
		link := p.link(node, word[length])
		if node = *link; node == 0 {
			node = int32(len(*p))
			*link = node
			*p = append(*p, prefix{symbol: word[length], output: automaton.None})
		}
	}
}

func (p prefixes) clash(word []automaton.Symbol, outputs []automaton.Label) (*prefix, int) {
	for node, length := int32(0), 0; ; length++ {
		known, output := &p[node], outputAt(word, outputs, length)
		if known.output != output && known.output != automaton.None && output != automaton.None {
			return known, length
		}
		if length == len(word) {
			return nil, 0
		}
		if node = *p.link(node, word[length]); node == 0 {
			return nil, 0
		}
	}
}

// outputAt returns what a word's last outputs say of its prefix of a length.
func outputAt(word []automaton.Symbol, outputs []automaton.Label, length int) automaton.Label {
	if i := len(outputs) - 1 - (len(word) - length); i >= 0 {
		return outputs[i]
	}
	return automaton.None
}
