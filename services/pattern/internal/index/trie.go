// The constants of patterns form a trie of tries: a node spells part of a
// constant, and a gap leads to a further trie that may start anywhere later in
// the line. As in matching one pattern, only the leftmost occurrence of a
// constant matters, so a search enters each trie at most once. A branch stops
// once it holds one pattern.

package index

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// trie holds the constants that may follow one gap, or begin a line.
type trie struct {
	root  node
	stops int32 // the number of nodes at which a constant ends
	// starts has a row for the low bits of each constant's first byte, and in it a
	// bit for those of the second, so a scan passes most offsets without touching a node.
	starts [64]uint32
}

// node stands for the patterns whose constants begin with the path to it.
type node struct {
	label      string    // the bytes after the one that leads here
	firsts     [4]uint64 // the set of bytes that lead to a child
	before     [4]uint8  // how many of them the earlier words of the set hold
	children   []node    // in the order of those bytes
	afterGap   *trie     // for the patterns in which a gap and a constant follow
	candidates []int32   // the ranks of the patterns that the tries sort no further
	best       int32     // the least rank at or beneath the node
	stop       int32     // if a constant ends here, the node's number among such, from 1
}

func (n *node) child(first byte) *node {
	word, bit := n.firsts[first/64], uint64(1)<<(first%64)
	if word&bit == 0 {
		return nil
	}
	return &n.children[int(n.before[first/64])+bits.OnesCount64(word&(bit-1))]
}

func (n *node) addChild(first byte, child node) {
	n.firsts[first/64] |= 1 << (first % 64)
	for later := first/64 + 1; int(later) < len(n.before); later++ {
		n.before[later]++
	}
	n.children = append(n.children, child)
}

// startsAt reports whether a text has the node's label at an offset. Most that do not, differ at once.
func (n *node) startsAt(text string, at int) bool {
	return n.label == "" || at < len(text) && text[at] == n.label[0] && strings.HasPrefix(text[at:], n.label)
}

// next returns the first offset from a given one at which a constant may start.
// If there is none, it lies past the end of the text.
func (t *trie) next(text string, at int) int {
	for ; at+1 < len(text); at++ {
		if t.starts[text[at]%64]>>(text[at+1]%32)&1 != 0 {
			break
		}
	}
	return at
}

// walk follows the text from an offset down from a node, and enters each stop
// on the way that it has not entered before.
func (s *search) walk(n *node, at int, entered *smallSet) {
	for n != nil && n.best < s.bound && n.startsAt(s.text, at) {
		at += len(n.label)
		if n.stop > 0 && entered.add(n.stop) {
			s.enter(n, at)
		}
		if at == len(s.text) {
			break
		}
		n = n.child(s.text[at])
		at++
	}
}

// enter tries what follows a constant that ends at an offset.
func (s *search) enter(n *node, at int) {
	for _, rank := range n.candidates {
		if rank < s.bound {
			s.try(rank)
		}
	}
	if n.afterGap != nil && n.afterGap.root.best < s.bound {
		s.scan(n.afterGap, at)
	}
}

// scan looks for a trie's constants anywhere from an offset on.
func (s *search) scan(t *trie, from int) {
	var entered smallSet
	for at := t.next(s.text, from); at <= len(s.text); at = t.next(s.text, at+1) {
		s.walk(&t.root, at, &entered)
		if entered.size == t.stops || t.root.best >= s.bound {
			return
		}
	}
}

// cursor is a pattern, read up to some byte of one of its constants.
type cursor struct {
	rank     int32
	constant int32
	rest     string // of that constant
}

func (x *Index) newTrie(cursors []cursor) *trie {
	t := new(trie)
	slices.SortFunc(cursors, func(a, b cursor) int {
		return cmp.Or(strings.Compare(a.rest, b.rest), cmp.Compare(a.rank, b.rank))
	})
	for _, c := range cursors {
		if len(c.rest) > 1 {
			t.starts[c.rest[0]%64] |= 1 << (c.rest[1] % 32)
		} else if c.rest != "" {
			t.starts[c.rest[0]%64] = math.MaxUint32
		}
	}
	t.root = x.newNode(t, cursors)
	return t
}

// newNode builds a trie's node for cursors that are sorted by what is left of their constants.
func (x *Index) newNode(t *trie, cursors []cursor) node {
	first, last := cursors[0].rest, cursors[len(cursors)-1].rest
	shared := 0
	for shared < min(len(first), len(last)) && first[shared] == last[shared] {
		shared++
	}
	n := node{label: first[:shared], best: cursors[0].rank}
	for i := range cursors {
		cursors[i].rest = cursors[i].rest[shared:]
		n.best = min(n.best, cursors[i].rank)
	}
	for len(cursors) > 0 {
		head := cursors[0].rest[:min(1, len(cursors[0].rest))]
		size := 1
		for size < len(cursors) && cursors[size].rest[:min(1, len(cursors[size].rest))] == head {
			size++
		}
		if head == "" {
			x.endConstant(&n, cursors[:size])
			t.stops++
			n.stop = t.stops
		} else {
			for i := range size {
				cursors[i].rest = cursors[i].rest[1:]
			}
			n.addChild(head[0], x.newNode(t, cursors[:size]))
		}
		cursors = cursors[size:]
	}
	return n
}

// maxDepth is the number of constants by which patterns are told apart. It
// bounds the recursion for patterns that share thousands of gaps.
const maxDepth = 256

// endConstant files the patterns that have a constant which ends at a node.
func (x *Index) endConstant(n *node, cursors []cursor) {
	var onward []cursor
	for _, c := range cursors {
		p, next := &x.ranked[c.rank], int(c.constant)+1
		if len(cursors) == 1 || next > min(p.Gaps(), maxDepth) || p.Constant(next) == "" {
			n.candidates = append(n.candidates, c.rank)
		} else {
			onward = append(onward, cursor{rank: c.rank, constant: int32(next), rest: p.Constant(next)})
		}
	}
	if len(onward) > 0 {
		n.afterGap = x.newTrie(onward)
	}
}
