package history

import (
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func mustRead(t *testing.T, text string, opts Options) *History {
	t.Helper()
	h, err := Read(strings.NewReader(text), "h.csv", opts)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func march(day, hour, minute int) calendar.Time {
	return calendar.TimeOf(time.Date(2026, time.March, day, hour, minute, 0, 0, time.UTC))
}

var savedForms = map[string]string{
	"clean": `period,arrived_at,object,source,rows,bytes,chunks
2026-03-01,2026-03-02T06:14:00Z,dt=2026-03-01/a,refunds,1000,1048576,2
2026-03-14,2026-03-15T17:30:00Z,,orders,7,,`,
	"German Excel": "\ufeffLieferungen;;;\r\n;;;\r\nPeriod;Arrived At;Object;Source;Rows;Bytes;Chunks\r\n" +
		"01.03.2026;02.03.2026 01:14;dt=2026-03-01/a;refunds;1.000;1.048.576;2,00\r\n" +
		"14.03.2026;15.03.2026 13:30;;orders;7\r\n",
	"American Excel": `period,arrived_at,object,source,rows,bytes,chunks,note
3/1/2026,3/2/26 1:14 AM,dt=2026-03-01/a,refunds,"1,000","1,048,576",2,first
3/14/2026,3/15/26 1:30 PM,,orders, 7 ,#N/A,,`,
	"data frames, joined": `,source,chunks,bytes,rows,object,arrived_at,period
0,refunds,2.0,1048576.0,1000,dt=2026-03-01/a,2026-03-02 07:14:00+01:00,NULL
,source,chunks,bytes,rows,object,arrived_at,period
0,orders,NaN,NaN,7,,2026-03-15 17:30:00+00:00,2026-03-14 00:00:00+00:00`,
}

func TestSavedFormsReadAlike(t *testing.T) {
	want := &History{Sources: []string{"orders", "refunds"}, Every: calendar.Daily, Format: "a table", Lines: []Line{
		{
			At:     march(2, 6, 14),
			Period: march(1, -1, 0),
			Object: "dt=2026-03-01/a",
			Rows:   1000,
			Bytes:  1048576,
			Chunks: 2,
			Source: 1,
		},
		{
			At:     march(15, 17, 30),
			Period: march(14, -1, 0),
			Rows:   7,
			Bytes:  -1,
		},
	}}
	for name, text := range savedForms {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, text, Options{Zone: zone(t, "Europe/Berlin"), ListingZone: zone(t, "America/New_York")})
			if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(History{}, "Notes", "intervals")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		zone, labels string
		every        calendar.Every
		first        string
	}{
		{zone: "UTC", labels: "2026-03-01", every: calendar.Daily, first: "2026-03-01T00:00:00Z"},
		{zone: "UTC", labels: "2026-03", every: calendar.Monthly, first: "2026-03-01T00:00:00Z"},
		{zone: "UTC", labels: "2026-02-01 2026-03-01", every: calendar.Monthly, first: "2026-02-01T00:00:00Z"},
		{
			zone:   "UTC",
			labels: "2026-03-07 2026-03-21 2026-03-07",
			every:  calendar.Weekly,
			first:  "2026-03-07T00:00:00Z",
		},
		{zone: "UTC", labels: "2026-W10", every: calendar.Weekly, first: "2026-03-02T00:00:00Z"},
		{zone: "UTC", labels: "2026-03-07 2026-03-14 2026-03-15", every: calendar.Daily, first: "2026-03-07T00:00:00Z"},
		{zone: "UTC", labels: "2026-03-01T00 2026-03-02T00", every: calendar.Daily, first: "2026-03-01T00:00:00Z"},
		{
			zone:   "Asia/Kolkata",
			labels: "2026-03-01T05:20 2026-03-02T00",
			every:  calendar.Hourly,
			first:  "2026-02-28T23:30:00Z",
		},
		{
			zone:   "America/New_York",
			labels: "2026-03-01T00:00:00Z 2026-03-02T00:00:00Z",
			every:  calendar.Daily,
			first:  "2026-03-01T05:00:00Z",
		},
		{
			zone:   "Europe/Berlin",
			labels: "2026-03-28T23:00:00Z 2026-03-29T22:00:00Z",
			every:  calendar.Daily,
			first:  "2026-03-28T23:00:00Z",
		},
		{zone: "Europe/Berlin", labels: "2026-10-25T02", every: calendar.Hourly, first: "2026-10-25T01:00:00Z"},
		{zone: "Europe/Berlin", labels: "2026-10-25T02+02:00", every: calendar.Hourly, first: "2026-10-25T00:00:00Z"},
		{
			zone:   "America/Sao_Paulo",
			labels: "2018-11-04 2018-11-05",
			every:  calendar.Daily,
			first:  "2018-11-04T03:00:00Z",
		},
	} {
		text := "arrived_at,period\n2026-12-01," + strings.ReplaceAll(c.labels, " ", "\n2026-12-01,")
		h := mustRead(t, text, Options{Zone: zone(t, c.zone)})
		if h.Every != c.every || h.Lines[0].Period.String() != c.first {
			t.Errorf("%s in %s: got a %s from %s, want a %s from %s",
				c.labels, c.zone, h.Every, h.Lines[0].Period, c.every, c.first)
		}
	}
}

func TestDateOrder(t *testing.T) {
	for _, c := range []struct{ lines, flag, want string }{
		{lines: "03/04/2026,2026-03", flag: "dmy", want: "2026-04-03T00:00:00Z"},
		{lines: "03/04/2026,2026-03", flag: "mdy", want: "2026-03-04T00:00:00Z"},
		{lines: "03/04/2026,2026-03\n13/04/2026,2026-03", want: "2026-04-03T00:00:00Z"},
		{lines: "03/04/2026 23:59:59.9999,03/13/2026", want: "2026-03-05T00:00:00Z"},
		{lines: "03/03/2026,2026-03", want: "2026-03-03T00:00:00Z"},
		{lines: "03.04.2026,2026-03", want: "2026-04-03T00:00:00Z"},
		{lines: "03.04.2026,2026-03", flag: "mdy", want: "2026-03-04T00:00:00Z"},
	} {
		h := mustRead(t, "arrived_at,period\n"+c.lines, Options{DateOrder: c.flag})
		if got := h.Lines[0].At.String(); got != c.want {
			t.Errorf("%q with %q: got %s, want %s", c.lines, c.flag, got, c.want)
		}
	}
}

func TestSourcesInTwoUnicodeFormsAreOne(t *testing.T) {
	h := mustRead(t, "arrived_at,period,source\n2026-03-01,2026-03,cafe\u0301\n2026-03-01,2026-03,caf\u00e9", Options{})
	if !slices.Equal(h.Sources, []string{"caf\u00e9"}) {
		t.Errorf("got %q", h.Sources)
	}
}

func TestErrors(t *testing.T) {
	const header, good = "arrived_at,period,rows,chunks,source,object\n", "2026-03-02,2026-03-01,"
	for _, c := range []struct{ text, flag, want string }{
		{want: "h.csv: line 1: the file is empty"},
		{text: "Title\n" + header, want: "h.csv: line 2: there are no lines below the header"},
		{text: "period;arived\n", want: `line 1: the header "period;arived" has no column "arrived_at"`},
		{
			text: "gs://lake/a.csv\n",
			want: `line 1: this is no history of arrivals: ` +
				`"gs://lake/a.csv" is neither a header with a column "arrived_at" nor a line of a listing`,
		},
		{text: "arrived_at,rows\n", want: `line 1: the header "arrived_at,rows" has no column "period"`},
		{text: "arrived_at,period,Period\n", want: `line 1: columns 2 and 3 are both named "period"`},
		{text: header + good + "\n,Total,7", want: "line 3: the line has no arrived_at"},
		{text: header + "soon,2026-03", want: `line 2: arrived_at "soon" is not a date and time`},
		{text: header + "2026-03-02,3026-03", want: `line 2: period "3026-03" is outside the years 1900 to 2999`},
		{text: header + "2026-03-02", want: "line 2: the line has no period and no object"},
		{text: header + "2026-03-02,,,,,a.csv", want: `read as a table, no path has a date such as`},
		{text: header + good + "-1", want: `line 2: rows "-1" is not a whole number`},
		{text: header + good + ",2147483648", want: `line 2: chunks "2147483648" is too large`},
		{text: header + good + "200.000", want: `line 2: rows "200.000" is ambiguous`},
		{
			text: header + good + "200.000\n" + good + "7\n" + good + "1234.000",
			want: `line 2: rows "200.000" is ambiguous`,
		},
		{
			text: header + good + ",,orders\n" + good + ",,Orders",
			want: `line 3: source "Orders" differs only in case from "orders"`,
		},
		{text: header + good + "\n2026-03-02,03/04/2026", want: `line 3: period "03/04/2026" is ambiguous`},
		{text: header + "2026-03-02,,,,,03-04-2026.csv", want: "give --date-order dmy or --date-order mdy"},
		{
			text: header + "13/03/2026,2026-03\n03/14/2026,2026-03",
			want: `line 3: arrived_at "03/14/2026" has the month first, unlike arrived_at "13/03/2026" on line 2`,
		},
		{
			text: header + "13/03/2026,2026-03",
			flag: "mdy",
			want: `line 2: arrived_at "13/03/2026" has the day first, which --date-order denies`,
		},
		{text: header + good, flag: "ymd", want: `--date-order "ymd" is not an order`},
	} {
		_, err := Read(strings.NewReader(c.text), "h.csv", Options{DateOrder: c.flag})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

// checkAnyInput holds whatever a reader makes of a text to what History promises.
func checkAnyInput(t *testing.T, text string) {
	t.Helper()
	h, err := Read(strings.NewReader(text), "h.csv", Options{})
	if err != nil {
		placed := strings.HasPrefix(err.Error(), "h.csv: line ") || strings.HasPrefix(err.Error(), "h.csv: read as ")
		if !placed || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %q", err)
		}
		return
	}
	if len(h.Lines) == 0 || !slices.IsSorted(h.Sources) || h.Format == "" {
		t.Errorf("got %+v", h)
	}
	for _, line := range h.Lines {
		if line.Rows < -1 || line.Bytes < -1 || line.Chunks < 0 || int(line.Source) >= len(h.Sources) {
			t.Errorf("got %+v", line)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range savedForms {
		f.Add(text)
	}
	f.Fuzz(checkAnyInput)
}
