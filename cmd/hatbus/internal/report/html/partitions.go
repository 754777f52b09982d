package html

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
)

var (
	equalBar     = web.Style{Shape: web.Solid, Tone: web.Good, Meaning: "rows of an equal partition"}
	unequalBar   = web.Style{Shape: web.Hatched, Tone: web.Wary, Meaning: "rows of a partition that differs"}
	differingBar = web.Style{
		Shape:   web.Solid,
		Tone:    web.Bad,
		Meaning: "rows that differ, below the line and on a scale of their own",
	}
)

// partitionsSection shows the rows, the hashes and the sums of each partition.
func partitionsSection(r *reconcile.Result) web.Block {
	partitions := report.PartitionsInOrder(r)
	if len(partitions) == 0 {
		return web.Block{}
	}

	differing := len(report.Filter(partitions, func(p *reconcile.Partition) bool { return !p.Equal }))
	lead := fmt.Sprintf("%s of %s %s.",
		words.Number(differing), words.Count(len(partitions), "partition"), words.Pick(differing, "differs", "differ"))

	var chart web.Block
	if len(partitions) > 1 {
		chart = web.Stack(partitionsChart(r.Partitions).Block(lead), web.Legend(equalBar, unequalBar, differingBar))
	}
	if len(partitions) > report.ShownPartitions && differing > 0 {
		lead += " Those that differ most come first."
	}

	// The table has all that differ. Equal ones that would only be folded take a line each, which keeps the page light.
	inTable := report.First(partitions, max(report.ShownPartitions, differing))
	rest := partitions[len(inTable):]
	return web.Section("The evidence", lead, chart, partitionsTable(inTable), equalPartitionLines(rest))
}

func partitionsTable(partitions []*reconcile.Partition) web.Block {
	columns := webColumns(report.PartitionTable(partitions))

	// Two labels may differ only in their spaces.
	hasSpace := func(p *reconcile.Partition) bool { return strings.Contains(p.Label, " ") }
	columns[0].Exact = slices.ContainsFunc(partitions, hasSpace)

	sums := web.Column{Heading: "sums"}
	for _, p := range partitions {
		sums.Blocks = append(sums.Blocks, sumsCell(p))
	}
	return web.LongTable("Partitions", report.ShownPartitions, append(columns, sums)...)
}

// sumsCell lists the sums that differ, and folds those that do not.
func sumsCell(p *reconcile.Partition) web.Block {
	const shownSums = 3

	differing, equal := report.PartitionSums(p)
	open := textList(shownSums, web.Bad, differing)
	if len(equal) == 0 {
		return open
	}

	folded := web.Folded(words.Number(len(equal))+" equal", textList(len(equal), web.Plain, equal))
	if len(differing) == 0 {
		return folded
	}
	return web.Stack(open, folded)
}

func equalPartitionLines(partitions []*reconcile.Partition) web.Block {
	if len(partitions) == 0 {
		return web.Block{}
	}

	headings := []string{"partition", "rows", "hash"}
	for _, column := range partitions[0].Left.Sums.Columns {
		headings = append(headings, "the sum of "+column)
	}

	rows := make([][]string, len(partitions))
	for i, p := range partitions {
		row := []string{p.Label, words.Number(p.Left.Rows), report.ShortHash(p.Left.Hash)}
		rows[i] = append(row, p.Left.Sums.Values...)
	}
	return web.Folded("Show "+words.Count(len(rows), "other equal partition"), web.Lines(headings, rows))
}

// partitionTotals sums up the partitions of one column of a chart.
type partitionTotals struct {
	rows        int64
	differences int64
	unequal     bool
}

func totalsOf(partitions []reconcile.Partition) partitionTotals {
	var totals partitionTotals
	for _, p := range partitions {
		totals.rows += max(p.Left.Rows, p.Right.Rows)
		totals.differences += p.Differences
		totals.unequal = totals.unequal || !p.Equal
	}
	return totals
}

// partitionsChart hangs the rows that differ below the line, where one in a million still has a bar.
func partitionsChart(partitions []reconcile.Partition) *web.Chart {
	const (
		lineY      = 76.0
		aboveLine  = lineY - 2
		belowLine  = lineY + 2
		fullHeight = 66.0
		fullDepth  = 36.0
		minHeight  = 3.0
		labelBytes = 16
	)

	bins := binsOf(partitions)
	most := partitionTotals{rows: 1, differences: 1}
	for _, b := range bins {
		totals := totalsOf(b.items)
		most.rows = max(most.rows, totals.rows)
		most.differences = max(most.differences, totals.differences)
	}

	chart := web.NewChart(lineY+fullDepth+10, web.Width(words.Number(max(most.rows, most.differences))), 0)
	chart.Left(web.Faint.Words(words.Number(most.rows)), aboveLine-fullHeight)
	chart.Left(web.Faint.Words(words.Number(most.differences)), belowLine+fullDepth)
	chart.Bar(zeroLineStyle, 0, 1, lineY-0.5, lineY+0.5)

	var ticks []web.Tick
	for _, b := range bins {
		totals := totalsOf(b.items)
		style := equalBar
		if totals.unequal {
			style = unequalBar
			depth := max(fullDepth*float64(totals.differences)/float64(most.differences), minHeight)
			chart.Bar(differingBar, b.left, b.right, belowLine, belowLine+depth)
		}
		height := max(fullHeight*float64(totals.rows)/float64(most.rows), minHeight)
		chart.Bar(style, b.left, b.right, aboveLine-height, aboveLine)

		name := b.items[0].Label
		ticks = append(ticks, web.Tick{At: b.middle(), Label: words.Excerpt(name, 0, labelBytes)})
		if len(b.items) > 1 {
			name += " to " + b.items[len(b.items)-1].Label
		}
		tip := fmt.Sprintf("%s: %s of %s differ",
			name, words.Number(totals.differences), words.Count(totals.rows, "row"))
		chart.Tip(tip, b.left, b.right, 0, lineY+fullDepth)
	}

	chart.XAxis(web.Evenly(ticks))
	return chart
}
