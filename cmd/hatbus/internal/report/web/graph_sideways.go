package web

import (
	"cmp"
	"slices"
)

// sidewaysGap is the room for the edges between two layers.
const sidewaysGap = 56

// SidewaysGraph is Graph with every edge pointing right, and no name cut. It suits few layers of many long names.
// It takes at least one node, and at most MaxNodes.
func SidewaysGraph(alt string, nodes []Node) Block {
	layers := layersOf(nodes)

	// A layer is a column here, so a box's x and width are measured downwards.
	for _, layer := range layers {
		for _, b := range layer {
			if b.node != nil {
				b.width = nodeHeight
			}
		}
	}
	height := arrange(layers)

	var drawing canvas
	left := 1.0
	for _, layer := range layers {
		width := columnWidth(layer)
		for _, b := range layer {
			b.drawSideways(&drawing, left, width)
		}
		left += width + sidewaysGap
	}

	return render("graph", fields{
		"Alt":     alt,
		"Width":   int(left-sidewaysGap) + 2,
		"Height":  height,
		"Drawing": drawing.html(),
	})
}

func columnWidth(layer []*box) float64 {
	const padding = 24

	var width float64
	for _, b := range layer {
		if b.node != nil {
			width = max(width, Width(b.node.Name), Width(b.node.Note))
		}
	}
	return width + padding
}

// drawSideways draws the box with the edges that reach it.
func (b *box) drawSideways(c *canvas, left, width float64) {
	const (
		bend  = sidewaysGap / 2
		arrow = 6
	)

	slices.SortStableFunc(b.from, func(one, other *box) int { return cmp.Compare(one.x, other.x) })
	for i, from := range b.from {
		y := b.x + b.width*(float64(i+1)/float64(len(b.from)+1)-0.5)
		end := left
		if b.node == nil {
			end += width
		} else {
			c.add(`<path class="faint" d="M%v %vl-6 -3.5v7z"/>`, left, y)
		}
		c.add(`<path class="%v faint" d="M%v %vC%v %v %v %v %v %vH%v"/>`,
			from.outline(), left-sidewaysGap, from.x, left-bend, from.x, left-bend-arrow, y, left-arrow, y, end)
	}

	if b.node != nil {
		b.node.draw(c, b.node.Name, left, b.x-nodeHeight/2, width)
	}
}
