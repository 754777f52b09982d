package web

import (
	"cmp"
	"math"
	"slices"

	"github.com/jedib0t/go-pretty/v6/text"
)

// Node is a box of a graph. The style of its outline, Stroke or Dashed, is also that of the edges that leave it.
type Node struct {
	Name, Note string
	Style      Style
	// From holds the indexes of the nodes that point to it. They must form no cycle.
	From []int
}

// MaxNodes is how many nodes of a graph are drawn.
const MaxNodes = 60

const (
	nodeHeight, layerGap, nodeGap = 40, 30, 14
	// maxName is how many letters of a name fit in a box.
	maxName = 24
)

// box is a node's place in a layer or, with no node, a lane through the layer for edges that go further.
type box struct {
	node     *Node
	from     []*box
	x, width float64
}

// Graph draws nodes in layers, with every edge pointing down. It scrolls within its own frame if it is wider than the page.
func Graph(alt string, nodes []Node) Block {
	nodes = slices.Clone(nodes[:min(len(nodes), MaxNodes)])
	for i := range nodes {
		nodes[i].From = slices.DeleteFunc(slices.Clone(nodes[i].From), func(from int) bool { return from >= len(nodes) })
	}
	layers := layersOf(nodes)
	width := arrange(layers)
	var drawing canvas
	for depth, layer := range layers {
		for _, b := range layer {
			b.draw(&drawing, 1+float64(depth*(nodeHeight+layerGap)))
		}
	}
	return render("graph", fields{"Alt": alt, "Width": width, "Height": len(layers)*(nodeHeight+layerGap) - layerGap + 2, "Drawing": drawing.html()})
}

// depthsOf puts each node below all that point to it, and one that nothing points to just above the first that needs it.
func depthsOf(nodes []Node) []int {
	depths := make([]int, len(nodes))
	for range nodes {
		for i, node := range nodes {
			for _, from := range node.From {
				depths[i] = max(depths[i], depths[from]+1)
			}
		}
	}
	for i, node := range nodes {
		var below []int
		for j, other := range nodes {
			if len(node.From) == 0 && slices.Contains(other.From, i) {
				below = append(below, depths[j])
			}
		}
		if below != nil {
			depths[i] = slices.Min(below) - 1
		}
	}
	return depths
}

// layersOf makes the boxes. The long edges of one node share a lane.
func layersOf(nodes []Node) [][]*box {
	depths := depthsOf(nodes)
	layers := make([][]*box, slices.Max(depths)+1)
	// trails holds each node's box, and then its lanes in the layers below.
	trails := make([][]*box, len(nodes))
	for i := range nodes {
		b := &box{node: &nodes[i], width: max(Width(shorten(nodes[i].Name)), Width(nodes[i].Note), 40) + 24}
		trails[i], layers[depths[i]] = []*box{b}, append(layers[depths[i]], b)
	}
	for i, node := range nodes {
		for _, from := range node.From {
			for depth := depths[from] + len(trails[from]); depth < depths[i]; depth++ {
				lane := &box{from: []*box{trails[from][len(trails[from])-1]}}
				trails[from], layers[depth] = append(trails[from], lane), append(layers[depth], lane)
			}
			trails[i][0].from = append(trails[i][0].from, trails[from][depths[i]-depths[from]-1])
		}
	}
	return layers
}

// arrange centres each layer, with its boxes in the order of those that point to them, and returns the width of all.
func arrange(layers [][]*box) (width float64) {
	extent := func(layer []*box) (sum float64) {
		for _, b := range layer {
			sum += b.width + nodeGap
		}
		return sum
	}
	for _, layer := range layers {
		width = max(width, math.Ceil(extent(layer)))
	}
	pull := func(b *box) (mean float64) {
		if len(b.from) == 0 {
			return width
		}
		for _, from := range b.from {
			mean += from.x / float64(len(b.from))
		}
		return mean
	}
	for _, layer := range layers {
		slices.SortStableFunc(layer, func(a, b *box) int { return cmp.Compare(pull(a), pull(b)) })
		x := (width - extent(layer)) / 2
		for _, b := range layer {
			b.x = x + (b.width+nodeGap)/2
			x += b.width + nodeGap
		}
	}
	return width
}

// outline is the shape of the node that a box or a lane belongs to.
func (b *box) outline() Shape {
	if b.node == nil {
		return b.from[0].outline()
	}
	return b.node.Style.Shape
}

// draw draws the box with the edges that reach it.
func (b *box) draw(c *canvas, top float64) {
	const bend, arrow = layerGap / 2, 6
	slices.SortStableFunc(b.from, func(one, other *box) int { return cmp.Compare(one.x, other.x) })
	for i, from := range b.from {
		x, end := b.x+b.width*(float64(i+1)/float64(len(b.from)+1)-0.5), top
		if b.node == nil {
			end += nodeHeight
		} else {
			c.add(`<path class="faint" d="M%v %vl-3.5 -6h7z"/>`, x, top)
		}
		c.add(`<path class="%v faint" d="M%v %vC%v %v %v %v %v %vV%v"/>`, from.outline(), from.x, top-layerGap, from.x, top-bend, x, top-bend-arrow, x, top-arrow, end)
	}

	if b.node != nil {
		b.node.draw(c, shorten(b.node.Name), b.x-b.width/2, top, b.width)
	}
}

// draw draws the node's box, with a label and its note.
func (n *Node) draw(c *canvas, label string, left, top, width float64) {
	const line = `<text class="%v" x="%v" y="%v" text-anchor="middle">%v</text>`
	c.add(`<g><title>%v</title><rect class="%v %v" x="%v" y="%v" width="%v" height="%v" rx="7"/>`,
		n.Name, n.Style.Shape, n.Style.Tone, left, top, width, nodeHeight)

	centre := left + width/2
	middle := top + nodeHeight/2
	if n.Note != "" {
		c.add(line, Faint, centre, middle+8, n.Note)
		middle -= 8
	}
	c.add(line+"</g>", Strong, centre, middle, label)
}

func shorten(name string) string { return text.Snip(shown(name), maxName, "…") }
