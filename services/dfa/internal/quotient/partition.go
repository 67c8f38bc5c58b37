package quotient

// The quotient accepts a negative if some prefix of it reaches a state from
// which the rest of it is accepted. So the partition keeps, for each state, the
// prefixes of negatives that reach it, and a merge only follows up the pairs of
// a prefix and a state that it adds.
//
// A subtree of the positives with no prefix taken up yet is still a tree, and
// gets no states: it is part of the tails of the state above it.

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// state is a block, or a prefix not yet taken up with a descendant that was.
type state struct {
	edges    []arc  // by symbol; they lead to states
	arrivals []tree // the prefixes of negatives that reach the state
	tails    tree   // the words that lead from a member to the end of a positive
	// forbidden is the union of a block's arrivals: the words it must not accept.
	forbidden tree
	block     int32 // its place among the blocks, or None
	founder   tree  // its first member
}

type arrival struct {
	prefix tree
	state  int32
}

// partition is the quotient of the positives' tree. It accepts no negative.
type partition struct {
	*forest
	positives, negatives prefixTree
	prefixes             []prefix // by node of the positives' tree, from its root on

	states  []state
	blocks  []int32   // states, least first
	reached [][]int32 // by node of the negatives' tree, from its root on: the states that it reaches
	size    int       // of all arrivals

	trial trial
}

// trial is a change to the quotient that can still be undone.
type trial struct {
	into     int32 // the block that is to gain a member, or None
	member   tree
	edges    []edge
	arrivals []arrival
	done     int // how many of the arrivals have been followed up
}

type edge struct {
	from int32
	arc
}

func (p *partition) prefix(w tree) *prefix { return &p.prefixes[w-p.positives.root] }

// attach gives a state of its own to w and to each ancestor that has none.
func (p *partition) attach(w tree) {
	var path []tree
	for ; w != empty && p.prefix(w).state == automaton.None; w = p.prefix(w).parent {
		path = append(path, w)
	}
	for _, w := range slices.Backward(path) {
		q := int32(len(p.states))
		p.states = append(p.states, state{tails: w, block: automaton.None, founder: w})
		p.prefix(w).state = q
		p.trial.into = automaton.None
		p.enter(w, q) // the language is as before, so no negative can object
		p.commit()
	}
}

// promote makes w a block of its own.
func (p *partition) promote(w tree) {
	p.attach(w)
	q := p.prefix(w).state
	s := &p.states[q]
	s.block = int32(len(p.blocks))
	p.blocks = append(p.blocks, q)
	for _, t := range s.arrivals {
		if !p.stopped() {
			s.forbidden = p.union(s.forbidden, t, p.positives.height)
		}
	}
}

// merge merges w, whose parent is attached, into a block. If the quotient would
// then accept a negative, it changes nothing and returns that one, else None.
func (p *partition) merge(w tree, into int32) (negative int32) {
	negative = p.meet(p.states[into].forbidden, w)
	if negative != automaton.None {
		return negative
	}
	p.trial.into, p.trial.member = into, w
	negative = p.enter(w, into)
	own := p.prefix(w).state
	if own != automaton.None {
		for _, a := range p.states[own].edges {
			if negative == automaton.None {
				negative = p.link(edge{into, a})
			}
		}
	}
	if negative != automaton.None || p.stopped() { // an unfinished trial proves nothing
		p.undo()
		return negative
	}
	p.commit()
	p.states[into].tails = p.union(p.states[into].tails, w, p.negatives.height)
	p.prefix(w).state = into
	if own != automaton.None && w != p.positives.root {
		p.unlink(p.edgeTo(w, own))
	}
	return automaton.None
}

// edgeTo is the transition into w, were w in the state q.
func (p *partition) edgeTo(w tree, q int32) edge {
	word := p.prefix(w).key.Word
	return edge{p.prefix(p.prefix(w).parent).state, arc{word[len(word)-1], q}}
}

// enter, like link and arrive, extends the trial and returns a negative that
// is now accepted, or None. It makes whatever leads to w lead to q.
func (p *partition) enter(w tree, q int32) (negative int32) {
	if w == p.positives.root {
		return p.arrive(p.negatives.root, q)
	}
	return p.link(p.edgeTo(w, q))
}

// link adds a transition.
func (p *partition) link(e edge) (negative int32) {
	from := &p.states[e.from]
	if slices.Contains(on(from.edges, e.symbol), e.arc) {
		return automaton.None
	}
	from.edges = slices.Insert(from.edges, seek(from.edges, e.symbol+1), e.arc)
	p.trial.edges = append(p.trial.edges, e)
	for _, t := range from.arrivals {
		negative = p.arrive(p.child(t, e.symbol), e.to)
		if negative != automaton.None {
			return negative
		}
	}
	return automaton.None
}

func (p *partition) unlink(e edge) {
	from := &p.states[e.from]
	i := seek(from.edges, e.symbol)
	i += slices.Index(from.edges[i:], e.arc)
	from.edges = slices.Delete(from.edges, i, i+1)
}

// on returns the arcs with a symbol.
func on(arcs []arc, s automaton.Symbol) []arc {
	arcs = arcs[seek(arcs, s):]
	return arcs[:seek(arcs, s+1)]
}

// arrive lets a prefix of negatives reach a state, and follows it breadth first.
func (p *partition) arrive(t tree, q int32) (negative int32) {
	negative = p.record(t, q)
	for trial := &p.trial; negative == automaton.None && trial.done < len(trial.arrivals); trial.done++ {
		from := trial.arrivals[trial.done]
		for _, step := range p.nodes[from.prefix].arcs {
			for _, e := range on(p.states[from.state].edges, step.symbol) {
				negative = p.record(step.to, e.to)
				if negative != automaton.None {
					return negative
				}
			}
		}
	}
	return negative
}

// record notes one arrival, if it is new, and tests it against the state's tails.
func (p *partition) record(t tree, q int32) (negative int32) {
	if t == empty || p.stopped() {
		return automaton.None
	}
	reached, s := &p.reached[t-p.negatives.root], &p.states[q]
	if slices.Contains(*reached, q) {
		return automaton.None
	}
	if p.trial.into != automaton.None {
		negative = p.meet(t, s.tails)
		if negative == automaton.None && q == p.trial.into {
			negative = p.meet(t, p.trial.member)
		}
		if negative != automaton.None {
			return negative
		}
	}
	*reached = append(*reached, q)
	s.arrivals = append(s.arrivals, t)
	p.trial.arrivals = append(p.trial.arrivals, arrival{t, q})
	return automaton.None
}

func (p *partition) commit() {
	for _, a := range p.trial.arrivals {
		if s := &p.states[a.state]; s.block != automaton.None && !p.stopped() {
			s.forbidden = p.union(s.forbidden, a.prefix, p.positives.height)
		}
	}
	p.size += len(p.trial.arrivals)
	p.trial.reset()
}

func (p *partition) undo() {
	for _, a := range p.trial.arrivals {
		reached := &p.reached[a.prefix-p.negatives.root]
		s := &p.states[a.state]
		*reached = (*reached)[:len(*reached)-1]
		s.arrivals = s.arrivals[:len(s.arrivals)-1]
	}
	for _, e := range p.trial.edges {
		p.unlink(e)
	}
	p.trial.reset()
}

func (t *trial) reset() {
	t.edges = t.edges[:0]
	t.arrivals = t.arrivals[:0]
	t.done = 0
}

// automaton exports the quotient. Blocks come first, least first, and each
// prefix that has not been taken up is a state of its own.
func (p *partition) automaton(alphabet []string) *automaton.Automaton {
	d := automaton.Draft{Alphabet: alphabet, Labels: make([]automaton.Label, max(len(p.blocks), 1))}
	states := make([]automaton.State, len(p.prefixes))
	for i, w := range p.prefixes {
		if w.state != automaton.None && p.states[w.state].block != automaton.None {
			states[i] = p.states[w.state].block
		} else {
			states[i] = automaton.State(len(d.Labels))
			d.Labels = append(d.Labels, automaton.Reject)
		}
		if p.nodes[p.positives.root+tree(i)].example != automaton.None {
			d.Labels[states[i]] = automaton.Accept
		}
		if w.parent == empty {
			d.Initial = states[i]
			continue
		}
		symbol := w.key.Word[len(w.key.Word)-1]
		d.Transitions = append(d.Transitions, automaton.Transition{From: states[w.parent-p.positives.root], Symbol: symbol, To: states[i]})
	}
	return d.Build()
}
