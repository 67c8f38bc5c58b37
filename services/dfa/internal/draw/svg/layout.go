// Package svg draws a machine as SVG, with no need for Graphviz.
//
// The layout is Sugiyama's, from left to right. A state's column is twice its
// depth below the initial state, and the columns between hold the labels, so
// that a label has a box of its own and never covers anything. An edge is a
// chain of boxes, one in each column that it crosses. Sweeps over the columns
// order the boxes to lessen crossings, and then straighten the edges.
//
// Long labels make such a picture very wide. It is then laid out again with each
// text's width and height exchanged, and transposed, so that it runs downwards.
package svg

import (
	"cmp"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw"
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
	edge  draw.Edge
}

type layout struct {
	direction
	columns       [][]*box
	states        map[int]*box
	loops         map[int]draw.Edge
	routes        []route
	width, height float64
}

// direction says whether a picture is transposed.
type direction bool

const (
	rightwards direction = false
	downwards  direction = true
)

// turn converts between the layout's coordinates and the picture's, both ways.
func (d direction) turn(x, y float64) (float64, float64) {
	if d == downwards {
		return y, x
	}
	return x, y
}

// labelSize returns the room for a label beside its edge, in the layout's coordinates.
func (d direction) labelSize(lines []draw.Line) (width, height float64) {
	width, height = d.turn(labelWidth(lines), labelHeight(lines))
	if d == downwards {
		height += 2 * rowGap // which keeps a label clearly nearer to its own edge than to the next
	}
	return width, height + labelGap
}

// arrangeBest chooses the direction in which a large picture fits a screen better.
func arrangeBest(d draw.Diagram) *layout {
	const screenWidth, screenHeight = 1600, 1200
	screens := func(l *layout) float64 {
		width, height := l.turn(l.width, l.height)
		return max(width/screenWidth, height/screenHeight)
	}
	best := arrange(d, rightwards)
	if screens(best) <= 1 {
		return best
	}
	if other := arrange(d, downwards); screens(other) < screens(best) {
		return other
	}
	return best
}

func arrange(d draw.Diagram, direction direction) *layout {
	l := &layout{direction: direction, states: map[int]*box{}, loops: map[int]draw.Edge{}}
	for _, e := range d.Edges {
		if e.From == e.To {
			l.loops[e.From] = e
		}
	}
	depths := d.Depths(true)
	for _, s := range d.States {
		width, height := l.turn(stateSize(s))
		b := l.add(2*depths[s.Number], width, height)
		if loop, ok := l.loops[s.Number]; ok {
			b.span, b.above = l.labelSize(loop.Label)
			b.above += loopHeight
		}
		l.states[s.Number] = b
	}
	for _, e := range d.Edges {
		if e.From != e.To {
			l.addRoute(l.states[e.From], l.states[e.To], e)
		}
	}
	l.order()
	l.straighten()
	l.level()
	l.place()
	return l
}

func columnsCrossed(d draw.Diagram) (n int) {
	depth := d.Depths(true)
	for _, e := range d.Edges {
		n += 2 * max(depth[e.From]-depth[e.To], depth[e.To]-depth[e.From], 1)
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
func (l *layout) addRoute(from, to *box, e draw.Edge) {
	step := 1
	if to.column < from.column {
		step = -1
	}
	label := l.add(from.column+step, 0, 0)
	label.width, label.above = l.labelSize(e.Label)
	r := route{boxes: []*box{from, label}, label: label, edge: e}
	for column := label.column + step; from.column != to.column && column != to.column; column += step {
		r.boxes = append(r.boxes, l.add(column, 0, 0))
	}
	r.boxes = append(r.boxes, to)
	for i, b := range r.boxes[1:] {
		b.links = append(b.links, r.boxes[i])
		r.boxes[i].links = append(r.boxes[i].links, b)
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
			fewest = n
			best = best[:0]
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
				sum += (float64(link.row) + 0.5) / float64(len(l.columns[i+side]))
				n++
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
					n += len(ends) - at
					rows = append(rows, link.row)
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
	low := math.Inf(-1)
	high := math.Inf(1)
	sum := 0.0
	for _, b := range boxes {
		column := l.columns[b.column]
		from := low
		to := high
		if b.row > 0 {
			from = max(from, column[b.row-1].y+distance(column[b.row-1], b))
		}
		if b.row+1 < len(column) {
			to = min(to, column[b.row+1].y-distance(b, column[b.row+1]))
		}
		if n > 0 && from > to+0.5 {
			break
		}
		low, high = from, to
		sum += b.y
		n++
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
			p = pool{p.sum + pools[last].sum, p.count + pools[last].count}
			pools = pools[:last]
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
	top := math.Inf(1)
	bottom := math.Inf(-1)
	x := margin + startArrow
	for _, column := range l.columns {
		width := 0.0
		for _, b := range column {
			width = max(width, b.width, b.span)
			top = min(top, b.y-b.height/2-b.above)
			bottom = max(bottom, b.y+b.height/2)
		}
		for _, b := range column {
			b.x = x + width/2
			b.span = width
		}
		x += width + l.gapAfter(column)
		l.width = x - l.gapAfter(column) + margin
	}
	for _, column := range l.columns {
		for _, b := range column {
			b.y += margin - top
		}
	}
	l.height = bottom - top + 2*margin
}

// gapAfter is wider where edges have far to climb, so that they stay apart.
func (l *layout) gapAfter(column []*box) float64 {
	slope := 3.0
	if l.direction == downwards {
		slope = 8 // labels are wide, so edges have much further to go
	}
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
