package data

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// CSV writes one line for each result.
func CSV(to io.Writer, results []*scenarios.Result) error {
	lines := NewLines(to, slices.ContainsFunc(results, report.IsMigration))
	for _, r := range results {
		if err := lines.Add(r.Scenario, r.Seed, &r.Counts); err != nil {
			return err
		}
	}
	return lines.Close()
}

// Lines writes CSV, with one line for each scenario and seed.
type Lines struct {
	writer     *csv.Writer
	migrations bool
}

// migrationColumns follow consumption if any scenario is a migration.
var migrationColumns = []string{
	"switched",
	"missed_mornings_legacy",
	"missed_mornings_new",
	"stale_mornings_new",
	"failed_requirements",
}

// NewLines buffers the header, so nothing is written until lines are added or Close is called.
func NewLines(to io.Writer, migrations bool) Lines {
	early, later := splitTally(new(sink.Tally))
	header := []string{"scenario", "seed"}
	for _, count := range early {
		header = append(header, count.Name)
	}
	header = append(header, "consumption")
	if migrations {
		header = append(header, migrationColumns...)
	}
	for _, count := range later {
		header = append(header, count.Name)
	}

	writer := csv.NewWriter(to)
	_ = writer.Write(header) // Close reports any error
	return Lines{writer: writer, migrations: migrations}
}

// splitTally parts the counts that the first release had from the later ones. Those come last, so that no column moves.
func splitTally(tally *sink.Tally) (early, later []sink.Count) {
	counts := tally.List()
	end := slices.IndexFunc(counts, func(c sink.Count) bool { return c.Name == "looks" }) + 1
	return counts[:end], counts[end:]
}

// Add writes one line. Its consumption is empty for a scenario without rows.
func (l Lines) Add(scenario string, seed int64, counts *sink.Counts) error {
	early, later := splitTally(&counts.Tally)
	line := []string{words.Cell(words.Safe(scenario)), strconv.FormatInt(seed, 10)}
	for _, count := range early {
		line = append(line, strconv.FormatInt(count.Value, 10))
	}

	consumption := ""
	if counts.Rows != nil {
		consumption = strconv.Itoa(counts.Rows.Consumption)
	}
	line = append(line, consumption)

	if l.migrations {
		line = append(line, migrationCells(counts.Migration)...)
	}
	for _, count := range later {
		line = append(line, strconv.FormatInt(count.Value, 10))
	}
	return l.writer.Write(line)
}

// migrationCells fills migrationColumns. They are empty for a scenario that is no migration.
func migrationCells(m *sink.Migration) []string {
	if m == nil {
		return make([]string, len(migrationColumns))
	}
	return []string{
		strconv.Itoa(m.Switched),
		strconv.Itoa(m.MissedOld),
		strconv.Itoa(m.MissedNew),
		strconv.Itoa(m.StaleNew),
		strings.Join(m.Failed(), " "),
	}
}

// Close writes what is buffered.
func (l Lines) Close() error {
	l.writer.Flush()
	return l.writer.Error()
}
