package html

import (
	"fmt"
	"io"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
)

var (
	equalBar     = web.Style{Shape: web.Solid, Tone: web.Good, Meaning: "rows of an equal partition"}
	unequalBar   = web.Style{Shape: web.Hatched, Tone: web.Wary, Meaning: "rows of a partition that differs"}
	differingBar = web.Style{Shape: web.Solid, Tone: web.Bad, Meaning: "rows that differ, below the line and on a scale of their own"}
)

// Reconciled draws a comparison.
func Reconciled(to io.Writer, r *reconcile.Result) error {
	page := web.Page{
		Command: "hatbus reconcile", Subject: r.Left.Name + " against " + r.Right.Name, Verdict: toned(report.ReconciledVerdict(r)),
		Footer: []string{report.KeyNote(r), report.TypesNote(r), fmt.Sprintf("The hashes are of the canonical form, version %d.", r.Format)},
	}
	page.Body = append(page.Body, web.Figures(
		web.Term{Name: "left rows", Value: countWords("", r.Left.Rows)},
		web.Term{Name: "right rows", Value: countWords("", r.Right.Rows)},
		web.Term{Name: "changed", Value: countWords("wrong", r.Differences.Changed)},
		web.Term{Name: "only left", Value: countWords("wrong", r.Differences.OnlyLeft)},
		web.Term{Name: "only right", Value: countWords("wrong", r.Differences.OnlyRight)}))
	for _, sentence := range report.NotCompared(r) {
		page.Body = append(page.Body, web.Notice(web.Wary, sentence))
	}

	// A paragraph would make one space of several.
	whole := func(text string, _ int) string {
		return `"` + strings.ReplaceAll(report.SpelledOut(text), "  ", `\x20\x20`) + `"`
	}
	var warnings []web.Block
	for _, warning := range report.ReconciledWarnings(r, whole) {
		warnings = append(warnings, web.Notice(web.Wary, "Warning: "+warning))
	}

	page.Body = append(page.Body, web.Several(report.ShownWarnings, warnings...), causesSection(r), samplesSection(r), partitionsSection(r))
	return page.Write(to)
}

func causesSection(r *reconcile.Result) web.Block {
	if r.Causes == (reconcile.Causes{}) {
		return web.Block{}
	}

	var findings []web.Block
	for _, f := range r.Findings {
		fix := when(f.Fix != "", web.Text(web.Plain, f.Fix))
		findings = append(findings, web.Stack(web.Heading(report.FindingSentence(f)), fix, differenceEntry(r, &f.Example)))
	}
	return web.Section("Why the rows differ",
		"A row with two causes counts under both. A cause explains a difference, and only late excuses it.",
		causesChart(r.Causes, reconcile.AllCauses), web.Several(report.ShownFindings, findings...))
}

func causesChart(causes reconcile.Causes, shown []reconcile.Cause) web.Block {
	const lane = 26.0
	var most int64
	var said []string
	for _, cause := range shown {
		most, said = max(most, *causes.Of(cause)), append(said, words.Number(*causes.Of(cause))+" "+string(cause))
	}
	chart := web.NewChart(lane*float64(len(shown)), web.Width(string(reconcile.Collation)), web.Width(words.Number(most)))
	for i, cause := range shown {
		count, y := *causes.Of(cause), lane*(float64(i)+0.5)
		chart.Line(baseline, web.Point{Y: y}, web.Point{X: 1, Y: y})
		chart.Left(toned(string(cause), report.Plain), y)
		if chart.Right(toned(words.Number(count), report.Faint), y); count == 0 {
			continue
		}
		style := differingBar
		if cause == reconcile.Late {
			style = unequalBar
		}
		chart.Bar(style, 0, max(float64(count)/float64(most), 0.008), y-8, y+8)
	}
	return chart.Block("Rows by cause: " + words.List(said, "and") + ".")
}

func partitionsSection(r *reconcile.Result) web.Block {
	if len(r.Partitions) == 0 {
		return web.Block{}
	}
	var differing int
	for i := range r.Partitions {
		if !r.Partitions[i].Equal {
			differing++
		}
	}
	lead := fmt.Sprintf("%s of %s %s.",
		words.Number(differing), words.Count(len(r.Partitions), "partition"), words.Pick(differing, "differs", "differ"))
	chart := when(len(r.Partitions) > 1,
		web.Stack(partitionsChart(r.Partitions, lead), web.Legend(equalBar, unequalBar, differingBar)))

	// The table has all that differ. Equal ones that would only be folded take a line each, which keeps the page light.
	all := report.PartitionsInOrder(r)
	inTable := min(len(all), report.ShownPartitions)
	for inTable < len(all) && !all[inTable].Equal {
		inTable++
	}
	if len(all) > report.ShownPartitions && differing > 0 {
		lead += " Those that differ most come first."
	}
	return web.Section("The evidence", lead, chart, partitionsTable(all[:inTable]), equalPartitions(all[inTable:]))
}

func equalPartitions(partitions []*reconcile.Partition) web.Block {
	if len(partitions) == 0 {
		return web.Block{}
	}
	heading := []string{"partition", "rows", "hash"}
	for _, column := range partitions[0].Left.Sums.Columns {
		heading = append(heading, "the sum of "+column)
	}

	rows := make([][]string, len(partitions))
	for i, p := range partitions {
		rows[i] = append([]string{p.Label, words.Number(p.Left.Rows), p.Left.Hash[:report.ShownHash]}, p.Left.Sums.Values...)
	}
	return web.Folded("Show "+words.Count(len(rows), "other equal partition"), web.Lines(heading, rows))
}

func partitionsTable(partitions []*reconcile.Partition) web.Block {
	columns := webColumns(report.PartitionColumns(partitions))
	sums := web.Column{Heading: "sums"}
	for i, p := range partitions {
		// The label is as it is written, since two may differ only in their spaces.
		columns[0].Cells[i].Text = p.Label
		columns[0].Exact = columns[0].Exact || strings.Contains(p.Label, " ")
		sums.Blocks = append(sums.Blocks, sumsCell(p))
	}
	columns[len(columns)-1] = sums
	return web.LongTable("Partitions", report.ShownPartitions, columns...)
}

// sumsCell lists the sums that differ, and folds those that do not.
func sumsCell(p *reconcile.Partition) web.Block {
	const openSums = 3
	list := func(first int, sums []string, t report.Tone) web.Block {
		entries := make([]web.Words, len(sums))
		for i, sum := range sums {
			entries[i] = toned(sum, t)
		}
		return web.List(first, entries...)
	}

	differing, equal := report.PartitionSums(p)
	if len(equal) == 0 {
		return list(openSums, differing, report.Bad)
	}
	folded := web.Folded(words.Number(len(equal))+" equal", list(len(equal), equal, report.Plain))
	if len(differing) == 0 {
		return folded
	}
	return web.Stack(list(openSums, differing, report.Bad), folded)
}

// partitionsChart hangs the rows that differ below the line, where one in a million still has a bar.
func partitionsChart(partitions []reconcile.Partition, alt string) web.Block {
	const line, tall, deep, least, labelSize = 76.0, 66.0, 36.0, 3.0, 16
	columns := stretches(len(partitions))
	sums := make([]struct {
		rows, differences int64
		unequal           bool
	}, len(columns))
	mostRows, mostDifferences := int64(1), int64(1)
	for i, column := range columns {
		sum := &sums[i]
		for _, p := range partitions[column.first:column.end] {
			sum.rows, sum.differences, sum.unequal = sum.rows+max(p.Left.Rows, p.Right.Rows), sum.differences+p.Differences, sum.unequal || !p.Equal
		}
		mostRows, mostDifferences = max(mostRows, sum.rows), max(mostDifferences, sum.differences)
	}

	chart := web.NewChart(line+deep+10, web.Width(words.Number(max(mostRows, mostDifferences))), 0)
	chart.Left(toned(words.Number(mostRows), report.Faint), line-2-tall)
	chart.Bar(web.Style{Shape: web.Solid, Tone: web.Faint}, 0, 1, line-0.5, line+0.5)
	var ticks []web.Tick
	for i, column := range columns {
		sum, style, name := sums[i], equalBar, partitions[column.first].Label
		ticks = append(ticks, web.Tick{At: (column.left + column.right) / 2, Label: words.Excerpt(name, 0, labelSize)})
		if sum.unequal {
			style = unequalBar
			chart.Bar(differingBar, column.left, column.right, line+2, line+2+max(deep*float64(sum.differences)/float64(mostDifferences), least))
		}
		chart.Bar(style, column.left, column.right, line-2-max(tall*float64(sum.rows)/float64(mostRows), least), line-2)
		if column.end > column.first+1 {
			name += " to " + partitions[column.end-1].Label
		}
		chart.Tip(fmt.Sprintf("%s: %s of %s differ", name, words.Number(sum.differences), words.Count(sum.rows, "row")), column.left, column.right, 0, line+deep)
	}
	chart.Left(toned(words.Number(mostDifferences), report.Faint), line+2+deep)
	chart.XAxis(web.Evenly(ticks), false)
	return chart.Block(alt)
}
