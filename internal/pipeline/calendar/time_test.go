package calendar_test

import (
	"encoding/json"
	"testing"
	"time"
	_ "time/tzdata" // the tests must not depend on the machine's zones

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func TestPlacingAWallClockTimeAroundAClockChange(t *testing.T) {
	for _, c := range []struct{ name, zone, wall, want string }{
		{name: "just before a gap", zone: "Europe/Berlin", wall: "2026-03-29 01:59", want: "2026-03-29T01:59:00+01:00"},
		{name: "skipped", zone: "Europe/Berlin", wall: "2026-03-29 02:30", want: "2026-03-29T03:00:00+02:00"},
		{name: "repeated", zone: "Europe/Berlin", wall: "2026-10-25 02:30", want: "2026-10-25T02:30:00+01:00"},
		{
			name: "just before a repeat",
			zone: "Europe/Berlin",
			wall: "2026-10-25 01:59",
			want: "2026-10-25T01:59:00+02:00",
		},
		{name: "skipped", zone: "America/New_York", wall: "2026-03-08 02:30", want: "2026-03-08T03:00:00-04:00"},
		{name: "repeated", zone: "America/New_York", wall: "2026-11-01 01:30", want: "2026-11-01T01:30:00-05:00"},
		{
			name: "skipped by half an hour",
			zone: "Australia/Lord_Howe",
			wall: "2026-10-04 02:15",
			want: "2026-10-04T02:30:00+11:00",
		},
		{
			name: "repeated by half an hour",
			zone: "Australia/Lord_Howe",
			wall: "2026-04-05 01:45",
			want: "2026-04-05T01:45:00+10:30",
		},
		{
			name: "a skipped midnight",
			zone: "America/Sao_Paulo",
			wall: "2018-11-04 00:00",
			want: "2018-11-04T01:00:00-02:00",
		},
		{name: "a skipped day", zone: "Pacific/Apia", wall: "2011-12-30 12:00", want: "2011-12-31T00:00:00+14:00"},
	} {
		wall, err := time.Parse("2006-01-02 15:04", c.wall)
		if err != nil {
			t.Fatal(err)
		}
		if got := calendar.Place(wall, zone(t, c.zone)).Format(time.RFC3339); got != c.want {
			t.Errorf("%s, %s: %s happens at %s, want %s", c.zone, c.name, c.wall, got, c.want)
		}
	}
}

func TestAnInstantIsRoundedUpToAMillisecond(t *testing.T) {
	for nanoseconds, want := range map[int64]calendar.Time{0: 0, 1: 1, 1_000_000: 1, -1: 0, -1_000_001: -1} {
		if got := calendar.TimeOf(time.Unix(0, nanoseconds)); got != want {
			t.Errorf("%d ns: got %d ms, want %d", nanoseconds, got, want)
		}
	}
}

func TestInstantsInJSON(t *testing.T) {
	for instant, want := range map[calendar.Time]string{1500: `"1970-01-01T00:00:01.5Z"`, calendar.Never: "null"} {
		data, err := json.Marshal(instant)
		var again calendar.Time
		if err == nil {
			err = json.Unmarshal(data, &again)
		}
		if err != nil || string(data) != want || again != instant {
			t.Errorf("%s is written %s and read back as %s, %v; want %s", instant, data, again, err, want)
		}
	}
}
