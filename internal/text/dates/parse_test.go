package dates

import (
	"errors"
	"testing"
	"time"
)

// show writes a stamp as it was read, with its offset only if it has one.
func show(s Stamp) string {
	text := s.Wall().Format("2006-01-02 15:04:05.999")
	if s.Zoned {
		text += time.Time{}.In(time.FixedZone("", int(s.Offset.Seconds()))).Format(" -07:00")
	}
	return text + map[Grain]string{Week: " week", Month: " month"}[s.Grain]
}

var arrivalSpellings = map[string][]string{
	"2026-03-25 18:05:00": {
		"2026-03-25T18:05:00", "2026-03-25 18:05:00", "2026-03-25 18:05", "2026-03-25T18:05",
		"2026-03-25  18:05:00.000", "2026/03/25 18:05", "2026.3.25 18.05.00", "2026-03-25_18:05", "20260325T180500",
		"20260325180500", "20260325 18:05", "25.03.2026 18:05", "25. 3. 2026 18:05", "25.03.26, 18:05",
		"25/03/2026 18:05", "25-03-2026 18:05", "3/25/2026 6:05 PM", "3/25/26 6:05:00pm", "3/25/2026, 6:05\u202fp.m.",
		"25 Mar 2026 18:05", "25-MAR-26 06.05.00.000000 PM", "March 25th, 2026 at 6:05 PM",
		"Wednesday, March 25, 2026 6:05:00 PM", "Wed Mar 25 18:05:00 2026", "46106.7534722", "46106,7534722",
		"25MAR2026:18:05:00", "2026-03-25 Wed 18:05", "2026. 03. 25. 18:05", "2026-03-25 18:05.00",
	},
	"2026-03-25 18:05:00 +00:00": {
		"2026-03-25T18:05:00Z", "2026-03-25t18:05z", "2026-03-25 18:05:00+00", "2026-03-25 18:05:00 UTC",
		"2026-03-25 18:05:00 +0000 UTC", "20260325T180500Z", "Wed, 25 Mar 2026 18:05:00 GMT",
		"Wed Mar 25 18:05:00 UTC 2026", "1774461900", "1774461900000", "1774461900.0",
	},
	"2026-03-25 18:05:00 +05:30": {
		"2026-03-25T18:05:00+05:30", "2026-03-25 18:05:00+05:30", "2026-03-25 6:05 PM UTC+5:30",
		"2026-03-25T18:05+05:30[Asia/Kolkata]", "Wed Mar 25 2026 18:05:00 GMT+0530 (India Standard Time)",
		"Wed Mar 25 18:05:00 2026 +0530",
	},
	"2026-03-01 16:15:02.318 -08:00": {"2026-03-01 16:15:02.318 -0800", "2026-03-01T16:15:02,3171-08"},
	"2026-03-02 00:00:00":            {"2026-03-01 23:59:59.9999", "2026-03-02", "Mar 2, 2026 12:00 AM", "2-Mar-26"},
	"2024-02-29 12:30:00":            {"Feb 29 2024 12:30 PM"},
}

func TestParseTime(t *testing.T) {
	for want, spellings := range arrivalSpellings {
		for _, text := range spellings {
			if s, err := ParseTime(text); err != nil || show(s) != want {
				t.Errorf("%q: got %s, %v; want %s", text, show(s), err, want)
			}
		}
	}
}

func TestParseTimeRefuses(t *testing.T) {
	for want, texts := range map[error][]string{
		ErrNotTime: {
			"", "yesterday", "18:05", "05:00.0", "2026-03", "Mar 26 18:05", "26-03-01 18:05", "2026-03-01 24:00",
			"2026-03-01 13:00 PM", "2026-03-01 18:60", "########", "1.77446E+12", "12",
		},
		ErrNoSuchDay: {"2026-02-29 10:00:00", "2026-13-01", "31.04.2026", "13/13/2026", "0/3/2026"},
		ErrYear:      {"1899-12-31T10:00:00Z", "3000-01-01", "0001-01-01 00:00:00", "1/1/9999"},
		ErrZoneName:  {"2026-03-01 18:05 CST", "2026-03-01 18:05:00 Europe/Berlin", "2026-03-01 18:05 +9900"},
	} {
		for _, text := range texts {
			if _, err := ParseTime(text); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", text, err, want)
			}
		}
	}
}

func TestParseLabel(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-03-01 00:00:00 month": {"2026-03", "202603", "2026/3", "03/2026", "March 2026", "Mar-26", "2026-Mar"},
		"2026-03-01 00:00:00": {
			"2026-03-01", "20260301", "01.03.2026", "1 March 2026", "2026-03-01 00:00:00", "46082",
		},
		"2026-03-01 05:00:00":        {"2026-03-01T05", "2026-03-01 05", "2026030105", "2026-03-01 5 AM"},
		"2026-03-01 05:00:00 -08:00": {"2026-03-01T05-08", "2026-03-01T05%3A00-0800"},
		"2025-12-29 00:00:00 week":   {"2026-W01", "2026W01"},
	} {
		for _, text := range spellings {
			if s, err := ParseLabel(text); err != nil || show(s) != want {
				t.Errorf("%q: got %s, %v; want %s", text, show(s), err, want)
			}
		}
	}
	for _, text := range []string{"2026", "7", "Mar 26", "2026.1", "2025-W53", "Q5 2026", "FY2026-Q1"} {
		if _, err := ParseLabel(text); !errors.Is(err, ErrNotPeriod) {
			t.Errorf("%q: got %v, want %v", text, err, ErrNotPeriod)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, spellings := range arrivalSpellings {
		for _, text := range spellings {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (Stamp, error){ParseTime, ParseLabel} {
			if s, err := parse(text); err == nil {
				checkStamp(t, s)
			}
		}
		// A leading space takes the same text past the quick path.
		quick, err := parseCell(text)
		if slow, slowErr := parseCell(" " + text); err == nil && slowErr == nil && quick != slow {
			t.Errorf("read as both %s and %s", show(quick), show(slow))
		}
	})
}

func checkStamp(t *testing.T, s Stamp) {
	t.Helper()
	if _, err := newDay(s.Year, s.Month, s.Day); err != nil || s.Time < 0 || s.Time > 24*time.Hour {
		t.Errorf("%+v is no time: %v", s, err)
	}
}
