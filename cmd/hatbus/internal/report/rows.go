package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// RowTable shows what moved and what the target holds. Every result must have rows.
func RowTable(results []*scenarios.Result) Table {
	var table Table
	for _, name := range []string{"moved", "target", "missing", "wrong", "extra", "rekeyed", "consumption"} {
		table = append(table, FigureColumn(name))
	}

	for _, r := range results {
		table.AddRow(
			CountCell("moved", int64(r.Rows.Moved)),
			CountCell("target", int64(r.Rows.Target)),
			CountCell("missing", int64(r.Rows.Missing)),
			CountCell("wrong", int64(r.Rows.Wrong)),
			CountCell("extra", int64(r.Rows.Extra)),
			CountCell("rekeyed", int64(r.Rows.Rekeyed)),
			CountCell("consumption", int64(r.Rows.Consumption)),
		)
	}
	return table
}

// TargetTable sets the rows of several results side by side, with their checks in the last column.
// It returns nil if no result has rows.
func TargetTable(results []*scenarios.Result) Table {
	withRows := Filter(results, HasRows)
	if len(withRows) == 0 {
		return nil
	}

	names := TextColumn("rows in")
	methods := TextColumn("method")
	writes := TextColumn("write")
	checks := TextColumn("checks")
	for _, r := range withRows {
		names.Add(Strong.Cell(Label(r)))
		methods.Add(Plain.Cell(r.Setup.Method))
		writes.Add(Plain.Cell(r.Setup.Write))
		checks.Add(checksCell(r))
	}

	table := NewTable(names)
	if slices.ContainsFunc(results, IsIngestion) {
		table = append(table, methods, writes)
	}
	table = append(table, RowTable(withRows)...)
	return append(table, checks)
}

func checksCell(r *scenarios.Result) Cell {
	var failed []string
	for _, check := range r.Checks {
		if !check.Passed {
			failed = append(failed, check.Name+" "+strconv.FormatFloat(check.Value, 'f', -1, 64))
		}
	}

	switch {
	case len(failed) > 0:
		return Bad.Cell("fail: " + strings.Join(failed, ", "))
	case DamagedRows(r) > 0:
		return Bad.Cell("pass, but the target is wrong")
	}
	return Good.Cell("pass")
}

// ChecksVerdict names the first check that fails, or says that none noticed the damage.
func ChecksVerdict(r *scenarios.Result) (string, Tone) {
	for _, check := range r.Checks {
		if !check.Passed {
			const format = "The first check to fail is %s (%g, above %g), at stage %d, after %s had been written."
			written := words.Count(check.Written, "consumption row")
			return fmt.Sprintf(format, check.Name, check.Value, check.Limit, check.Stage, written), Bad
		}
	}

	switch {
	case DamagedRows(r) == 0:
		return "All six checks pass.", Good
	case r.Rows.Missing > 0:
		return "Rows were lost, and no check noticed: all six pass.", Bad
	}
	return "The target is wrong, and no check noticed: all six pass.", Bad
}

// DamagedRows counts the rows that are missing from the target, wrong in it, or extra.
func DamagedRows(r *scenarios.Result) int64 {
	if !HasRows(r) {
		return 0
	}
	return int64(r.Rows.Missing + r.Rows.Wrong + r.Rows.Extra)
}

// damageText says how a damaged target differs from the source.
func damageText(rows *sink.Rows) string {
	var parts []string
	if rows.Missing > 0 {
		parts = append(parts, "lacks "+words.Count(rows.Missing, "row"))
	}
	if rows.Wrong > 0 {
		parts = append(parts, "holds "+words.Count(rows.Wrong, "wrong row"))
	}
	if rows.Extra > 0 {
		parts = append(parts, "holds "+words.Count(rows.Extra, "extra row"))
	}
	return "the target " + words.List(parts, "and")
}

// PresentationTable shows the consumption that was reported for each region, and how far that is from the truth.
// The region that truly used most comes first.
func PresentationTable(r *scenarios.Result) Table {
	trueValue := func(region string) float64 { return r.Presentation[region] - r.Deviation[region] }
	regions := slices.SortedFunc(maps.Keys(r.Deviation), func(a, b string) int {
		return cmp.Or(cmp.Compare(trueValue(b), trueValue(a)), cmp.Compare(a, b))
	})

	names := TextColumn("m³ a " + PeriodNoun(r))
	names.Add(Plain.Cell("as reported"))
	names.Add(Plain.Cell("off by"))

	table := NewTable(names)
	for _, region := range regions {
		column := FigureColumn(region)
		column.Add(Plain.Cell(fmt.Sprintf("%.2f", r.Presentation[region])))
		if deviation := r.Deviation[region]; deviation == 0 {
			column.Add(Plain.Cell("0"))
		} else {
			column.Add(Bad.Cell(fmt.Sprintf("%+.2f", deviation)))
		}
		table = append(table, column)
	}
	return table
}
