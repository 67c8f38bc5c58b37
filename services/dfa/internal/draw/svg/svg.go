package svg

import (
	"fmt"
	"slices"
	"unicode"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw"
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
	labelGap   = 5.0 // between a label and its edge
	padding    = 9.0 // inside a state that lists transitions

	maxLines     = 24 // of a label
	maxLineChars = 120

	ink       = "#334155"
	faintInk  = "#94a3b8"
	fill      = "#f1f5f9"
	accepting = "#dcfce7"
)

// style is how a line is drawn. The marks differ in width and dashes as well as in colour.
type style struct {
	colour string
	width  float64
	dashes string
}

var styles = [...]style{
	draw.Same:    {ink, 1.2, "none"},
	draw.Removed: {"#b91c1c", 2.6, "9 5"},
	draw.Added:   {"#15803d", 3.4, "none"},
	draw.Changed: {"#b45309", 3.4, "2.5 3.5"},
}

func (s style) String() string {
	stroke := fmt.Sprintf(`stroke="%s" stroke-width="%.1f"`, s.colour, s.width)
	if s.dashes != "none" {
		stroke += fmt.Sprintf(` stroke-dasharray="%s"`, s.dashes)
	}
	return stroke
}

// Write lays a diagram out and returns it as SVG.
func Write(d draw.Diagram) (string, error) {
	if len(d.States) > MaxStates || len(d.Edges) > MaxEdges {
		return "", fault.Limitf("%d states and %d edges are too many to draw (the limits are %d and %d): write .gv or .json",
			len(d.States), len(d.Edges), MaxStates, MaxEdges)
	}
	if columnsCrossed(d) > maxColumns {
		return "", fault.Limitf("the automaton has too many long edges to draw: write .gv or .json")
	}
	d = shortenTexts(d)
	l := arrangeBest(d)
	c := &canvas{direction: l.direction, mostCount: d.MostCount()}
	width, legendTop := l.turn(l.width, l.height)
	width = max(width, labelWidth(d.Legend)+2*margin)
	height := legendTop
	if len(d.Legend) > 0 {
		height += labelHeight(d.Legend) + margin
	}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="%[3]d" text-anchor="middle">`, width, height, fontSize)
	c.printf(`<rect width="100%%" height="100%%" fill="white"/>`)
	initial := l.states[0]
	tip := point{initial.x - initial.width/2, initial.y}
	tail := point{tip.x - startArrow, tip.y}
	c.arrow(fmt.Sprintf("M%v L", tail), tail, tip, styles[draw.Same])
	for _, r := range l.routes {
		c.route(r)
	}
	for _, s := range d.States {
		c.state(s, l.states[s.Number])
		if loop, ok := l.loops[s.Number]; ok {
			c.loop(loop, l.states[s.Number])
		}
	}
	c.list(d.Legend, point{margin, legendTop})
	c.printf("</svg>")
	return c.String(), nil
}

func shortenTexts(d draw.Diagram) draw.Diagram {
	d.States = slices.Clone(d.States)
	for i, s := range d.States {
		d.States[i].Title = safe.Short(s.Title, maxLineChars)
		d.States[i].Lines = shorten(s.Lines, 2*maxLines)
	}
	d.Edges = slices.Clone(d.Edges)
	for i, e := range d.Edges {
		d.Edges[i].Label = shorten(e.Label, maxLines)
	}
	d.Legend = shorten(d.Legend, len(d.Legend))
	return d
}

func shorten(lines []draw.Line, most int) []draw.Line {
	short := slices.Clone(lines[:min(len(lines), most)])
	for i := range short {
		short[i].Text = safe.Short(short[i].Text, maxLineChars)
	}
	if len(lines) > most {
		short[most-1] = draw.Line{Text: fmt.Sprintf("… %d more lines", len(lines)-most+1)}
	}
	return short
}

func textWidth(text string) (width float64) {
	const firstWide = 0x2e80 // from here on, scripts may take two cells
	for _, r := range text {
		width += charWidth
		if r >= firstWide || unicode.Is(unicode.Hangul, r) {
			width += charWidth
		}
	}
	return width
}

func labelWidth(lines []draw.Line) (width float64) {
	for _, line := range lines {
		width = max(width, textWidth(line.Text))
	}
	return width
}

func labelHeight(lines []draw.Line) float64 { return lineHeight * float64(len(lines)) }

func stateSize(s draw.State) (width, height float64) {
	if len(s.Lines) > 0 {
		return max(labelWidth(s.Lines), textWidth(s.Title)) + 2*padding, lineHeight + labelHeight(s.Lines) + 2*padding + 4
	}
	const fitsCircle = 3 * charWidth
	if textWidth(s.Title) <= fitsCircle {
		return 2 * radius, 2 * radius
	}
	return textWidth(s.Title) + radius, 2 * radius
}
