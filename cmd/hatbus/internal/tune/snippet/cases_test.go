package snippet_test

// The scenarios that the tools are tested on, and what the tests of all tools share.

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune/snippet"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune/timetable"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios"
)

// calendars has each length of period and each kind of due time. Most cross a clock change.
var calendars = map[string]string{
	"spring":   `{from: 2025-03-27, to: 2025-04-01, timezone: Europe/Berlin, due: "+1d 02:30"}`,
	"autumn":   `{from: 2025-10-23, to: 2025-10-28, timezone: Europe/Berlin, due: "+1d 02:30"}`,
	"same_day": `{from: 2025-10-30, to: 2025-11-04, timezone: America/New_York, due: "18:00"}`,
	"workdays": `{from: 2025-04-15, to: 2025-04-24, timezone: Europe/Berlin, due: "+1d 06:00",
		days: [mon, tue, wed, thu, fri], except: [2025-04-18, 2025-04-21]}`,
	"holiday":  `{from: 2025-12-22, to: 2025-12-28, due: "+3h", except: [2025-12-25]}`,
	"weeks":    `{every: week, from: 2025-02-22, to: 2025-03-29, timezone: America/New_York, due: "-3d 23:00"}`,
	"months":   `{every: month, from: 2024-10, to: 2025-03, timezone: Europe/Berlin, due: "+36h"}`,
	"mid":      `{every: month, from: 2024-10, to: 2025-03, timezone: Asia/Tokyo, due: "+14d 06:00"}`,
	"quarters": `{every: quarter, from: 2024-Q1, to: 2025-Q2, timezone: Europe/Berlin, due: "+10d"}`,

	"spring_hours": `{every: hour, from: 2025-03-29T23, to: 2025-03-30T05, timezone: Europe/Berlin, due: "+15m"}`,
	"autumn_hours": `{every: hour, from: 2025-10-26T00, to: 2025-10-26T04, timezone: Europe/Berlin, due: "+15m"}`,
	"indian_hours": `{every: hour, from: 2025-06-01T21, to: 2025-06-02T02, timezone: Asia/Kolkata}`,
	"minutes": `{every: 20m, from: "2025-03-30T01:00", to: "2025-03-30T03:40", ` +
		`timezone: Europe/Berlin, due: "+5m"}`,
	"work_hours": `{every: hour, from: 2025-06-06T21, to: 2025-06-09T02, timezone: Europe/Berlin, due: "+10m",
		days: [mon, tue, wed, thu, fri]}`,
	"hours_at_once": `{every: hour, from: 2025-10-25T00, to: 2025-10-26T23, timezone: Europe/Berlin, due: "+1d 06:00"}`,
}

// arrival is a file of a made-up history.
type arrival struct {
	Period string    `json:"period"`
	Name   string    `json:"name"`
	At     time.Time `json:"at"`
}

// trial is one scenario under a tool's rules, with its rehearsal and its snippet.
type trial struct {
	name     string
	in       *calendar.Calendar
	arrivals []arrival
	result   *scenarios.Result
	snippet  snippet.Snippet
}

// setup is a trial's scenario.
type setup struct {
	name     string
	tool     plan.Like
	calendar string
	triggers string
	// more is further lines of the scenario file.
	more string
	// deliver makes the history. By default the files of a period come as deliverUnevenly has them.
	deliver func(in *calendar.Calendar) []arrival
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	write(t, path, strings.ReplaceAll(text, "\t", " "))

	scenario, err := scenarios.Load(path, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return scenario
}

func calendarOf(t *testing.T, text string) *calendar.Calendar {
	t.Helper()
	if !strings.Contains(text, "every:") {
		text = "{every: day, " + text[1:]
	}
	return plan.Of(load(t, "version: 1\ntriggers: [{kind: event}]\ncalendar: "+text)).Calendar
}

// nameOf names a period as the snippets must.
func nameOf(in *calendar.Calendar, period int) string {
	start := in.Start(period).Time().In(in.Zone())
	if in.Every().WithinDay() {
		return start.Format("2006-01-02T15:04-0700")
	}
	return start.Format(time.DateOnly)
}

// step is the unit of time of a made-up history, and how often its sensors look.
func step(in *calendar.Calendar) calendar.Span {
	if in.Every().WithinDay() {
		return 5 * calendar.Minute
	}
	return calendar.Hour
}

// deliverUnevenly gives the periods in turn: all early, all in time, the second file too late for a time-out of six
// steps, nothing, a file that is rewritten, and the second file just before that time-out.
func deliverUnevenly(in *calendar.Calendar) []arrival {
	const half = 0.5
	habits := [][]float64{{-3, -2}, {0, 2}, {1, 8}, nil, {0, 1, 4}, {1, 5}}

	var arrivals []arrival
	for period := range in.Len() {
		for i, steps := range habits[period%len(habits)] {
			at := in.Due(period).Add(calendar.Span((steps + half) * float64(step(in)))).Time()
			arrivals = append(arrivals, arrival{Period: nameOf(in, period), Name: fmt.Sprint("part-", i%2), At: at})
			if i == 1 {
				arrivals = append(
					arrivals,
					arrival{Period: nameOf(in, period), Name: "_SUCCESS", At: at.Add(time.Second)},
				)
			}
		}
	}
	return arrivals
}

func (s setup) rehearse(t *testing.T) *trial {
	t.Helper()
	in := calendarOf(t, s.calendar)
	if s.deliver == nil {
		s.deliver = deliverUnevenly
	}
	arrivals := s.deliver(in)

	labels := map[string]string{}
	for period := range in.Len() {
		labels[nameOf(in, period)] = in.Label(period)
	}
	var history strings.Builder
	history.WriteString("period,arrived_at,object\n")
	for _, a := range arrivals {
		fmt.Fprintf(&history, "%s,%s,%s\n", labels[a.Period], a.At.Format(time.RFC3339), a.Name)
	}
	path := filepath.Join(t.TempDir(), "history.csv")
	write(t, path, history.String())

	scenario := load(t, fmt.Sprintf(
		"version: 1\nname: %s\nlike: %s\ncalendar: %s\nsources: [{name: orders, arrivals: %q}]\ntriggers: [%s]\n%s",
		s.name, s.tool, s.calendar, path, s.triggers, s.more))
	result := must(scenario.Run(t.Context(), nil))
	if len(result.Runs) == 0 {
		t.Fatalf("%s has no runs to compare", s.name)
	}
	return &trial{name: s.name, in: in, arrivals: arrivals, result: result, snippet: must(snippet.Of(scenario, result))}
}

// schedules returns two trials for each calendar: a tick at the due time, and a later one that looks back.
func schedules(t *testing.T, tool plan.Like) []*trial {
	t.Helper()
	var trials []*trial
	for _, name := range slices.Sorted(maps.Keys(calendars)) {
		in := calendarOf(t, calendars[name])
		onTime := timetable.After(in, 0)[0]
		later := timetable.After(in, in.Every().Usual()*3/2)
		lookingBack := later[len(later)-1]
		lookingBack.Lookback += 2

		for i, trigger := range []plan.Trigger{onTime, lookingBack} {
			s := setup{
				name:     fmt.Sprint(name, "_", i),
				tool:     tool,
				calendar: calendars[name],
				triggers: trigger.String(),
			}
			trials = append(trials, s.rehearse(t))
		}
	}
	return trials
}

// sensors returns a trial for each sign and each way to time out, on each of some calendars.
func sensors(t *testing.T, tool plan.Like, names ...string) []*trial {
	t.Helper()
	waits := []string{
		"until: marker", "until: {chunks: 2}, on_timeout: run", "until: manifest, on_timeout: run", "until: watermark",
	}

	var trials []*trial
	for _, name := range names {
		in := calendarOf(t, calendars[name])
		for i, wait := range waits {
			timeout := 6 * step(in)
			if strings.Contains(wait, "watermark") {
				if in.Every().Usual() > calendar.Day {
					continue
				}
				timeout += in.Every().Usual()
			}

			trigger := fmt.Sprintf("{kind: readiness, %s, poll: %s, timeout: %s}", wait, step(in), timeout)
			s := setup{name: fmt.Sprint(name, "_sensor_", i), tool: tool, calendar: calendars[name], triggers: trigger}
			trials = append(trials, s.rehearse(t))
		}
	}
	return trials
}

// loading is one call of the user's function load.
type loading struct {
	// At is in seconds since 1970.
	At     int64  `json:"at"`
	Period string `json:"period"`
}

func (l loading) String() string {
	return time.Unix(l.At, 0).UTC().Format(time.DateTime) + " loads " + l.Period
}

// rehearsed returns what the rehearsal's runs load.
func (tr *trial) rehearsed() []loading {
	names := map[string]string{}
	for period := range tr.in.Len() {
		names[tr.in.Label(period)] = nameOf(tr.in, period)
	}

	var loads []loading
	for _, run := range tr.result.Runs {
		for _, label := range run.Covers() {
			loads = append(loads, loading{At: run.StartedAt.Time().Unix(), Period: names[label]})
		}
	}
	return loads
}

// span returns a time that holds the rehearsal's runs, with room for any that it should have had.
func (tr *trial) span() (from, until time.Time) {
	runs := tr.result.Runs
	margin := 2 * tr.in.Every().Usual()
	first := min(runs[0].StartedAt, tr.in.Due(0))
	last := max(runs[len(runs)-1].StartedAt, tr.in.Due(tr.in.Len()-1))
	return first.Add(-margin).Time(), last.Add(margin).Time()
}

// wantLoads fails unless a tool has made the rehearsal's loads. A tool goes on beyond the calendar, so the periods
// before and after that are left out. The times count only if timed is set.
func (tr *trial) wantLoads(t *testing.T, got []loading, timed bool) {
	t.Helper()
	parse := func(name string) time.Time {
		if tr.in.Every().WithinDay() {
			return must(time.Parse("2006-01-02T15:04-0700", name))
		}
		return must(time.ParseInLocation(time.DateOnly, name, tr.in.Zone()))
	}
	got = slices.DeleteFunc(slices.Clone(got), func(l loading) bool {
		start := calendar.TimeOf(parse(l.Period))
		return start < tr.in.Start(0) || start >= tr.in.End(tr.in.Len()-1)
	})

	want := tr.rehearsed()
	for _, loads := range [][]loading{got, want} {
		for i := range loads {
			if !timed {
				loads[i].At = 0
			}
		}
		slices.SortFunc(loads, func(a, b loading) int {
			return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Period, b.Period))
		})
	}

	if !slices.Equal(got, want) {
		t.Errorf("%s, under %s:\nthe tool:      %v\nthe rehearsal: %v", tr.name, tr.result.Setup.Triggers, got, want)
	}
}
