// Package snippet writes a scenario's triggers as the code that does the same in Airflow, Dagster, Prefect or cron.
//
// It takes only the triggers that tune offers for the tool. The scenario's tasks become one function, load, which the
// user fills in. The tests run each kind of snippet in its tool, and expect the runs of the rehearsal.
package snippet

import (
	"embed"
	"fmt"
	"strconv"
	"strings"
	"text/template"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios"
)

// Snippet is a scenario's triggers in the words of its tool.
type Snippet struct {
	// Text is a Python file, or some lines of a crontab.
	Text string
	// Summary has the settings that matter, on one line.
	Summary string
	// Differences say where the tool will not do what was rehearsed.
	Differences []string
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"join":      strings.Join,
	"quote":     strconv.QuoteToASCII, // Python reads each escape of Go's alike
	"seconds":   seconds,
	"timedelta": timedelta,
}).ParseFS(templateFiles, "templates/*.tmpl"))

// Of returns the snippet for the tool that a scenario is like. The scenario's result says how many runs the tool must
// have room for, and how early the data comes.
func Of(scenario *scenarios.Scenario, result *scenarios.Result) (Snippet, error) {
	v := newView(scenario, result)
	s := Snippet{Summary: v.summary(), Differences: v.differences()}
	if v.plan.Like == plan.Cron {
		s.Text = v.crontab()
		return s, nil
	}

	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, string(v.plan.Like), v); err != nil {
		return Snippet{}, fmt.Errorf("writing the snippet for %s: %w", v.plan.Like, err)
	}
	s.Text = text.String()
	return s, nil
}

func seconds(span calendar.Span) int64 {
	return int64(span / calendar.Second)
}

// timedelta writes a span in Python.
func timedelta(span calendar.Span) string {
	units := []struct {
		name string
		size calendar.Span
	}{
		{name: "days", size: calendar.Day},
		{name: "hours", size: calendar.Hour},
		{name: "minutes", size: calendar.Minute},
		{name: "seconds", size: calendar.Second},
		{name: "milliseconds", size: 1},
	}

	var parts []string
	for _, unit := range units {
		count := calendar.FloorDiv(span, unit.size)
		span -= calendar.Span(count) * unit.size
		if count != 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", unit.name, count))
		}
	}
	return "timedelta(" + strings.Join(parts, ", ") + ")"
}
