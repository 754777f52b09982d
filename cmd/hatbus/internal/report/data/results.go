package data

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// RunJSON writes one result.
func RunJSON(to io.Writer, result *scenarios.Result) error {
	if err := checkJSON(result); err != nil {
		return err
	}

	w := newJSONWriter(to)
	writeResult(w, result, "")
	return w.finish()
}

// CompareJSON writes several results.
func CompareJSON(to io.Writer, results []*scenarios.Result) error {
	for _, result := range results {
		if err := checkJSON(result); err != nil {
			return err
		}
	}

	w := newJSONWriter(to)
	w.text("{\n  \"results\": [")
	for i, result := range results {
		if i > 0 {
			w.text(",")
		}
		w.text("\n    ")
		writeResult(w, result, "    ")
	}
	w.text("\n  ]\n}")
	return w.finish()
}

func writeResult(w *jsonWriter, result *scenarios.Result, indent string) {
	openResult(w, result, indent)
	w.closeObject(indent)
}

// openResult writes a result without its closing brace.
func openResult(w *jsonWriter, result *scenarios.Result, indent string) {
	// The empty fields hide the result's own long lists.
	head := struct {
		*scenarios.Result
		Runs      any `json:"runs,omitempty"`
		Periods   any `json:"periods,omitempty"`
		Tasks     any `json:"tasks,omitempty"`
		Deadlines any `json:"deadlines,omitempty"`
	}{Result: result}

	w.openObject(head, indent)
	writeList(w, "deadlines", result.Deadlines, indent+"  ")
	writeList(w, "tasks", result.Tasks, indent+"  ")
	writeList(w, "runs", result.Runs, indent+"  ")
	writeList(w, "periods", result.Periods, indent+"  ")
}

// checkJSON finds what JSON cannot hold before any of a result is written, so that the output is never cut off.
// Of the long lists it tries only the first and the last instant.
func checkJSON(result *scenarios.Result) error {
	short := *result
	short.Periods = nil
	short.Runs = nil

	first, last := timeRange(result)
	if first <= last {
		short.Runs = []sink.Run{{StartedAt: first, FinishedAt: last}}
	}

	_, err := json.Marshal(&short)
	if failure, ok := errors.AsType[*json.MarshalerError](err); ok {
		return fmt.Errorf("%s: %w", result.Scenario, failure.Unwrap())
	}
	return err
}

// timeRange returns the first and the last instant of a result's runs and periods. If it has none, first is the later.
func timeRange(result *scenarios.Result) (first, last calendar.Time) {
	first = calendar.Never
	last = -calendar.Never
	include := func(times ...calendar.Time) {
		for _, at := range times {
			if at != calendar.Never {
				first = min(first, at)
				last = max(last, at)
			}
		}
	}

	for _, run := range result.Runs {
		include(run.StartedAt, run.FinishedAt)
	}
	for _, period := range result.Periods {
		include(period.DueAt, period.LandedAt, period.WholeAt)
	}
	return first, last
}
