package calendar_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/testtool"
)

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// onDays returns a calendar of the first week of April 2018, as a remote worker would receive it.
func onDays(t *testing.T, every calendar.Every, days calendar.Days, zoneName string) *calendar.Calendar {
	t.Helper()
	from := calendar.TimeOf(date(2018, 4, 1).Add(12 * time.Hour))
	made, err := calendar.NewOnDays(every, days, from, from.Add(7*calendar.Day), zone(t, zoneName), calendar.Due{},
		math.MaxInt32)
	if err != nil {
		t.Fatal(err)
	}

	data, err := made.Endless().GobEncode()
	if err != nil {
		t.Fatal(err)
	}
	received := &calendar.Calendar{}
	if err := received.GobDecode(data); err != nil {
		t.Fatal(err)
	}
	return received
}

// The model goes through the periods of a calendar of all days, and passes over those that are left out. Sunday is
// open, since that is when most clocks change. Havana repeats a midnight, São Paulo skipped one, and Apia a whole day.
func TestBusinessDaysAreThePeriodsThatAreNotLeftOut(t *testing.T) {
	testtool.Slow(t, "it goes through 130,000 periods")
	days := calendar.Days{
		Weekdays: []time.Weekday{time.Sunday, time.Monday, time.Friday},
		Except:   []time.Time{date(2018, 4, 2), date(2018, 4, 3), date(2018, 10, 28), date(2018, 3, 30)},
	}
	starts := []time.Time{
		date(2018, 3, 1), date(2018, 9, 28), date(2011, 12, 20), date(2499, 10, 1), date(3333, 3, 1),
	}

	for _, name := range []string{
		"UTC", "Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo", "America/Havana", "Pacific/Apia",
	} {
		for _, every := range []calendar.Every{calendar.Daily, calendar.Hourly, "20m"} {
			t.Run(fmt.Sprint(name, "/", every), func(t *testing.T) {
				all := onDays(t, every, calendar.Days{}, name)
				some := onDays(t, every, days, name)
				for _, start := range starts {
					compareWithAllDays(t, some, all, calendar.TimeOf(start))
				}
			})
		}
	}
}

func compareWithAllDays(t *testing.T, some, all *calendar.Calendar, from calendar.Time) {
	t.Helper()
	first := all.Index(from)
	period := some.Index(all.Start(first) - 1)

	for slot := first; all.Start(slot) < from.Add(45*calendar.Day); slot++ {
		start := all.Start(slot)
		if start == all.End(slot) {
			// The zone has skipped this day, which keeps its number as it does among all days.
			period = some.Index(start) - 1
			continue
		}

		isOpen := isOpenOn(some.Days(), calendar.Wall(start.Time(), all.Zone()))
		if isOpen {
			period++
		}
		if some.Holds(start) != isOpen || isOpen && some.Index(start) != period {
			t.Fatalf("%s: got period %d and %t, want %d and %t",
				all.Label(slot), some.Index(start), some.Holds(start), period, isOpen)
		}
		period = some.Index(start)

		isSame := some.Start(period) == start && some.End(period) == all.End(slot) && some.Due(period) == all.Due(slot)
		if isSame != isOpen || some.LatestEnded(all.End(slot+2), 2) != period {
			t.Fatalf("%s: period %d runs from %s to %s", all.Label(slot), period, some.Start(period), some.End(period))
		}
		if period >= 0 && some.LatestDue(all.End(slot)) != period {
			t.Fatalf("%s: got period %d as due, want %d", all.Label(slot), some.LatestDue(all.End(slot)), period)
		}
	}
}

func isOpenOn(days calendar.Days, wall time.Time) bool {
	isException := func(day time.Time) bool { return day.Equal(wall.Truncate(24 * time.Hour)) }
	return slices.Contains(days.Weekdays, wall.Weekday()) && !slices.ContainsFunc(days.Except, isException)
}

func TestALagCountsTheDaysThatAreNoPeriods(t *testing.T) {
	days := calendar.Days{Weekdays: []time.Weekday{time.Monday, time.Tuesday, time.Thursday, time.Friday}}
	in := onDays(t, calendar.Daily, days, "UTC")
	tuesday := calendar.TimeOf(date(2018, 4, 10).Add(6 * time.Hour))

	for lag, want := range map[int]string{
		-1: "2018-04-10", 0: "2018-04-09", 1: "2018-04-06", 2: "2018-04-06", 3: "2018-04-06", 4: "2018-04-05",
	} {
		if got := in.Label(in.LatestEnded(tuesday, lag)); got != want {
			t.Errorf("a lag of %d: got %s, want %s", lag, got, want)
		}
	}
	if got := in.Label(-1) + " " + in.Label(0); got != "2018-03-30 2018-04-02" {
		t.Errorf("got %s around the start, want a Friday and a Monday", got)
	}
}
