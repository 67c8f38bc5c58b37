package noise

// Traces of software say more by their symbols than by their labels: each state
// allows few steps. If the positive words are like that, an automaton is also
// credited with the bits that it saves on them as walks, and further candidates
// come from sifting.
//
// A positive word that is labelled wrongly leaves the beaten search, and a negative
// one stays on it. So sifting merges the positive words statistically, drops those
// that take a step with little backing, and merges again. The default learner then
// gets the words on whose labels the result and the sample agree.

import (
	"context"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/auto"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/positive"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// Savings are scaled down to mostSaving times the bits of the automaton. Real
	// traces are never quite walks, and many would else pay for states that only
	// fit their frequencies.
	mostSaving = 5
	// Sifting asks each step for a backing of 1 word, and then for more up to this.
	mostBacking = 3
	// siftings is how often the positive words are dropped and merged, for each backing.
	siftings = 2
	// siftSteps is about what all that costs for a node, in the steps of package work.
	siftSteps = 1000
)

// traces is an acceptor's sample, read as walks.
type traces struct {
	tree   *tree
	words  []word
	merged *automaton.Automaton // from all the positive words
	credit float64              // the bits that it saves on a symbol, less its own
	weight float64              // of a saved bit
}

// word is a distinct word, with the label that most of its votes are for.
type word struct {
	node   merge.Node
	length int32
	label  automaton.Label
}

// newTraces returns nil unless the sample looks like traces, and merging them saves bits.
func newTraces(ctx context.Context, e *evidence) *traces {
	if !score.LooksLikeTraces(e.h.Sample()) {
		return nil
	}
	t := &traces{tree: e.tree, weight: 1}
	steps := 0
	for example, path := range e.h.Paths() {
		n := path[len(path)-1]
		if e.majorities.Values[n].lead > 0 && e.majorities.Values[n].label == example.Label {
			t.words = append(t.words, word{n, int32(len(example.Word)), example.Label})
			steps += len(example.Word) * int(example.Label)
		}
	}
	found, err := positive.Alergia(ctx, t.subset(func(w word) bool { return w.label == automaton.Accept }), positive.Options{})
	if err != nil {
		return nil
	}
	t.merged = found.Automaton.Minimise()
	saved, size := t.saving(t.tree.run(t.merged)), score.Table(t.merged)
	t.credit = (saved - size) / float64(max(steps, 1))
	if t.credit <= 0 {
		return nil
	}
	t.weight = min(1, mostSaving*size/saved)
	return t
}

// subset returns a sample of some of the words, over the same alphabet.
func (t *traces) subset(keep func(word) bool) *sample.Snapshot {
	store := sample.New(automaton.Acceptor, false)
	for _, name := range t.tree.alphabet {
		store.Declare(name)
	}
	for _, w := range t.words {
		if keep(w) {
			store.Add(t.tree.links.Word(w.node), w.label, 0)
		}
	}
	return store.Snapshot()
}

// traffic counts, by edge and by state, the accepted words with a label that pass or end there.
func (t *traces) traffic(r run, label automaton.Label) (edges, stops []int) {
	var words []merge.Node
	for _, w := range t.words {
		if w.label == label && r.label(w.node) == automaton.Accept {
			words = append(words, w.node)
		}
	}
	counted := t.tree.links.Count(r.Run, words)
	return toInts(counted.EdgeCounts), toInts(counted.StopCounts)
}

func toInts(counts []uint64) []int {
	ints := make([]int, len(counts))
	for i, count := range counts {
		ints[i] = int(count)
	}
	return ints
}

// saving returns the bits that an automaton's states save in predicting the next
// symbol of the positive words. One that it rejects is taken for an edited walk.
// However the saving is scaled, a rare step costs its full surprise once.
// Without traces there is no saving.
func (t *traces) saving(r run) float64 {
	if t == nil {
		return 0
	}
	edges, stops := t.traffic(r, automaton.Accept)
	symbols := make([]int, len(r.Alphabet))
	for i, e := range r.Edges {
		symbols[e.Symbol] += edges[i]
	}
	bits := score.Information(symbols)
	var surprise float64
	for q := range r.States() {
		out := edges[r.First[q]:r.First[q+1]]
		bits -= score.Information(out)
		surprise += firstSurprises(append(slices.Clip(out), stops[q]))
	}
	for _, w := range t.words {
		if w.label == automaton.Accept && r.label(w.node) == automaton.Reject {
			edit := math.Log2(float64(w.length+1) * float64(max(len(r.Alphabet), 1)))
			bits += max(0, t.credit*float64(w.length)-edit)
		}
	}
	return t.weight*bits - (1-t.weight)*surprise
}

// firstSurprises returns the bits in taking each of a state's used steps once.
func firstSurprises(traffic []int) (bits float64) {
	visits := 0
	for _, n := range traffic {
		visits += n
	}
	for _, n := range traffic {
		if n > 0 {
			bits += math.Log2(float64(visits) / float64(n))
		}
	}
	return bits
}

// backed returns a test of whether an automaton accepts a word by steps that each
// have some least backing: that many more positive than negative words take it.
func (t *traces) backed(a *automaton.Automaton, least int) func(word) bool {
	r := t.tree.run(a)
	edges, stops := t.traffic(r, automaton.Accept)
	edgesAgainst, stopsAgainst := t.traffic(r, automaton.Reject)
	weak := make([]bool, len(t.tree.links))
	for n := int(merge.Root) + 1; n < len(weak); n++ {
		e := r.EdgeOf[n]
		weak[n] = weak[t.tree.links[n].Parent] || e == automaton.None || edges[e]-edgesAgainst[e] < least
	}
	return func(w word) bool {
		return !weak[w.node] && stops[r.StateOf[w.node]]-stopsAgainst[r.StateOf[w.node]] >= least && r.label(w.node) == automaton.Accept
	}
}

// sift offers the automata that come of asking each step for some backing. It
// gives up when the meter stops it.
func (t *traces) sift(m *work.Meter, backing int, offer func(*automaton.Automaton)) {
	a := t.merged
	for range siftings {
		backed := t.backed(a, backing)
		found, err := positive.Alergia(m.Context(), t.subset(func(w word) bool { return w.label == automaton.Accept && backed(w) }), positive.Options{})
		if err != nil {
			return
		}
		a = found.Automaton.Minimise()
		offer(a)
	}
	backed := t.backed(a, 1)
	agreed := t.subset(func(w word) bool { return backed(w) == (w.label == automaton.Accept) })
	if a := auto.Merge(m.Part(work.Unlimited), agreed); a != nil {
		offer(a)
	}
}
