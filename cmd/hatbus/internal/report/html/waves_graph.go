package html

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/text/words"
)

var (
	knownBox  = web.Style{Shape: web.Stroke, Tone: web.Accent}
	opaqueBox = web.Style{Shape: web.Dashed, Tone: web.Wary}
)

// packageBoxes has a box for each cycle, and for each package that is in none. A box is identified by its
// first package.
type packageBoxes struct {
	all    []*waves.Package
	cycles map[int][]*waves.Package
	labels map[*waves.Package]string
}

// packageGraph takes the live packages in the order of their waves.
func packageGraph(live []*waves.Package) web.Block {
	// A package that stands alone is drawn only if there are no more boxes than this.
	const fewBoxes = 8

	if len(live) == 0 {
		return web.Block{}
	}

	g := &packageBoxes{cycles: map[int][]*waves.Package{}, labels: packageLabels(live)}
	for _, p := range live {
		if p.Cycle > 0 {
			g.cycles[p.Cycle] = append(g.cycles[p.Cycle], p)
		}
		if g.boxOf(p) == p {
			g.all = append(g.all, p)
		}
	}

	ends := g.all
	if len(g.all) > fewBoxes {
		ends = report.Filter(g.all, func(box *waves.Package) bool { return box.Wave > 1 })
	}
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
	const maxChains = 100

	isRead := map[*waves.Package]bool{}
	var ends []*waves.Package
	for _, box := range slices.Backward(g.all) {
		needs := g.needsOf(box, false)
		if len(needs) > 0 && !isRead[box] {
			ends = append(ends, box)
		}
		for _, needed := range needs {
			isRead[needed] = true
		}
	}
	slices.SortFunc(ends, func(a, b *waves.Package) int {
		return cmp.Or(cmp.Compare(b.Wave, a.Wave), cmp.Compare(a.Path, b.Path))
	})

	var chains []web.Block
	for _, end := range report.First(ends, maxChains) {
		chain := g.draw([]*waves.Package{end}, false)
		chains = append(chains, web.Folded("What leads to "+g.node(end).Name,
			web.SidewaysGraph(graphAlt, chain.nodes),
			when(chain.cut, web.Text(web.Faint, fmt.Sprintf("Only %d boxes of this chain are drawn.", web.MaxNodes)))))
	}

	lead := "There are too many packages for one graph. The lists of the waves name all that each needs and calls."
	if chains != nil {
		lead += " Here, an arrow leads from a package to one that reads its tables. " + dashedNote
	}
	partial := fmt.Sprintf("The first %d of %s chains are drawn.", maxChains, words.Number(len(ends)))
	return web.Section("The graph", lead,
		web.Several(shownRecords, chains...),
		when(len(ends) > maxChains, web.Text(web.Faint, partial)))
}

// packageLabels names each package by its file alone or, where another has that name, by its whole path.
func packageLabels(packages []*waves.Package) map[*waves.Package]string {
	short := func(p *waves.Package) string { return strings.TrimSuffix(path.Base(p.Path), path.Ext(p.Path)) }
	uses := map[string]int{}
	for _, p := range packages {
		uses[strings.ToLower(short(p))]++
	}

	labels := map[*waves.Package]string{}
	for _, p := range packages {
		labels[p] = short(p)
		if uses[strings.ToLower(short(p))] > 1 {
			labels[p] = p.Path
		}
	}
	return labels
}

func (g *packageBoxes) members(box *waves.Package) []*waves.Package {
	if box.Cycle > 0 {
		return g.cycles[box.Cycle]
	}
	return []*waves.Package{box}
}

func (g *packageBoxes) boxOf(p *waves.Package) *waves.Package {
	return g.members(p)[0]
}

// boxDrawing is the nodes of one graph. It is cut if there was no room for all.
type boxDrawing struct {
	nodes []web.Node
	cut   bool
}

// draw makes the nodes of some boxes, and of all that they need.
func (g *packageBoxes) draw(ends []*waves.Package, withCalls bool) boxDrawing {
	var (
		drawing boxDrawing
		placed  []*waves.Package
	)
	// place returns the index of a box's node, or -1 if there is no room for it.
	place := func(box *waves.Package) int {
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
func (g *packageBoxes) needsOf(box *waves.Package, withCalls bool) []*waves.Package {
	var needs []*waves.Package
	seen := map[*waves.Package]bool{box: true}

	// The readers of a table share one list of its writers. It is known by the address of its first element, so that
	// the packages of a cycle do not each go through it again.
	seenLists := map[**waves.Package]bool{}

	for _, p := range g.members(box) {
		for _, need := range p.Needs {
			if need.Call != "" && !withCalls {
				continue
			}

			list := &need.Packages[0]
			if seenLists[list] {
				continue
			}
			seenLists[list] = true

			for _, other := range need.Packages {
				needed := g.boxOf(other)
				if !seen[needed] {
					seen[needed] = true
					needs = append(needs, needed)
				}
			}
		}
	}
	return needs
}

func (g *packageBoxes) node(box *waves.Package) web.Node {
	node := web.Node{Name: g.labels[box], Note: waveName(box.Wave), Style: knownBox}
	members := g.members(box)
	if box.Cycle > 0 {
		node.Name = fmt.Sprintf("cycle %d: %s", box.Cycle, words.Count(len(members), "package"))
	}
	if slices.ContainsFunc(members, report.IsOpaque) {
		node.Style = opaqueBox
	}
	return node
}
