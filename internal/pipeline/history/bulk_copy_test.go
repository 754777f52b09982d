package history

import (
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

func TestBulkCopy(t *testing.T) {
	const (
		day    = calendar.Day
		hour   = calendar.Hour
		minute = calendar.Minute
	)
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
		{
			name:     "on time",
			every:    calendar.Daily,
			to:       99,
			arrivals: func(p calendar.Span) spans { return spans{onTime(p)} },
		},
		{
			name:     "always a week late",
			every:    calendar.Daily,
			to:       99,
			arrivals: func(p calendar.Span) spans { return spans{onTime(p + 7)} },
		},
		{
			name:     "hours, always late",
			every:    calendar.Hourly,
			to:       99,
			arrivals: func(p calendar.Span) spans { return spans{p*hour + 3*day} },
		},
		{
			name:     "hours, sent daily",
			every:    calendar.Hourly,
			to:       47,
			arrivals: func(p calendar.Span) spans { return spans{onTime(p / 24)} },
		},
		{
			name:     "days, sent monthly",
			every:    calendar.Daily,
			to:       99,
			arrivals: func(p calendar.Span) spans { return spans{(p/30 + 1) * 30 * day} },
		},
		{name: "a week's outage", every: calendar.Daily, from: 23, to: 99, arrivals: copiedOnDay30},
		{
			name:     "rewritten, with the first versions",
			every:    calendar.Daily,
			to:       99,
			arrivals: func(p calendar.Span) spans { return spans{200 * day, onTime(p)} },
		},
		{name: "copied, but left out", every: calendar.Daily, from: 28, to: 99, arrivals: copiedOnDay30},
		{
			name:     "copied",
			every:    calendar.Daily,
			to:       99,
			arrivals: copiedOnDay30,
			want: "28 old days from 2026-03-01 to 2026-03-28 first show at 2026-03-31 00:00:00 UTC: " +
				"leave them out with --from 2026-03-29, or",
		},
		{
			name:     "copied slowly",
			every:    calendar.Daily,
			to:       99,
			arrivals: func(p calendar.Span) spans { return spans{200*day + p*20*minute} },
			want: "100 old days from 2026-03-01 to 2026-06-08 first show between 2026-09-17 00:00:00 UTC and " +
				"2026-09-18 09:00:00 UTC: use a record",
		},
		{name: "short, and all copied", every: calendar.Daily, to: 3, arrivals: copiedOnDay30, want: "4 old days"},
	} {
		start := march(1, 0, 0)
		size := day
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
