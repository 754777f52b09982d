package web

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// Shape is a mark, a way to fill a bar, or a kind of line.
type Shape string

// The marks are defined in page.html.
const (
	Dot     Shape = "dot"
	Speck   Shape = "speck"
	Dash    Shape = "dash"
	Ring    Shape = "ring"
	Half    Shape = "half"
	Cross   Shape = "cross"
	Upright Shape = "tick"
	Diamond Shape = "diamond"
	Target  Shape = "target"
)

// The fills and the lines are classes of the style sheet.
const (
	Solid   Shape = "solid"
	Hatched Shape = "hatched"
	Hollow  Shape = "hollow"
	Wash    Shape = "wash"

	Stroke Shape = "stroke"
	Dashed Shape = "dashed"
	Rule   Shape = "rule"
)

// Style is how one kind of thing is drawn, with what a legend says of it.
type Style struct {
	Shape   Shape
	Tone    Tone
	Meaning string
}

// Means returns the style with another meaning.
func (s Style) Means(meaning string) Style {
	s.Meaning = meaning
	return s
}

// Legend explains styles.
func Legend(styles ...Style) Block {
	entries := make([]fields, len(styles))
	for i, style := range styles {
		var sample canvas
		switch style.Shape {
		case Solid, Hatched, Hollow, Wash:
			sample.bar(style, 0.2, 0.8, 4, 16)
		case Stroke, Dashed, Rule:
			sample.line(style, Point{0, 10}, Point{1, 10})
		default:
			sample.mark(style, Point{0.5, 10})
		}
		entries[i] = fields{"Sample": sample.html(), "Meaning": style.Meaning}
	}
	return render("legend", entries)
}

// Point is a share of the plot's width from its left, and pixels from its top.
// So a chart stretches to any width while its text and marks keep their size.
type Point struct{ X, Y float64 }

// canvas collects SVG elements.
type canvas struct{ out strings.Builder }

// add escapes every argument but a float64, which it rounds.
func (c *canvas) add(format string, args ...any) {
	for i, arg := range args {
		if number, ok := arg.(float64); ok {
			args[i] = strconv.FormatFloat(math.Round(number*100)/100, 'f', -1, 64)
		} else {
			args[i] = template.HTMLEscapeString(shown(fmt.Sprint(arg)))
		}
	}
	fmt.Fprintf(&c.out, format, args...)
}

func (c *canvas) html() template.HTML { return trusted(c.out.String()) }

func (c *canvas) mark(style Style, at Point) {
	c.add(`<use href="#%v" class="%v" x="%v%%" y="%v"/>`, style.Shape, style.Tone, 100*at.X, at.Y)
}

func (c *canvas) bar(style Style, left, right, top, bottom float64) {
	const rect = `<rect class="%v %v" x="%v%%" y="%v" width="%v%%" height="%v" rx="1.5"/>`
	c.add(rect, style.Shape, style.Tone, 100*left, top, 100*(right-left), bottom-top)
	if style.Shape == Hatched {
		c.add(rect, "hatch", style.Tone, 100*left, top, 100*(right-left), bottom-top)
	}
}

func (c *canvas) line(style Style, from, to Point) {
	c.add(`<line class="%v %v" x1="%v%%" y1="%v" x2="%v%%" y2="%v"/>`, style.Shape, style.Tone, 100*from.X, from.Y, 100*to.X, to.Y)
}

func (c *canvas) label(w Words, at Point, anchor string) {
	c.add(`<text class="%v" x="%v%%" y="%v" text-anchor="%v">%v</text>`, w.Tone, 100*at.X, at.Y, anchor, w.Text)
}

// letterWidth is enough, in pixels, for a digit or a monospaced letter of a chart.
const letterWidth = 7.3

// Width returns the pixels to keep free for a label.
func Width(label string) float64 {
	return letterWidth * float64(text.StringWidth(shown(label)))
}
