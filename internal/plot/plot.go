// Package plot draws step plots as SVG: how a quantity changes along a stream.
package plot

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"
	"strconv"
	"unicode/utf8"
)

// Point is a measurement. Neither coordinate is negative.
type Point struct{ X, Y float64 }

// Series is one line, with its points in order of X.
type Series struct {
	Name   string // for the legend, which a plot of one series does not have
	Points []Point
}

// Plot is a chart with both axes starting at 0.
type Plot struct {
	Title, XLabel, YLabel string
	Series                []Series
	// Steps holds each value until the next point, in place of straight lines.
	Steps bool
	// LogX spaces the X axis by powers of ten, from 1.
	LogX bool
}

// The picture's measures, in pixels.
const (
	left, top     = 72, 44
	width, height = 560, 280 // of the area within the axes
	bottom, right = 56, 32
	charWidth     = 7.5
	maxMarks      = 60 // more dots on a line would hide it
)

// colours is Okabe and Ito's palette, which colour-blind readers can tell apart.
var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"}

// axis maps values to shares of its length.
type axis struct {
	ticks []float64
	log   bool
}

func newAxis(largest float64, log bool) axis {
	a := axis{log: log}
	if log {
		for tick := 1.0; len(a.ticks) < 2 || tick < 10*largest; tick *= 10 {
			a.ticks = append(a.ticks, tick)
		}
		return a
	}
	const maxSteps = 6
	step := 1.0
	for i := 0; largest > maxSteps*step; i++ {
		step *= []float64{2, 2.5, 2}[i%3] // 1, 2, 5, 10, ...
	}
	for tick := 0.0; len(a.ticks) < 2 || tick < largest+step; tick += step {
		a.ticks = append(a.ticks, tick)
	}
	return a
}

func (a axis) share(value float64) float64 {
	end := a.ticks[len(a.ticks)-1]
	if a.log {
		return math.Log(max(value, 1)) / math.Log(end)
	}
	return value / end
}

// WriteSVG draws the plot.
func (p Plot) WriteSVG(w io.Writer) error {
	var largest Point
	legend := 0.0
	for _, s := range p.Series {
		for _, point := range s.Points {
			largest = Point{max(largest.X, point.X), max(largest.Y, point.Y)}
		}
		if len(p.Series) > 1 {
			legend = max(legend, 30+charWidth*float64(utf8.RuneCountInString(s.Name)))
		}
	}
	c := canvas{bufio.NewWriter(w), newAxis(largest.X, p.LogX), newAxis(largest.Y, false)}
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" viewBox="0 0 %.0[1]f %[2]d" font-family="sans-serif" font-size="13">`+"\n",
		left+width+right+legend, top+height+bottom)
	fmt.Fprintln(c, `<rect width="100%" height="100%" fill="white"/>`)
	c.text(left, top-18, `font-size="15" font-weight="bold"`, p.Title)
	c.text(left+width/2, top+height+42, `text-anchor="middle"`, p.XLabel)
	c.text(-top-height/2, 20, `text-anchor="middle" transform="rotate(-90)"`, p.YLabel)
	c.grid()
	for i, s := range p.Series {
		c.line(s.Points, colours[i%len(colours)], p.Steps)
		if legend > 0 {
			x, y := float64(left+width+right-8), float64(top+8+20*i)
			fmt.Fprintf(c, `<path d="M%.0f %.0fh18" stroke="%s" stroke-width="3"/>`+"\n", x, y, colours[i%len(colours)])
			c.text(x+24, y+4, "", s.Name)
		}
	}
	fmt.Fprintln(c, "</svg>")
	return c.Flush()
}

type canvas struct {
	*bufio.Writer
	x, y axis
}

func (c canvas) at(p Point) (x, y float64) {
	return left + width*c.x.share(p.X), top + height*(1-c.y.share(p.Y))
}

func (c canvas) text(x, y float64, attributes, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(text))
}

func (c canvas) grid() {
	for _, tick := range c.x.ticks {
		x, _ := c.at(Point{X: tick})
		fmt.Fprintf(c, `<path d="M%.1f %dv%d" stroke="#e4e4e4"/>`+"\n", x, top, height)
		c.text(x, top+height+19, `text-anchor="middle"`, strconv.FormatFloat(tick, 'f', -1, 64))
	}
	for _, tick := range c.y.ticks {
		_, y := c.at(Point{Y: tick})
		fmt.Fprintf(c, `<path d="M%d %.1fh%d" stroke="#e4e4e4"/>`+"\n", left, y, width)
		c.text(left-8, y+4, `text-anchor="end"`, strconv.FormatFloat(tick, 'f', -1, 64))
	}
	fmt.Fprintf(c, `<path d="M%d %dv%dh%d" fill="none" stroke="#444"/>`+"\n", left, top, height, width)
}

func (c canvas) line(points []Point, colour string, steps bool) {
	fmt.Fprintf(c, `<path fill="none" stroke="%s" stroke-width="2" d="`, colour)
	for i, p := range points {
		format := "L%.1f %.1f"
		if i == 0 {
			format = "M%.1f %.1f"
		} else if steps {
			format = "H%.1fV%.1f"
		}
		x, y := c.at(p)
		fmt.Fprintf(c, format, x, y)
	}
	fmt.Fprintln(c, `"/>`)
	if len(points) > maxMarks {
		return
	}
	for _, p := range points {
		x, y := c.at(p)
		fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`+"\n", x, y, colour)
	}
}
