package terminal

import (
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
)

// DAGs lists those of an Airflow database.
func DAGs(to io.Writer, dags []airflow.Summary) error {
	p := newPrinter(to)
	if len(dags) == 0 {
		p.line(report.Wary, "The database has no DAG.")
		return p.flush()
	}

	table := report.NewTable(
		report.TextColumn("DAG"),
		report.FigureColumn("runs"),
		report.TextColumn("schedule"),
	)
	for _, dag := range dags {
		schedule := dag.Schedule
		if dag.Paused {
			schedule += " (paused)"
		}
		table.AddRow(report.Strong.Cell(dag.ID), report.NumberCell(dag.Runs), report.Plain.Cell(schedule))
	}

	p.table(table)
	p.blank()
	p.line(report.Faint, "To import one, add --dag ID --out pipeline.yaml.")
	return p.flush()
}
