package web

import "slices"

// narrowestChart is the width of a chart on the smallest phone, in pixels.
const narrowestChart = 288

// tickSets are the sets of ticks that an X axis has. The style sheet shows the one for the chart's width.
var tickSets = []struct {
	class    string
	minWidth float64
}{
	{class: "narrow", minWidth: narrowestChart},
	{class: "medium", minWidth: 440},
	{class: "wide", minWidth: 620},
}

// XAxis labels the bottom of the plot.
func (c *Chart) XAxis(ticks []Tick) {
	c.xAxis(ticks, c.height)
}

// XGrid labels the bottom of the plot, with a line up through it for each tick.
func (c *Chart) XGrid(ticks []Tick) {
	c.xAxis(ticks, 0)
}

// xAxis draws each tick's line down from top.
func (c *Chart) xAxis(ticks []Tick, top float64) {
	const (
		axisHeight = 24
		minGap     = 14
	)

	c.below = axisHeight
	for _, set := range tickSets {
		c.plot.add(`<g class="%v">`, set.class)

		var taken intervals
		for _, tick := range ticks {
			place := c.placeLabel(tick.Label, tick.At, set.minWidth)
			room := interval{from: place.leftPixel, to: place.leftPixel + Width(tick.Label) + minGap}
			if taken.overlap(room) {
				continue
			}

			taken = append(taken, room)
			c.plot.line(ruleStyle, Point{X: tick.At, Y: top}, Point{X: tick.At, Y: c.height + 5})
			c.plot.label(Faint.Words(tick.Label), Point{X: place.x, Y: c.height + 15}, place.anchor)
		}
		c.plot.add(`</g>`)
	}
}

// YAxis labels the left of the plot, with a line across it for each tick.
func (c *Chart) YAxis(ticks []Tick) {
	const minDistance = 26

	var taken intervals
	for _, tick := range ticks {
		y := c.Y(tick.At)
		room := interval{from: y, to: y + minDistance}
		if taken.overlap(room) {
			continue
		}

		taken = append(taken, room)
		c.plot.line(ruleStyle, Point{X: 0, Y: y}, Point{X: 1, Y: y})
		c.Left(Faint.Words(tick.Label), y)
	}
}

var ruleStyle = Style{Shape: Rule}

// Y returns the pixels from the top at which a place on the Y axis lies. Marks at its ends stay within the plot.
func (c *Chart) Y(at float64) float64 {
	const margin = 9
	return margin + (1-at)*(c.height-2*margin)
}

// labelPlace is where a label goes across a plot.
type labelPlace struct {
	// x is the share of the plot's width at which the label is anchored, by its start, middle or end.
	x      float64
	anchor string
	// leftPixel is where its text then begins.
	leftPixel float64
}

// placeLabel centres a label on x in a chart of some width, or else sets it against the edge that it would cross.
func (c *Chart) placeLabel(label string, x, chartWidth float64) labelPlace {
	plotWidth := chartWidth - c.left - c.right
	labelWidth := Width(label)
	leftPixel := x*plotWidth - labelWidth/2

	switch {
	case leftPixel < -c.left:
		return labelPlace{x: 0, anchor: "start", leftPixel: 0}
	case leftPixel+labelWidth > plotWidth+c.right:
		return labelPlace{x: 1, anchor: "end", leftPixel: plotWidth - labelWidth}
	}
	return labelPlace{x: x, anchor: "middle", leftPixel: leftPixel}
}

// interval is the pixels of an axis that a label takes.
type interval struct {
	from, to float64
}

type intervals []interval

func (all intervals) overlap(other interval) bool {
	return slices.ContainsFunc(all, func(one interval) bool { return other.from < one.to && one.from < other.to })
}
