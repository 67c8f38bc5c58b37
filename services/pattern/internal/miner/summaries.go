// Memory is bounded without bringing order back. Lines fall into a fixed number
// of shapes, and all shapes get the same share of the limit: the greatest power of
// two for which the sum of min(share, a shape's fine skeletons) is within it. A
// shape is kept at the finest grain at which it has few enough skeletons for that.
// More lines can only lower the share and coarsen a grain, so both depend on the
// set of lines alone.

package miner

import (
	"math"
	"strconv"
	"strings"
)

// shape is the lines that have the same numbers of spaces and of punctuation marks.
type shape struct {
	grain   grain
	members []*summary
}

// grainOrFine is a shape's grain, even if it has had no line.
func (k *shape) grainOrFine() grain {
	if k == nil {
		return fine
	}
	return k.grain
}

// exceeds reports whether a shape has too many skeletons. Each coarser grain is allowed half as many.
func (k *shape) exceeds(share int) bool { return len(k.members) > share>>k.grain }

// mostCounted is the most spaces, or marks, that tell shapes apart.
const mostCounted = 31

// counters has 1 for a space and 1<<32 for a punctuation mark, so that one sum counts both.
var counters = func() (table [256]uint64) {
	for b, class := range classes {
		if class == space {
			table[b] = 1
		} else if class&(alnum|high) == 0 {
			table[b] = 1 << 32
		}
	}
	return table
}()

// shapeOf tells lines apart by what every grain but the last keeps.
func shapeOf(line string) int {
	var sum uint64
	for i := range len(line) {
		sum += counters[line[i]]
	}
	return int(min(sum&math.MaxUint32, mostCounted)*(mostCounted+1) + min(sum>>32, mostCounted))
}

// summaries holds at most limit summaries, and one for each pinned pattern more.
type summaries struct {
	byKey       map[string]*summary
	shapes      map[int]*shape
	limit       int
	share       int
	load        int // the sum over all shapes of min(share, fine skeletons)
	coarsenings int // how often a shape has left a grain
	changes     uint64
	bytes       int64
	scratch     skeleton
	lines       int       // that have fitted no stencil since the last coarsening
	stencils    *stencils // or nil
}

func newSummaries(limit int) *summaries {
	return &summaries{byKey: map[string]*summary{}, shapes: map[int]*shape{}, limit: limit, share: limit}
}

// grainOf is the grain at which a line is summarised. A blank line stays as it
// is, since no gap over tokens could stand for it.
func (t *summaries) grainOf(line string) grain {
	if t.coarsenings == 0 || only(line, space) {
		return fine
	}
	return t.shapes[shapeOf(line)].grainOrFine()
}

// find reads a line's skeleton with its tag, and returns its summary, if it has one.
func (t *summaries) find(line string, pin int) *summary {
	k, g := &t.scratch, t.grainOf(line)
	k.readAt(line, g)
	if pin != notPinned {
		k.text = strconv.AppendInt(append(k.text, '2'), int64(pin), 10)
	}
	if g == everything {
		k.text = append(k.text, "3 "...) // all shapes share this summary
	}
	return t.byKey[string(k.text)]
}

// add counts so many of a line. If that changed its summary's witness, it
// returns the summary, which a coarsening may just have replaced.
func (t *summaries) add(line string, pin int, count uint64) (changed *summary) {
	var hash uint64
	if t.stencils != nil && pin == notPinned {
		hash = hashWithoutDigits(line)
	}
	if hash != 0 && t.stencils.count(hash, line, count) {
		return nil
	}
	t.lines++
	if t.lines == linesBeforeStencils {
		t.stencils = new(stencils)
	}
	s := t.find(line, pin)
	if s == nil {
		return t.addNew(line, pin, count)
	}
	s.count += count
	if line < s.least {
		t.bytes += int64(len(line) - len(s.least))
		s.least = strings.Clone(line)
	}
	if !s.agrees(line, t.scratch.slots) {
		t.widen(s, line, false)
		return s
	}
	if hash != 0 {
		t.stencils.note(hash, line, s, t.scratch.slots)
	}
	return nil
}

// addNew makes the summary of the line whose skeleton is at hand.
func (t *summaries) addNew(line string, pin int, count uint64) *summary {
	s := &summary{count: count, key: string(t.scratch.text), least: strings.Clone(line), grain: t.grainOf(line), pin: pin}
	t.byKey[s.key] = s
	t.bytes += s.bytes()
	t.widen(s, line, true)
	if s.grain != everything {
		t.admit(shapeOf(line), s)
	}
	return s
}

// widen makes a summary true of the line whose skeleton is at hand.
func (t *summaries) widen(s *summary, line string, first bool) {
	t.bytes -= s.bytes()
	s.widen(line, t.scratch.slots, first)
	t.bytes += s.bytes()
	t.changes++
	s.changed = t.changes
}

// admit files a new summary under its shape, and restores the limit.
func (t *summaries) admit(number int, s *summary) {
	home := t.shapes[number]
	if home == nil {
		home = new(shape)
		t.shapes[number] = home
	}
	home.members = append(home.members, s)
	if home.exceeds(t.share) {
		t.coarsen(home)
		return
	}
	if home.grain == fine {
		t.load++
	}
	for t.load > t.limit && t.share > 1 {
		t.share /= 2
		t.load = 0
		for _, each := range t.shapes {
			if each.grain == fine && len(each.members) <= t.share {
				t.load += len(each.members)
			} else {
				t.load += t.share
			}
		}
		for _, each := range t.shapes {
			if each.exceeds(t.share) {
				t.coarsen(each)
			}
		}
	}
}

// coarsen summarises a shape's lines at the next grain, or at a later one if that has too many skeletons.
func (t *summaries) coarsen(h *shape) {
	if h.grain == everything {
		return
	}
	old := h.members
	h.members = nil
	t.coarsenings++
	t.stencils.flush()
	t.stencils = nil // some lead to the summaries that go
	t.lines = 0
	h.grain++
	for _, s := range old {
		delete(t.byKey, s.key)
		t.bytes -= s.bytes()
	}
	for _, s := range old {
		t.addAgain(s)
	}
}

// addAgain adds the lines of a summary at their shape's present grain.
func (t *summaries) addAgain(finer *summary) {
	varying := finer.exemplar(&t.scratch).varying
	t.add(finer.least, finer.pin, finer.count)
	s := t.find(finer.least, finer.pin)
	// A slot that holds one which varied is unsteady, as if it had held nothing.
	for i, each := range t.scratch.slots {
		for len(varying) > 0 && varying[0].end <= each.start {
			varying = varying[1:]
		}
		if len(varying) > 0 && varying[0].start < each.end {
			t.scratch.slots[i].end = each.start
		}
	}
	t.widen(s, finer.least, false)
}
