// Package prefix finds the prefix of a text that a regular expression matches,
// at the cost of one table lookup for each byte.
//
// It gives the same prefix as package regexp does: a state of its automaton is
// a list of threads in the order of their priority, and a thread that matches
// ends those after it. An expression may have no anchors, and must treat all
// characters outside ASCII alike, and only under repetition.
package prefix

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Recogniser is an immutable deterministic automaton.
type Recogniser struct {
	classes [256]uint8 // bytes that no instruction tells apart share a class
	// next has a row for each state: whether it accepts, then its successor for
	// each class. A state is the offset of its row, and 0 is the dead state.
	next  []int32
	start int32
}

// MustCompile builds the recogniser of an expression that is known to be right.
func MustCompile(expression string) *Recogniser { return compile(expression, false) }

// MustCompileLongest builds one that finds the longest match, whichever the expression prefers.
func MustCompileLongest(expression string) *Recogniser { return compile(expression, true) }

func compile(expression string, longest bool) *Recogniser {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		panic(err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		panic(err)
	}
	b := builder{program: program, longest: longest, states: map[string]int32{}, visited: make([]bool, len(program.Inst))}
	return b.build()
}

// End returns where the match that starts at an offset ends, or -1.
func (r *Recogniser) End(text string, at int) int {
	end := -1
	for state := r.start; state != 0; at++ {
		row, next := r.next[state:], int32(0)
		// While the state stays the same, no lookup has to wait for the one before.
		for ; at < len(text); at++ {
			next = row[r.classes[text[at]]]
			if next != state {
				break
			}
		}
		if row[0] != 0 {
			end = at
		}
		if at == len(text) {
			break
		}
		state = next
	}
	return end
}

// builder does the subset construction.
type builder struct {
	program *syntax.Prog
	longest bool             // threads have no priority
	states  map[string]int32 // by their threads
	threads [][]uint32       // of each state
	width   int32            // of a row
	visited []bool
	key     []byte
}

func (b *builder) build() *Recogniser {
	r := new(Recogniser)
	accepts := b.classify(&r.classes)
	b.width = int32(len(accepts) + 1)
	b.state(nil)
	r.start = b.state(b.follow(nil, uint32(b.program.Start)))
	var successors []uint32
	for i := 0; i < len(b.threads); i++ {
		threads := b.threads[i]
		accepting := int32(0)
		if slices.ContainsFunc(threads, b.isMatch) {
			accepting = 1
		}
		r.next = append(r.next, accepting)
		for _, accepted := range accepts {
			successors = successors[:0]
			for _, pc := range threads {
				if accepted[pc] != 0 {
					successors = b.follow(successors, b.program.Inst[pc].Out)
				}
			}
			r.next = append(r.next, b.state(successors))
		}
	}
	return r
}

// classify numbers the classes of bytes from 1, and returns for each the instructions that accept it.
func (b *builder) classify(classes *[256]uint8) (accepts []string) {
	row := make([]byte, len(b.program.Inst))
	for c := range rune(utf8.RuneSelf + 1) {
		for pc := range b.program.Inst {
			row[pc] = 0
			if inst := &b.program.Inst[pc]; len(inst.Rune) > 0 && inst.MatchRune(c) {
				row[pc] = 1
			}
		}
		class := slices.Index(accepts, string(row))
		if class < 0 {
			class = len(accepts)
			accepts = append(accepts, string(row))
		}
		classes[c] = uint8(class + 1)
	}
	for c := utf8.RuneSelf; c < len(classes); c++ {
		classes[c] = classes[utf8.RuneSelf]
	}
	return accepts
}

func (b *builder) isMatch(pc uint32) bool { return b.program.Inst[pc].Op == syntax.InstMatch }

// follow appends the threads that an instruction leads to without reading.
func (b *builder) follow(threads []uint32, pc uint32) []uint32 {
	matched := len(threads) > 0 && b.isMatch(threads[len(threads)-1])
	if matched && !b.longest || b.visited[pc] {
		return threads
	}
	b.visited[pc] = true
	switch inst := &b.program.Inst[pc]; inst.Op {
	case syntax.InstAlt, syntax.InstAltMatch:
		return b.follow(b.follow(threads, inst.Out), inst.Arg)
	case syntax.InstNop, syntax.InstCapture:
		return b.follow(threads, inst.Out)
	}
	return append(threads, pc)
}

// state returns the state of some threads, and readies follow for the next list.
func (b *builder) state(threads []uint32) int32 {
	if len(threads) == 0 && len(b.threads) > 0 {
		return 0
	}
	if b.longest {
		slices.Sort(threads)
	}
	clear(b.visited)
	b.key = b.key[:0]
	for _, pc := range threads {
		b.key = binary.AppendUvarint(b.key, uint64(pc))
	}
	state, known := b.states[string(b.key)]
	if !known {
		state = int32(len(b.threads)) * b.width
		b.states[string(b.key)] = state
		b.threads = append(b.threads, slices.Clone(threads))
	}
	return state
}
