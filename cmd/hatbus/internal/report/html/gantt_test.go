package html

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// nightlyScenario has sensors, a pool, failures, a skipped tick and two deadlines.
const nightlyScenario = `
calendar: {every: day, from: 2026-01-01, to: 2026-03-31, timezone: Europe/Berlin, due: "+1d 02:00"}
like: airflow
sources:
  - {name: orders, draw: {lateness: {median: 15m, p95: 2h}}}
  - {name: refunds, draw: {lateness: {median: 10m, p95: 40m}}}
triggers: [{kind: schedule}]
max_runs: 1
downtime: [{from: 2026-02-10T00:00:00Z, to: 2026-02-10T09:00:00Z}]
catchup: none
pools: {warehouse: 1}
tasks:
  - {name: wait, waits_for: {source: orders, poll: 5m}}
  - {name: load_orders, after: [wait], reads: [orders], duration: 10m}
  - {name: load_refunds, waits_for: {source: refunds, poll: 5m}, reads: [refunds]}
  - {name: revenue, after: [load_orders, load_refunds], pool: warehouse, duration: {median: 80m, p95: 2h}}
  - {name: forecast, after: [load_refunds], pool: warehouse, duration: {median: 90m, p95: 2h}, fail: 0.02}
  - {name: publish, after: [forecast], duration: 5m, deadline: "+1d 08:00"}
  - {name: report, after: [revenue], duration: 30m, deadline: "+1d 07:00"}
`

func nightlyAndWider(t *testing.T) []string {
	t.Helper()

	wider := strings.Replace(nightlyScenario, "warehouse: 1", "warehouse: 2", 1)
	return []string{tempFile(t, "nightly.yaml", nightlyScenario), tempFile(t, "wider.yaml", wider)}
}

// warehouse writes a week of a graph in layers, whose tasks are named as dbt's are. Each needs two of the layer before,
// and all of the last layer have a deadline.
func warehouse(t *testing.T, tasks, layers int) string {
	t.Helper()

	width := tasks / layers
	nameOf := func(layer, place int) string {
		return fmt.Sprintf(
			"model.enterprise_analytics_warehouse.int_customer_orders_by_region_%d_%d",
			layer,
			place%width,
		)
	}

	var text strings.Builder
	text.WriteString(`
calendar: {every: day, from: 2026-01-01, to: 2026-01-07}
sources: [{name: orders, draw: {lateness: {median: 15m, p95: 2h}}}]
triggers: [{kind: readiness}]
pools: {threads: 16}
tasks:
`)
	for i := range tasks {
		layer := i / width
		place := i % width

		fmt.Fprintf(&text, "  - {name: %s, pool: threads, duration: {median: 20s, p95: 3m}", nameOf(layer, place))
		if layer > 0 {
			fmt.Fprintf(&text, ", after: [%s, %s]", nameOf(layer-1, place), nameOf(layer-1, place+1))
		}
		if layer == layers-1 {
			text.WriteString(`, deadline: "+1d 05:30"`)
		}
		text.WriteString("}\n")
	}
	return tempFile(t, "warehouse.yaml", text.String())
}

func TestAPageOfThousandsOfTasksIsSmall(t *testing.T) {
	testtool.Slow(t, "it simulates thousands of tasks")

	for _, name := range []string{"tasks-wide", "tasks-deep"} {
		page := samplePage(t, name)
		if len(page) > 500_000 {
			t.Errorf("%s has %d bytes", name, len(page))
		}
		if rows := strings.Count(page, `<g class="caption">`); rows < 10 || rows > 60 {
			t.Errorf("the two charts of %s have %d rows", name, rows)
		}
	}
}

func TestEveryTaskIsInOneRowOrAmongTheOthers(t *testing.T) {
	r := simulate(t, scenarios.Options{To: "2026-01-02"}, warehouse(t, 600, 100))[0]
	rows, others := ganttRows(r.Worst)

	if drawn := len(slices.Concat(rows...)) + len(others); drawn != 600 {
		t.Errorf("%d tasks are drawn, want 600", drawn)
	}
	if slices.ContainsFunc(others, isCritical) {
		t.Error("a task of the critical path has no row")
	}

	// The critical rows follow one another without a gap, so a stretch never reaches across a task with its own row.
	critical := slices.DeleteFunc(rows, func(row ganttRow) bool { return !row[0].Critical })
	for i := 1; i < len(critical); i++ {
		if critical[i][0].ReadyAt != critical[i-1].last().FinishedAt {
			t.Errorf("%s does not follow %s", critical[i][0].Task, critical[i-1].last().Task)
		}
	}
	if len(critical) < slowestOnPath {
		t.Errorf("the critical path has only %d rows", len(critical))
	}
}

func TestPeaksCountJobsThatOverlap(t *testing.T) {
	stints := []stint{{from: 0, to: 300}, {from: 300, to: 600}, {from: 550, to: 600}, {from: 900, to: 900}}

	got := peaksOf(stints, clockAxis{from: 0, to: 1000}, 4)
	if want := []int{1, 1, 2, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTicksFollowTheWallClock(t *testing.T) {
	zone := need(time.LoadLocation("Europe/Berlin"))
	from := calendar.TimeOf(time.Date(2026, 3, 29, 0, 30, 0, 0, zone))
	axis := clockAxis{from: from, to: from.Add(6 * calendar.Hour), zone: zone}

	var labels []string
	for _, tick := range axis.ticks() {
		labels = append(labels, tick.Label)
	}
	slices.Sort(labels)

	got := strings.Join(slices.Compact(labels), " ")
	if want := "01:00 03:00 04:00 05:00 06:00 07:00"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A job that ends in time on part of the load has missed its deadline all the same.
func TestAJobOnPartOfTheLoadIsNotSaidToHaveTimeToSpare(t *testing.T) {
	bar := sink.Bar{FinishedAt: 10, DeadlineAt: 20, Late: true}

	if got := rowNote(ganttRow{bar}).Text; got != "never whole" {
		t.Errorf("the note is %q", got)
	}
	if got := deadlineOutcome(&bar); !strings.Contains(got, "never finished on the whole load") {
		t.Errorf("the outcome is %q", got)
	}
}
