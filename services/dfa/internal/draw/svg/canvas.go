package svg

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw"
)

type point struct{ x, y float64 }

func (p point) String() string { return fmt.Sprintf("%.1f,%.1f", p.x, p.y) }

// towards returns the point at a distance from p on the way to q.
func (p point) towards(q point, distance float64) point {
	share := distance / math.Hypot(q.x-p.x, q.y-p.y)
	return point{p.x + (q.x-p.x)*share, p.y + (q.y-p.y)*share}
}

// canvas takes shapes in the layout's coordinates, and texts in the picture's.
type canvas struct {
	strings.Builder
	direction
	mostCount uint64 // of an edge
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) shape(format string, args ...any) {
	if c.direction == downwards {
		format += ` transform="matrix(0 1 1 0 0 0)"`
	}
	c.printf("<"+format+"/>", args...)
}

// label writes lines just above a point of the layout, which is to its left once transposed.
func (c *canvas) label(lines []draw.Line, at point) {
	const descent = 3 // of letters below their baseline
	x, bottom := c.turn(at.x, at.y-labelGap)
	anchor := ""
	if c.direction == downwards {
		bottom += labelHeight(lines) / 2
		anchor = ` text-anchor="end"`
	}
	for i, line := range lines {
		c.text(line, point{x, bottom - descent - labelHeight(lines[i+1:])}, anchor)
	}
}

// list writes lines below and to the right of a point.
func (c *canvas) list(lines []draw.Line, at point) {
	for i, line := range lines {
		c.text(line, point{at.x, at.y + lineHeight*float64(i+1)}, ` text-anchor="start"`)
	}
}

func (c *canvas) text(line draw.Line, at point, attributes string) {
	if line.Mark != draw.Same {
		attributes += fmt.Sprintf(` fill="%s" font-weight="bold"`, styles[line.Mark].colour)
	}
	c.printf(`<text x="%.1f" y="%.1f"%s xml:space="preserve">%s</text>`, at.x, at.y, attributes, html.EscapeString(line.Text))
}

func (c *canvas) styleOf(e draw.Edge) style {
	s := styles[e.Mark]
	if c.mostCount > 0 {
		s.width = e.Width(c.mostCount)
	}
	if s.width < styles[draw.Same].width {
		s.colour = faintInk
	}
	return s
}

// arrow ends a path, which lacks its last point, in a head that points from one point to tip.
func (c *canvas) arrow(path string, from, tip point, s style) {
	base := tip.towards(from, max(arrowSize, arrowSize/2+2*s.width))
	dx, dy := (tip.y-base.y)*0.4, (base.x-tip.x)*0.4
	c.shape(`path d="%s%v" fill="none" %v`, path, base, s)
	c.shape(`path d="M%v L%v L%vz" fill="%s"`, tip, point{base.x + dx, base.y + dy}, point{base.x - dx, base.y - dy}, s.colour)
}

func (c *canvas) state(s draw.State, b *box) {
	corner, colour := radius, fill
	if len(s.Lines) > 0 {
		corner = padding
	}
	if s.Accepting {
		colour = accepting
	}
	left, top := b.x-b.width/2, b.y-b.height/2
	outline := func(inset float64, line style) {
		c.shape(`rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.1f" fill="%s" %v`,
			left+inset, top+inset, b.width-2*inset, b.height-2*inset, corner-inset, colour, line)
	}
	outline(0, styles[s.Mark])
	if s.Accepting {
		outline(4, styles[draw.Same])
	}
	title := draw.Line{Text: s.Title, Mark: s.Mark}
	x, y := c.turn(b.x, b.y)
	if len(s.Lines) == 0 {
		c.text(title, point{x, y + 4.5}, "")
		return
	}
	textLeft, textTop := c.turn(left+padding, top+padding)
	c.text(title, point{x, textTop + 10}, ` font-size="16"`)
	c.list(s.Lines, point{textLeft, textTop + lineHeight})
}

func (c *canvas) loop(e draw.Edge, b *box) {
	top := b.y - b.height/2
	right := point{b.x + 20, top - loopHeight - 5}
	path := fmt.Sprintf("M%v C%v %v ", point{b.x - 7, top + 1}, point{b.x - 22, right.y}, right)
	c.arrow(path, right, point{b.x + 7, top + 1}, c.styleOf(e))
	c.label(e.Label, point{b.x, top - loopHeight})
}

// route draws an edge: level within each column, and curved between them.
func (c *canvas) route(r route) {
	from, to := r.boxes[0], r.boxes[len(r.boxes)-1]
	at, handle := port(from, r.label)
	path := fmt.Sprintf("M%v ", at)
	for _, b := range r.boxes[1 : len(r.boxes)-1] {
		side := math.Copysign(1, b.x-at.x)
		entry := point{b.x - side*b.span/2, b.y}
		exit := point{b.x + side*b.span/2, b.y}
		if from.column == to.column { // the edge turns round beside its label
			reach := point{entry.x, b.y - b.above/2}
			bend := math.Copysign(min(math.Abs(to.y-from.y)/4, radius), to.y-from.y)
			path += fmt.Sprintf("C%v %v %v ", handle, point{reach.x, reach.y - bend}, reach)
			handle = point{reach.x, reach.y + bend}
			c.label(r.edge.Label, point{entry.x + 5 + b.width/2, b.y})
			break
		}
		path += fmt.Sprintf("C%v %v %v L%v ", handle, point{entry.x - side*b.halfGap(side), b.y}, entry, exit)
		at = exit
		handle = point{exit.x + side*b.halfGap(-side), b.y}
	}
	tip, tipHandle := port(to, r.boxes[len(r.boxes)-2])
	c.arrow(path+fmt.Sprintf("C%v %v ", handle, tipHandle), tipHandle, tip, c.styleOf(r.edge))
	if from.column != to.column {
		c.label(r.edge.Label, point{r.label.x, r.label.y})
	}
}

// halfGap is half the gap that an edge crosses before it enters the box in the
// given direction.
func (b *box) halfGap(direction float64) float64 {
	for _, link := range b.links {
		if (b.x-link.x)*direction > 0 {
			return (math.Abs(b.x-link.x) - (b.span+link.span)/2) / 2
		}
	}
	return 0
}

// port returns where an edge from a neighbouring box meets a state's outline,
// and a point from which it arrives. The edges of one side fan out evenly, and
// none is so steep that it would run into the loop.
func port(state, neighbour *box) (at, handle point) {
	const between, steepest = 0.5, 1.0 // radians
	side := math.Copysign(1, neighbour.x-state.x)
	centre := point{state.x + side*(state.width/2-radius), state.y}
	near := neighbour.x - side*neighbour.span/2
	rank, edges, mean := 0.0, 0.0, 0.0
	for _, link := range state.links {
		if link.column == neighbour.column {
			edges++
			mean += math.Atan((link.y - state.y) / math.Abs(near-centre.x))
			if link.row < neighbour.row {
				rank++
			}
		}
	}
	if state.height > 2*radius { // it has straight sides
		at = point{state.x + side*state.width/2, state.y + (state.height-radius)*((rank+0.5)/edges-0.5)}
		return at, point{near - side*neighbour.halfGap(side), at.y}
	}
	fan := min(between*(edges-1), 2*steepest)
	angle := min(max(mean/edges-fan/2, -steepest), steepest-fan) + fan*rank/max(edges-1, 1)
	aim := point{centre.x + side*math.Cos(angle), centre.y + math.Sin(angle)}
	at = centre.towards(aim, radius)
	handle = centre.towards(aim, radius+max(math.Abs(near-at.x)/2, arrowSize+4))
	if state.span > 2*state.width { // stay below a wide label until the column ends
		handle = point{near - side*neighbour.halfGap(side), min(max(handle.y, state.y-radius), state.y+radius)}
	}
	return at, handle
}
