// Package data writes results as JSON and CSV.
package data

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// JSON writes any value, indented.
func JSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// RunJSON writes one result.
func RunJSON(to io.Writer, result *scenarios.Result) error {
	if err := checkJSON(result); err != nil {
		return err
	}

	w := &jsonWriter{Writer: bufio.NewWriter(to)}
	w.result(result, "")
	return w.end("\n")
}

// CompareJSON writes several.
func CompareJSON(to io.Writer, results []*scenarios.Result) error {
	for _, result := range results {
		if err := checkJSON(result); err != nil {
			return err
		}
	}

	w := &jsonWriter{Writer: bufio.NewWriter(to)}
	w.text("{\n  \"results\": [")
	for i, result := range results {
		if i > 0 {
			w.text(",")
		}
		w.text("\n    ")
		w.result(result, "    ")
	}
	return w.end("\n  ]\n}\n")
}

// checkJSON finds what JSON cannot hold before any of a result is written, so that the output is never cut off.
// Of the long lists it tries only the first and the last instant.
func checkJSON(result *scenarios.Result) error {
	first := calendar.Never
	last := -calendar.Never
	note := func(times ...calendar.Time) {
		for _, at := range times {
			if at != calendar.Never {
				first = min(first, at)
				last = max(last, at)
			}
		}
	}
	for _, run := range result.Runs {
		note(run.StartedAt, run.FinishedAt)
	}
	for _, period := range result.Periods {
		note(period.DueAt, period.LandedAt, period.WholeAt)
	}

	short := *result
	short.Periods = nil
	short.Runs = nil
	if first <= last {
		short.Runs = []sink.Run{{StartedAt: first, FinishedAt: last}}
	}

	_, err := json.Marshal(&short)
	if failure, ok := errors.AsType[*json.MarshalerError](err); ok {
		return fmt.Errorf("%s: %w", result.Scenario, failure.Unwrap())
	}
	return err
}

// jsonWriter writes long lists one item at a time and one a line,
// where encoding/json would hold a million of them in memory, several times over.
type jsonWriter struct {
	*bufio.Writer
	err error
}

// text leaves an error to Flush, which reports the first.
func (w *jsonWriter) text(text string) { _, _ = w.WriteString(text) }

func (w *jsonWriter) data(data []byte, err error) {
	if _, _ = w.Write(data); w.err == nil {
		w.err = err
	}
}

func (w *jsonWriter) end(text string) error {
	if w.text(text); w.err != nil {
		return w.err
	}
	return w.Flush()
}

// open writes an object without its closing brace, for lists to follow.
func (w *jsonWriter) open(object any, indent string) {
	head, err := json.MarshalIndent(object, indent, "  ")
	w.data(bytes.TrimSuffix(head, []byte("\n"+indent+"}")), err)
}

func (w *jsonWriter) result(result *scenarios.Result, indent string) {
	w.open(struct {
		*scenarios.Result
		Runs    any `json:"runs,omitempty"`
		Periods any `json:"periods,omitempty"`
	}{Result: result}, indent)
	writeList(w, "runs", result.Runs, indent+"  ")
	writeList(w, "periods", result.Periods, indent+"  ")
	w.text("\n" + indent + "}")
}

func writeList[T any](w *jsonWriter, key string, items []T, indent string) {
	w.text(",\n" + indent + `"` + key + `": [`)
	for i := range items {
		if i > 0 {
			w.text(",")
		}
		w.text("\n" + indent + "  ")
		w.data(json.Marshal(&items[i]))
	}
	w.text("\n" + indent + "]")
}

// Lines writes CSV, with one line for each scenario and seed.
type Lines struct {
	writer     *csv.Writer
	migrations bool
}

// migrationColumns follow the others if any scenario is one.
var migrationColumns = []string{"switched", "missed_mornings_legacy", "missed_mornings_new", "stale_mornings_new", "failed_requirements"}

// NewLines buffers the header, so nothing is written unless lines are added or closed.
func NewLines(to io.Writer, migrations bool) Lines {
	header := []string{"scenario", "seed"}
	for _, count := range new(sink.Tally).List() {
		header = append(header, count.Name)
	}
	if header = append(header, "consumption"); migrations {
		header = append(header, migrationColumns...)
	}
	lines := Lines{csv.NewWriter(to), migrations}
	_ = lines.writer.Write(header) // Close reports any error
	return lines
}

// Add writes one line. Its consumption is empty for a source of volumes.
func (l Lines) Add(scenario string, seed int64, counts *sink.Counts) error {
	line := []string{words.Cell(words.Safe(scenario)), strconv.FormatInt(seed, 10)}
	for _, count := range counts.Tally.List() {
		line = append(line, strconv.FormatInt(count.Value, 10))
	}
	if line = append(line, ""); counts.Rows != nil {
		line[len(line)-1] = strconv.Itoa(counts.Rows.Consumption)
	}
	if m := counts.Migration; m != nil {
		line = append(line, strconv.Itoa(m.Switched), strconv.Itoa(m.MissedOld), strconv.Itoa(m.MissedNew), strconv.Itoa(m.StaleNew), strings.Join(m.Failed(), " "))
	} else if l.migrations {
		line = append(line, make([]string, len(migrationColumns))...)
	}
	return l.writer.Write(line)
}

// Close writes what is buffered.
func (l Lines) Close() error {
	l.writer.Flush()
	return l.writer.Error()
}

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
