// Package svg draws a machine as SVG, with no need for Graphviz.
//
// The layout is Sugiyama's, from left to right. A state's column is twice its
// distance from the initial state, and the columns between hold the labels, so
// that a label has a box of its own and never covers anything. An edge is a
// chain of boxes, one in each column that it crosses. Sweeps over the columns
// order the boxes to lessen crossings, and then straighten the edges.
package svg

import (
	"cmp"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/dot"
)

const (
	orderSweeps    = 24
	straightSweeps = 40
	levelSweeps    = 8
	rowGap         = 10.0
	columnGap      = 38.0
)

// box is a state, a label, or a point on an edge.
type box struct {
	column, row   int
	width, height float64
	above         float64 // room for a label, and for a state's loop
	span          float64 // the width of its column
	x, y          float64 // of the centre of a state, or of where an edge passes
	links         []*box  // in the neighbouring columns
}

// route is an edge's way: its source, the boxes it passes, and its target.
type route struct {
	boxes []*box
	label *box
	lines []string
}

type layout struct {
	columns       [][]*box
	states        map[int]*box
	loops         map[int][]string
	routes        []route
	width, height float64
}

func arrange(d dot.Diagram) *layout {
	l := &layout{states: map[int]*box{}, loops: map[int][]string{}}
	for _, e := range d.Edges {
		if e.From == e.To {
			l.loops[e.From] = shorten(e.Label)
		}
	}
	depths := depths(d)
	for _, s := range d.States {
		width, height := stateSize(s)
		b := l.add(2*depths[s.Number], width, height)
		if loop := l.loops[s.Number]; loop != nil {
			b.above = loopHeight + labelHeight(loop)
		}
		l.states[s.Number] = b
	}
	for _, e := range d.Edges {
		if e.From != e.To {
			l.addRoute(l.states[e.From], l.states[e.To], shorten(e.Label))
		}
	}
	l.order()
	l.straighten()
	l.level()
	l.place()
	return l
}

// depths searches breadth first, and again from each state not yet reached.
func depths(d dot.Diagram) map[int]int {
	successors := map[int][]int{}
	for _, e := range d.Edges {
		successors[e.From] = append(successors[e.From], e.To)
	}
	depth := map[int]int{}
	for _, s := range d.States {
		if _, reached := depth[s.Number]; reached {
			continue
		}
		depth[s.Number] = 0
		for queue := []int{s.Number}; len(queue) > 0; queue = queue[1:] {
			for _, next := range successors[queue[0]] {
				if _, reached := depth[next]; !reached {
					depth[next], queue = depth[queue[0]]+1, append(queue, next)
				}
			}
		}
	}
	return depth
}

func columnsCrossed(d dot.Diagram) (n int) {
	depth := depths(d)
	for _, e := range d.Edges {
		n += 2 * max(depth[e.From]-depth[e.To], 1)
	}
	return n
}

func (l *layout) add(column int, width, height float64) *box {
	for len(l.columns) <= column {
		l.columns = append(l.columns, nil)
	}
	b := &box{column: column, row: len(l.columns[column]), width: width, height: height}
	l.columns[column] = append(l.columns[column], b)
	return b
}

// addRoute puts the label next to the source. Between two states of one column,
// an edge turns round in the next column.
func (l *layout) addRoute(from, to *box, lines []string) {
	direction := 1
	if to.column < from.column {
		direction = -1
	}
	label := l.add(from.column+direction, labelWidth(lines), 0)
	label.above = labelHeight(lines)
	r := route{boxes: []*box{from, label}, label: label, lines: lines}
	for column := label.column + direction; from.column != to.column && column != to.column; column += direction {
		r.boxes = append(r.boxes, l.add(column, 0, 0))
	}
	r.boxes = append(r.boxes, to)
	for i, b := range r.boxes[1:] {
		b.links, r.boxes[i].links = append(b.links, r.boxes[i]), append(r.boxes[i].links, b)
	}
	l.routes = append(l.routes, r)
}

// order sorts each column by the mean row of its boxes' neighbours on one side,
// and keeps the order with the fewest crossings.
func (l *layout) order() {
	var best [][]*box
	fewest := math.MaxInt
	for sweep := range orderSweeps {
		side := sweep%2*2 - 1
		for i := range l.columns {
			if side > 0 {
				i = len(l.columns) - 1 - i
			}
			l.sortColumn(i, side)
		}
		if n := l.crossings(); n < fewest {
			fewest, best = n, best[:0]
			for _, column := range l.columns {
				best = append(best, slices.Clone(column))
			}
		}
	}
	l.columns = best
	for _, column := range best {
		number(column)
	}
}

func (l *layout) sortColumn(i, side int) {
	column := l.columns[i]
	for _, b := range column {
		sum, n := 0.0, 0.0
		for _, link := range b.links {
			if link.column == i+side {
				sum, n = sum+(float64(link.row)+0.5)/float64(len(l.columns[i+side])), n+1
			}
		}
		b.y = sum / n
		if n == 0 {
			b.y = (float64(b.row) + 0.5) / float64(len(column))
		}
	}
	slices.SortStableFunc(column, func(a, b *box) int { return cmp.Compare(a.y, b.y) })
	number(column)
}

func number(column []*box) {
	for row, b := range column {
		b.row = row
	}
}

// crossings counts the inversions between each two neighbouring columns.
func (l *layout) crossings() (n int) {
	for i, column := range l.columns {
		var ends []int // sorted rows, in the next column, of the links so far
		for _, b := range column {
			var rows []int
			for _, link := range b.links {
				if link.column == i+1 {
					at, _ := slices.BinarySearch(ends, link.row+1)
					n, rows = n+len(ends)-at, append(rows, link.row)
				}
			}
			for _, row := range rows {
				at, _ := slices.BinarySearch(ends, row+1)
				ends = slices.Insert(ends, at, row)
			}
		}
	}
	return n
}

// straighten moves each box towards the mean height of its neighbours.
func (l *layout) straighten() {
	for sweep := range straightSweeps {
		for i := range l.columns {
			if sweep%2 == 1 {
				i = len(l.columns) - 1 - i
			}
			for _, b := range l.columns[i] {
				if len(b.links) > 0 {
					b.y = 0
				}
				for _, link := range b.links {
					b.y += link.y / float64(len(b.links))
				}
			}
			separate(l.columns[i])
		}
	}
}

// distance is the least between the heights of two neighbours in a column.
func distance(upper, lower *box) float64 {
	return upper.height/2 + rowGap + lower.above + lower.height/2
}

// level gives each stretch of a long edge one height, as far as there is room.
func (l *layout) level() {
	for range levelSweeps {
		for _, r := range l.routes {
			for inner := r.boxes[1 : len(r.boxes)-1]; len(inner) > 0; {
				inner = inner[l.levelFront(inner):]
			}
		}
	}
}

// levelFront levels as many of the first boxes as it can, and returns their number.
func (l *layout) levelFront(boxes []*box) (n int) {
	low, high, sum := math.Inf(-1), math.Inf(1), 0.0
	for _, b := range boxes {
		column, from, to := l.columns[b.column], low, high
		if b.row > 0 {
			from = max(from, column[b.row-1].y+distance(column[b.row-1], b))
		}
		if b.row+1 < len(column) {
			to = min(to, column[b.row+1].y-distance(b, column[b.row+1]))
		}
		if n > 0 && from > to+0.5 {
			break
		}
		low, high, sum, n = from, to, sum+b.y, n+1
	}
	for _, b := range boxes[:n] {
		b.y = min(max(sum/float64(n), low), high)
	}
	return n
}

// separate moves the boxes as little as keeps them in order and apart. Less
// their least offsets, that is isotonic regression: pool adjacent violators.
func separate(column []*box) {
	type pool struct {
		sum   float64
		count int
	}
	mean := func(p pool) float64 { return p.sum / float64(p.count) }
	offsets := make([]float64, len(column))
	var pools []pool
	for i, b := range column {
		if i > 0 {
			offsets[i] = offsets[i-1] + distance(column[i-1], b)
		}
		p := pool{b.y - offsets[i], 1}
		for last := len(pools) - 1; last >= 0 && mean(pools[last]) > mean(p); last-- {
			p, pools = pool{p.sum + pools[last].sum, p.count + pools[last].count}, pools[:last]
		}
		pools = append(pools, p)
	}
	i := 0
	for _, p := range pools {
		for end := i + p.count; i < end; i++ {
			column[i].y = mean(p) + offsets[i]
		}
	}
}

// place gives the columns their widths, and moves the drawing into the picture.
func (l *layout) place() {
	for state, loop := range l.loops {
		l.states[state].span = labelWidth(loop)
	}
	top, bottom, x := math.Inf(1), math.Inf(-1), margin+startArrow
	for _, column := range l.columns {
		width := 0.0
		for _, b := range column {
			width = max(width, b.width, b.span)
			top, bottom = min(top, b.y-b.height/2-b.above), max(bottom, b.y+b.height/2)
		}
		for _, b := range column {
			b.x, b.span = x+width/2, width
		}
		x += width + gapAfter(column)
		l.width = x - gapAfter(column) + margin
	}
	for _, column := range l.columns {
		for _, b := range column {
			b.y += margin - top
		}
	}
	l.height = bottom - top + 2*margin
}

// gapAfter is wider where edges have far to climb, so that they stay apart.
func gapAfter(column []*box) float64 {
	const slope = 3
	climb := 0.0
	for _, b := range column {
		for _, link := range b.links {
			if link.column > b.column {
				climb = max(climb, math.Abs(link.y-b.y))
			}
		}
	}
	return max(columnGap, climb/slope)
}
