package main

// A report hides nothing that its reader needs. Its reader did not see the command, so a page says what it is about.
// What it calls the worst is the worst, any period can be looked up, and no scenario loses its results to another.

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

// drawnPage runs a command with --report, and returns the markup of its page.
func drawnPage(t *testing.T, status int, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	start(t, "hatbus", append(slices.Clone(args), "--report", path)...).exits(status)
	return string(need(os.ReadFile(path)))
}

var (
	unreadMarkup = regexp.MustCompile(`(?s)<head>.*</head>|</?span[^>]*>`)
	tagsInARow   = regexp.MustCompile(`(\s*<[^>]*>\s*)+`)
)

// readableText returns what a page says with all its folds open, and with " | " between its elements.
func readableText(markup string) string {
	body := unreadMarkup.ReplaceAllString(markup, "")
	return html.UnescapeString(tagsInARow.ReplaceAllString(body, " | "))
}

func wantOnPage(t *testing.T, markup string, wants ...string) {
	t.Helper()
	text := readableText(markup)
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q on the page that starts:\n%.1500s", want, text)
		}
	}
}

// daysLateBy writes a history of 100 days from 2026-01-01, each with one chunk that lands some hours after 06:00 UTC.
func daysLateBy(t *testing.T, hours func(day int) int) string {
	t.Helper()
	history := []string{"period,chunk,arrived_at"}
	for day := range 100 {
		due := time.Date(2026, 1, 1+day, 6, 0, 0, 0, time.UTC)
		landed := due.Add(time.Duration(hours(day)) * time.Hour)
		history = append(history, due.Format(time.DateOnly)+",a,"+landed.Format(time.RFC3339))
	}
	return writeFile(t, "orders.csv", strings.Join(history, "\n"))
}

// worstOnPage returns the labels of the periods that a page draws as its worst, in their order.
func worstOnPage(markup string) []string {
	_, drawn, _ := strings.Cut(readableText(markup), "worst first:")
	return regexp.MustCompile(`\d{4}-\d\d-\d\d`).FindAllString(drawn, 12)
}

func TestTheWorstPeriodsAreTheWorst(t *testing.T) {
	t.Parallel()
	// Each day is late by another number of hours, from 1 to 100.
	hours := func(day int) int { return day*37%100 + 1 }
	history := daysLateBy(t, hours)

	latest := make([]string, 12)
	for day := range 100 {
		if rank := 100 - hours(day); rank < len(latest) {
			latest[rank] = time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		}
	}

	// A schedule misses all the days, and an event has them all late.
	for _, scenario := range []string{"zaman", "olay"} {
		args := []string{"run", "--in-memory", "--scenario", scenario, "--arrivals", history, "--due", "06:00"}
		if got := worstOnPage(drawnPage(t, 0, args...)); !slices.Equal(got, latest) {
			t.Errorf("%s: the page's worst are %q, want %q", scenario, got, latest)
		}
		wantWords(t, start(t, "hatbus", args...).exits(0), latest...)
	}
}

func TestAnUnfinishedPeriodIsWorseThanALateOne(t *testing.T) {
	t.Parallel()
	scenario := writeFile(t, "flaky.yaml", `
calendar: {every: day, from: 2026-01-01, to: 2026-04-10}
sources: [{name: orders, draw: {lateness: {median: 1h, p95: 9h}}}]
triggers: [{kind: event}]
tasks: [{name: load, reads: [orders]}, {name: publish, after: [load], fail: 0.05}]
`)
	page := drawnPage(t, 0, "run", "--in-memory", "--scenario", scenario)

	var unfinished []string
	unfinishedRow := regexp.MustCompile(`([\d-]{10}) \| 1 \| [^|]+ \| [^|]+ unfinished`)
	for _, row := range unfinishedRow.FindAllStringSubmatch(readableText(page), -1) {
		unfinished = append(unfinished, row[1])
	}
	if len(unfinished) == 0 || len(unfinished) > 11 {
		t.Fatalf("the test needs a few unfinished periods, and has %q", unfinished)
	}

	// The verdict has the orchestrator's count, and the strip of periods must not draw them as whole.
	wantOnPage(t, page, fmt.Sprintf("%d of 100 periods ran but never finished", len(unfinished)))
	wantWords(t, page, fmt.Sprintf("ended: %d whole and %d unfinished.", 100-len(unfinished), len(unfinished)))

	got := worstOnPage(page)[:len(unfinished)]
	slices.Sort(got)
	if !slices.Equal(got, unfinished) {
		t.Errorf("the worst periods are %q, want the unfinished %q", got, unfinished)
	}
}

func TestAPageSaysWhenOthersAreAsBadAsItsWorst(t *testing.T) {
	t.Parallel()
	history := daysLateBy(t, func(int) int { return 2 })
	page := drawnPage(t, 0, "run", "--in-memory", "--scenario", "zaman", "--arrivals", history, "--due", "06:00")
	wantOnPage(t, page, "88 other periods are as bad as the mildest of these")
}

func TestAnyDayCanBeLookedUp(t *testing.T) {
	t.Parallel()
	history := daysLateBy(t, func(day int) int { return day - 50 })
	flags := []string{"--in-memory", "--arrivals", history, "--due", "06:00"}

	compared := drawnPage(t, 0, slices.Concat([]string{"compare", "--scenario", "zaman,olay"}, flags)...)
	wantOnPage(t, compared,
		"2026-02: 28 days; 8 missing in zaman",
		"2026-02-19 | 1 | −1h | whole, 1 run | whole, 1 run",
		"2026-02-23 | 1 | +3h | missing, 1 run | whole, 3h late, 1 run",
	)

	tuned := drawnPage(t, 0, slices.Concat([]string{"tune", "--allow", "event"}, flags)...)
	wantOnPage(t, tuned, "2026-02-23 | 1 | +3h | whole")
}

func TestAnyHourOfTenYearsCanBeLookedUp(t *testing.T) {
	testtool.Slow(t, "it simulates ten years of hours")
	t.Parallel()
	const (
		hours    = 87_600
		lateHour = 54_321
	)
	label := func(hour int) string { return time.Date(2016, 1, 1, hour, 0, 0, 0, time.UTC).Format("2006-01-02T15") }

	var history strings.Builder
	history.WriteString("period,chunk,arrived_at\n")
	for hour := range hours {
		minute := 50 + hour%9
		if hour == lateHour {
			minute = 60 + 135
		}
		landed := time.Date(2016, 1, 1, hour, minute, 0, 0, time.UTC)
		fmt.Fprintf(&history, "%s,a,%s\n", label(hour), landed.Format(time.RFC3339))
	}
	arrivals := writeFile(t, "hours.csv", history.String())
	page := drawnPage(t, 0, "compare", "--in-memory", "--scenario", "zaman,olay", "--arrivals", arrivals)

	if len(page) > 3<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
	if listed := len(regexp.MustCompile(`20\d\d-\d\d-\d\dT\d\d\t`).FindAllString(page, -1)); listed != hours {
		t.Errorf("the page lists %d hours, want %d", listed, hours)
	}
	wantOnPage(t, page,
		label(lateHour)+"\t+2h15m\tmissing\t2h15m |",
		label(0)+"\t−10m\t0\t0 |",
		"2022-03: 744 hours; 1 missing in zaman",
	)
}

func TestAPageSaysWhatItIsAbout(t *testing.T) {
	t.Parallel()
	flags := []string{
		"--in-memory", "--arrivals", exampleHistory, "--timezone", "Europe/Istanbul", "--due", "+1d 06:00",
	}
	commands := [][]string{{"run"}, {"compare"}, {"compare", "--seeds", "2"}, {"tune", "--allow", "event"}}
	for _, command := range commands {
		page := drawnPage(t, 0, slices.Concat(command, flags)...)
		opening, _, _ := strings.Cut(page, "<section")
		wantOnPage(t, opening, exampleHistory, "21 days, 2026-03-02 to 2026-03-22, in Europe/Istanbul",
			"due at +1d 06:00, so 2026-03-02 is due on Tue 2026-03-03 at 06:00")
	}

	const file = "../../examples/orders.yaml"
	fromFile := drawnPage(t, 0, "run", "--in-memory", "--scenario", file, "--set", "overlap=queue")
	wantOnPage(t, fromFile, "From "+file, "--set overlap=queue", "paused for 15m; and also look every 6h")

	builtin := drawnPage(t, 0, "run", "--in-memory")
	wantOnPage(t, builtin, "Simulated, not recorded", "in UTC. Each is due when it ends", "ayikla (sort out)")
}

func TestAPageDescribesTheTriggerThatRan(t *testing.T) {
	t.Parallel()
	for trigger, want := range map[string]string{
		`{kind: schedule, cron: "30 2 * * *"}`:               `at each tick of the cron schedule "30 2 * * *"`,
		`{kind: readiness, until: {rows: 200}, timeout: 6h}`: "when it has 200 rows, giving up 6h after its due time",
	} {
		page := drawnPage(t, 0, "run", "--in-memory", "--scenario", "olay", "--trigger", trigger)
		wantOnPage(t, page, want)
		if strings.Contains(page, "whenever a chunk arrives") {
			t.Errorf("under %s, the page describes the trigger that it replaced", trigger)
		}
	}
}

func TestATurkishNameIsExplainedWhereItFirstAppears(t *testing.T) {
	t.Parallel()
	meanings := map[string]string{}
	var pipelines, migrations []string
	for _, file := range need(filepath.Glob("../../scenarios/builtin/*.yaml")) {
		content := string(need(os.ReadFile(file)))
		match := regexp.MustCompile(`name: (\w+) # Turkish for "(.*)"`).FindStringSubmatch(content)
		meanings[match[1]] = match[2]

		if strings.Contains(content, "\nmigration:") {
			migrations = append(migrations, match[1])
		} else {
			pipelines = append(pipelines, match[1])
		}
	}

	// A migration's whole year would take some seconds.
	for last, names := range map[string][]string{"2026-12": pipelines, "2026-01-10": migrations} {
		page := drawnPage(t, 0, "compare", "--in-memory", "--to", last, "--scenario", strings.Join(names, ","))
		text := readableText(page)
		for _, name := range names {
			first := regexp.MustCompile(`\b` + name + `\b.{40}`).FindString(text)
			if !strings.Contains(first, "“"+meanings[name]+"”") {
				t.Errorf("%s first appears as %q, without %q", name, first, meanings[name])
			}
		}
	}
}

func TestAMigrationAndAnotherScenarioBothHaveTheirResults(t *testing.T) {
	testtool.Slow(t, "it rehearses a migration")
	t.Parallel()
	for _, names := range []string{"zaman,goc", "goc,zaman"} {
		args := []string{"compare", "--in-memory", "--to", "2026-01", "--scenario", names}
		wantOnPage(t, drawnPage(t, 0, args...), "never reached the sink whole", "The stores missed", "The counts", "R1")
		wantWords(t, start(t, "hatbus", args...).exits(0), "never reached the sink whole", "The stores missed", "R1")

		args = append(args, "--seeds", "2")
		wantOnPage(t, drawnPage(t, 0, args...),
			"zaman (“time”) misses data", "the stores miss", "The spread over seeds", "R1",
			"hatbus run --scenario zaman --seed", "hatbus run --scenario goc --seed")
		wantWords(t, start(t, "hatbus", args...).exits(0), "zaman misses data", "R1")
	}
}
