package web

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Scale maps the values from Low to High onto 0 to 1.
type Scale struct {
	Low, High float64
	// Knee, unless it is zero, makes the scale linear within that distance of zero and logarithmic beyond.
	Knee float64
	// margin is the share kept free at each end.
	margin float64
}

// Padded returns the scale with some room at both ends, for the marks that lie there.
func (s Scale) Padded() Scale {
	s.margin = 0.03
	return s
}

// At returns where a value lies. A scale without extent has all at its start.
func (s Scale) At(value float64) float64 {
	if s.High == s.Low {
		return 0
	}
	bend := func(v float64) float64 {
		if s.Knee == 0 {
			return v
		}
		return math.Asinh(v / s.Knee)
	}
	return s.margin + (1-2*s.margin)*(bend(value)-bend(s.Low))/(bend(s.High)-bend(s.Low))
}

// Tick is a labelled place on an axis, from 0 to 1.
// An axis takes ticks in order of preference, and keeps each that it still has room for.
type Tick struct {
	At    float64
	Label string
}

// Ticks labels those of the values that lie on the scale.
func (s Scale) Ticks(values []float64, label func(float64) string) (ticks []Tick) {
	for _, value := range values {
		if s.Low <= value && value <= s.High {
			ticks = append(ticks, Tick{s.At(value), label(value)})
		}
	}
	return ticks
}

// Round returns round whole numbers that suit a scale from zero up, the roundest first.
func (s Scale) Round() []float64 {
	values := []float64{0}
	if s.Knee != 0 {
		for _, first := range []float64{1, 5, 2} {
			for value := first; value <= s.High; value *= 10 {
				values = append(values, value)
			}
		}
		return values
	}
	step := 1.0
	for i := 0; s.High/step > 8; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	for value := step; value <= s.High; value += step {
		values = append(values, value)
	}
	return Evenly(values)
}

// Evenly orders evenly spaced items so that those that an axis keeps are evenly spaced too: every eighth, then every fourth, and so on.
func Evenly[T any](items []T) []T {
	order := make([]uint, len(items))
	for i := range order {
		order[i] = uint(i)
	}
	slices.SortStableFunc(order, func(a, b uint) int { return cmp.Compare(bits.TrailingZeros(b), bits.TrailingZeros(a)) })
	sorted := make([]T, len(items))
	for i, index := range order {
		sorted[i] = items[index]
	}
	return sorted
}

// widths are the least that a chart has while the style sheet shows each set of ticks.
var widths = []struct {
	class  string
	pixels float64
}{{"narrow", 288}, {"medium", 440}, {"wide", 620}}

// XAxis labels the bottom of the plot. With grid, each tick has a line across it.
func (c *Chart) XAxis(ticks []Tick, grid bool) {
	const room, gap = 24, 14
	c.below = room
	top := c.height
	if grid {
		top = 0
	}
	for _, width := range widths {
		c.plot.add(`<g class="%v">`, width.class)
		var taken extents
		for _, tick := range ticks {
			if x, anchor, start := c.place(tick.Label, tick.At, width.pixels); taken.claim(start, start+Width(tick.Label)+gap) {
				c.plot.line(Style{Shape: Rule}, Point{tick.At, top}, Point{tick.At, c.height + 5})
				c.plot.label(Words{tick.Label, Faint}, Point{x, c.height + 15}, anchor)
			}
		}
		c.plot.add(`</g>`)
	}
}

// YAxis labels the left of the plot, with a line across it for each tick.
func (c *Chart) YAxis(ticks []Tick) {
	const room = 26
	var taken extents
	for _, tick := range ticks {
		if y := c.Y(tick.At); taken.claim(y, y+room) {
			c.plot.line(Style{Shape: Rule}, Point{0, y}, Point{1, y})
			c.Left(Words{tick.Label, Faint}, y)
		}
	}
}

// Y returns the pixels from the top at which a place on the Y axis lies. Marks at its ends stay within the plot.
func (c *Chart) Y(at float64) float64 {
	const margin = 9
	return margin + (1-at)*(c.height-2*margin)
}

// place centres a label on x in a chart of some width, or else sets it against the edge that it would cross.
// It also returns the pixel at which the label starts.
func (c *Chart) place(label string, x, width float64) (_ float64, anchor string, start float64) {
	plot, size := width-c.left-c.right, Width(label)
	switch start = x*plot - size/2; {
	case start < -c.left:
		return 0, "start", 0
	case start+size > plot+c.right:
		return 1, "end", plot - size
	}
	return x, "middle", start
}

// extents are the stretches of an axis that have a label.
type extents [][2]float64

func (e *extents) claim(from, to float64) bool {
	if slices.ContainsFunc(*e, func(other [2]float64) bool { return from < other[1] && other[0] < to }) {
		return false
	}
	*e = append(*e, [2]float64{from, to})
	return true
}
