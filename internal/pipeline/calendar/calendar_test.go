package calendar_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

func newCalendar(t testing.TB, every calendar.Every, from, to, zoneName, dueText string) *calendar.Calendar {
	t.Helper()
	in := zone(t, zoneName)
	first, _, fromErr := calendar.ParseLabel(from, in)
	_, last, toErr := calendar.ParseLabel(to, in)
	due, dueErr := calendar.ParseDue(dueText)
	made, err := calendar.New(every, first, last, in, due, 50_000)
	if err := errors.Join(fromErr, toErr, dueErr, err); err != nil {
		t.Fatal(err)
	}
	return made
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		every          calendar.Every
		from, to, want string
	}{
		{every: calendar.Quarterly, from: "2025-11-30", to: "2026-Q2", want: "2025-Q4 2026-Q1 2026-Q2"},
		{every: "15m", from: "2026-03-29T01:50", to: "2026-03-29T03", want: "2026-03-29T01:45 2026-03-29T03:00"},
		{
			every: "30m",
			from:  "2026-10-25T01:30",
			to:    "2026-10-25T02:00",
			want:  "2026-10-25T01:30 2026-10-25T02:00+02:00 2026-10-25T02:30+02:00 2026-10-25T02:00",
		},
		{every: calendar.Monthly, from: "2025-12-31", to: "2026-02", want: "2025-12 2026-01 2026-02"},
		{every: calendar.Weekly, from: "2026-02-21", to: "2026-03-07", want: "2026-02-21 2026-02-28 2026-03-07"},
		{every: calendar.Daily, from: "2028-02-28", to: "2028-03-01", want: "2028-02-28 2028-02-29 2028-03-01"},
		{every: calendar.Hourly, from: "2026-03-29T01", to: "2026-03-29T03", want: "2026-03-29T01 2026-03-29T03"},
		{
			every: calendar.Hourly,
			from:  "2026-10-25T01",
			to:    "2026-10-25T03",
			want:  "2026-10-25T01 2026-10-25T02+02:00 2026-10-25T02 2026-10-25T03",
		},
	} {
		in := newCalendar(t, c.every, c.from, c.to, "Europe/Berlin", "")
		var got []string
		for period := range in.Len() {
			got = append(got, in.Label(period))
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("got %q, want %s", got, c.want)
		}
	}
}

func TestADayIsAsLongAsItsZoneMakesIt(t *testing.T) {
	for _, c := range []struct{ zone, day, want string }{
		{zone: "Europe/Berlin", day: "2026-03-29", want: "23h"},
		{zone: "Europe/Berlin", day: "2026-10-25", want: "1d1h"},
		{zone: "America/New_York", day: "2026-03-08", want: "23h"},
		{zone: "America/New_York", day: "2026-11-01", want: "1d1h"},
		{zone: "Australia/Lord_Howe", day: "2026-10-04", want: "23h30m"},
		{zone: "America/Sao_Paulo", day: "2018-11-04", want: "23h"},
	} {
		in := newCalendar(t, calendar.Daily, c.day, c.day, c.zone, "")
		if got := in.Start(1).Sub(in.Start(0)).String(); got != c.want {
			t.Errorf("%s in %s lasts %s, want %s", c.day, c.zone, got, c.want)
		}
	}
}

// São Paulo skipped a midnight in 2018, and Lord Howe shifts by half an hour.
func TestPeriodsCoverTimeAndTheirLabelsLeadBackToThem(t *testing.T) {
	for _, name := range []string{
		"UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo", "Asia/Kathmandu",
	} {
		for _, every := range append([]calendar.Every{"20m"}, calendar.NamedLengths...) {
			t.Run(name+"/"+string(every), func(t *testing.T) {
				in := newCalendar(t, every, "2018-02", "2018-11", name, "")
				for period := -2; period < in.Len()+2; period++ {
					start := in.Start(period)
					if in.Index(start) != period || in.Index(start-1) != period-1 {
						t.Fatalf("period %d starts at %s, which is in period %d, just after period %d",
							period, start, in.Index(start), in.Index(start-1))
					}

					label := in.Label(period)
					first, _, err := calendar.ParseLabel(label, in.Zone())
					if err != nil || in.Index(first) != period {
						t.Fatalf("period %d is labelled %s, which names period %d, %v",
							period, label, in.Index(first), err)
					}
				}
			})
		}
	}
}

func TestACalendarThatIsBackwardsOrTooLongIsRefused(t *testing.T) {
	for days, want := range map[calendar.Span]string{
		-1: "1969-12-31, is before the first, 1970-01-01",
		10: "is 11 periods",
	} {
		_, err := calendar.New(calendar.Daily, 0, calendar.Time(days*calendar.Day), time.UTC, calendar.Due{}, 10)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzParseLabel(f *testing.F) {
	for _, seed := range []string{
		"2026-03", "2026-03-29", "2026-03-29T02", "2026-10-25T02+02:00", "2026-03-01 05:30",
		"2026-02-30", "0000-01", "",
	} {
		f.Add(seed)
	}

	berlin := zone(f, "Europe/Berlin")
	f.Fuzz(func(t *testing.T, text string) {
		first, last, err := calendar.ParseLabel(text, berlin)
		length := last.Sub(first)
		if err == nil && (length < 0 || length > 93*calendar.Day) {
			t.Errorf("%q runs from %s to %s", text, first, last)
		}
	})
}
