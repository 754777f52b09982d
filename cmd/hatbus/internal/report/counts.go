package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

type Result = *scenarios.Result

// Alarms gives the tone of each count that is bad news when it is above zero.
var Alarms = map[string]Tone{
	"empty": Wary, "partial": Wary, "duplicate": Wary, "redundant": Wary, "stale": Wary, "rekeyed": Wary,
	"missing": Bad, "wrong": Bad, "extra": Bad, "failed": Bad, "blocked": Bad, "unfinished": Bad,
}

func Figure(name string, value int64) Cell {
	if value == 0 {
		return Cell{Text: "0"}
	}
	return Cell{strconv.FormatInt(value, 10), Alarms[name]}
}

// TallyColumns shows the main counts, and the others where some result has any.
func TallyColumns(results []Result) []Column {
	hasRows := slices.ContainsFunc(results, func(r Result) bool { return r.Rows != nil })
	var columns []Column
	for i, count := range results[0].Tally.List() {
		value := func(r Result) int64 { return r.Tally.List()[i].Value }
		shown := slices.ContainsFunc(results, func(r Result) bool { return value(r) > 0 })
		switch count.Name {
		case "runs", "empty", "partial", "duplicate", "redundant", "missing":
			shown = true
		case "stale", "absent":
			shown = shown || !hasRows
		case "delay_periods":
			shown = hasRows
		case "delay_seconds":
			shown = !hasRows
		case "periods", "finish_delay_seconds":
			shown = false
		}
		if shown {
			columns = append(columns, ColumnOf(count.Name, true, results, func(r Result) Cell { return Figure(count.Name, value(r)) }))
		}
	}
	delay := func(heading string, seconds func(*sink.Tally) int64) Column {
		return ColumnOf(heading, true, results, func(r Result) Cell { return DelayCell(&r.Tally, seconds(&r.Tally)) })
	}
	columns = append(columns, delay("mean delay ", func(t *sink.Tally) int64 { return t.DelaySeconds }))
	if slices.ContainsFunc(results, func(r Result) bool { return r.Tally.FinishDelaySeconds != r.Tally.DelaySeconds }) {
		columns = append(columns, delay("to finish ", func(t *sink.Tally) int64 { return t.FinishDelaySeconds }))
	}
	return columns
}

// DelayCell shows a sum of delays as a mean, and marks it if it leaves out missing periods.
func DelayCell(t *sink.Tally, seconds int64) Cell {
	text := MeanDelay(t, seconds).String()
	if t.Missing > 0 {
		return Cell{text + "*", Bad}
	}
	return Cell{Text: text + " "}
}

const MissingDelayNote = "* A missing period adds no delay, so this figure looks better than it is."

// RowColumns shows what moved and what the target holds. Every result must have rows.
func RowColumns(results []Result) []Column {
	var columns []Column
	for _, c := range []struct {
		name  string
		value func(*sink.Rows) int
	}{
		{"moved", func(r *sink.Rows) int { return r.Moved }}, {"target", func(r *sink.Rows) int { return r.Target }},
		{"missing", func(r *sink.Rows) int { return r.Missing }}, {"wrong", func(r *sink.Rows) int { return r.Wrong }},
		{"extra", func(r *sink.Rows) int { return r.Extra }}, {"rekeyed", func(r *sink.Rows) int { return r.Rekeyed }},
		{"consumption", func(r *sink.Rows) int { return r.Consumption }},
	} {
		columns = append(columns, ColumnOf(c.name, true, results, func(r Result) Cell { return Figure(c.name, int64(c.value(r.Rows))) }))
	}
	return columns
}

func checksCell(r Result) Cell {
	var failed []string
	for _, check := range r.Checks {
		if !check.Passed {
			failed = append(failed, check.Name+" "+strconv.FormatFloat(check.Value, 'f', -1, 64))
		}
	}
	switch {
	case failed != nil:
		return Cell{"fail: " + strings.Join(failed, ", "), Bad}
	case rowDamage(r) != "":
		return Cell{"pass, and miss the damage", Bad}
	}
	return Cell{"pass", Good}
}
