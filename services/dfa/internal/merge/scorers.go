package merge

// Trying a merge writes to the hypothesis, so each core scores on a clone of its
// own, which repeats the decisions made since it was last used.

import (
	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
)

const (
	// shareWork is the least work, in nodes, that pays for sharing it.
	shareWork = 4000
	// cloneBytes bounds the memory of all clones after the first.
	cloneBytes = 64 << 20
	// tryWork is about how many nodes a merge visits before it is rejected.
	tryWork = 32
	// readWork is the steps that it takes to list a read in the watch, and to expire it.
	readWork = 4
)

type scorerPool struct {
	h       *Hypothesis
	meter   *work.Meter // is charged only at the end
	watch   *watch
	reads   [][]read // by prospect of a batch
	members []*scorer
	team    *parallel.Team
}

type scorer struct {
	h        *Hypothesis // nil until first needed
	meter    *work.Meter
	watching bool
	reads    []read
	err      error
	_        [64]byte // keeps the members off each other's cache lines
}

func newScorerPool(m *work.Meter, h *Hypothesis, w *watch, cores int) *scorerPool {
	c := &scorerPool{h: h, meter: m, watch: w}
	for range min(cores, 2+int(cloneBytes/h.Bytes())) {
		c.members = append(c.members, &scorer{meter: m.Part(work.Unlimited), watching: w != nil})
	}
	c.members[0].h = h
	return c
}

// score brings the candidates of blue nodes up to date, all of them or up to the
// first that works.
func (c *scorerPool) score(prospects []*prospect, inFull bool) error {
	steps := 0
	for _, p := range prospects {
		steps += int(p.weight) + tryWork*(c.h.Reds()-int(p.tried))
		if inFull {
			steps += tryWork * len(p.candidates)
		}
	}
	members := c.members[:min(len(c.members), 1+steps/shareWork, max(1, len(prospects)))]
	for _, s := range members {
		if s.h == nil {
			s.h = c.h.Clone()
		}
	}
	for len(c.reads) < len(prospects) {
		c.reads = append(c.reads, nil)
	}
	decisions := c.h.decisions
	c.team.For(len(members), len(prospects), func(worker, i int) {
		if s := members[worker]; s.err == nil {
			s.catchUp(decisions)
			s.h.paid = s.h.work // catching up depends on the number of cores
			s.reads = c.reads[i][:0]
			s.score(prospects[i], inFull)
			c.reads[i] = s.reads
			s.h.work += int64(len(prospects[i].candidates) + readWork*len(s.reads))
			s.err = s.h.pay(s.meter)
		}
	})
	var spent int64
	for _, s := range c.members {
		if s.err != nil {
			return s.err
		}
		spent += s.meter.Spent()
	}
	if spent >= c.meter.Left() {
		return work.ErrSpent
	}
	for _, reads := range c.reads[:len(prospects)] {
		c.watch.add(reads)
	}
	return nil
}

func (s *scorer) catchUp(decisions []Decision) {
	for _, d := range decisions[len(s.h.decisions):] {
		s.h.Apply(d)
		s.h.Commit()
	}
}

func (s *scorer) score(p *prospect, inFull bool) {
	done := false
	kept := p.candidates[:0]
	for _, c := range p.candidates {
		if !done && c.score == stale {
			c.score = s.try(c.red, p.Blue, true)
			if c.score == stale {
				continue
			}
		}
		kept = append(kept, c)
		done = done || !inFull || c.score == p.ceiling
	}
	if !done {
		for r := range s.h.unrefuted(p.Blue, p.tried) {
			if score := s.try(r, p.Blue, false); score != stale {
				kept = append(kept, candidate{r, score})
				done = !inFull || score == p.ceiling
				if done {
					p.tried = r + 1
					break
				}
			}
		}
	}
	p.candidates = kept
	if !done {
		p.tried = Red(s.h.Reds())
	}
}

// try returns a merge's score, or stale if it is rejected or time is up.
func (s *scorer) try(r Red, b Blue, again bool) int32 {
	if s.err == nil {
		s.err = s.h.pay(s.meter)
	}
	if s.err != nil {
		return stale
	}
	h := s.h
	if again && h.binary {
		if score, ok := h.rescore(r, b); ok {
			return score
		}
		return stale
	}
	defer h.rollBack(0)
	evidence, ok := h.fold(h.reds[r].node, h.reds[b.Parent].node, b)
	if !ok {
		return stale
	}
	if s.watching {
		s.reads = h.appendReads(s.reads, b.ID, r)
	}
	return evidence.Labels
}
