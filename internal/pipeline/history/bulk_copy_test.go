package history

import (
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

func TestBulkCopy(t *testing.T) {
	const day, hour, minute = calendar.Day, calendar.Hour, calendar.Minute
	type spans = []calendar.Span
	onTime := func(p calendar.Span) calendar.Span { return (p+1)*day + hour }
	copiedOnDay30 := func(p calendar.Span) spans { return spans{max(onTime(p), 30*day)} }
	for _, c := range []struct {
		name     string
		every    calendar.Every
		from, to calendar.Span
		// arrivals counts periods and time from 1 March.
		arrivals func(period calendar.Span) spans
		want     string
	}{
		{"on time", calendar.Daily, 0, 99, func(p calendar.Span) spans { return spans{onTime(p)} }, ""},
		{"always a week late", calendar.Daily, 0, 99, func(p calendar.Span) spans { return spans{onTime(p + 7)} }, ""},
		{"hours, always late", calendar.Hourly, 0, 99, func(p calendar.Span) spans { return spans{p*hour + 3*day} }, ""},
		{"hours, sent daily", calendar.Hourly, 0, 47, func(p calendar.Span) spans { return spans{onTime(p / 24)} }, ""},
		{"days, sent monthly", calendar.Daily, 0, 99, func(p calendar.Span) spans { return spans{(p/30 + 1) * 30 * day} }, ""},
		{"a week's outage", calendar.Daily, 23, 99, copiedOnDay30, ""},
		{"rewritten, with the first versions", calendar.Daily, 0, 99, func(p calendar.Span) spans { return spans{200 * day, onTime(p)} }, ""},
		{"copied, but left out", calendar.Daily, 28, 99, copiedOnDay30, ""},
		{"copied", calendar.Daily, 0, 99, copiedOnDay30,
			"28 old days from 2026-03-01 to 2026-03-28 first show at 2026-03-31 00:00:00 UTC: leave them out with --from 2026-03-29, or"},
		{"copied slowly", calendar.Daily, 0, 99, func(p calendar.Span) spans { return spans{200*day + p*20*minute} },
			"100 old days from 2026-03-01 to 2026-06-08 first show between 2026-09-17 00:00:00 UTC and 2026-09-18 09:00:00 UTC: use a record"},
		{"short, and all copied", calendar.Daily, 0, 3, copiedOnDay30, "4 old days"},
	} {
		start, size := march(1, 0, 0), day
		if c.every == calendar.Hourly {
			size = hour
		}
		var h History
		for period := range calendar.Span(100) {
			for _, at := range c.arrivals(period) {
				h.Lines = append(h.Lines, Line{At: start.Add(at), Period: start.Add(period * size)})
			}
		}
		in, err := calendar.New(c.every, start.Add(c.from*size), start.Add(c.to*size), time.UTC, calendar.Due{}, 100)
		if err != nil {
			t.Fatal(err)
		}
		if got := h.BulkCopy(in); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
