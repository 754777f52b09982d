package web

import "math"

// Chart is a plot that fills the width it is given, between two gutters for labels. What is drawn later lies on top.
type Chart struct {
	height, left, right           float64
	plot, leftLabels, rightLabels canvas
	// below is the room that an axis takes under the plot.
	below  float64
	marked map[spot]bool
}

type spot struct {
	style Style
	x, y  int
}

// labelGap is the pixels between a gutter's labels and the plot.
const labelGap = 10

// NewChart takes the height of the plot and the width of the widest label on each side of it, in pixels.
func NewChart(height, left, right float64) *Chart {
	gutter := func(width float64) float64 {
		if width == 0 {
			return 0
		}
		return math.Ceil(width + labelGap)
	}
	return &Chart{height: height, left: gutter(left), right: gutter(right), marked: map[spot]bool{}}
}

// Mark draws a mark, unless one of its style is in nearly the same place. So a chart's size has
// a bound, however many marks it is given, and yet a mark that stands apart is never left out.
func (c *Chart) Mark(style Style, at Point) {
	const columns, rowHeight = 200, 2
	if s := (spot{style, int(at.X * columns), int(at.Y / rowHeight)}); !c.marked[s] {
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
	c.plot.add(`<svg height="%v" viewBox="0 0 100 %v" preserveAspectRatio="none"><polyline class="%v %v" points="`, c.height, c.height, style.Shape, style.Tone)
	for _, p := range points {
		c.plot.add("%v,%v ", 100*p.X, p.Y)
	}
	c.plot.add(`"/></svg>`)
}

// Tip shows text while the pointer is over a rectangle.
func (c *Chart) Tip(text string, left, right, top, bottom float64) {
	c.plot.add(`<rect class="tip" x="%v%%" y="%v" width="%v%%" height="%v"><title>%v</title></rect>`, 100*left, top, 100*(right-left), bottom-top, text)
}

// Label writes in the plot, centred on a point unless that would take it over an edge.
func (c *Chart) Label(w Words, at Point) {
	x, anchor, _ := c.place(w.Text, at.X, widths[0].pixels)
	c.plot.label(w, Point{x, at.Y}, anchor)
}

// Left writes in the left gutter.
func (c *Chart) Left(w Words, y float64) {
	c.leftLabels.label(w, Point{1 - labelGap/c.left, y}, "end")
}

// Right writes in the right gutter.
func (c *Chart) Right(w Words, y float64) {
	c.rightLabels.label(w, Point{labelGap / c.right, y}, "start")
}

// Block finishes the chart. Alt says what it shows to someone who cannot see it.
func (c *Chart) Block(alt string) Block {
	return render("chart", fields{
		"Alt": alt, "Left": c.left, "Right": c.right, "Height": c.height + c.below,
		"Plot": c.plot.html(), "LeftLabels": c.leftLabels.html(), "RightLabels": c.rightLabels.html(),
	})
}
