package report

import (
	"slices"
)

// TargetColumns sets the rows and checks of results side by side. It returns nil if none has rows.
func TargetColumns(results []Result) []Column {
	withRows := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Rows == nil })
	if len(withRows) == 0 {
		return nil
	}
	columns := []Column{Names(withRows)}
	if columns[0].Heading = "rows in"; slices.ContainsFunc(results, IsIngestion) {
		columns = append(columns,
			ColumnOf("method", false, withRows, func(r Result) Cell { return Cell{Text: r.Setup.Method} }),
			ColumnOf("write", false, withRows, func(r Result) Cell { return Cell{Text: r.Setup.Write} }))
	}
	return slices.Concat(columns, RowColumns(withRows), []Column{ColumnOf("checks", false, withRows, checksCell)})
}

func Label(r Result) string {
	if r.Hindsight {
		return r.Scenario + " (hindsight)"
	}
	return r.Scenario
}

func Names(results []Result) Column {
	return ColumnOf("scenario", false, results, func(r Result) Cell { return Cell{Label(r), Strong} })
}
