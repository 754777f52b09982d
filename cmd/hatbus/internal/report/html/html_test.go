package html

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// wordBox is the markup that keeps a flag on one line.
var wordBox = regexp.MustCompile(`<span class="word">(.*?)</span>`)

func TestPagesSayWhatMatters(t *testing.T) {
	testtool.Slow(t, "it simulates a scenario for each page")

	wants := map[string][]string{
		"run-short":   {"The story of 2026-01 in zaman", "trigger fires"},
		"run-years":   {">2027</text>", ">2029</text>"},
		"run-hostile": {"for ever in", "24 hours before", "The sources of"},
		"deadlines": {
			"had its tick skipped", "the source orders landed late", "Typical: 2026-", "Worst: 2026-",
			"wait for a slot", "deadline missed", "like Airflow; at most 1 run at once", "skipped ticks",
		},
		"tasks-wide":   {"other tasks", "16 at once", "of 5,000 tasks that weigh most", "of the 416 deadlines"},
		"tasks-deep":   {"tasks in a row", "List the 500 tasks of the critical path"},
		"seeds-change": {"wider is better than nightly in late periods", "Late periods"},
		"migration":    {"A typical night and the worst", "tasks of the critical path"},
		"compare-short": {
			"hazirlik (“readiness”) did best", "6 missing", "delay 0s*", report.MissingDelayNote,
			"1 month before", "fail: distribution",
		},
		"compare-long": {
			"olay (“event”) did best", `hazirlik <span class="badge wary">hindsight</span></h3>`, report.HindsightNote,
			"The 12 worst of 170 periods", "Each column is 3 days", "running median",
			"2020: 122 days", "2020-10: 31 days", "2021: 48 days",
		},
		"run-minutes":    {"192 15-minute periods", "on Mon and Fri"},
		"run-quarters":   {"6 quarters", "2026-Q4"},
		"compare-hours":  {"The 12 worst of 5,089 periods", "A time alone is the delay of a whole period"},
		"compare-unlike": {"cover different periods", "In tam and artimli"},
		"seeds":          {"under any of 50 seeds", "The spread over seeds", "hatbus run --scenario zaman --seed"},
		"tune-long": {
			"--trigger", "not safe", "Warning: ", "held out, from 2020-12-", "other habits from 2020-12-1",
			">recommended</text>", "Dagster",
		},
		"reconcile-long": {
			"15 rows have changed", "5 of 200 partitions differ", "all 3 hours apart", "2020-01-02",
			"Show 176 other equal partitions",
		},
		"waves-long": {"too many packages for one graph", "The first 100 of 106 chains are drawn"},
	}
	for name, phrases := range wants {
		page := wordBox.ReplaceAllString(samplePage(t, name), "$1")
		for _, phrase := range phrases {
			if !strings.Contains(page, phrase) {
				t.Errorf("%s lacks %q", name, phrase)
			}
		}
	}
}

// tenYearsOfHours returns a result of a million runs, in which every period but one is whole.
func tenYearsOfHours(t *testing.T, missing int) *scenarios.Result {
	t.Helper()

	const (
		periods  = 87_600
		runsEach = 12
	)

	r := simulate(t, madeUpHistory(t, 2), "olay")[0]
	r.Periods = make([]sink.Period, periods)
	r.Runs = make([]sink.Run, 0, periods*runsEach)
	for i := range r.Periods {
		due := calendar.Time(0).Add(calendar.Span(i) * calendar.Hour)
		landed := due.Add(calendar.Span(i*i%9973) * calendar.Minute)
		label := due.Time().Format("2006-01-02T15")
		r.Periods[i] = sink.Period{
			Label:    label,
			DueAt:    due,
			State:    sink.Complete,
			LandedAt: landed,
			WholeAt:  landed,
			Arrivals: []calendar.Time{landed},
		}

		for run := range runsEach {
			started := due.Add(calendar.Span(run) * calendar.Hour)
			r.Runs = append(r.Runs, sink.Run{Period: label, StartedAt: started, Outcome: runOutcomes[run%3]})
		}
	}

	r.Periods[missing].State = sink.Missing
	r.Periods[missing].WholeAt = calendar.Never
	r.Tally.Missing = 1
	return r
}

func TestLongHistoryIsSmallAndHidesNothing(t *testing.T) {
	testtool.Slow(t, "it draws a million runs")

	const missing = 54_321
	r := tenYearsOfHours(t, missing)

	var page strings.Builder
	if err := Results(&page, []*scenarios.Result{r}); err != nil {
		t.Fatal(err)
	}
	if page.Len() > 4<<20 {
		t.Errorf("the page has %d bytes", page.Len())
	}
	if want := ">" + r.Periods[missing].Label + "</text>"; !strings.Contains(page.String(), want) {
		t.Errorf("the missing period has no line of its own: no %q", want)
	}

	var x, y, width, height float64
	_, bar, _ := strings.Cut(string(endingChart(r, false).HTML), `class="solid bad"`)
	if _, err := fmt.Sscanf(bar, ` x="%f%%" y="%f" width="%f%%" height="%f"`, &x, &y, &width, &height); err != nil {
		t.Fatalf("the missing period has no bar: %v", err)
	}

	at := 100 * share(missing, len(r.Periods))
	isInPlace := x-1 <= at && at <= x+width+1
	isVisible := width >= 1 && height >= 4
	if !isInPlace || !isVisible {
		t.Errorf("the bar of a period at %.1f%% is at %v%%, %v%% wide and %v px high", at, x, width, height)
	}
}

func TestNothingEverArrives(t *testing.T) {
	scenario := tempFile(t, "silent.yaml", `
calendar: {every: day, from: 2026-01-01, to: 2026-03-01}
sources: [{name: orders, draw: {absent: 1}}]
triggers: [{kind: event}]
`)

	page := resultsPage(t, scenarios.Options{}, scenario)
	if !strings.Contains(page, ">Nothing ever arrived.</h1>") || strings.Contains(page, "NaN") {
		t.Errorf("got:\n%s", page)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	reader, closed := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}

	err := Results(closed, simulate(t, scenarios.Options{}, "olay"))
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want %v", err, io.ErrClosedPipe)
	}
}
