package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

type result = *scenarios.Result

// alarms gives the tone of each count that is bad news when it is above zero.
var alarms = map[string]tone{
	"empty": wary, "partial": wary, "duplicate": wary, "redundant": wary, "stale": wary, "rekeyed": wary,
	"missing": bad, "wrong": bad, "extra": bad, "failed": bad, "blocked": bad, "unfinished": bad,
}

func figure(name string, value int64) cell {
	if value == 0 {
		return cell{text: "0"}
	}
	return cell{strconv.FormatInt(value, 10), alarms[name]}
}

// tallyColumns shows the main counts, and the others where some result has any.
func tallyColumns(results []result) []column {
	hasRows := slices.ContainsFunc(results, func(r result) bool { return r.Rows != nil })
	var columns []column
	for i, count := range results[0].Tally.List() {
		value := func(r result) int64 { return r.Tally.List()[i].Value }
		shown := slices.ContainsFunc(results, func(r result) bool { return value(r) > 0 })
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
			columns = append(columns, columnOf(count.Name, true, results, func(r result) cell { return figure(count.Name, value(r)) }))
		}
	}
	delay := func(heading string, seconds func(*sink.Tally) int64) column {
		return columnOf(heading, true, results, func(r result) cell { return delayCell(&r.Tally, seconds(&r.Tally)) })
	}
	columns = append(columns, delay("mean delay ", func(t *sink.Tally) int64 { return t.DelaySeconds }))
	if slices.ContainsFunc(results, func(r result) bool { return r.Tally.FinishDelaySeconds != r.Tally.DelaySeconds }) {
		columns = append(columns, delay("to finish ", func(t *sink.Tally) int64 { return t.FinishDelaySeconds }))
	}
	return columns
}

// delayCell shows a sum of delays as a mean, and marks it if it leaves out missing periods.
func delayCell(t *sink.Tally, seconds int64) cell {
	text := meanDelay(t, seconds).String()
	if t.Missing > 0 {
		return cell{text + "*", bad}
	}
	return cell{text: text + " "}
}

const missingDelayNote = "* A missing period adds no delay, so this figure looks better than it is."

// footnotes explains the marks in a table of tallies.
func (p *page) footnotes(results []result) {
	if slices.ContainsFunc(results, func(r result) bool { return r.Tally.Missing > 0 }) {
		p.line(faint, missingDelayNote)
	}
	if slices.ContainsFunc(results, func(r result) bool { return r.Hindsight }) {
		p.line(wary, hindsightNote)
	}
}

// rowColumns shows what moved and what the target holds. Every result must have rows.
func rowColumns(results []result) []column {
	var columns []column
	for _, c := range []struct {
		name  string
		value func(*sink.Rows) int
	}{
		{"moved", func(r *sink.Rows) int { return r.Moved }}, {"target", func(r *sink.Rows) int { return r.Target }},
		{"missing", func(r *sink.Rows) int { return r.Missing }}, {"wrong", func(r *sink.Rows) int { return r.Wrong }},
		{"extra", func(r *sink.Rows) int { return r.Extra }}, {"rekeyed", func(r *sink.Rows) int { return r.Rekeyed }},
		{"consumption", func(r *sink.Rows) int { return r.Consumption }},
	} {
		columns = append(columns, columnOf(c.name, true, results, func(r result) cell { return figure(c.name, int64(c.value(r.Rows))) }))
	}
	return columns
}

func checksCell(r result) cell {
	var failed []string
	for _, check := range r.Checks {
		if !check.Passed {
			failed = append(failed, check.Name+" "+strconv.FormatFloat(check.Value, 'f', -1, 64))
		}
	}
	switch {
	case failed != nil:
		return cell{"fail: " + strings.Join(failed, ", "), bad}
	case rowDamage(r) != "":
		return cell{"pass, and miss the damage", bad}
	}
	return cell{"pass", good}
}
