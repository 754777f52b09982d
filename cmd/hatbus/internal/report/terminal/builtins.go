package terminal

import (
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/scenarios"
)

// Builtins lists the built-in scenarios.
func Builtins(to io.Writer, builtins []scenarios.Builtin) error {
	table := report.NewTable(
		report.TextColumn("scenario"),
		report.TextColumn("alias"),
		report.TextColumn("what it does"),
	)
	for _, b := range builtins {
		table.AddRow(report.Strong.Cell(b.Name), report.Plain.Cell(b.Alias), report.Plain.Cell(b.Description))
	}

	p := newPrinter(to)
	p.table(table)
	p.blank()
	p.line(report.Faint, `"hatbus run --scenario NAME" runs one, and "hatbus scenarios NAME" prints its file.`)
	return p.flush()
}
