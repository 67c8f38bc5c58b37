package merge

// With a large alphabet the fringe is wide and most merges are small, so scoring
// everything again after each would take quadratic time. A cell that is not empty
// changes only when a blue node is redirected. A score therefore holds until a
// merge fills an empty cell that its fold wrote to, redirects a blue node that it
// entered, or adds to its own blue node's tree. The watch lists scores under such
// cells, by hash: a collision, or an entry left from an older score, only costs a
// needless try.
//
// The binary layout does without. Its fringe is no wider than its red nodes are
// many, and its merges spread over most of it.

import "math/bits"

const (
	// readsPerNode keeps the watch in proportion to the sample.
	readsPerNode = 8
	minReads     = 1 << 20
	// A fold that enters more than one blue node in wideShare is unlikely to
	// outlive the next merge, and is listed once, under anyCell.
	wideShare   = 4
	anyCell     = 0
	goldenRatio = 0x9E3779B9
)

// read says that the score of a merge depends on a cell.
type read struct {
	link int32 // the cell; once listed, the index of the next read plus one
	blue int32 // its ID
	red  Red
}

// watch may be nil, and then lists nothing.
type watch struct {
	h     *Hypothesis
	heads []int32 // by hash of a cell: the index of a read plus one
	shift int
	reads []read
	free  int32 // a list of reads to reuse
	live  int
}

func newWatch(h *Hypothesis) *watch {
	if h.binary {
		return nil
	}
	size := bits.Len(uint(h.Nodes())) + 1
	return &watch{h: h, heads: make([]int32, 1<<size), shift: 32 - size}
}

// appendReads appends what the last fold depends on, if the log has nothing else.
func (h *Hypothesis) appendReads(reads []read, blue int32, r Red) []read {
	start := len(reads)
	for n := range h.enteredBlues {
		reads = append(reads, read{n*stride + firstCell, blue, r})
		if (len(reads)-start)*wideShare > len(h.blues) {
			return append(reads[:start], read{anyCell, blue, r})
		}
	}
	for _, w := range h.log[1:] { // the first write redirects the blue node
		if w.old == 0 {
			reads = append(reads, read{w.cell, blue, r})
		}
	}
	return reads
}

// enteredBlues yields the nodes at which the last sparse fold left the red ones.
func (t *table) enteredBlues(yield func(Node) bool) {
	for _, met := range t.meetings[1:] {
		if t.Weight(met.into) >= 0 && t.Weight(t.meetings[met.parent].into) < 0 && !yield(met.into) {
			return
		}
	}
}

func (w *watch) head(cell int32) *int32 { return &w.heads[uint32(cell)*goldenRatio>>w.shift] }

func (w *watch) add(reads []read) {
	for _, r := range reads {
		head := w.head(r.link)
		r.link = *head
		*head = w.free
		if *head != 0 {
			w.free = w.reads[*head-1].link
			w.reads[*head-1] = r
		} else {
			w.reads = append(w.reads, r)
			*head = int32(len(w.reads))
		}
		w.live++
	}
}

// full reports that it is time to forget all scores and start again.
func (w *watch) full() bool { return w.live > max(minReads, readsPerNode*w.h.Nodes()) }

func (w *watch) clear() {
	if w != nil {
		clear(w.heads)
		w.reads = w.reads[:0]
		w.free = 0
		w.live = 0
	}
}

// merged expires the scores that depend on the cells in the log.
func (w *watch) merged(expire func(blue int32, r Red)) {
	w.fire(anyCell, expire)
	for _, written := range w.h.log {
		w.fire(written.cell, expire)
	}
}

// promoted expires the scores that entered a node, for its children are blue now.
func (w *watch) promoted(b Blue, expire func(blue int32, r Red)) {
	if w != nil {
		w.fire(b.Node*stride+firstCell, expire)
	}
}

func (w *watch) fire(cell int32, expire func(blue int32, r Red)) {
	for head := w.head(cell); *head != 0; w.live-- {
		r := &w.reads[*head-1]
		expire(r.blue, r.red)
		*head, r.link, w.free = r.link, w.free, *head
	}
}
