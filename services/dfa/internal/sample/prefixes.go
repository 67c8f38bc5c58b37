package sample

import (
	"unsafe"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const pagePrefixes = 1024

// prefixes is a trie of traces that knows which example gave each output.
// Siblings form a digital search tree on the bits of their symbols, so a step
// costs the logarithm of the alphabet at most. Node 0 is the empty word.
type prefixes struct {
	pages []*[pagePrefixes]prefix
	len   uint32
	path  []*prefix // scratch
}

type prefix struct {
	symbol   automaton.Symbol
	output   automaton.Label
	record   int32
	child    uint32
	siblings [2]uint32
}

func (p *prefixes) bytes() int64 {
	return int64(len(p.pages)) * pagePrefixes * int64(unsafe.Sizeof(prefix{}))
}

func (p *prefixes) at(node uint32) *prefix { return &p.pages[node/pagePrefixes][node%pagePrefixes] }

func (p *prefixes) push(node prefix) *prefix {
	if p.len%pagePrefixes == 0 {
		p.pages = append(p.pages, new([pagePrefixes]prefix))
	}
	place := p.at(p.len)
	*place = node
	p.len++
	return place
}

// link returns the place that holds, or would hold, a node's child on a symbol.
func (p *prefixes) link(node *prefix, symbol automaton.Symbol) *uint32 {
	link := &node.child
	for path := symbol; *link != 0 && p.at(*link).symbol != symbol; path >>= 1 {
		link = &p.at(*link).siblings[path&1]
	}
	return link
}

// add enters a word with its last outputs. If one of its prefixes is known to
// have another output, it changes nothing and returns that prefix and its length.
func (p *prefixes) add(word []automaton.Symbol, outputs []automaton.Label, record int32) (*prefix, int) {
	if p.len == 0 {
		p.push(prefix{output: automaton.None})
	}
	var link *uint32
	p.path = p.path[:0]
	for node := p.at(0); ; node = p.at(*link) {
		length := len(p.path)
		output := outputAt(word, outputs, length)
		if node.output != output && node.output != automaton.None && output != automaton.None {
			return node, length
		}
		if p.path = append(p.path, node); length == len(word) {
			break
		}
		if link = p.link(node, word[length]); *link == 0 {
			break
		}
	}
	for length, node := range p.path {
		if node.output == automaton.None {
			node.output, node.record = outputAt(word, outputs, length), record
		}
	}
	for length := len(p.path); length <= len(word); length++ {
		*link = p.len
		link = &p.push(prefix{symbol: word[length-1], output: outputAt(word, outputs, length), record: record}).child
	}
	return nil, 0
}

// outputAt returns what a word's last outputs say of its prefix of a length.
func outputAt(word []automaton.Symbol, outputs []automaton.Label, length int) automaton.Label {
	if i := len(outputs) - 1 - (len(word) - length); i >= 0 {
		return outputs[i]
	}
	return automaton.None
}
