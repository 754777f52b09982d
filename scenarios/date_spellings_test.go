package scenarios_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the test must not depend on the machine's zones

	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
)

// dateSpelling is one way to write the start of a period.
type dateSpelling struct {
	every string
	write func(start time.Time) string
	// zoned spellings are written in another zone than the calendar's.
	zoned bool
	// order is the --date-order that the spelling needs.
	order string
	// folderOnly spellings are recognized in a folder's name, but not always in a file's.
	folderOnly bool
}

func inLayout(layout string) func(time.Time) string {
	return func(t time.Time) string { return t.Format(layout) }
}

func inWeekFormat(format string) func(time.Time) string {
	return func(t time.Time) string {
		year, week := t.ISOWeek()
		return fmt.Sprintf(format, year, week)
	}
}

func dateSpellings() (all []dateSpelling) {
	add := func(kind dateSpelling, write func(string) func(time.Time) string, layouts ...string) {
		for _, layout := range layouts {
			kind.write = write(layout)
			all = append(all, kind)
		}
	}

	add(dateSpelling{every: "month"}, inLayout,
		"2006-01", "2006-1", "2006_01", "200601", "2006/01", "2006/1", "2006/Jan", "2006-January", "Jan2006",
		"January 2006", "01-2006", "01.2006")
	add(dateSpelling{every: "month", folderOnly: true}, inLayout,
		"01/2006", "year=2006/month=01", "year=2006/month=Jan")
	add(dateSpelling{every: "week"}, inWeekFormat,
		"%d-W%02d", "%dW%02d", "%d_w%d", "%d/W%02d", "%d-week-%d", "W%02[2]d-%[1]d")
	add(dateSpelling{every: "week", folderOnly: true}, inWeekFormat,
		"year=%d/week=%02d", "year=%d/week=%d", "week=%d%02d")
	add(dateSpelling{every: "day"}, inLayout,
		"2006-01-02", "2006-1-2", "2006-01-2", "2006-1-02", "2006.1.2", "2006/1/2", "2006/01/02", "2006-01/02",
		"200601/02", "20060102", "2006Jan02", "2006/Jan/2", "02Jan2006", "2Jan2006", "02Jan06", "2-Jan-2006",
		"2 January 2006", "January 2, 2006", "Jan-2-2006", "Mon, 02 Jan 2006", "2006-01-02T15:04:05")
	add(dateSpelling{every: "day", folderOnly: true}, inLayout,
		"2006-002", "2006/002", "2006/0102", "year=2006/month=1/day=2", "year=2006/doy=002", "yyyy=2006/mm=01/dd=02")
	add(dateSpelling{every: "day", order: "dmy"}, inLayout,
		"02.01.2006", "2.1.2006", "2-1-2006", "02012006")
	add(dateSpelling{every: "day", order: "mdy"}, inLayout,
		"01-02-2006", "1-2-2006", "01022006")
	add(dateSpelling{every: "day", order: "dmy", folderOnly: true}, inLayout,
		"02/01/2006")
	add(dateSpelling{every: "hour"}, inLayout,
		"2006-01-02T15", "2006-1-2T15", "2006010215", "20060102150405", "20060102T1504", "2006-01-02 15:04",
		"2006-01-02T15-04-05", "2006-01-02 3PM", "02Jan2006:15:04:05")
	add(dateSpelling{every: "hour", folderOnly: true}, inLayout,
		"2006/01/02/15", "2006-01-02-15", "20060102_150405", "dt=2006-01-02/hour=15", "y=2006/m=01/d=02/h=15")
	add(dateSpelling{every: "hour", zoned: true}, inLayout,
		time.RFC3339, "2006-01-02T15:04Z07:00", "20060102T150405Z0700", "2006-01-02T15:04:05.000Z0700",
		"2006-01-02 15:04:05 -0700", "2006-01-02T15-04-05Z0700")

	return append(all,
		dateSpelling{every: "hour", zoned: true, write: func(t time.Time) string { return fmt.Sprint(t.Unix()) }},
		dateSpelling{every: "hour", zoned: true, write: func(t time.Time) string { return fmt.Sprint(t.UnixMilli()) }})
}

// drawStart returns the start of a period. Its hour is far from midnight in every zone of the test, and from
// clock changes.
func drawStart(draw *rand.Rand, every string, zone *time.Location) time.Time {
	day := time.Date(2005, 1, 1+draw.IntN(25*365), 0, 0, 0, 0, zone)
	switch every {
	case "month":
		return day.AddDate(0, 0, 1-day.Day())
	case "week":
		return day.AddDate(0, 0, -(int(day.Weekday())+6)%7)
	case "hour":
		return time.Date(day.Year(), day.Month(), day.Day(), 10+draw.IntN(3), 0, 0, 0, zone)
	}
	return day
}

// A spelling means the same in the column "period", in any part of a path, and in --from and --to. Go's own
// formatting writes the dates.
func TestADateNamesOnePeriodWhereverItIsWritten(t *testing.T) {
	testtool.Slow(t, "it simulates each spelling in each place")
	t.Parallel()
	var zones []*time.Location
	for _, name := range []string{"UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		zones = append(zones, zone)
	}

	draw := rand.New(rand.NewPCG(2026, 3))
	spellings := dateSpellings()
	for round := range 3 * len(spellings) {
		spelling := spellings[round%len(spellings)]
		zone := zones[draw.IntN(len(zones))]
		start := drawStart(draw, spelling.every, zone)

		text := spelling.write(start)
		if spelling.zoned {
			text = spelling.write(start.In(zones[draw.IntN(len(zones))]))
		}
		if draw.IntN(3) == 0 {
			text = strings.ToUpper(text)
		}

		layouts := map[string]string{
			"month": "2006-01",
			"week":  time.DateOnly,
			"day":   time.DateOnly,
			"hour":  "2006-01-02T15",
		}
		want := spelling.every + " " + start.Format(layouts[spelling.every])
		for place, with := range placesOfADate(text, spelling) {
			with.Timezone = zone.String()
			got := onlyPeriod(t, with)
			if got != want {
				t.Errorf("%q as %s, in %s: got %s, want %s", text, place, zone, got, want)
			}
		}
	}
}

// placesOfADate returns options that each name one period by the text.
func placesOfADate(text string, spelling dateSpelling) map[string]scenarios.Options {
	table := func(column, cell string) scenarios.Options {
		history := "arrived_at," + column + "\n2031-01-01T00:00:00Z,\"" + cell + "\"\n"
		return scenarios.Options{Arrivals: "-", Stdin: strings.NewReader(history), DateOrder: spelling.order}
	}

	places := map[string]scenarios.Options{
		"a label":           table("period", text),
		"a folder":          table("object", "gs://lake-20040101/events/"+text+"/part-00007.json"),
		"an escaped folder": table("object", "events/"+strings.ReplaceAll(url.QueryEscape(text), "+", "%20")+"/a.json"),
	}
	if !strings.Contains(text, "=") && !strings.Contains(text, ",") {
		places["a partition"] = table("object", "events/period="+text+"/export-20310101.json")
	}
	if !spelling.folderOnly {
		places["a name"] = table("object", "drop/sales_"+text+".csv")
	}
	if spelling.order == "" {
		places["flags"] = scenarios.Options{
			From:  text,
			To:    text,
			Every: spelling.every,
			Set:   []string{"sources=[{draw: {}}]", "tasks=[{name: read}]"},
		}
	}
	return places
}

// onlyPeriod returns the length and the label of a calendar's one period, or else what went wrong.
func onlyPeriod(t *testing.T, with scenarios.Options) string {
	t.Helper()
	scenario, err := scenarios.Load("olay", with)
	if err != nil {
		return err.Error()
	}
	result, err := scenario.Run(t.Context(), nil)
	if err != nil {
		return err.Error()
	}
	if len(result.Periods) != 1 {
		return fmt.Sprint(len(result.Periods), " periods")
	}
	return result.Setup.Every + " " + result.Periods[0].Label
}
