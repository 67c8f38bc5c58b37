package sample

import (
	"unsafe"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const pagePrefixes = 1024

// prefixes is a trie of traces that knows which example gave each output.
// Siblings form a digital search tree on the bits of their symbols, so a step
// costs the logarithm of the alphabet at most. Node 0 is the empty word.
//
// Most of a trace is shared with no other. That part stays in its record, and
// becomes nodes one at a time, as later traces reach it.
type prefixes struct {
	pages []*[pagePrefixes]prefix
	len   uint32
	news  []news // scratch
}

type prefix struct {
	symbol   automaton.Symbol
	output   automaton.Label
	record   int32
	child    uint32
	siblings [2]uint32
	tail     tail // what the record has beyond this node, until that has a child
}

// run is the rest of a trace, as a record has it.
type run struct {
	word, outputs []byte
	silent        int32 // prefixes before the first output
}

// tail is a run by the sizes of its texts, which end where its record's do.
type tail struct {
	word, outputs uint32
	silent        int32
}

// news is an output for a node that has none.
type news struct {
	node   *prefix
	output automaton.Label
}

func (r *run) nextSymbol() (symbol automaton.Symbol) {
	symbol, r.word = nextNumber(r.word)
	return symbol
}

func (r *run) nextOutput() (output automaton.Label) {
	if r.silent > 0 {
		r.silent--
		return automaton.None
	}
	output, r.outputs = nextNumber(r.outputs)
	return output - 1
}

func (p *prefixes) bytes() int64 {
	return int64(len(p.pages)) * pagePrefixes * int64(unsafe.Sizeof(prefix{}))
}

func (p *prefixes) at(node uint32) *prefix { return &p.pages[node/pagePrefixes][node%pagePrefixes] }

func (p *prefixes) push(node prefix) uint32 {
	if p.len%pagePrefixes == 0 {
		p.pages = append(p.pages, new([pagePrefixes]prefix))
	}
	*p.at(p.len) = node
	p.len++
	return p.len - 1
}

// pushRun adds the node that a symbol leads to, with what follows as its tail.
func (p *prefixes) pushRun(symbol automaton.Symbol, r run, record int32) uint32 {
	output := r.nextOutput()
	return p.push(prefix{symbol: symbol, output: output, record: record, tail: tail{uint32(len(r.word)), uint32(len(r.outputs)), r.silent}})
}

// unfold makes the first step of a node's tail its child.
func (p *prefixes) unfold(node *prefix, kept *records) {
	record := kept.at(int(node.record))
	text := kept.text(record)
	r := run{text[uint32(record.label)-node.tail.word : record.label], text[record.size-node.tail.outputs:], node.tail.silent}
	symbol := r.nextSymbol()
	node.child = p.pushRun(symbol, r, node.record)
	node.tail = tail{}
}

// link returns the place that holds, or would hold, a node's child on a symbol.
func (p *prefixes) link(node *prefix, symbol automaton.Symbol) *uint32 {
	link := &node.child
	for path := symbol; *link != 0 && p.at(*link).symbol != symbol; path >>= 1 {
		link = &p.at(*link).siblings[path&1]
	}
	return link
}

// add enters a trace that is the next record, unless it is a repeat. If one of
// its prefixes is known to have another output, it enters nothing and returns
// that prefix and its length.
func (p *prefixes) add(r run, kept *records) (*prefix, int) {
	if p.len == 0 {
		p.push(prefix{output: automaton.None})
	}
	record := int32(kept.len)
	p.news = p.news[:0]
	for node, length := p.at(0), 0; ; length++ {
		if node.tail.word > 0 {
			p.unfold(node, kept)
		}
		if output := r.nextOutput(); output != node.output && output != automaton.None {
			if node.output != automaton.None {
				return node, length
			}
			p.news = append(p.news, news{node, output})
		}
		if len(r.word) == 0 {
			break
		}
		symbol := r.nextSymbol()
		link := p.link(node, symbol)
		if *link == 0 {
			*link = p.pushRun(symbol, r, record)
			break
		}
		node = p.at(*link)
	}
	for _, n := range p.news {
		n.node.output = n.output
		n.node.record = record
	}
	return nil, 0
}
