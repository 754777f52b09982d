package report

import (
	"fmt"
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/reconcile"
	"github.com/hatbus/hatbus/internal/words"
)

var (
	equalBar     = web.Style{Shape: web.Solid, Tone: web.Good, Meaning: "rows of an equal partition"}
	unequalBar   = web.Style{Shape: web.Hatched, Tone: web.Wary, Meaning: "rows of a partition that differs"}
	differingBar = web.Style{Shape: web.Solid, Tone: web.Bad, Meaning: "rows that differ, below the line and on a scale of their own"}
)

// ReconciledHTML draws a comparison.
func ReconciledHTML(to io.Writer, r *reconcile.Result) error {
	page := web.Page{
		Command: "hatbus reconcile", Subject: r.Left.Name + " against " + r.Right.Name, Verdict: toned(reconciledVerdict(r)),
		Footer: []string{keyNote(r), typesNote(r), fmt.Sprintf("The hashes are of the canonical form, version %d.", r.Format)},
	}
	page.Body = append(page.Body, web.Figures(
		web.Term{Name: "left rows", Value: countWords("", r.Left.Rows)},
		web.Term{Name: "right rows", Value: countWords("", r.Right.Rows)},
		web.Term{Name: "changed", Value: countWords("wrong", r.Differences.Changed)},
		web.Term{Name: "only left", Value: countWords("wrong", r.Differences.OnlyLeft)},
		web.Term{Name: "only right", Value: countWords("wrong", r.Differences.OnlyRight)}))
	for _, warning := range reconciledWarnings(r) {
		page.Body = append(page.Body, web.Notice(web.Wary, "Warning: "+warning))
	}
	page.Body = append(page.Body, causesSection(r), partitionsSection(r))
	if len(r.Samples) > 0 {
		page.Body = append(page.Body, web.Section("The first differences", "By key. --out FILE lists them all.", webTable("Differences", sampleColumns(r, r.Samples))))
	}
	return page.Write(to)
}

func causesSection(r *reconcile.Result) web.Block {
	body := []web.Block{causesChart(r.Causes, reconcile.AllCauses)}
	for _, f := range r.Findings[:min(len(r.Findings), shownFindings)] {
		body = append(body, web.Stack(web.Heading(findingSentence(f)), when(f.Fix != "", web.Text(web.Plain, f.Fix)), web.Text(web.Faint, findingExample(r, f))))
	}
	if more := len(r.Findings) - shownFindings; more > 0 {
		body = append(body, web.Text(web.Faint, "--format json lists "+words.Count(more, "more finding")+"."))
	}
	return when(r.Causes != reconcile.Causes{}, web.Section("Why the rows differ", "A row with two causes counts under both. A cause explains a difference, and only late excuses it.", body...))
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
		chart.Left(toned(string(cause), plain), y)
		if chart.Right(toned(words.Number(count), faint), y); count == 0 {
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
	shown, note := worstPartitions(r)
	if len(shown) == 0 {
		return web.Block{}
	}
	var differing int
	for i := range r.Partitions {
		if !r.Partitions[i].Equal {
			differing++
		}
	}
	lead := fmt.Sprintf("%s of %s %s.", words.Number(differing), words.Count(len(r.Partitions), "partition"), words.Pick(differing, "differs", "differ"))
	return web.Section("The evidence", lead,
		when(len(r.Partitions) > 1, web.Stack(partitionsChart(r.Partitions, lead), web.Legend(equalBar, unequalBar, differingBar))),
		webTable("Partitions", partitionColumns(shown)), when(note != "", web.Text(web.Faint, note)))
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
	chart.Left(toned(words.Number(mostRows), faint), line-2-tall)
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
	chart.Left(toned(words.Number(mostDifferences), faint), line+2+deep)
	chart.XAxis(web.Evenly(ticks), false)
	return chart.Block(alt)
}
