package web

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// Point is a place in a plot: X is a share of the width from the left, and Y is pixels from the top.
// So a chart stretches to any width while its text and marks keep their size.
type Point struct {
	X, Y float64
}

// canvas collects SVG elements.
type canvas struct {
	out strings.Builder
}

// add writes markup. It rounds each argument that is a float64, and escapes every other.
func (c *canvas) add(format string, args ...any) {
	for i, arg := range args {
		if number, ok := arg.(float64); ok {
			args[i] = strconv.FormatFloat(math.Round(number*100)/100, 'f', -1, 64)
		} else {
			args[i] = escaped(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(&c.out, format, args...)
}

func (c *canvas) html() template.HTML {
	return trusted(c.out.String())
}

func (c *canvas) mark(style Style, at Point) {
	c.add(`<use href="#%v" class="%v" x="%v%%" y="%v"/>`, style.Shape, style.Tone, 100*at.X, at.Y)
}

func (c *canvas) bar(style Style, left, right, top, bottom float64) {
	const rect = `<rect class="%v %v" x="%v%%" y="%v" width="%v%%" height="%v" rx="1.5"/>`

	c.add(rect, style.Shape, style.Tone, 100*left, top, 100*(right-left), bottom-top)
	if style.Shape == Hatched {
		// The stripes are a second rectangle, in the colour of the paper.
		c.add(rect, "hatch", style.Tone, 100*left, top, 100*(right-left), bottom-top)
	}
}

func (c *canvas) line(style Style, from, to Point) {
	const line = `<line class="%v %v" x1="%v%%" y1="%v" x2="%v%%" y2="%v"/>`
	c.add(line, style.Shape, style.Tone, 100*from.X, from.Y, 100*to.X, to.Y)
}

func (c *canvas) label(w Words, at Point, anchor string) {
	c.add(`<text class="%v" x="%v%%" y="%v" text-anchor="%v">%v</text>`, w.Tone, 100*at.X, at.Y, anchor, w.Text)
}

// letterWidth is enough for a digit or a monospaced letter of a chart.
const letterWidth = 7.3

// Width returns the pixels to keep free for a label.
func Width(label string) float64 {
	return letterWidth * float64(text.StringWidth(safe(label)))
}
