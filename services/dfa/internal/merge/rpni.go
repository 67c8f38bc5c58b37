package merge

// RPNI takes the blue node whose access word is least, and merges it into the
// first red node that admits it, or else promotes it.
//
// More examples only add labels and nodes, so a merge that was rejected stays
// rejected for as long as all earlier decisions are the same. Given the decisions
// for a part of the sample, RPNI therefore retests only the merges that were
// kept, up to the first decision that differs, and its result is still exactly
// that of a batch.

import (
	"cmp"
	"container/heap"
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Order is a total order on words. Nil is shortlex.
type Order = func(u, v []automaton.Symbol) int

// History is what a run of RPNI leaves for the next run on a stream.
type History struct {
	alphabet  []string
	decisions []Decision
}

// History returns the decisions of a hypothesis that RPNI alone has finished.
func (h *Hypothesis) History() *History { return &History{h.sample.Alphabet(), h.decisions} }

// RPNI finishes a hypothesis, and commits it. Earlier is nil, or the history of
// a run from the prefix tree, under the same order, on a part of the sample. If
// the meter stops it, the hypothesis still agrees with the sample, and another call
// goes on from there.
func RPNI(m *work.Meter, h *Hypothesis, order Order, earlier *History) error {
	var replay []Decision
	if earlier != nil && slices.Equal(earlier.alphabet, h.sample.Alphabet()) {
		replay = earlier.decisions
	}
	queue := &blueQueue{ranking: ranking{h: h, order: order}}
	for queue.refill(); queue.Len() > 0; queue.refill() {
		if err := h.checkSize(); err != nil {
			return err
		}
		b := heap.Pop(queue).(Blue)
		r := Red(0)
		expected := Decision{Blue: Blue{Parent: automaton.None}}
		if len(replay) > 0 && replay[0].Blue.Parent == b.Parent && replay[0].Blue.Symbol == b.Symbol {
			expected = replay[0]
			r = expected.Into
			if r == automaton.None {
				r = Red(h.Reds())
			}
		}
		into, err := h.mergeOrPromote(m, b, h.unrefuted(b, r))
		if err != nil {
			return err
		}
		if expected.Blue.Parent != automaton.None && into == expected.Into {
			replay = replay[1:]
		} else {
			replay = nil
		}
		h.Commit()
	}
	return nil
}

// mergeOrPromote merges b into the first of some red nodes that admits it.
// If there is none it promotes b and returns None.
func (h *Hypothesis) mergeOrPromote(m *work.Meter, b Blue, reds iter.Seq[Red]) (Red, error) {
	for r := range reds {
		if err := h.pay(m); err != nil {
			return automaton.None, err
		}
		if _, ok := h.Merge(r, b); ok {
			return r, nil
		}
	}
	h.Promote(b)
	return automaton.None, h.pay(m)
}

// BriefSteps is the work that merging gets beside any budget. It takes about as long as
// reading the sample, and finishes most small or dense samples.
func BriefSteps(examples *sample.Snapshot) int64 {
	const least, perNode = 25 * work.StepsPerUnit, 20
	return least + perNode*int64(examples.Prefixes())
}

// pay charges a meter with the work done since the last call, and returns its error.
func (h *Hypothesis) pay(m *work.Meter) error {
	steps := h.work - h.paid
	h.paid = h.work
	if m.Spend(int(steps)) {
		return nil
	}
	return m.Err()
}

// ranking compares blue nodes by their access words.
type ranking struct {
	h     *Hypothesis
	order Order
	u, v  []automaton.Symbol
}

func (o *ranking) compare(a, b Blue) int {
	if o.order == nil {
		return o.h.CompareShortlex(a, b)
	}
	o.u = append(o.h.Access(o.u[:0], a.Parent), a.Symbol)
	o.v = append(o.h.Access(o.v[:0], b.Parent), b.Symbol)
	return o.order(o.u, o.v)
}

// CompareShortlex orders blue nodes by their access words.
func (h *Hypothesis) CompareShortlex(a, b Blue) int {
	x, y := a.Symbol, b.Symbol
	p, q := a.Parent, b.Parent
	if byLength := cmp.Compare(h.reds[p].depth, h.reds[q].depth); byLength != 0 {
		return byLength
	}
	for p != q {
		x, y = h.reds[p].symbol, h.reds[q].symbol
		p, q = h.reds[p].parent, h.reds[q].parent
	}
	return cmp.Compare(x, y)
}

// blueQueue is a heap of the blue nodes, least first.
type blueQueue struct {
	ranking
	blues []Blue
	seen  int32 // IDs below this have been pushed
}

// refill pushes the nodes that have turned blue since the last call.
func (q *blueQueue) refill() {
	for _, b := range q.h.bluesSince(q.seen) {
		heap.Push(q, b)
	}
	q.seen = int32(len(q.h.places))
}

// bluesSince returns the blue nodes with at least an ID. At most one decision
// may have been made since that ID was next, and so they are the last ones.
func (h *Hypothesis) bluesSince(id int32) []Blue {
	if id == 0 {
		return h.blues
	}
	return h.blues[len(h.blues)-(len(h.places)-int(id)):]
}

func (q *blueQueue) Len() int           { return len(q.blues) }
func (q *blueQueue) Less(i, j int) bool { return q.compare(q.blues[i], q.blues[j]) < 0 }
func (q *blueQueue) Swap(i, j int)      { q.blues[i], q.blues[j] = q.blues[j], q.blues[i] }
func (q *blueQueue) Push(b any)         { q.blues = append(q.blues, b.(Blue)) }

func (q *blueQueue) Pop() any {
	b := q.blues[len(q.blues)-1]
	q.blues = q.blues[:len(q.blues)-1]
	return b
}
