package report

import (
	"io"
	"slices"

	"github.com/hatbus/hatbus/scenarios"
)

// Compare shows results side by side: their tallies if they differ in when they run, and their rows if in what they take.
func Compare(to io.Writer, results []*scenarios.Result) error {
	p := newPage(to)
	first := results[0]
	if !slices.ContainsFunc(results, func(r result) bool { return span(r) != span(first) || r.Seed != first.Seed }) {
		p.line(strong, "%s, seed %d", span(first), first.Seed)
		p.blank()
	}

	pipelines, migrations := splitMigrations(results)
	if len(pipelines) > 0 {
		p.pipelines(pipelines)
	}
	if len(pipelines) > 0 && len(migrations) > 0 {
		p.blank()
	}
	if len(migrations) > 0 {
		p.migrations(migrations)
	}
	return p.flush()
}

// pipelines compares scenarios that are no migrations.
func (p *page) pipelines(results []result) {
	first := results[0]
	ingestion := slices.ContainsFunc(results, isIngestion)
	timing := !ingestion || slices.ContainsFunc(results, func(r result) bool {
		return !isIngestion(r) || !slices.Equal(r.Setup.Triggers, first.Setup.Triggers)
	})
	if timing {
		p.table(append([]column{names(results)}, tallyColumns(results)...))
		p.footnotes(results)
		p.blank()
	}
	if columns := targetColumns(results); columns != nil {
		p.table(columns)
		p.blank()
	}
	for _, r := range results {
		sentence, t := verdict(r)
		if ingestion && r.Rows != nil {
			check, _ := checkVerdict(r)
			sentence += " " + check
		}
		p.line(strong, "%s", label(r))
		p.line(t, "  %s", sentence)
	}
	for _, r := range results {
		if r.Story == nil {
			p.waiting(r)
		} else {
			p.blank()
			p.story(r)
		}
	}
}

// targetColumns sets the rows and checks of results side by side. It returns nil if none has rows.
func targetColumns(results []result) []column {
	withRows := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.Rows == nil })
	if len(withRows) == 0 {
		return nil
	}
	columns := []column{names(withRows)}
	if columns[0].heading = "rows in"; slices.ContainsFunc(results, isIngestion) {
		columns = append(columns,
			columnOf("method", false, withRows, func(r result) cell { return cell{text: r.Setup.Method} }),
			columnOf("write", false, withRows, func(r result) cell { return cell{text: r.Setup.Write} }))
	}
	return slices.Concat(columns, rowColumns(withRows), []column{columnOf("checks", false, withRows, checksCell)})
}

func label(r result) string {
	if r.Hindsight {
		return r.Scenario + " (hindsight)"
	}
	return r.Scenario
}

func names(results []result) column {
	return columnOf("scenario", false, results, func(r result) cell { return cell{label(r), strong} })
}
