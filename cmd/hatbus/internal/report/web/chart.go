package web

import (
	"math"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/fit"
)

// labelGap is the pixels between a gutter's labels and the plot.
const labelGap = 10

// Chart is a plot that fills the width it is given, between two gutters for labels. What is drawn later lies on top.
type Chart struct {
	// These are in pixels: the height of the plot, the widths of the gutters, and the room for an axis below.
	height      float64
	left, right float64
	below       float64

	plot        canvas
	leftLabels  canvas
	rightLabels canvas

	marked map[spot]bool
}

// spot is a cell of a coarse grid over the plot, which has room for one mark of each style.
type spot struct {
	style       Style
	column, row int
}

// NewChart takes the height of the plot and the width of the widest label on each side of it, in pixels.
func NewChart(height, left, right float64) *Chart {
	return &Chart{height: height, left: gutterWidth(left), right: gutterWidth(right), marked: map[spot]bool{}}
}

func gutterWidth(widestLabel float64) float64 {
	if widestLabel == 0 {
		return 0
	}
	return math.Ceil(widestLabel + labelGap)
}

// Mark draws a mark, unless one of its style is in nearly the same place. So a chart's size has
// a bound, however many marks it is given, and yet a mark that stands apart is never left out.
func (c *Chart) Mark(style Style, at Point) {
	const (
		columns   = 200
		rowHeight = 2
	)

	s := spot{style: style, column: int(at.X * columns), row: int(at.Y / rowHeight)}
	if !c.marked[s] {
		c.marked[s] = true
		c.plot.mark(style, at)
	}
}

// Bar fills a rectangle.
func (c *Chart) Bar(style Style, left, right, top, bottom float64) {
	c.plot.bar(style, left, right, top, bottom)
}

// Line joins points, or fills the shape that they enclose if the style is a fill.
func (c *Chart) Line(style Style, points ...Point) {
	// A polyline takes no percentages, so it gets a viewport of its own that is 100 wide.
	c.plot.add(`<svg height="%v" viewBox="0 0 100 %v" preserveAspectRatio="none">`, c.height, c.height)
	c.plot.add(`<polyline class="%v %v" points="`, style.Shape, style.Tone)
	for _, p := range points {
		c.plot.add("%v,%v ", 100*p.X, p.Y)
	}
	c.plot.add(`"/></svg>`)
}

// Across draws a level line over the whole width of the plot.
func (c *Chart) Across(style Style, y float64) {
	c.Line(style, Point{X: 0, Y: y}, Point{X: 1, Y: y})
}

// Tip shows text while the pointer is over a rectangle.
func (c *Chart) Tip(text string, left, right, top, bottom float64) {
	const tip = `<rect class="tip" x="%v%%" y="%v" width="%v%%" height="%v"><title>%v</title></rect>`
	c.plot.add(tip, 100*left, top, 100*(right-left), bottom-top, text)
}

// Label writes in the plot, centred on a point unless that would take it over an edge.
func (c *Chart) Label(w Words, at Point) {
	place := c.placeLabel(w.Text, at.X, narrowestChart)
	c.plot.label(w, Point{X: place.x, Y: at.Y}, place.anchor)
}

// Caption writes a line across the plot, with a name at its left end and a short note at its right.
// The name is cut to the room that the chart's width leaves it.
func (c *Chart) Caption(name, note Words, y float64) {
	c.plot.add(`<g class="caption">`)
	c.plot.label(note, Point{X: 1, Y: y}, "end")

	whole := safe(name.Text)
	for i, set := range tickSets {
		room := set.minWidth - c.left - c.right - Width(note.Text) - labelGap
		name.Text = fit.Name(whole, int(room/letterWidth))
		if i == 0 && name.Text == whole {
			c.plot.label(name, Point{X: 0, Y: y}, "start")
			break
		}

		c.plot.add(`<g class="%v">`, set.class)
		c.plot.label(name, Point{X: 0, Y: y}, "start")
		c.plot.add(`</g>`)
	}
	c.plot.add(`</g>`)
}

// Left writes in the left gutter.
func (c *Chart) Left(w Words, y float64) {
	c.leftLabels.label(w, Point{X: 1 - labelGap/c.left, Y: y}, "end")
}

// Right writes in the right gutter.
func (c *Chart) Right(w Words, y float64) {
	c.rightLabels.label(w, Point{X: labelGap / c.right, Y: y}, "start")
}

// Block finishes the chart. Alt says what it shows to someone who cannot see it.
func (c *Chart) Block(alt string) Block {
	return render("chart", fields{
		"Alt":         alt,
		"Left":        c.left,
		"Right":       c.right,
		"Height":      c.height + c.below,
		"Plot":        c.plot.html(),
		"LeftLabels":  c.leftLabels.html(),
		"RightLabels": c.rightLabels.html(),
	})
}
