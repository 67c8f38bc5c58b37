// Package regex writes an acceptor's language as a regular expression.
//
// It eliminates states one by one, each time the one whose removal adds the
// least text (the weight of Delgado and Morais). Whatever stands on an edge ends
// up in the result, so it can give up as soon as the edges hold too much.
package regex

import (
	"cmp"
	"container/heap"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// DefaultMaxBytes is the size limit where users set none.
const DefaultMaxBytes = 1 << 20

// slack is how far the edges may pass the limit, since common ends of
// alternatives are only written once.
const slack = 4

// bytesPerCharacter is the memory of the edges for each byte of their text, which may be a factor of its own.
const bytesPerCharacter = 128

// maxDepth bounds the nesting of parentheses. PCRE2 allows 250 levels. Go allows
// a syntax tree of height 1,000, of which a level takes up to four.
const maxDepth = 248

// nothing matches no text in any dialect: a character before the start.
const nothing = "a^"

// Separator returns what stands between symbols unless users say otherwise:
// nothing if each is one character, else a space.
func Separator(alphabet []string) string {
	if slices.ContainsFunc(alphabet, func(name string) bool { return utf8.RuneCountInString(name) != 1 }) {
		return " "
	}
	return ""
}

// Export returns an anchored expression that matches the accepted words, written
// with the separator between their symbols.
func Export(ctx context.Context, a *automaton.Automaton, separator string, maxBytes int) (string, error) {
	if a.Kind != automaton.Acceptor {
		return "", fault.Invalidf("only an acceptor has a regular expression, and the model is %s", a.Kind.Phrase())
	}
	if err := checkSeparator(a.Alphabet, separator); err != nil {
		return "", err
	}
	a = smallest(ctx, a)
	if !slices.Contains(a.Labels, automaton.Accept) {
		return nothing, nil
	}
	tooLarge := fault.Limitf("the regular expression of these %d states passes the limit of %d bytes (--max-bytes); it can be exponentially longer than the automaton",
		a.States(), maxBytes)
	g := newGraph(a, separator)
	var growth budget.Growth
	for g.queue.Len() > 0 {
		v := heap.Pop(&g.queue).(*vertex)
		size := min(g.size+max(v.weight, 0), slack*maxBytes)
		if err := cmp.Or(growth.To(ctx, bytesPerCharacter*int64(size)), work.Yield(ctx)); err != nil {
			return "", err
		}
		if !g.eliminate(v, slack*maxBytes) {
			return "", tooLarge
		}
	}
	whole := alternate(g.start.out[g.end])
	expression := "^" + whole.String() + "$"
	if len(expression) > maxBytes {
		return "", tooLarge
	}
	if whole.depth() > maxDepth {
		return "", fault.Limitf("the regular expression of these %d states has parentheses nested %d deep, and the limit is %d, near that of PCRE2, Go and Python: apply the model with dfa classify",
			a.States(), whole.depth(), maxDepth)
	}
	return expression, nil
}

// checkSeparator makes sure that a text spells at most one word.
func checkSeparator(alphabet []string, separator string) error {
	if utf8.RuneCountInString(separator) > 1 {
		return fault.Invalidf("the separator %q is more than one character", separator)
	}
	for _, name := range alphabet {
		switch {
		case name == "":
			return fault.Invalidf("a symbol's name is empty, so a text would not show it")
		case separator == "" && utf8.RuneCountInString(name) > 1:
			return fault.Invalidf("the symbol %q is more than one character, so symbols need a separator (--separator)", name)
		case separator != "" && strings.Contains(name, separator):
			return fault.Invalidf("the symbol %q holds the separator %q; choose another one (--separator)", name, separator)
		}
	}
	return nil
}

// smallest returns the minimal DFA, unless a non-deterministic machine is as small.
func smallest(ctx context.Context, a *automaton.Automaton) *automaton.Automaton {
	const growth = 16 // subsets per state that are worth making, since many may merge again
	a = a.Trim()
	if minimal, err := a.Minimal(ctx, growth*a.States()); err == nil && minimal.States() < a.States() {
		return minimal
	}
	return a
}

// graph is an automaton with expressions on its edges.
type graph struct {
	start, end *vertex
	queue      queue
	size       int // of all edges
}

type vertex struct {
	id              int
	in              map[*vertex]bool
	out             map[*vertex][]sequence // alternatives
	loop            []sequence
	inSize, outSize int
	loopSize        int
	weight, place   int // in the queue; the start and the end are in none
}

func newGraph(a *automaton.Automaton, separator string) *graph {
	vertices := make([]*vertex, a.States()+2)
	for id := range vertices {
		vertices[id] = &vertex{id: id, in: map[*vertex]bool{}, out: map[*vertex][]sequence{}, place: automaton.None}
	}
	g := &graph{start: vertices[a.States()], end: vertices[a.States()+1]}
	copyState := func(from *vertex, q automaton.State, before sequence) {
		if a.Labels[q] == automaton.Accept {
			g.add(from, g.end, nil)
		}
		symbols := map[automaton.State][]sequence{}
		for _, e := range a.Out(q) {
			symbols[e.To] = append(symbols[e.To], literal(a.Alphabet[e.Symbol]))
		}
		for to, options := range symbols {
			g.add(from, vertices[to], slices.Concat(before, union(options)))
		}
	}
	if separator == "" {
		g.add(g.start, vertices[0], nil)
	} else {
		copyState(g.start, 0, nil) // no separator precedes the first symbol
	}
	for q, v := range vertices[:a.States()] {
		copyState(v, automaton.State(q), literal(separator))
	}
	for _, v := range vertices[:a.States()] {
		v.weigh()
		heap.Push(&g.queue, v)
	}
	return g
}

// cost counts an alternative with the bar before it.
func cost(options ...sequence) (n int) {
	for _, s := range options {
		n += s.size() + len("|")
	}
	return n
}

func (g *graph) add(from, to *vertex, s sequence) {
	size := cost(s)
	g.size += size
	if from == to {
		from.loop = append(from.loop, s)
		from.loopSize += size
		return
	}
	from.out[to] = append(from.out[to], s)
	to.in[from] = true
	from.outSize += size
	to.inSize += size
}

// take removes an edge and returns its expression.
func (g *graph) take(from, to *vertex) sequence {
	options := from.out[to]
	size := cost(options...)
	g.size -= size
	from.outSize -= size
	to.inSize -= size
	delete(from.out, to)
	delete(to.in, from)
	return alternate(options)
}

// eliminate reroutes every path through v. It gives up if the edges pass a size.
func (g *graph) eliminate(v *vertex, maxSize int) bool {
	byID := func(u, w *vertex) int { return cmp.Compare(u.id, w.id) }
	sources := slices.SortedFunc(maps.Keys(v.in), byID)
	targets := slices.SortedFunc(maps.Keys(v.out), byID)
	loop := quantify(alternate(v.loop), "*")
	g.size -= v.loopSize
	exits := make([]sequence, len(targets))
	for i, to := range targets {
		exits[i] = g.take(v, to)
	}
	for _, from := range sources {
		entry := concatenate(g.take(from, v), loop)
		for i, to := range targets {
			g.add(from, to, concatenate(entry, exits[i]))
			if g.size > maxSize {
				return false
			}
		}
	}
	for _, neighbour := range slices.Concat(sources, targets) {
		if neighbour.place != automaton.None {
			neighbour.weigh()
			heap.Fix(&g.queue, neighbour.place)
		}
	}
	return true
}

// weigh estimates the text that eliminating v would add.
func (v *vertex) weigh() {
	in, out := len(v.in), len(v.out)
	v.weight = v.inSize*(out-1) + v.outSize*(in-1) + v.loopSize*(in*out-1)
}

// queue is a heap of vertices, lightest first. Among equals, short edges go
// first, so that a chain is joined in balanced halves and not in quadratic time.
type queue []*vertex

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool {
	u, v := q[i], q[j]
	return cmp.Or(cmp.Compare(u.weight, v.weight), cmp.Compare(u.inSize+u.outSize, v.inSize+v.outSize), cmp.Compare(v.id, u.id)) < 0
}

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *queue) Push(v any) {
	v.(*vertex).place = len(*q)
	*q = append(*q, v.(*vertex))
}

func (q *queue) Pop() any {
	v := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return v
}
