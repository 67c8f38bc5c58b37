package diff

// Matching pairs the states of two machines so that as much as possible agrees.
// A pair scores a point for equal labels, for each equal output, and for each
// symbol on which its targets are paired too; the initial states score one more.
// The best matching is NP-hard to find, so this one is built in three steps:
//
//  1. States that behave alike on every word are paired for good.
//  2. Landmarks are paired: states that behave alike up to some depth, and
//     unlike any other state of either machine.
//  3. Pairs next to paired states are tried, the most promising first. One may
//     displace earlier pairs if that raises the score.
//
// Only pairs next to paired states are ever scored, so the cost follows the
// number of transitions, and not that of all pairs.

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	// landmarkDepth is the longest word that is used to recognise a landmark.
	landmarkDepth = 8
	// maxSources bounds the unpaired states with one transition in common that are each tried.
	maxSources = 16
)

type matcher struct {
	left, right     *automaton.Automaton // over the shared symbols
	toRight, toLeft []automaton.State
	fixed           []bool       // by left state
	votes           map[Pair]int // how many transitions lead from paired states to a pair
	queue           candidates
}

// match returns each left state's partner, or None. It keeps those that are given.
func match(ctx context.Context, left, right *automaton.Automaton, equivalent []automaton.State) ([]automaton.State, error) {
	m := &matcher{
		left: left, right: right,
		toRight: slices.Repeat([]automaton.State{none}, left.States()),
		toLeft:  slices.Repeat([]automaton.State{none}, right.States()),
		fixed:   make([]bool, left.States()),
		votes:   map[Pair]int{{0, 0}: 1},
	}
	for p, q := range equivalent {
		m.fixed[p] = q != none
		m.add(Pair{automaton.State(p), q})
	}
	m.addLandmarks()
	// Similar states often lead to the same places, but are reached in different
	// ways. The way in is therefore trusted first, and the way out when it is stuck.
	for ctx.Err() == nil {
		m.proposeTargets()
		if m.improve(ctx) {
			continue
		}
		m.proposeSources()
		if !m.improve(ctx) {
			break
		}
	}
	return m.toRight, ctx.Err()
}

// improve tries the proposed pairs, and reports whether any raised the score.
func (m *matcher) improve(ctx context.Context) (improved bool) {
	for m.queue.Len() > 0 && work.Yield(ctx) == nil {
		improved = m.try(heap.Pop(&m.queue).(candidate)) || improved
	}
	return improved
}

// addLandmarks refines a hash of each state's behaviour, one symbol deeper each round.
func (m *matcher) addLandmarks() {
	left := make([]uint64, m.left.States())
	right := make([]uint64, m.right.States())
	for range landmarkDepth {
		left = deepen(m.left, left)
		right = deepen(m.right, right)
		leftOwners, rightOwners := owners(left), owners(right)
		for p, hash := range left {
			q, found := rightOwners[hash]
			if found && q != none && leftOwners[hash] != none && m.toRight[p] == none && m.toLeft[q] == none {
				m.add(Pair{automaton.State(p), q})
			}
		}
	}
}

func deepen(a *automaton.Automaton, hashes []uint64) []uint64 {
	mix := func(hash, value uint64) uint64 {
		const golden = 0x9e3779b97f4a7c15
		hash = (hash ^ value) * golden
		return hash ^ hash>>32
	}
	next := make([]uint64, len(hashes))
	for q := range next {
		hash := mix(1<<32, uint64(a.Labels[q]))
		for _, e := range a.Out(automaton.State(q)) {
			hash = mix(mix(mix(hash, uint64(e.Symbol)), uint64(e.Output)), hashes[e.To])
		}
		next[q] = hash
	}
	return next
}

// owners returns the state with each hash, or None if several have it.
func owners(hashes []uint64) map[uint64]automaton.State {
	states := make(map[uint64]automaton.State, len(hashes))
	for q, hash := range hashes {
		if _, taken := states[hash]; taken {
			q = none
		}
		states[hash] = automaton.State(q)
	}
	return states
}

// score is what a pair adds to the matching of all other states.
func (m *matcher) score(pair Pair) int {
	if pair.Left == none || pair.Right == none {
		return 0
	}
	score := m.votes[pair]
	if m.left.Kind != automaton.Mealy && m.left.Labels[pair.Left] == m.right.Labels[pair.Right] {
		score++
	}
	for l, r := range shared(m.left, m.right, pair) {
		if m.left.Kind == automaton.Mealy && l.Output == r.Output {
			score++
		}
		if targets := (Pair{l.To, r.To}); targets == pair || !targets.overlaps(pair) && m.toRight[l.To] == r.To {
			score++
		}
	}
	return score
}

// add pairs two unpaired states, unless one is None, and returns the gain.
func (m *matcher) add(pair Pair) int {
	if pair.Left == none || pair.Right == none {
		return 0
	}
	m.toRight[pair.Left] = pair.Right
	m.toLeft[pair.Right] = pair.Left
	m.vote(pair, 1)
	return m.score(pair)
}

// remove undoes add, and returns the loss.
func (m *matcher) remove(pair Pair) int {
	if pair.Left == none || pair.Right == none {
		return 0
	}
	m.toRight[pair.Left] = none
	m.toLeft[pair.Right] = none
	m.vote(pair, -1)
	return m.score(pair)
}

func (m *matcher) vote(pair Pair, change int) {
	for l, r := range shared(m.left, m.right, pair) {
		targets := Pair{l.To, r.To}
		if targets.overlaps(pair) {
			continue
		}
		m.votes[targets] += change
		if m.votes[targets] == 0 {
			delete(m.votes, targets)
		}
	}
}

// move returns the pairs that a new one displaces, and the new one with the pair of their freed states.
func (m *matcher) move(pair Pair) (before, after [2]Pair) {
	p, q := m.toLeft[pair.Right], m.toRight[pair.Left]
	return [2]Pair{{pair.Left, q}, {p, pair.Right}}, [2]Pair{pair, {p, q}}
}

// estimate is the gain of a move, but for transitions between its own states.
func (m *matcher) estimate(pair Pair) int {
	rival := m.toLeft[pair.Right]
	if rival == pair.Left || m.fixed[pair.Left] || rival != none && m.fixed[rival] {
		return 0
	}
	before, after := m.move(pair)
	return m.score(after[0]) + m.score(after[1]) - m.score(before[0]) - m.score(before[1])
}

func (m *matcher) propose(pair Pair) {
	if gain := m.estimate(pair); gain > 0 {
		heap.Push(&m.queue, candidate{pair, gain})
	}
}

// proposeTargets proposes the pairs that paired states lead to.
func (m *matcher) proposeTargets() {
	for pair := range m.votes {
		m.propose(pair)
	}
}

// proposeSources proposes each unpaired right state with the left ones that have a transition like its own.
func (m *matcher) proposeSources() {
	sources := map[automaton.Edge][]automaton.State{}
	for q, partner := range m.toLeft {
		if partner == none {
			for _, e := range m.right.Out(automaton.State(q)) {
				sources[e] = append(sources[e], automaton.State(q))
			}
		}
	}
	for p := range automaton.State(m.left.States()) {
		for _, e := range m.left.Out(p) {
			e.To = m.toRight[e.To]
			if len(sources[e]) <= maxSources {
				for _, q := range sources[e] {
					m.propose(Pair{p, q})
				}
			}
		}
	}
}

// try makes a move if it raises the score, and reports whether it did.
func (m *matcher) try(c candidate) bool {
	if m.estimate(c.Pair) < c.gain {
		m.propose(c.Pair)
		return false
	}
	before, after := m.move(c.Pair)
	if m.replace(before, after) <= 0 {
		m.replace(after, before)
		return false
	}
	for l, r := range shared(m.left, m.right, c.Pair) {
		m.propose(Pair{l.To, r.To})
	}
	return true
}

func (m *matcher) replace(before, after [2]Pair) (gain int) {
	for _, pair := range before {
		gain -= m.remove(pair)
	}
	for _, pair := range after {
		gain += m.add(pair)
	}
	return gain
}

type candidate struct {
	Pair
	gain int
}

// candidates is a heap, with the highest gain first. The order is total, so that
// the result does not depend on the order of proposals.
type candidates []candidate

func (h candidates) Len() int      { return len(h) }
func (h candidates) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *candidates) Push(c any)   { *h = append(*h, c.(candidate)) }

func (h candidates) Less(i, j int) bool {
	a, b := h[i], h[j]
	return cmp.Or(cmp.Compare(b.gain, a.gain), cmp.Compare(a.Left, b.Left), cmp.Compare(a.Right, b.Right)) < 0
}

func (h *candidates) Pop() any {
	c := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return c
}
