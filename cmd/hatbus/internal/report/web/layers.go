package web

import (
	"cmp"
	"math"
	"slices"
)

// boxGap is the pixels between the boxes of a layer.
const boxGap = 14

// box is a node's place in a layer or, with no node, a lane through the layer for edges that go further.
type box struct {
	node *Node
	// from holds the boxes of the layer before that point to it.
	from []*box
	// centre and size are measured along the layer.
	centre float64
	size   float64
}

// layersOf makes a box of some size for each node, and lanes, so that every edge joins neighbouring layers.
// The long edges of one node share their lanes.
func layersOf(nodes []Node, sizeOf func(*Node) float64) [][]*box {
	depths := depthsOf(nodes)
	layers := make([][]*box, slices.Max(depths)+1)

	// trails holds each node's box, and then its lanes in the layers that follow.
	trails := make([][]*box, len(nodes))
	for i := range nodes {
		b := &box{node: &nodes[i], size: sizeOf(&nodes[i])}
		trails[i] = []*box{b}
		layers[depths[i]] = append(layers[depths[i]], b)
	}

	for i, node := range nodes {
		own := trails[i][0]
		for _, from := range node.From {
			distance := depths[i] - depths[from]
			for len(trails[from]) < distance {
				trail := trails[from]
				depth := depths[from] + len(trail)
				lane := &box{from: []*box{trail[len(trail)-1]}}
				trails[from] = append(trail, lane)
				layers[depth] = append(layers[depth], lane)
			}
			own.from = append(own.from, trails[from][distance-1])
		}
	}
	return layers
}

// depthsOf returns the layer of each node, which comes after those of all that point to it.
func depthsOf(nodes []Node) []int {
	// Each pass settles at least one more node of the longest path.
	depths := make([]int, len(nodes))
	for range nodes {
		for i, node := range nodes {
			for _, from := range node.From {
				depths[i] = max(depths[i], depths[from]+1)
			}
		}
	}

	// A node that nothing points to moves to just before the first that needs it.
	for i, node := range nodes {
		if len(node.From) > 0 {
			continue
		}

		var needed []int
		for j, other := range nodes {
			if slices.Contains(other.From, i) {
				needed = append(needed, depths[j])
			}
		}
		if len(needed) > 0 {
			depths[i] = slices.Min(needed) - 1
		}
	}
	return depths
}

// arrange centres each layer, with its boxes in the order of those that point to them.
// It returns the length of the longest layer.
func arrange(layers [][]*box) float64 {
	var longest float64
	for _, layer := range layers {
		longest = max(longest, math.Ceil(lengthOf(layer)))
	}

	for _, layer := range layers {
		slices.SortStableFunc(layer, func(a, b *box) int {
			return cmp.Compare(a.preferredCentre(longest), b.preferredCentre(longest))
		})

		start := (longest - lengthOf(layer)) / 2
		for _, b := range layer {
			b.centre = start + (b.size+boxGap)/2
			start += b.size + boxGap

			// In this order, the edges into a box do not cross.
			slices.SortStableFunc(b.from, func(one, other *box) int { return cmp.Compare(one.centre, other.centre) })
		}
	}
	return longest
}

func lengthOf(layer []*box) float64 {
	var length float64
	for _, b := range layer {
		length += b.size + boxGap
	}
	return length
}

// preferredCentre is the mean of the centres of the boxes that point to b, or the layer's end if none does.
func (b *box) preferredCentre(end float64) float64 {
	if len(b.from) == 0 {
		return end
	}

	var mean float64
	for _, from := range b.from {
		mean += from.centre / float64(len(b.from))
	}
	return mean
}

// port returns where along the layer an edge meets the box. The edges are spread evenly over its side.
func (b *box) port(edge int) float64 {
	return b.centre + b.size*(float64(edge+1)/float64(len(b.from)+1)-0.5)
}

// outline is the shape of the node that a box or a lane belongs to.
func (b *box) outline() Shape {
	if b.node == nil {
		return b.from[0].outline()
	}
	return b.node.Style.Shape
}
