package html

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
)

// packageBoxes has a box for each cycle, and for each package that is in none. A box goes by its first package.
type packageBoxes struct {
	all    []report.Surveyed
	cycles map[int][]report.Surveyed
	labels map[report.Surveyed]string
}

// packageGraph takes the live packages in the order of their waves.
func packageGraph(live []report.Surveyed) web.Block {
	// A package that stands alone is drawn only if there are few boxes.
	const fewEnough = 8
	if len(live) == 0 {
		return web.Block{}
	}

	g := &packageBoxes{cycles: map[int][]report.Surveyed{}, labels: packageLabels(live)}
	for _, p := range live {
		if p.Cycle > 0 {
			g.cycles[p.Cycle] = append(g.cycles[p.Cycle], p)
		}
		if g.boxOf(p) == p {
			g.all = append(g.all, p)
		}
	}

	ends := slices.DeleteFunc(slices.Clone(g.all), func(box report.Surveyed) bool { return box.Wave == 1 && len(g.all) > fewEnough })
	if len(ends) == 0 {
		return web.Section("The graph", "No package is known to need one of another wave.")
	}
	whole := g.draw(ends, true)
	if whole.cut {
		return g.chainsSection()
	}

	alone := len(g.all) - len(whole.nodes)
	return web.Section("The graph",
		"An arrow leads from a package to one that reads its tables, or that calls it or a copy of it. "+dashedNote,
		web.SidewaysGraph(graphAlt, whole.nodes),
		when(alone > 0, web.Text(web.Faint, "Not drawn: "+words.Number(alone)+" with no arrow, in wave 1.")))
}

const (
	graphAlt   = "The packages that need one another. The lists of the waves say the same."
	dashedNote = "A dashed one does something unknown."
)

// chainsSection is for an estate that is too large for one graph. It draws what leads to each package whose tables no
// other reads. Calls are left out, since one master would tie every chain to every other.
func (g *packageBoxes) chainsSection() web.Block {
	const mostChains = 100

	isRead := map[report.Surveyed]bool{}
	var ends []report.Surveyed
	for _, box := range slices.Backward(g.all) {
		needs := g.needsOf(box, false)
		if len(needs) > 0 && !isRead[box] {
			ends = append(ends, box)
		}
		for _, needed := range needs {
			isRead[needed] = true
		}
	}
	slices.SortFunc(ends, func(a, b report.Surveyed) int { return cmp.Or(b.Wave-a.Wave, strings.Compare(a.Path, b.Path)) })

	var chains []web.Block
	for _, end := range ends[:min(len(ends), mostChains)] {
		chain := g.draw([]report.Surveyed{end}, false)
		chains = append(chains, web.Folded("What leads to "+g.node(end).Name,
			web.SidewaysGraph(graphAlt, chain.nodes),
			when(chain.cut, web.Text(web.Faint, fmt.Sprintf("Only %d boxes of this chain are drawn.", web.MaxNodes)))))
	}

	lead := "There are too many packages for one graph. The lists of the waves name all that each needs and calls."
	if chains != nil {
		lead += " Here, an arrow leads from a package to one that reads its tables. " + dashedNote
	}
	partial := fmt.Sprintf("The first %d of %s chains are drawn.", mostChains, words.Number(len(ends)))
	return web.Section("The graph", lead,
		web.Several(shownRecords, chains...),
		when(len(ends) > mostChains, web.Text(web.Faint, partial)))
}

// packageLabels names each package by its file alone or, where another has that name, by its whole path.
func packageLabels(packages []report.Surveyed) map[report.Surveyed]string {
	short := func(p report.Surveyed) string { return strings.TrimSuffix(path.Base(p.Path), path.Ext(p.Path)) }
	uses := map[string]int{}
	for _, p := range packages {
		uses[strings.ToLower(short(p))]++
	}

	labels := map[report.Surveyed]string{}
	for _, p := range packages {
		labels[p] = short(p)
		if uses[strings.ToLower(short(p))] > 1 {
			labels[p] = p.Path
		}
	}
	return labels
}

func (g *packageBoxes) members(box report.Surveyed) []report.Surveyed {
	if box.Cycle > 0 {
		return g.cycles[box.Cycle]
	}
	return []report.Surveyed{box}
}

func (g *packageBoxes) boxOf(p report.Surveyed) report.Surveyed {
	return g.members(p)[0]
}

// boxDrawing is the nodes of one graph. It is cut if there was no room for all.
type boxDrawing struct {
	nodes []web.Node
	cut   bool
}

// draw takes some boxes, and all that they need.
func (g *packageBoxes) draw(ends []report.Surveyed, withCalls bool) boxDrawing {
	var (
		drawing boxDrawing
		placed  []report.Surveyed
	)
	// place returns the index of a box's node, or -1 if there is no room for it.
	place := func(box report.Surveyed) int {
		if at := slices.Index(placed, box); at >= 0 {
			return at
		}
		if len(placed) == web.MaxNodes {
			drawing.cut = true
			return -1
		}

		placed = append(placed, box)
		drawing.nodes = append(drawing.nodes, g.node(box))
		return len(placed) - 1
	}

	for _, box := range ends {
		place(box)
	}
	for i := 0; i < len(placed); i++ { //nolint:intrange // the loop places more boxes
		for _, needed := range g.needsOf(placed[i], withCalls) {
			from := place(needed)
			if from >= 0 {
				drawing.nodes[i].From = append(drawing.nodes[i].From, from)
			}
		}
	}
	return drawing
}

// needsOf returns the other boxes that one needs, each once.
func (g *packageBoxes) needsOf(box report.Surveyed, withCalls bool) []report.Surveyed {
	var needs []report.Surveyed
	seen := map[report.Surveyed]bool{box: true}
	// The readers of a table share one list of its writers, which the packages of a cycle need not all go through.
	seenLists := map[*report.Surveyed]bool{}

	for _, p := range g.members(box) {
		for _, need := range p.Needs {
			if need.Call != "" && !withCalls || seenLists[&need.Packages[0]] {
				continue
			}
			seenLists[&need.Packages[0]] = true

			for _, other := range need.Packages {
				if !seen[g.boxOf(other)] {
					seen[g.boxOf(other)] = true
					needs = append(needs, g.boxOf(other))
				}
			}
		}
	}
	return needs
}

func (g *packageBoxes) node(box report.Surveyed) web.Node {
	node := web.Node{Name: g.labels[box], Note: fmt.Sprint("wave ", box.Wave), Style: sourceStyle}
	members := g.members(box)
	if box.Cycle > 0 {
		node.Name = fmt.Sprintf("cycle %d: %s", box.Cycle, words.Count(len(members), "package"))
	}
	if slices.ContainsFunc(members, func(p report.Surveyed) bool { return len(p.Unknown) > 0 }) {
		node.Style = web.Style{Shape: web.Dashed, Tone: web.Wary}
	}
	return node
}
