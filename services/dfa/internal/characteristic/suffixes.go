package characteristic

import (
	"context"
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// suffix names a word of a suffixTable. Equal words have equal names.
type suffix = int32

const emptySuffix suffix = 0

// suffixTable holds words as linked lists, since each suffix that a sample
// needs is a symbol followed by a shorter one.
type suffixTable struct {
	cells   []suffixCell
	numbers map[suffixCell]suffix
}

type suffixCell struct {
	symbol automaton.Symbol
	rest   suffix
	length int32
}

func newSuffixTable() *suffixTable {
	return &suffixTable{cells: []suffixCell{emptySuffix: {}}, numbers: map[suffixCell]suffix{}}
}

func (t *suffixTable) prepend(s automaton.Symbol, rest suffix) suffix {
	cell := suffixCell{s, rest, t.cells[rest].length + 1}
	z, known := t.numbers[cell]
	if !known {
		z = suffix(len(t.cells))
		t.cells = append(t.cells, cell)
		t.numbers[cell] = z
	}
	return z
}

func (t *suffixTable) appendTo(word []automaton.Symbol, z suffix) []automaton.Symbol {
	for ; z != emptySuffix; z = t.cells[z].rest {
		word = append(word, t.cells[z].symbol)
	}
	return word
}

// completions returns for each state a shortest suffix that is accepted or has
// an output, or None.
func completions(a *automaton.Automaton, table *suffixTable) []suffix {
	found := slices.Repeat([]suffix{automaton.None}, a.States())
	var queue []automaton.State
	offer := func(q automaton.State, z suffix) {
		if found[q] == automaton.None {
			found[q] = z
			queue = append(queue, q)
		}
	}
	for q := range automaton.State(a.States()) {
		if a.Labels[q] != a.Default() {
			offer(q, emptySuffix)
		}
		for _, e := range a.Out(q) {
			if a.Kind == automaton.Mealy && e.Output != automaton.None {
				offer(q, table.prepend(e.Symbol, emptySuffix))
			}
		}
	}
	in := a.Incoming()
	for i := 0; i < len(queue); i++ {
		for _, e := range in.To(queue[i]) {
			offer(in.Source[e], table.prepend(a.Edges[e].Symbol, found[queue[i]]))
		}
	}
	return found
}

// separators knows a shortest suffix that tells any two states apart.
type separators interface {
	between(p, q automaton.State) suffix
	// of yields between(p, q), with few repeats, for the other states p whose
	// ranks are below a number.
	of(q automaton.State, below int) iter.Seq[suffix]
}

// splitTree is the separators of a machine that says something of every word.
// One suffix serves all the pairs that it first told apart, so a state of a
// typical machine needs about log n suffixes and not n.
type splitTree struct {
	splits   []automaton.Split
	own      []int32
	words    []suffix  // by split
	children [][]int32 // by split: those that came from it, earliest first
	// By split: the least rank among the states that it took away, and that it left.
	leastTaken, leastLeft []int
}

func newSplitTree(a *automaton.Automaton, ranks []int, table *suffixTable) *splitTree {
	t := &splitTree{}
	t.splits, t.own = a.Splits()
	t.words = make([]suffix, len(t.splits))
	t.children = make([][]int32, len(t.splits))
	for i := 1; i < len(t.splits); i++ {
		split := t.splits[i]
		if split.Rest != automaton.None {
			t.words[i] = table.prepend(split.Symbol, t.words[split.Rest])
		}
		t.children[split.From] = append(t.children[split.From], int32(i))
	}
	t.leastTaken = make([]int, len(t.splits))
	t.leastLeft = make([]int, len(t.splits))
	for q, i := range t.own {
		t.leastTaken[i] = ranks[q]
	}
	for i := len(t.splits) - 1; i > 0; i-- {
		from := &t.leastTaken[t.splits[i].From]
		t.leastLeft[i], *from = *from, min(*from, t.leastTaken[i])
	}
	return t
}

func (t *splitTree) between(p, q automaton.State) suffix {
	var earliest int32
	for i, j := t.own[p], t.own[q]; i != j; {
		earliest = max(i, j)
		i, j = min(i, j), t.splits[earliest].From
	}
	return t.words[earliest]
}

func (t *splitTree) of(q automaton.State, below int) iter.Seq[suffix] {
	return func(yield func(suffix) bool) {
		last := suffix(automaton.None)
		offer := func(split int32, otherSide int) bool {
			if otherSide >= below || t.words[split] == last {
				return true
			}
			last = t.words[split]
			return yield(last)
		}
		// q was in split i until the split `until` took it away.
		for i, until := t.own[q], int32(len(t.splits)); ; i, until = t.splits[i].From, i {
			for _, child := range t.children[i] {
				if child >= until {
					break
				}
				if !offer(child, t.leastTaken[child]) {
					return
				}
			}
			if i == 0 || !offer(i, t.leastLeft[i]) {
				return
			}
		}
	}
}

// maxPairStates bounds a pairTable, whose size is the square of this.
const maxPairStates = 2048

// pairTable is the separators of a Moore or Mealy machine with unknown outputs.
// No example can show that an output is unknown, so a suffix tells two states
// apart only if it gives both an output, and that is not transitive.
type pairTable struct {
	pairs [][]suffix // None for a pair that no suffix tells apart
	ranks []int
}

func newPairTable(ctx context.Context, a *automaton.Automaton, ranks []int, table *suffixTable) (*pairTable, error) {
	if a.States() > maxPairStates {
		return nil, fault.Limitf("the machine has unknown outputs and %d states; the limit for such a machine is %d", a.States(), maxPairStates)
	}
	const bytesPerPair = 24 // in the table and the queue
	if err := budget.Hold(ctx, bytesPerPair*int64(a.States()*a.States())); err != nil {
		return nil, err
	}
	pairs := make([][]suffix, a.States())
	for q := range pairs {
		pairs[q] = slices.Repeat([]suffix{automaton.None}, a.States())
	}
	var queue [][2]automaton.State
	offer := func(p, q automaton.State, z suffix) {
		if z != automaton.None && pairs[p][q] == automaton.None {
			pairs[p][q], pairs[q][p] = z, z
			queue = append(queue, [2]automaton.State{p, q})
		}
	}
	for p := automaton.State(0); int(p) < a.States() && ctx.Err() == nil; p++ {
		for q := range p {
			offer(p, q, clash(a, p, q, table))
		}
	}
	in := a.Incoming()
	for i := 0; i < len(queue) && ctx.Err() == nil; i++ {
		p, q := queue[i][0], queue[i][1]
		for _, e := range in.To(p) {
			for _, f := range in.To(q) {
				if s := a.Edges[e].Symbol; s == a.Edges[f].Symbol && pairs[in.Source[e]][in.Source[f]] == automaton.None {
					offer(in.Source[e], in.Source[f], table.prepend(s, pairs[p][q]))
				}
			}
		}
	}
	return &pairTable{pairs, ranks}, ctx.Err()
}

// clash returns a suffix on which two states' own outputs differ, or None.
func clash(a *automaton.Automaton, p, q automaton.State, table *suffixTable) suffix {
	if a.Kind == automaton.Moore {
		if differ(a.Labels[p], a.Labels[q]) {
			return emptySuffix
		}
		return automaton.None
	}
	for _, e := range a.Out(p) {
		if f := a.Find(q, e.Symbol); f != automaton.None && differ(e.Output, a.Edges[f].Output) {
			return table.prepend(e.Symbol, emptySuffix)
		}
	}
	return automaton.None
}

func differ(x, y automaton.Label) bool { return x != y && x != automaton.None && y != automaton.None }

func (t *pairTable) between(p, q automaton.State) suffix { return t.pairs[p][q] }

func (t *pairTable) of(q automaton.State, below int) iter.Seq[suffix] {
	var needed []suffix
	for p, z := range t.pairs[q] {
		if z != automaton.None && t.ranks[p] < below {
			needed = append(needed, z)
		}
	}
	slices.Sort(needed)
	return slices.Values(slices.Compact(needed))
}
