package positive

// Some samples are no walks but lists: all words of a language up to some length,
// as a generator or a grammar would write them. A word that is missing from a list
// is a negative example. Read as walks, a list would argue for a finite language,
// so it has a learner and a likelihood of its own.

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// A sample that needs more states, or has longer words, is not taken for a list.
const mostListedStates, mostListedLength = 64, 1000

// listed is Trakhtenbrot and Barzdin's algorithm: two prefixes are one state if the
// list goes on from both alike, as far as it reaches. It does not read the longest
// words, among which the list may end. The result counts the weights of words, and
// is nil if the sample turns out to be no list.
func (t *tree) listed(meter *work.Meter) *automaton.Automaton {
	if t.weighted || len(t.lengths) > mostListedLength {
		return nil
	}
	complete := int32(len(t.lengths) - 2) // the length up to which no word is missing
	d := automaton.Draft{Alphabet: t.alphabet}
	reds := []*node{t.root()}
	for q := 0; q < len(reds); q++ {
		d.Labels = append(d.Labels, automaton.Label(min(reds[q].stops, 1)))
		for child := range t.children(reds[q]) {
			reach := complete - child.words.depth
			to := slices.IndexFunc(reds, func(red *node) bool { return t.goOnAlike(red, child, reach) })
			if to < 0 {
				to = len(reds)
				reds = append(reds, child)
			}
			if len(reds) > mostListedStates || meter.Done() {
				return nil
			}
			d.Transitions = append(d.Transitions, automaton.Transition{From: automaton.State(q), Symbol: child.symbol, To: automaton.State(to)})
		}
	}
	return t.count(meter, d.Build().Trim(), byWeight)
}

// nearestStop returns the fewest symbols that lead from a node, which may be nil, to a positive word.
func (t *tree) nearestStop(n *node) int32 {
	if n == nil {
		return math.MaxInt32
	}
	if n.nearest == 0 {
		s := n.words
		shortest := t.words[s.from].length
		for i := s.from + 1; i < s.to; i = t.words[i].branchEnd {
			shortest = min(shortest, t.words[i].shortest)
		}
		n.nearest = shortest - s.depth + 1
	}
	return n.nearest - 1
}

// goOnAlike reports whether the same words of at most some length lead from two
// nodes, of which the first may be nil, to positive words.
func (t *tree) goOnAlike(u, v *node, length int32) bool {
	if min(t.nearestStop(u), t.nearestStop(v)) > length {
		return true
	}
	if t.nearestStop(u) != t.nearestStop(v) {
		return false
	}
	for child := range t.children(u) {
		if t.child(v, child.symbol) == nil && t.nearestStop(child) < length {
			return false
		}
	}
	for child := range t.children(v) {
		if !t.goOnAlike(t.child(u, child.symbol), child, length-1) {
			return false
		}
	}
	return true
}

// logListing is the probability of the words as a list of an automaton's language,
// with gaps. The longest words have their own share of gaps or, if there are no
// others, are taken to be cut off somewhere.
func logListing(a *automaton.Automaton, lengths []length) float64 {
	const (
		mostSteps = 1 << 22 // a few milliseconds' worth
		mostWords = 1 << 40 // a list of so large a language is nearly all gaps
	)
	if len(lengths)*len(a.Edges) > mostSteps {
		return math.Inf(-1)
	}
	paths := make([]float64, a.States())
	next := make([]float64, a.States())
	paths[0] = 1
	var words, listed [2]float64 // of lesser length, and of the greatest
	for i, l := range lengths {
		part := (i + 1) / len(lengths)
		listed[part] += float64(l.words)
		for q, count := range paths {
			if count > mostWords {
				return math.Inf(-1)
			}
			words[part] += count * float64(a.Labels[q])
			for _, e := range a.Out(automaton.State(q)) {
				next[e.To] += count
			}
		}
		paths, next = next, paths
		clear(next)
	}
	// Walks pay for the choice of symbols and accepting states in their likelihood.
	sum := -float64(a.States())*math.Ln2 - float64(len(a.Edges))*math.Log(float64(len(a.Alphabet)+1))
	if listed[0] == words[0] && listed[0] > 0 {
		return sum - math.Log((words[0]+1)*(words[1]+1))
	}
	for part, all := range words {
		n := int64(listed[part])
		sum += logRising(1, n) - logRising(all-listed[part]+1, n+1)
	}
	return sum
}
