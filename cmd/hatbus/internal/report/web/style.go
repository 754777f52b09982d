package web

// Shape is a mark, a way to fill a bar, or a kind of line.
type Shape string

// The marks are defined in page.html.
const (
	Dot      Shape = "dot"
	Speck    Shape = "speck"
	Dash     Shape = "dash"
	Ring     Shape = "ring"
	Half     Shape = "half"
	Cross    Shape = "cross"
	Upright  Shape = "tick"
	Diamond  Shape = "diamond"
	Target   Shape = "target"
	Triangle Shape = "triangle"
	Play     Shape = "play"
	Box      Shape = "box"
	Square   Shape = "block"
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

// Legend explains styles, each beside a sample of 20 by 20 pixels.
func Legend(styles ...Style) Block {
	entries := make([]fields, len(styles))
	for i, style := range styles {
		var sample canvas
		switch style.Shape {
		case Solid, Hatched, Hollow, Wash:
			sample.bar(style, 0.2, 0.8, 4, 16)
		case Stroke, Dashed, Rule:
			sample.line(style, Point{X: 0, Y: 10}, Point{X: 1, Y: 10})
		default:
			sample.mark(style, Point{X: 0.5, Y: 10})
		}
		entries[i] = fields{"Sample": sample.html(), "Meaning": style.Meaning}
	}
	return render("legend", entries)
}
