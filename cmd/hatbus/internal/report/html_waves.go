package report

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/survey"
	"github.com/hatbus/hatbus/internal/words"
)

var (
	knownBar   = web.Style{Shape: web.Solid, Tone: web.Accent, Meaning: "packages whose tables are all known"}
	unknownBar = web.Style{Shape: web.Hatched, Tone: web.Wary, Meaning: "packages that do something unknown"}
)

// WavesHTML draws a survey.
func WavesHTML(to io.Writer, folder string, r *survey.Result) error {
	page := web.Page{Command: "hatbus waves", Subject: folder, Verdict: web.Words{Text: wavesVerdict(r), Tone: web.Accent}}
	var figures []web.Term
	for _, status := range survey.Statuses {
		figures = append(figures, web.Term{Name: string(status), Value: countWords("", int64(countStatus(r, status)))})
	}
	page.Body = append(page.Body, web.Figures(figures...))
	for _, warning := range r.Warnings {
		page.Body = append(page.Body, web.Notice(web.Wary, "Warning: "+warning))
	}
	if live := moving(r); len(live) > 0 {
		page.Body = append(page.Body, wavesSection(r, live), packageGraph(live))
	}
	var unknown []web.Term
	for _, p := range opaque(r) {
		unknown = append(unknown, web.Term{Name: p.Path, Value: toned(few(p.Unknown, 8), plain)})
	}
	page.Body = append(page.Body, when(unknown != nil, web.Section("What is unknown", unknownNote, web.Terms(unknown...))))
	if rest := staying(r); len(rest) > 0 {
		page.Body = append(page.Body, web.Section("What need not move", "Schedules live outside the packages, so check them before you drop one.", webTable("Packages", stayingColumns(rest))))
	}
	return page.Write(to)
}

// wavesSection takes the live packages in the order of their waves.
func wavesSection(r *survey.Result, live []surveyed) web.Block {
	const lane, mostWaves = 26.0, 40
	drawn := r.Waves[:min(len(r.Waves), mostWaves)]
	most := len(slices.MaxFunc(drawn, func(a, b survey.Wave) int { return len(a.Packages) - len(b.Packages) }).Packages)
	chart := web.NewChart(lane*float64(len(drawn)), web.Width("wave 00"), web.Width(words.Number(most)))
	var lists []web.Block
	for i, wave := range r.Waves {
		members, y := live[:len(wave.Packages)], lane*(float64(i)+0.5)
		title := fmt.Sprintf("Wave %d: %s, %s", i+1, words.Count(len(members), "package"), words.Count(len(wave.Tables), "table"))
		live, lists = live[len(members):], append(lists, web.Folded(title, webTable(title, movingColumns(members, 4))))
		if i >= mostWaves {
			continue
		}
		known := len(slices.DeleteFunc(slices.Clone(members), func(p surveyed) bool { return len(p.Unknown) > 0 }))
		chart.Left(toned(fmt.Sprint("wave ", i+1), plain), y)
		chart.Right(toned(words.Number(len(members)), faint), y)
		if known > 0 {
			chart.Bar(knownBar, 0, float64(known)/float64(most), y-8, y+8)
		}
		if known < len(members) {
			chart.Bar(unknownBar, float64(known)/float64(most), float64(len(members))/float64(most), y-8, y+8)
		}
	}
	return web.Section("The waves", "Each reads only what earlier waves, its own cycles or the sources hold.",
		chart.Block("Packages by wave. The lists that follow name them."), web.Legend(knownBar, unknownBar), web.Stack(lists...))
}

// packageGraph has a box for each package or cycle that another needs, or that needs another.
func packageGraph(live []surveyed) web.Block {
	const fewEnough = 8
	givers, cycles := map[string][]int{}, map[int][]surveyed{}
	var order []int
	for _, p := range live {
		for _, name := range append([]string{p.Path}, p.Writes...) {
			givers[name] = append(givers[name], p.Cycle)
		}
		if cycles[p.Cycle] = append(cycles[p.Cycle], p); len(cycles[p.Cycle]) == 1 {
			order = append(order, p.Cycle)
		}
	}
	// The boxes are taken from the last wave back, so that a large graph still shows whole chains.
	var (
		nodes []web.Node
		place func(cycle int) int
	)
	places := map[int]int{}
	needsOf := func(cycle int) (needs []int) {
		for _, p := range cycles[cycle] {
			for _, name := range slices.Concat(p.Reads, p.Calls) {
				needs = append(needs, givers[name][:min(len(givers[name]), web.MaxNodes)]...)
			}
		}
		return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(needs))), func(need int) bool { return need == cycle })
	}
	place = func(cycle int) int {
		if at, placed := places[cycle]; placed || len(nodes) >= web.MaxNodes {
			return cmp.Or(at, web.MaxNodes+1) - 1
		}
		first, at := cycles[cycle][0], len(nodes)
		node := web.Node{Name: strings.TrimSuffix(path.Base(first.Path), path.Ext(first.Path)), Note: fmt.Sprint("wave ", first.Wave), Style: sourceStyle}
		if others := len(cycles[cycle]) - 1; others > 0 {
			node.Note += fmt.Sprint(", a cycle of ", others+1)
		}
		if len(first.Unknown) > 0 {
			node.Style = web.Style{Shape: web.Dashed, Tone: web.Wary}
		}
		nodes, places[cycle] = append(nodes, node), at+1
		for _, need := range needsOf(cycle) {
			from := place(need)
			nodes[at].From = append(nodes[at].From, from)
		}
		return at
	}
	for _, cycle := range slices.Backward(order) {
		if len(nodes) < web.MaxNodes && (len(order) <= fewEnough || len(needsOf(cycle)) > 0) {
			place(cycle)
		}
	}
	if nodes == nil {
		return web.Section("The graph", "No package is known to need another.")
	}
	return web.Section("The graph", "An arrow leads from a package to one that reads its tables, or that calls it. A dashed one does something unknown.",
		web.Graph("The packages that need one another. The lists above name their tables.", nodes),
		when(len(nodes) < len(order), web.Text(web.Faint, fmt.Sprintf("%s of %s are drawn: at most %d, and none that stands alone.", words.Number(len(nodes)), words.Number(len(order)), web.MaxNodes))))
}
