package automaton

// Minimisation is Hopcroft's partition refinement, for partial machines: every
// block starts as a splitter, and a splitter visits only the transitions that
// enter it. When a block splits, the smaller part takes a new number and so
// waits its turn as a splitter. A state is therefore in O(log n) splitters, and
// m transitions cost O(m log n) whatever the size of the alphabet.

import (
	"context"

	"github.com/conjecture-lab/conjecture/internal/work"
)

// markSteps is the work of marking one state, which is seldom in the cache.
const markSteps = 4

// Minimise returns the smallest trim machine that says the same of every word
// as the deterministic machine a. "No output" counts as an output of its own.
// Frequencies are dropped.
func (a *Automaton) Minimise() *Automaton { return a.MinimiseOn(endless()) }

func endless() *work.Meter { return work.NewMeter(context.Background()) }

// MinimiseOn is Minimise on a meter. It returns nil if the meter stops.
func (a *Automaton) MinimiseOn(m *work.Meter) *Automaton {
	a = a.Trim()
	blocks := a.refine(m)
	if m.Done() {
		return nil
	}
	d := Draft{
		Kind: a.Kind, Alphabet: a.Alphabet, Outputs: a.Outputs, Initial: blocks.of[0],
		Labels:      make([]Label, len(blocks.spans)),
		Transitions: make([]Transition, 0, len(a.Edges)),
	}
	for b, span := range blocks.spans {
		q := blocks.members[span.start]
		d.Labels[b] = a.Labels[q]
		for _, e := range a.Out(q) {
			d.Transitions = append(d.Transitions, Transition{From: State(b), Symbol: e.Symbol, To: blocks.of[e.To], Output: e.Output})
		}
	}
	return d.Build()
}

// Minimal is Minimise for any machine. The limit is that of Determinise.
func (a *Automaton) Minimal(ctx context.Context, limit int) (*Automaton, error) {
	a, err := a.Trim().Determinise(ctx, limit)
	if err != nil {
		return nil, err
	}
	minimal := a.MinimiseOn(work.NewMeter(ctx))
	return minimal, ctx.Err()
}

// Split says when a state was first told from others: until then it went with
// the states of an earlier split, From. The word that tells them apart is
// Symbol followed by the word of the split Rest, or is empty if Rest is None.
type Split struct {
	From, Rest int32
	Symbol     Symbol
}

// Splits lists how the states of a complete minimal machine come apart, by ever
// longer words, each a shortest one for the states that it parts. State q is
// alone in the split own[q]. Split 0 has no From.
func (a *Automaton) Splits() (splits []Split, own []int32) {
	blocks := a.refine(endless())
	for _, birth := range blocks.births {
		splits = append(splits, birth.Split)
	}
	return splits, blocks.of
}

// refine groups the equivalent states of a machine that is trim or complete. Its
// result is void if the meter stops.
func (a *Automaton) refine(m *work.Meter) *partition {
	blocks := newPartition(a.Labels, max(len(a.Outputs), int(Accept)+1))
	in := a.Incoming()
	letters, count := a.letters()
	// The splitter's transitions on one letter are a list: head[letter], then next[edge].
	head, next := filled(count, None), make([]int32, len(a.Edges))
	var used []int32
	for b := 0; b < len(blocks.spans); b++ {
		used = used[:0]
		for _, q := range blocks.members[blocks.births[b].start:blocks.births[b].end] {
			if !m.Spend(1 + len(in.To(q))) {
				return blocks
			}
			for _, e := range in.To(q) {
				letter := letters[e]
				if head[letter] == None {
					used = append(used, letter)
				}
				head[letter], next[e] = e, head[letter]
			}
		}
		for _, letter := range used {
			for e := head[letter]; e != None; e = next[e] {
				blocks.mark(in.Source[e])
				m.Spend(markSteps)
			}
			blocks.split(a.Edges[head[letter]].Symbol, int32(b))
			head[letter] = None
		}
	}
	return blocks
}

// letters numbers what each transition shows: its symbol, with its output in a
// Mealy machine.
func (a *Automaton) letters() (letters []int32, count int) {
	letters = make([]int32, len(a.Edges))
	if a.Kind != Mealy {
		for i, e := range a.Edges {
			letters[i] = e.Symbol
		}
		return letters, len(a.Alphabet)
	}
	numbers := map[Edge]int32{}
	for i, e := range a.Edges {
		e.To = None
		number, known := numbers[e]
		if !known {
			number = int32(len(numbers))
			numbers[e] = number
		}
		letters[i] = number
	}
	return letters, len(numbers)
}

// partition keeps each block as a span of members, its marked states first.
type partition struct {
	members  []State
	position []int32 // by state: its index in members
	of       []int32 // by state: its block
	spans    []span
	births   []birth
	touched  []int32 // the blocks with a marked state
}

type span struct{ start, unmarked, end int32 }

// birth is a block as it first was. Later splits only permute its span.
type birth struct {
	Split
	start, end int32
}

// newPartition groups states by their labels, which lie between None and count.
func newPartition(labels []Label, count int) *partition {
	first, members := group(count+1, len(labels), func(q int) int32 { return labels[q] - None })
	p := &partition{members: members, position: make([]int32, len(labels)), of: make([]int32, len(labels))}
	for label := range count + 1 {
		if first[label] < first[label+1] {
			p.addBlock(first[label], first[label+1], Split{Rest: None})
		}
	}
	for i, q := range members {
		p.position[q] = int32(i)
	}
	return p
}

func (p *partition) addBlock(start, end int32, cause Split) {
	for _, q := range p.members[start:end] {
		p.of[q] = int32(len(p.spans))
	}
	p.spans = append(p.spans, span{start, start, end})
	p.births = append(p.births, birth{cause, start, end})
}

// mark marks a state that is not marked yet.
func (p *partition) mark(q State) {
	block := &p.spans[p.of[q]]
	if block.unmarked == block.start {
		p.touched = append(p.touched, p.of[q])
	}
	from, to := p.position[q], block.unmarked
	other := p.members[to]
	p.members[from], p.members[to] = other, q
	p.position[other], p.position[q] = from, to
	block.unmarked++
}

// split parts the marked states of each block from the others, and unmarks them.
func (p *partition) split(symbol Symbol, splitter int32) {
	for _, b := range p.touched {
		start := p.spans[b].start
		middle := p.spans[b].unmarked
		end := p.spans[b].end
		cause := Split{From: b, Rest: splitter, Symbol: symbol}
		switch {
		case middle == end:
		case middle-start < end-middle:
			p.addBlock(start, middle, cause)
			start = middle
		default:
			p.addBlock(middle, end, cause)
			end = middle
		}
		p.spans[b] = span{start, start, end}
	}
	p.touched = p.touched[:0]
}
