package calendar_test

import (
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

func TestSpansReadAndWrite(t *testing.T) {
	for _, c := range []struct {
		text           string
		milliseconds   calendar.Span
		exact, roughly string
	}{
		{text: "0", milliseconds: 0, exact: "0s", roughly: "0s"},
		{text: "250ms", milliseconds: 250, exact: "250ms", roughly: "250ms"},
		{text: "90s", milliseconds: 90_000, exact: "1m30s", roughly: "1m30s"},
		{text: "1.5h", milliseconds: 5_400_000, exact: "1h30m", roughly: "1h30m"},
		{text: "1 h 30 m", milliseconds: 5_400_000, exact: "1h30m", roughly: "1h30m"},
		{text: "2w", milliseconds: 1_209_600_000, exact: "14d", roughly: "14d"},
		{text: "1d23h40m", milliseconds: 171_600_000, exact: "1d23h40m", roughly: "2d"},
	} {
		span, err := calendar.ParseSpan(c.text)
		if err != nil || span != c.milliseconds || span.String() != c.exact || span.Rough().String() != c.roughly {
			t.Errorf("%q: got %d (%s, roughly %s), %v; want %+v", c.text, span, span, span.Rough(), err, c)
		}
	}
}

func TestBadSpansAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":     "not a duration",
		"15":   "not a duration",
		"-1h":  "not a duration",
		"1y":   "not a duration",
		"1h30": "not a duration",

		"3661d":                        "limit of 3660d",
		strings.Repeat("9", 400) + "s": "limit of 3660d",
	} {
		if _, err := calendar.ParseSpan(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want an error with %q", text, err, want)
		}
	}
}

func FuzzParseSpan(f *testing.F) {
	for _, seed := range []string{"0", "1h30m", "1.5h", "0.0004s", "3660d", "3661d", "1 w ", "-1s", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		span, err := calendar.ParseSpan(text)
		if err != nil {
			return
		}

		again, err := calendar.ParseSpan(span.String())
		if err != nil || again != span || span < 0 || span > calendar.MaxSpan {
			t.Errorf("%q is %d, which is written %s and read back as %d, %v", text, span, span, again, err)
		}
	})
}
