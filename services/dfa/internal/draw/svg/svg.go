package svg

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/fault"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/dot"
)

// Limits, far above what anyone can read in a picture.
const (
	MaxStates = 1000
	MaxEdges  = 5000
	// maxColumns bounds the columns that all edges cross, and with it the work.
	maxColumns = 50_000
)

// The picture's measures, in pixels. The font is monospaced so that the width
// of a label is known without measuring it.
const (
	fontSize   = 13
	charWidth  = 7.9
	lineHeight = 15.0
	margin     = 16.0
	startArrow = 30.0
	radius     = 19.0
	loopHeight = 26.0
	arrowSize  = 9.0

	maxLines     = 12 // of a label
	maxLineChars = 80

	ink  = "#334155"
	fill = "#f1f5f9"
	mark = "#dcfce7" // of an accepting state
)

// Write draws a valid model, with parallel edges joined and the sink hidden.
func Write(w io.Writer, m *dfav1.Model) error {
	d := dot.Draw(m)
	if len(d.States) > MaxStates || len(d.Edges) > MaxEdges {
		return fault.Limitf("%d states and %d edges are too many to draw (the limits are %d and %d): write .dot or .json",
			len(d.States), len(d.Edges), MaxStates, MaxEdges)
	}
	if columnsCrossed(d) > maxColumns {
		return fault.Limitf("the automaton has too many long edges to draw: write .dot or .json")
	}
	l := arrange(d)
	c := canvas{bufio.NewWriter(w)}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="%[3]d" text-anchor="middle">`, l.width, l.height, fontSize)
	c.printf(`<rect width="100%%" height="100%%" fill="white"/>`)
	initial := l.states[0]
	tip := point{initial.x - initial.width/2, initial.y}
	c.arrow(fmt.Sprintf("M%v L", point{tip.x - startArrow, tip.y}), point{tip.x - startArrow, tip.y}, tip)
	for _, r := range l.routes {
		c.route(r)
	}
	for _, s := range d.States {
		c.state(s, l.states[s.Number], l.loops[s.Number])
	}
	c.printf("</svg>")
	return c.Flush()
}

func shorten(lines []string) []string {
	short := slices.Clone(lines[:min(len(lines), maxLines)])
	for i := range short {
		short[i] = safe.Short(short[i], maxLineChars)
	}
	if len(lines) > maxLines {
		short[maxLines-1] = fmt.Sprintf("… %d more lines", len(lines)-maxLines+1)
	}
	return short
}

func textWidth(text string) (width float64) {
	const firstWide = 0x1100 // from here on, scripts may take two cells
	for _, r := range text {
		width += charWidth
		if r >= firstWide {
			width += charWidth
		}
	}
	return width
}

func labelWidth(lines []string) (width float64) {
	for _, line := range lines {
		width = max(width, textWidth(line))
	}
	return width
}

func labelHeight(lines []string) float64 { return lineHeight*float64(len(lines)) + 2 }

func stateText(s dot.State) string {
	if s.Output != "" {
		return strconv.Itoa(s.Number) + " / " + safe.Short(s.Output, maxLineChars)
	}
	return strconv.Itoa(s.Number)
}

func stateSize(s dot.State) (width, height float64) {
	if s.Output == "" {
		return 2 * radius, 2 * radius
	}
	return textWidth(stateText(s)) + radius, 2 * radius
}

type point struct{ x, y float64 }

func (p point) String() string { return fmt.Sprintf("%.1f,%.1f", p.x, p.y) }

// towards returns the point at a distance from p on the way to q.
func (p point) towards(q point, distance float64) point {
	share := distance / math.Hypot(q.x-p.x, q.y-p.y)
	return point{p.x + (q.x-p.x)*share, p.y + (q.y-p.y)*share}
}

type canvas struct{ *bufio.Writer }

func (c canvas) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// label writes lines of text that end just above a point.
func (c canvas) label(lines []string, at point) {
	for i, line := range lines {
		c.text(line, point{at.x, at.y - 5 - lineHeight*float64(len(lines)-1-i)})
	}
}

func (c canvas) text(text string, at point) {
	c.printf(`<text x="%.1f" y="%.1f" xml:space="preserve">%s</text>`, at.x, at.y, html.EscapeString(text))
}

// arrow ends a path, which lacks its last point, in a head that points from one point to tip.
func (c canvas) arrow(path string, from, tip point) {
	base := tip.towards(from, arrowSize)
	dx, dy := (tip.y-base.y)*0.4, (base.x-tip.x)*0.4
	c.printf(`<path d="%s%v" fill="none" stroke="%s" stroke-width="1.2"/>`, path, base, ink)
	c.printf(`<path d="M%v L%v L%vz" fill="%s"/>`, tip, point{base.x + dx, base.y + dy}, point{base.x - dx, base.y - dy}, ink)
}

func (c canvas) state(s dot.State, b *box, loop []string) {
	outline := func(inset float64, colour string) {
		c.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.1f" fill="%s" stroke="%s" stroke-width="1.4"/>`,
			b.x-b.width/2+inset, b.y-radius+inset, b.width-2*inset, 2*(radius-inset), radius-inset, colour, ink)
	}
	if s.Accepting {
		outline(0, mark)
		outline(3.5, mark)
	} else {
		outline(0, fill)
	}
	c.text(stateText(s), point{b.x, b.y + 4.5})
	if loop != nil {
		top := b.y - radius
		right := point{b.x + 20, top - loopHeight - 5}
		c.arrow(fmt.Sprintf("M%v C%v %v ", point{b.x - 7, top + 1}, point{b.x - 22, right.y}, right), right, point{b.x + 7, top + 1})
		c.label(loop, point{b.x, top - loopHeight + 3})
	}
}

// route draws an edge: level within each column, and curved between them.
func (c canvas) route(r route) {
	from, to := r.boxes[0], r.boxes[len(r.boxes)-1]
	at, handle := port(from, r.label)
	path := fmt.Sprintf("M%v ", at)
	for _, b := range r.boxes[1 : len(r.boxes)-1] {
		side := math.Copysign(1, b.x-at.x)
		entry, exit := point{b.x - side*b.span/2, b.y}, point{b.x + side*b.span/2, b.y}
		if from.column == to.column { // the edge turns round beside its label
			reach := point{entry.x, b.y - b.above/2}
			bend := math.Copysign(min(math.Abs(to.y-from.y)/4, radius), to.y-from.y)
			path += fmt.Sprintf("C%v %v %v ", handle, point{reach.x, reach.y - bend}, reach)
			handle = point{reach.x, reach.y + bend}
			c.label(r.lines, point{entry.x + 5 + b.width/2, b.y})
			break
		}
		path += fmt.Sprintf("C%v %v %v L%v ", handle, point{entry.x - side*b.halfGap(side), b.y}, entry, exit)
		at, handle = exit, point{exit.x + side*b.halfGap(-side), b.y}
	}
	tip, tipHandle := port(to, r.boxes[len(r.boxes)-2])
	c.arrow(path+fmt.Sprintf("C%v %v ", handle, tipHandle), tipHandle, tip)
	if from.column != to.column {
		c.label(r.lines, point{r.label.x, r.label.y})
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
			edges, mean = edges+1, mean+math.Atan((link.y-state.y)/math.Abs(near-centre.x))
			if link.row < neighbour.row {
				rank++
			}
		}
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
