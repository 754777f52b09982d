package calendar_test

import (
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

func TestDueTimes(t *testing.T) {
	for _, c := range []struct {
		every             calendar.Every
		period, due, want string
	}{
		{every: calendar.Monthly, period: "2026-02", due: "", want: "2026-03-01 00:00:00 CET"},
		{every: calendar.Daily, period: "2026-03-01", due: "18:00", want: "2026-03-01 18:00:00 CET"},
		{every: calendar.Daily, period: "2026-03-01", due: " 6:05:30 ", want: "2026-03-01 06:05:30 CET"},
		{every: calendar.Weekly, period: "2026-03-07", due: "-3d 23:00", want: "2026-03-04 23:00:00 CET"},
		{every: calendar.Hourly, period: "2026-03-01T05", due: "+15m", want: "2026-03-01 06:15:00 CET"},
		// Over a clock change, a time of day stays on the wall clock and a span is elapsed time.
		{every: calendar.Daily, period: "2026-03-28", due: "+1d 06:00", want: "2026-03-29 06:00:00 CEST"},
		{every: calendar.Daily, period: "2026-03-28", due: "+6h", want: "2026-03-29 07:00:00 CEST"},
		{every: calendar.Daily, period: "2026-03-28", due: "+1d 02:30", want: "2026-03-29 03:00:00 CEST"},
		{every: calendar.Daily, period: "2026-10-24", due: "+1d 02:30", want: "2026-10-25 02:30:00 CET"},
	} {
		in := newCalendar(t, c.every, c.period, c.period, "Europe/Berlin", c.due)
		if got := in.Clock(in.Due(0)); got != c.want {
			t.Errorf("%s due %q: got %s, want %s", c.period, c.due, got, c.want)
		}
	}
}

func TestBadDueTimesAreRefusedWithExamples(t *testing.T) {
	for _, text := range []string{"24:00", "18:60", "18", "6pm", "15m", "-15m", "+1d06:00", "+"} {
		if _, err := calendar.ParseDue(text); err == nil || !strings.Contains(err.Error(), `"+1d 06:00"`) {
			t.Errorf("%q: got %v, want an error with examples", text, err)
		}
	}
}

func FuzzParseDue(f *testing.F) {
	for _, seed := range []string{"", "18:00", "+1d 02:30", "-3d 23:00", "-9999d 0:00:59", "+15m", "+3660d", "24:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := calendar.ParseDue(text); err != nil {
			return
		}

		in := newCalendar(t, calendar.Daily, "2026-03-27", "2026-03-30", "Europe/Berlin", text)
		// Well past the end, where due times are no longer kept in a table.
		for period := range 40 {
			due := in.Due(period)
			if in.LatestDue(due) != period || in.LatestDue(due-1) != period-1 {
				t.Fatalf("due %q: period %d is due at %s, when the latest due is %d",
					text, period, due, in.LatestDue(due))
			}
		}
	})
}
