package sample

import (
	"unsafe"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// prefixes is a trie of Mealy traces that knows which example gave each output.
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

// add enters a trace. If one of its prefixes is known to have another output,
// it changes nothing and returns that prefix and its length.
func (p *prefixes) add(word []automaton.Symbol, outputs []automaton.Label, record int32) (*prefix, int) {
	if len(*p) == 0 {
		*p = prefixes{{}}
	}
	if known, length := p.clash(word, outputs); known != nil {
		return known, length
	}
	node := int32(0)
	for i, symbol := range word {
		link := p.link(node, symbol)
		if node = *link; node == 0 {
			node = int32(len(*p))
			*link = node
			*p = append(*p, prefix{symbol: symbol, output: automaton.None})
		}
		if known := &(*p)[node]; known.output == automaton.None {
			known.output, known.record = outputs[i], record
		}
	}
	return nil, 0
}

func (p prefixes) clash(word []automaton.Symbol, outputs []automaton.Label) (*prefix, int) {
	node := int32(0)
	for i, symbol := range word {
		if node = *p.link(node, symbol); node == 0 {
			break
		}
		known := &p[node]
		if known.output != outputs[i] && known.output != automaton.None && outputs[i] != automaton.None {
			return known, i + 1
		}
	}
	return nil, 0
}
