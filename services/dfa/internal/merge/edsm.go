package merge

// Blue-fringe EDSM promotes a blue node that merges with no red one, and
// otherwise makes the merge in which most labels meet. Among equals it takes the
// blue node with most labels beneath it, then the shortlex least, and the red
// node that was promoted first (for a Mealy machine, see ties.go).
//
// That rule fixes every decision, so the work may be skipped or shared freely:
//
//   - A rejected merge stays rejected, and is never tried again.
//   - One merge that works is enough to show that a node is not to be promoted.
//   - No merge scores more than the labels beneath its blue node, so a node is
//     scored in full only when that bound puts it first.
//   - A score is kept until a merge may have changed it (see watch.go).

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	stale = -1 // the score of a merge that has to be tried again
	// scoreBatch is how many blue nodes are scored at once, at most. A greater
	// number feeds more cores, but scores nodes that a better bound would spare.
	scoreBatch = 256
	// heapWork is the steps that reordering the fringe takes for each blue node.
	heapWork = 2
)

// candidate is a merge that has not been rejected.
type candidate struct {
	red   Red
	score int32
}

// prospect is what is known of a blue node's merges.
type prospect struct {
	Blue
	weight     int32
	ceiling    int32       // on any score
	candidates []candidate // by red node
	tried      Red         // red nodes from here on have never been tried
	best       candidate   // of the scores that are not stale, if there is one
	exact      bool        // no other merge can beat best
	place      int         // in the fringe
	doubtful   bool        // it is listed in edsm.doubtful
}

// bound is at least the score of the node's best merge.
func (p *prospect) bound() int32 {
	if p.exact {
		return p.best.score
	}
	return p.ceiling
}

// review finds the best known merge, and whether an unknown one could beat it.
func (p *prospect) review(reds int) {
	p.best = candidate{score: stale}
	p.exact = true
	for _, c := range p.candidates {
		p.exact = p.exact && c.score != stale
		if c.score > p.best.score {
			p.best = c
			if c.score == p.ceiling {
				return
			}
		}
	}
	p.exact = p.exact && int(p.tried) == reds && p.best.score != stale
}

type edsm struct {
	h        *Hypothesis
	fringe   fringe
	byID     []*prospect // nil once decided
	doubtful []*prospect // not known to have a merge
	watch    *watch      // nil if every merge makes all scores stale
	pool     *scorerPool
	arrivals arrivals
}

// EDSM finishes a hypothesis that has Options.Weights, and commits it. If the meter
// stops it, the hypothesis still agrees with the sample, and another call goes on
// from there. The work counted does not depend on the number of cores.
func EDSM(m *work.Meter, h *Hypothesis) (err error) {
	h.Commit()
	e := &edsm{h: h, fringe: fringe{h: h, byNode: map[Node]*prospect{}}, watch: newWatch(h), arrivals: arrivals{}}
	e.arrivals.addAll(h)
	e.pool = newScorerPool(m, h, e.watch, parallel.Workers())
	parallel.InTeam(len(e.pool.members), func(team *parallel.Team) {
		e.pool.team = team
		err = e.run()
	})
	for _, s := range e.pool.members {
		m.Join(s.meter)
	}
	return err
}

func (e *edsm) run() error {
	e.admit(e.h.blues)
	for ; len(e.h.blues) > 0; e.h.Commit() {
		d, err := e.choose()
		if err != nil {
			return err
		}
		e.apply(d)
	}
	return nil
}

func (e *edsm) admit(blues []Blue) {
	e.byID = append(e.byID, make([]*prospect, len(e.h.places)-len(e.byID))...)
	for _, b := range blues {
		p := &prospect{Blue: b}
		e.byID[b.ID] = p
		e.reset(p)
		heap.Push(&e.fringe, p)
	}
}

// reset forgets a node's scores. The caller restores the order of the fringe.
func (e *edsm) reset(p *prospect) {
	p.weight = e.h.Weight(p.Node)
	p.ceiling = p.weight
	if e.h.mealy && e.h.Label(p.Node) != automaton.None {
		p.ceiling-- // the output on the way to the node meets nothing
	}
	for i := range p.candidates {
		p.candidates[i].score = stale
	}
	p.best = candidate{score: stale}
	p.exact = false
	e.doubt(p)
}

func (e *edsm) doubt(p *prospect) {
	if !p.doubtful {
		p.doubtful = true
		e.doubtful = append(e.doubtful, p)
	}
}

func (e *edsm) choose() (Decision, error) {
	if err := e.h.checkSize(); err != nil {
		return Decision{}, err
	}
	if err := e.examine(e.doubtful, false); err != nil {
		return Decision{}, err
	}
	e.doubtful = slices.DeleteFunc(e.doubtful, func(p *prospect) bool {
		p.doubtful = p.best.score == stale
		return !p.doubtful
	})
	if len(e.doubtful) > 0 {
		return Decision{slices.MinFunc(e.doubtful, e.fringe.rank).Blue, automaton.None}, nil
	}
	for !e.fringe.prospects[0].exact {
		if err := e.examine(e.fringe.contenders(), true); err != nil {
			return Decision{}, err
		}
	}
	first := e.fringe.prospects[0]
	if e.h.mealy {
		return Decision{first.Blue, e.likeliest(first)}, nil
	}
	return Decision{first.Blue, first.best.red}, nil
}

// examine has the pool score blue nodes, in full or up to one merge that works.
func (e *edsm) examine(prospects []*prospect, inFull bool) error {
	if err := e.pool.score(prospects, inFull); err != nil {
		return err
	}
	for _, p := range prospects {
		before := p.bound()
		p.review(e.h.Reds())
		if p.bound() != before {
			heap.Fix(&e.fringe, p.place)
		}
	}
	return nil
}

func (e *edsm) apply(d Decision) {
	decided := e.byID[d.Blue.ID]
	e.byID[d.Blue.ID] = nil
	heap.Remove(&e.fringe, decided.place)
	e.doubtful = slices.DeleteFunc(e.doubtful, func(p *prospect) bool { return p == decided })
	known := int32(len(e.h.places))
	if e.h.mealy {
		e.arrivals.add(e.h.target(d), e.h.Label(d.Blue.Node))
	}
	e.h.Apply(d)
	switch {
	case d.Into == automaton.None:
		e.watch.promoted(d.Blue, e.expire)
		for _, p := range e.fringe.prospects {
			p.exact = p.exact && p.best.score == p.ceiling
		}
		e.reorder()
	case e.watch == nil || e.watch.full():
		e.watch.clear()
		for _, p := range e.fringe.prospects {
			e.reset(p)
		}
		e.reorder()
	default:
		e.watch.merged(e.expire)
		for p := range e.entered {
			e.reset(p)
			heap.Fix(&e.fringe, p.place)
		}
	}
	e.admit(e.h.bluesSince(known))
}

// reorder restores the order of the fringe after many bounds have changed.
func (e *edsm) reorder() {
	heap.Init(&e.fringe)
	e.pool.members[0].meter.Spend(heapWork * e.fringe.Len())
}

// expire makes one score stale.
func (e *edsm) expire(blue int32, r Red) {
	p := e.byID[blue]
	if p == nil {
		return
	}
	i, found := slices.BinarySearchFunc(p.candidates, r, func(c candidate, r Red) int { return cmp.Compare(c.red, r) })
	if !found || p.candidates[i].score == stale {
		return
	}
	p.candidates[i].score = stale
	if p.best.red == r {
		e.doubt(p)
	}
	if p.exact {
		p.exact = false
		heap.Fix(&e.fringe, p.place)
	}
}

// entered yields the blue nodes into whose trees the last merge went.
func (e *edsm) entered(yield func(*prospect) bool) {
	for n := range e.h.enteredBlues {
		if p := e.fringe.byNode[n]; p != nil && !yield(p) {
			return
		}
	}
}

// fringe is a heap of the blue nodes, the one that may have the best merge first.
type fringe struct {
	h         *Hypothesis
	prospects []*prospect
	byNode    map[Node]*prospect
	batch     []*prospect // scratch
}

// rank breaks ties between blue nodes.
func (f *fringe) rank(p, q *prospect) int {
	if p.weight != q.weight {
		return cmp.Compare(q.weight, p.weight)
	}
	return f.h.CompareShortlex(p.Blue, q.Blue)
}

// contenders returns the first node, and others near the top of the heap whose
// unknown merges could beat all that are known there.
func (f *fringe) contenders() []*prospect {
	top := f.prospects[:min(scoreBatch, f.Len())]
	known := int32(0)
	for _, p := range top {
		known = max(known, p.best.score)
	}
	f.batch = append(f.batch[:0], top[0])
	for _, p := range top[1:] {
		if !p.exact && p.ceiling > known {
			f.batch = append(f.batch, p)
		}
	}
	return f.batch
}

func (f *fringe) Len() int { return len(f.prospects) }

func (f *fringe) Less(i, j int) bool {
	p, q := f.prospects[i], f.prospects[j]
	if p.bound() != q.bound() {
		return p.bound() > q.bound()
	}
	return f.rank(p, q) < 0
}

func (f *fringe) Swap(i, j int) {
	f.prospects[i], f.prospects[j] = f.prospects[j], f.prospects[i]
	f.prospects[i].place = i
	f.prospects[j].place = j
}

func (f *fringe) Push(item any) {
	p := item.(*prospect)
	p.place = len(f.prospects)
	f.byNode[p.Node] = p
	f.prospects = append(f.prospects, p)
}

func (f *fringe) Pop() any {
	p := f.prospects[len(f.prospects)-1]
	f.prospects = f.prospects[:len(f.prospects)-1]
	delete(f.byNode, p.Node)
	return p
}
