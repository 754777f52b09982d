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

func TestComparisonVerdict(t *testing.T) {
	made := func(name string, runs, missing, stale, delayMinutes int64) report.Result {
		r := &scenarios.Result{Scenario: name, Hindsight: strings.HasPrefix(name, "told")}
		r.Tally = sink.Tally{Periods: 10, Runs: runs}
		r.Tally.Missing, r.Tally.Stale, r.Tally.DelaySeconds = missing, stale, 60*delayMinutes*(10-missing)
		return r
	}
	for _, c := range []struct {
		results       []report.Result
		winners, want string
	}{
		{[]report.Result{made("cron", 10, 1, 0, 0), made("event", 30, 0, 0, 600)}, "event", "event did best: it misses nothing, where cron misses 1 period."},
		{[]report.Result{made("a", 10, 6, 0, 0), made("b", 20, 1, 0, 9)}, "b", "b did best: it still misses 1 period, where a misses 6 periods."},
		{[]report.Result{made("a", 10, 2, 0, 0), made("b", 20, 2, 0, 0)}, "a", "a did best: it needs 10 runs where b needs 20 runs, but still misses 2 periods."},
		{[]report.Result{made("a", 10, 1, 0, 0), made("b", 20, 0, 3, 0)}, "b", "b did best: it misses no period where a misses 1 period, but still leaves 3 periods stale."},
		{[]report.Result{made("a", 10, 0, 0, 5), made("b", 10, 0, 0, 60)}, "a", "a did best: it misses nothing, and has a mean delay of 5m where b has a mean delay of 1h."},
		{
			[]report.Result{made("late", 10, 0, 0, 600), made("event", 11, 0, 0, 1), made("cron", 10, 1, 0, 0)}, "late",
			"late did best: it misses nothing, and needs 10 runs where event needs 11 runs; event is sooner, with a mean delay of 1m against 10h.",
		},
		{[]report.Result{made("a", 10, 0, 0, 0), made("b", 10, 0, 0, 0), made("c", 10, 0, 1, 0)}, "a and b", "a and b did best: each misses nothing, and leaves no period stale where c leaves 1 period stale."},
		{[]report.Result{made("a", 10, 4, 0, 0), made("b", 10, 4, 0, 0)}, "", "a and b did equally well: each still misses 4 periods."},
		{[]report.Result{made("told", 10, 0, 0, 0), made("a", 10, 3, 0, 0), made("b", 10, 2, 0, 0)}, "b", "b did best: it still misses 2 periods, where a misses 3 periods."},
		{[]report.Result{made("told", 10, 0, 0, 0), made("a", 10, 3, 0, 0)}, "", "Only a needs no hindsight: it still misses 3 periods."},
		{[]report.Result{made("told", 10, 0, 0, 0), made("told too", 10, 0, 0, 0)}, "", "None of these can be built: each was told with hindsight which chunk is the last."},
	} {
		if got, _, winners := comparisonVerdict(c.results); got != c.want || nameList(winners) != c.winners {
			t.Errorf("got  %q for %q\nwant %q for %q", got, nameList(winners), c.want, c.winners)
		}
	}
}

// wordBox is the markup that keeps a flag on one line.
var wordBox = regexp.MustCompile(`<span class="word">(.*?)</span>`)

func TestPagesSayWhatMatters(t *testing.T) {
	testtool.Slow(t, "it simulates a scenario for each page")
	for name, wants := range map[string][]string{
		"compare-12":     {"hazirlik (“readiness”) did best", "6 missing", "delay 0s*", report.MissingDelayNote, "1 month before", "fail: distribution"},
		"compare-2000":   {"olay (“event”) did best", `hazirlik <span class="badge wary">hindsight</span></h3>`, report.HindsightNote, "The 12 worst of 2,000 periods"},
		"compare-unlike": {"cover different periods", "In tam and artimli"},
		"run-1":          {"The story of 2026-01 in zaman", "trigger fires"},
		"run-hostile":    {"for ever in", "24 hours before", "The sources of"},
		"seeds":          {"under any of 50 seeds", "The spread over seeds", "hatbus run --scenario zaman --seed"},
		"reconcile-2000": {"15 rows have changed", "5 of 2,000 partitions differ", "all 3 hours apart", "2020-01-02"},
		"tune-2000":      {"--trigger", "not safe", "Warning: ", "held out, from 2023-", "other habits from 2023-04-1", ">recommended</text>", "Dagster"},
	} {
		page := wordBox.ReplaceAllString(samplePage(t, name), "$1")
		for _, want := range wants {
			if !strings.Contains(page, want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}

func TestLongHistoryIsSmallAndHidesNothing(t *testing.T) {
	testtool.Slow(t, "it simulates a long history")
	const periods, runsEach, lost = 87_600, 12, 54_321
	r := simulated(t, madeUpHistory(t, 2), "olay")[0]
	r.Periods, r.Runs = make([]sink.Period, periods), make([]sink.Run, 0, periods*runsEach)
	for i := range r.Periods {
		due := calendar.Time(0).Add(calendar.Span(i) * calendar.Hour)
		landed := due.Add(calendar.Span(i*i%9973) * calendar.Minute)
		label := due.Time().Format("2006-01-02T15")
		r.Periods[i] = sink.Period{Label: label, DueAt: due, State: sink.Complete, LandedAt: landed, WholeAt: landed, Arrivals: []calendar.Time{landed}}
		for run := range runsEach {
			r.Runs = append(r.Runs, sink.Run{Period: label, StartedAt: due.Add(calendar.Span(run) * calendar.Hour), Outcome: runOutcomes[run%3]})
		}
	}
	r.Periods[lost].State, r.Periods[lost].WholeAt, r.Tally.Missing = sink.Missing, calendar.Never, 1

	var page strings.Builder
	if err := Results(&page, []report.Result{r}); err != nil {
		t.Fatal(err)
	}
	if page.Len() > 4<<20 {
		t.Errorf("the page has %d bytes", page.Len())
	}
	if want := ">" + r.Periods[lost].Label + "</text>"; !strings.Contains(page.String(), want) {
		t.Errorf("the missing period has no line of its own: no %q", want)
	}
	var x, y, width, height float64
	_, bar, _ := strings.Cut(string(endingChart(r, false).HTML), `class="solid bad"`)
	if _, err := fmt.Sscanf(bar, ` x="%f%%" y="%f" width="%f%%" height="%f"`, &x, &y, &width, &height); err != nil {
		t.Fatalf("the missing period has no bar: %v", err)
	}
	if at := 100.0 * lost / periods; at < x-1 || at > x+width+1 || width < 1 || height < 4 {
		t.Errorf("the bar of a period at %.1f%% is at %v%%, %v%% wide and %v px high", at, x, width, height)
	}
}

func TestNothingEverArrives(t *testing.T) {
	scenario := tempFile(t, "silent.yaml", `{version: 1, calendar: {every: day, from: 2026-01-01, to: 2026-03-01}, sources: [{name: s, draw: {absent: 1}}], triggers: [{kind: event}]}`)
	page := written(t, Results, simulated(t, scenarios.Options{}, scenario))
	if !strings.Contains(page, ">Nothing ever arrived.</h1>") || strings.Contains(page, "NaN") {
		t.Errorf("got:\n%s", page)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	reader, closed := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	if err := Results(closed, simulated(t, scenarios.Options{}, "olay")); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
