package cron_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/cron"
	"github.com/hatbus/hatbus/internal/testtool"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the schedules that are compared with the real tools")
	draws = flag.Int("draws", 300, "how many schedules to compare with each real tool")
)

// zones change their clocks by half an hour, by two hours, at midnight, at a quarter to the hour, or not at all.
var zones = []string{
	"UTC", "Europe/Berlin", "Europe/London", "America/New_York", "Australia/Sydney", "Australia/Lord_Howe",
	"America/Santiago", "Africa/Cairo", "America/Havana", "America/St_Johns", "Asia/Kathmandu", "Pacific/Chatham",
	"Antarctica/Troll", "Europe/Dublin", "Europe/Helsinki",
}

// draw is a schedule, and the instant from which its ticks are wanted.
type draw struct {
	Expression string `json:"expression"`
	Zone       string `json:"zone"`
	Start      int64  `json:"start"`
	Count      int    `json:"count"`
}

// answer is what a tool has made of a draw, in Unix milliseconds.
type answer struct {
	Ticks     []int64    `json:"ticks"`
	Intervals [][2]int64 `json:"intervals"`
	Error     string     `json:"error"`
}

func TestTicksAreThoseOfTheRealTools(t *testing.T) {
	for tool, find := range map[cron.Tool]func(testing.TB) *testtool.Scheduler{
		cron.Airflow: testtool.Airflow,
		cron.Dagster: testtool.Dagster,
		cron.Prefect: testtool.Prefect,
	} {
		t.Run(string(tool), func(t *testing.T) {
			t.Parallel()
			scheduler := find(t)

			random := drawer{Rand: rand.New(rand.NewPCG(*seed, 0))}
			all := make([]draw, *draws)
			for i := range all {
				all[i] = random.draw(t)
			}

			outcomes := map[string]int{}
			for i, want := range ask(t, scheduler, tool, all) {
				outcomes[compare(t, tool, all[i], want)]++
			}
			t.Logf("-seed %d -draws %d: %v", *seed, *draws, outcomes)
			if outcomes[agreed] < *draws*3/4 {
				t.Errorf("too few draws were compared: %v", outcomes)
			}
		})
	}
}

func ask(t *testing.T, scheduler *testtool.Scheduler, tool cron.Tool, all []draw) []answer {
	t.Helper()
	var questions, messages bytes.Buffer
	for _, d := range all {
		if err := json.NewEncoder(&questions).Encode(d); err != nil {
			t.Fatal(err)
		}
	}

	python := scheduler.Python("testdata/ticks.py", string(tool))
	python.Stdin = &questions
	python.Stderr = &messages
	output, err := python.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &messages)
	}

	answers := make([]answer, len(all))
	decoder := json.NewDecoder(bytes.NewReader(output))
	for i := range answers {
		if err := decoder.Decode(&answers[i]); err != nil {
			t.Fatalf("%v\n%.500s", err, output)
		}
	}
	return answers
}

const agreed = "agreed"

// compare returns the outcome of one draw, and fails the test if hatbus differs from the tool in an unknown way.
func compare(t *testing.T, tool cron.Tool, d draw, want answer) (outcome string) {
	t.Helper()
	zone := loadZone(t, d.Zone)
	schedule, _, err := cron.Parse(d.Expression, tool)
	if err != nil || schedule.After(-1, time.UTC) == calendar.Never {
		if want.Error == "" {
			t.Errorf("%q is refused, but not by the tool: %v", d.Expression, err)
		}
		return "refused by both"
	}

	difference := differenceFrom(want, schedule, d, zone)
	if difference == "" {
		return agreed
	}
	if reason := knownDifference(t, tool, schedule, d, want); reason != "" {
		return reason
	}
	t.Errorf("%q in %s from %s: %s", d.Expression, d.Zone, clock(d.Start, zone), difference)
	return "differed"
}

func differenceFrom(want answer, schedule *cron.Schedule, d draw, zone *time.Location) string {
	if want.Error != "" {
		return fmt.Sprintf("the tool fails with %.150s", want.Error)
	}

	if got, wanted := firstDifference(want, schedule, d, zone); got != wanted {
		return fmt.Sprintf("got the tick %s, want %s", clock(int64(got), zone), clock(int64(wanted), zone))
	}

	// The first interval starts at the first tick, and no later one starts before that.
	start := schedule.After(calendar.Time(d.Start), zone)
	end := schedule.After(start, zone)
	for _, wanted := range want.Intervals {
		if int64(start) != wanted[0] || int64(end) != wanted[1] {
			return fmt.Sprintf("got the interval %s to %s, want %s to %s",
				clock(int64(start), zone), clock(int64(end), zone), clock(wanted[0], zone), clock(wanted[1], zone))
		}
		start, end = schedule.IntervalAfter(end, zone)
		if first := calendar.Time(want.Ticks[0]); start < first {
			start = first
			end = schedule.After(first, zone)
		}
	}
	return ""
}

// firstDifference returns the first two ticks that differ, or else two that are equal.
func firstDifference(want answer, schedule *cron.Schedule, d draw, zone *time.Location) (got, wanted calendar.Time) {
	got = calendar.Time(d.Start)
	for _, tick := range want.Ticks {
		got = schedule.After(got, zone)
		wanted = calendar.Time(tick)
		if got != wanted {
			break
		}
	}
	return got, wanted
}

// knownDifference names the fault of a tool that hatbus does not copy, if a draw may have met one.
// docs/reference/schedulers.md lists them.
func knownDifference(t *testing.T, tool cron.Tool, schedule *cron.Schedule, d draw, want answer) string {
	t.Helper()
	if tool == cron.Airflow {
		return ""
	}
	if strings.HasPrefix(want.Error, "CroniterBadDateError") {
		return "the tool finds no date"
	}

	if tool == cron.Dagster && d.Zone == "Australia/Lord_Howe" && schedule.EveryHour {
		return "hourly ticks drift by half an hour"
	}
	if tool == cron.Dagster && d.Zone == "Antarctica/Troll" {
		return "a change is taken to last one hour"
	}

	zone := loadZone(t, d.Zone)
	got, wanted := firstDifference(want, schedule, d, zone)
	day := got.Time().In(zone)
	hasLateDays := schedule.Days>>29 != 0
	isStartOfMarch := day.Month() == time.March && day.Day() <= 3
	if tool == cron.Prefect && hasLateDays && isStartOfMarch && wanted > got {
		return "the tool skips the start of March"
	}

	hasOddChange := d.Zone == "Pacific/Chatham" || d.Zone == "Europe/Dublin"
	_, offsetBefore := day.Add(-24 * time.Hour).Zone()
	_, offsetAfter := day.Add(24 * time.Hour).Zone()
	if tool == cron.Dagster && hasOddChange && offsetAfter > offsetBefore {
		return "a skipped time goes elsewhere"
	}
	return ""
}

func clock(milliseconds int64, zone *time.Location) string {
	return time.UnixMilli(milliseconds).In(zone).Format("Mon 2006-01-02 15:04:05 -07:00")
}

func loadZone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := calendar.Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// drawer draws schedules that are likely to meet a clock change.
type drawer struct{ *rand.Rand }

func (r drawer) oneOf(texts ...string) string { return texts[r.IntN(len(texts))] }

func (r drawer) draw(t *testing.T) draw {
	t.Helper()
	const ticksOfADraw = 30

	// The years are past, so that Go's and Python's copies of the zones' rules agree on them.
	name := r.oneOf(zones...)
	zone := loadZone(t, name)
	change := time.Date(2023, 1, 1+r.IntN(2*365), 0, 0, 0, 0, zone)
	if _, next := change.ZoneBounds(); !next.IsZero() && next.Year() < 2026 {
		change = next
	}
	expression := r.expression(change.Add(-time.Second).Hour())

	// The start is some ticks before the change, and is no tick itself.
	lead := time.Duration(r.IntN(72*60)) * time.Minute
	if schedule, _, err := cron.Parse(expression, cron.Hatbus); err == nil {
		lead = time.Duration(r.Int64N(int64(ticksOfADraw * 12 * time.Hour / time.Duration(schedule.TicksADay()))))
	}
	start := change.Add(-lead).Truncate(time.Second).Add(time.Second / 2)
	return draw{Expression: expression, Zone: name, Start: start.UnixMilli(), Count: ticksOfADraw}
}

func (r drawer) expression(hourOfChange int) string {
	if r.IntN(30) == 0 {
		return r.oneOf("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@quarterly", "@yearly")
	}

	near := func() string { return fmt.Sprint((hourOfChange + 23 + r.IntN(4)) % 24) }
	fields := []string{
		r.oneOf("0", "30", "*/15", fmt.Sprint(r.IntN(60)), r.list(0, 59)),
		r.oneOf("*", "*", near(), near(), near()+","+near(), r.list(0, 23)),
		"*", "*", "*",
	}
	if r.IntN(4) == 0 {
		fields[2] = r.oneOf(r.list(1, 31), r.list(1, 31), r.list(1, 31), "L", "1,L", "15W", "?")
	}
	if r.IntN(8) == 0 {
		fields[3] = r.oneOf(r.list(1, 12), "MAR,oct", "nov-apr")
	}
	if r.IntN(3) == 0 {
		fields[4] = r.oneOf(r.list(0, 7), r.list(0, 7), r.list(0, 7), "0", "1-5", "SAT-SUN", "sun#1", "L0", "?")
	}
	if r.IntN(20) == 0 {
		fields = append(fields, r.oneOf("0", "30", "*/20"))
	}
	return strings.Join(fields, " ")
}

// list draws a field of one or two items. A range may run backwards, or have equal ends.
func (r drawer) list(low, high int) string {
	value := func() string { return fmt.Sprint(low + r.IntN(high-low+1)) }
	step := func() string { return fmt.Sprint("/", 1+r.IntN(high/2)) }

	items := make([]string, 1+r.IntN(2))
	for i := range items {
		span := value() + "-" + value()
		items[i] = r.oneOf(value(), value(), span, span, span+step(), "*"+step(), value()+step(), "*")
	}
	return strings.Join(slices.Compact(items), ",")
}
