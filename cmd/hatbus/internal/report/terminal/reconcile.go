package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Reconciled shows a comparison.
func Reconciled(to io.Writer, r *reconcile.Result) error {
	p := newPage(to)
	sentence, t := report.ReconciledVerdict(r)
	p.line(t, "%s", sentence)
	p.line(report.Faint, "left:  %s, %s", r.Left.Name, words.Count(r.Left.Rows, "row"))
	p.line(report.Faint, "right: %s, %s", r.Right.Name, words.Count(r.Right.Rows, "row"))
	p.line(report.Faint, "%s", report.KeyNote(r))
	for _, sentence := range report.NotCompared(r) {
		p.line(report.Wary, "%s", sentence)
	}

	warnings := report.ReconciledWarnings(r, shownText)
	for _, warning := range warnings[:min(len(warnings), report.ShownWarnings)] {
		p.blank()
		p.line(report.Wary, "warning: %s", warning)
	}
	if more := len(warnings) - report.ShownWarnings; more > 0 {
		p.line(report.Faint, "and %s more; --report FILE shows them all", words.Number(more))
	}

	if len(r.Findings) > 0 {
		p.blank()
	}
	for _, f := range r.Findings[:min(len(r.Findings), report.ShownFindings)] {
		p.line(report.Strong, "%s", report.FindingSentence(f))
		if f.Fix != "" {
			p.line(report.Plain, "  %s", f.Fix)
		}
		// Wrapping would make one space of several.
		p.WriteString("  " + p.paint(report.Faint, findingExample(r, f)) + "\n")
	}
	if more := len(r.Findings) - report.ShownFindings; more > 0 {
		p.line(report.Faint, "and %s more; --format json lists them all", words.Number(more))
	}

	if samples := r.Samples[:min(len(r.Samples), report.ShownSamples)]; len(samples) > 0 {
		p.blank()
		p.table(sampleColumns(r, samples))
		if len(samples) < len(r.Samples) {
			p.line(report.Faint, "These are the first by key; --out FILE lists every difference.")
		}
	}
	if shown, note := worstPartitions(r); len(shown) > 0 {
		p.blank()
		if p.table(report.PartitionColumns(shown)); note != "" {
			p.line(report.Faint, "%s", note)
		}
	}
	p.blank()
	p.line(report.Faint, "%s", report.TypesNote(r))
	return p.flush()
}

// worstPartitions returns all the partitions or, with a note, those that differ most.
func worstPartitions(r *reconcile.Result) (shown []*reconcile.Partition, note string) {
	shown = report.PartitionsInOrder(r)
	if len(shown) <= report.ShownPartitions {
		return shown, ""
	}
	note = fmt.Sprintf("These are %d of %s, those that differ most; --format json has all, with their sums.",
		report.ShownPartitions, words.Count(len(shown), "partition"))
	return shown[:report.ShownPartitions], note
}

func findingExample(r *reconcile.Result, f *reconcile.Finding) string {
	left, right := shownPair(&f.Example)
	return fmt.Sprintf("For %s: %s against %s", reconcile.KeyText(r.Key, f.Example.Key), left, right)
}

func shownText(text string, around int) string {
	return `"` + report.SpelledOut(words.Excerpt(text, around, report.ShownValue)) + `"`
}

// shownPair returns both values of a difference. Of long ones it shows the place where they part.
func shownPair(d *reconcile.Difference) (left, right string) {
	parting := 0
	if d.Left != nil && d.Right != nil {
		parting = words.Parting(*d.Left, *d.Right)
	}
	show := func(value *string) string {
		switch {
		case d.Kind != reconcile.Changed:
			return words.Excerpt(*cmp.Or(value, new("")), 0, report.ShownValue)
		case value == nil:
			return "NULL"
		}
		return shownText(*value, parting)
	}
	return show(d.Left), show(d.Right)
}

func sampleColumns(r *reconcile.Result, samples []reconcile.Difference) []report.Column {
	type sample = reconcile.Difference
	var columns []report.Column
	for i, name := range r.Key {
		columns = append(columns, report.ColumnOf(name, false, samples, func(d sample) report.Cell { return report.Cell{Text: words.Excerpt(d.Key[i], 0, report.ShownValue)} }))
	}
	return append(columns,
		report.ColumnOf("difference", false, samples, func(d sample) report.Cell {
			return report.Cell{Text: cmp.Or(d.Column, strings.ReplaceAll(string(d.Kind), "_", " "))}
		}),
		report.ColumnOf("cause", false, samples, func(d sample) report.Cell { return report.Cell{Text: string(d.Cause)} }),
		report.ColumnOf("left", false, samples, func(d sample) report.Cell { left, _ := shownPair(&d); return report.Cell{Text: left} }),
		report.ColumnOf("right", false, samples, func(d sample) report.Cell { _, right := shownPair(&d); return report.Cell{Text: right} }))
}
