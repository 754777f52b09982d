// Package report decides what is said about a result, whichever way it is shown.
//
// It holds two kinds of thing, and writes nothing itself:
//
//   - Verdicts: sentences such as that of [Verdict], each with a [Tone].
//   - View models: a [Table] of counts, the ranking of [WorstPeriods], the packages of a survey that move.
//
// The packages below it do the writing:
//
//	terminal   text for a person
//	html       a page in one file, built from the blocks of package web
//	data       JSON and CSV for a program
//
// A sentence or a table that two of them show belongs here, so that they cannot disagree. A table is built by rows:
//
//	table := report.NewTable(report.TextColumn("source"), report.FigureColumn("missing"))
//	for _, source := range result.Sources {
//		table.AddRow(report.Plain.Cell(source.Name), report.CountCell("missing", source.Missing))
//	}
package report
