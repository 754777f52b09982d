package web

import (
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/fit"
)

// Node is a box of a graph. The style of its outline, Stroke or Dashed, is also that of the edges that leave it.
type Node struct {
	Name  string
	Note  string
	Style Style
	// Link is where a click on it leads, or empty. The keyboard needs another way there.
	Link string
	// From holds the indexes of the nodes that point to it. They must form no cycle.
	From []int
}

// MaxNodes is how many nodes of a graph are drawn.
const MaxNodes = 60

// The sizes in a graph, in pixels.
const (
	nodeHeight  = 40
	nodePadding = 24
	arrowLength = 6
	// rowGap and columnGap are the room for the edges between two layers.
	rowGap    = 30
	columnGap = 56
)

// Graph draws nodes in rows, with every edge pointing down. It scrolls within its own frame if it is wider than the
// page.
func Graph(alt string, nodes []Node) Block {
	const minLabelWidth = 40

	layers := layersOf(firstNodes(nodes), func(n *Node) float64 {
		return max(Width(shorten(n.Name)), Width(n.Note), minLabelWidth) + nodePadding
	})
	width := arrange(layers)

	var drawing canvas
	for depth, layer := range layers {
		top := 1 + float64(depth*(nodeHeight+rowGap))
		for _, b := range layer {
			b.drawInRow(&drawing, top)
		}
	}

	height := len(layers)*(nodeHeight+rowGap) - rowGap + 2
	return render("graph", fields{"Alt": alt, "Width": width, "Height": height, "Drawing": drawing.html()})
}

// firstNodes returns a copy of the first MaxNodes nodes, without the edges from the others.
func firstNodes(nodes []Node) []Node {
	kept := slices.Clone(nodes[:min(len(nodes), MaxNodes)])
	for i := range kept {
		kept[i].From = slices.DeleteFunc(slices.Clone(kept[i].From), func(from int) bool { return from >= len(kept) })
	}
	return kept
}

func shorten(name string) string {
	const maxLetters = 24
	return fit.Name(safe(name), maxLetters)
}

// drawInRow draws the box with the edges that reach it from above. An edge runs on through a lane.
func (b *box) drawInRow(c *canvas, top float64) {
	const bend = rowGap / 2

	for i, from := range b.from {
		x := b.port(i)
		end := top
		if b.node == nil {
			end += nodeHeight
		} else {
			c.add(`<path class="faint" d="M%v %vl-3.5 -6h7z"/>`, x, top)
		}

		c.add(`<path class="%v faint" d="M%v %v`, from.outline(), from.centre, top-rowGap)
		c.add(`C%v %v %v %v %v %v`, from.centre, top-bend, x, top-bend-arrowLength, x, top-arrowLength)
		c.add(`V%v"/>`, end)
	}

	if b.node != nil {
		b.node.draw(c, shorten(b.node.Name), b.centre-b.size/2, top, b.size)
	}
}

// SidewaysGraph draws nodes in columns, with every edge pointing right, and cuts no name. It suits few layers of many
// long names. It takes at least one node, and at most MaxNodes.
func SidewaysGraph(alt string, nodes []Node) Block {
	layers := layersOf(nodes, func(*Node) float64 { return nodeHeight })
	height := arrange(layers)

	var drawing canvas
	left := 1.0
	for _, layer := range layers {
		width := columnWidth(layer)
		for _, b := range layer {
			b.drawInColumn(&drawing, left, width)
		}
		left += width + columnGap
	}

	width := int(left-columnGap) + 2
	return render("graph", fields{"Alt": alt, "Width": width, "Height": height, "Drawing": drawing.html()})
}

func columnWidth(layer []*box) float64 {
	var width float64
	for _, b := range layer {
		if b.node != nil {
			width = max(width, Width(b.node.Name), Width(b.node.Note))
		}
	}
	return width + nodePadding
}

// drawInColumn draws the box with the edges that reach it from the left. An edge runs on through a lane.
func (b *box) drawInColumn(c *canvas, left, width float64) {
	const bend = columnGap / 2

	for i, from := range b.from {
		y := b.port(i)
		end := left
		if b.node == nil {
			end += width
		} else {
			c.add(`<path class="faint" d="M%v %vl-6 -3.5v7z"/>`, left, y)
		}

		c.add(`<path class="%v faint" d="M%v %v`, from.outline(), left-columnGap, from.centre)
		c.add(`C%v %v %v %v %v %v`, left-bend, from.centre, left-bend-arrowLength, y, left-arrowLength, y)
		c.add(`H%v"/>`, end)
	}

	if b.node != nil {
		b.node.draw(c, b.node.Name, left, b.centre-nodeHeight/2, width)
	}
}

// draw draws the node's box, with a label and its note.
func (n *Node) draw(c *canvas, label string, left, top, width float64) {
	const (
		rect = `<rect class="%v %v" x="%v" y="%v" width="%v" height="%v" rx="7"/>`
		line = `<text class="%v" x="%v" y="%v" text-anchor="middle">%v</text>`
	)

	if n.Link != "" {
		c.add(`<a href="%v" tabindex="-1">`, n.Link)
		defer c.add(`</a>`)
	}

	c.add(`<g><title>%v</title>`, n.Name)
	c.add(rect, n.Style.Shape, n.Style.Tone, left, top, width, nodeHeight)

	x := left + width/2
	y := top + nodeHeight/2
	if n.Note != "" {
		c.add(line, Faint, x, y+8, n.Note)
		y -= 8
	}
	c.add(line, Strong, x, y, label)
	c.add(`</g>`)
}
