package calendar

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Span is a length of virtual time in milliseconds. Unlike time.Duration it
// does not overflow when the delays of a long history are summed.
type Span int64

// A day is 24 elapsed hours, whatever the zone does.
const (
	Millisecond Span = 1
	Second           = 1000 * Millisecond
	Minute           = 60 * Second
	Hour             = 60 * Minute
	Day              = 24 * Hour

	// MaxSpan is the longest span that a setting may hold.
	MaxSpan = 3660 * Day
)

var (
	spanUnits = []struct {
		name string
		size Span
	}{{"d", Day}, {"h", Hour}, {"m", Minute}, {"s", Second}, {"ms", Millisecond}, {"w", 7 * Day}}
	spanTerm = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(ms|[wdhms]) ?`)
)

// ParseSpan reads a span such as 90s, 1h30m, 1.5h or 30d.
func ParseSpan(text string) (Span, error) {
	var total float64
	for rest := text; text != "0"; {
		term := spanTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, fmt.Errorf("%q is not a duration: write a number and a unit (ms, s, m, h, d or w), "+
				"such as 15m or 1h30m", text)
		}

		// The pattern admits only numbers; one too large comes back as infinity and is refused below.
		count, _ := strconv.ParseFloat(term[1], 64)
		for _, unit := range spanUnits {
			if unit.name == term[2] {
				total += count * float64(unit.size)
			}
		}

		rest = rest[len(term[0]):]
		if rest == "" {
			break
		}
	}

	if total > float64(MaxSpan) {
		return 0, fmt.Errorf("%q is longer than the limit of %s", text, MaxSpan)
	}
	return Span(math.Round(total)), nil
}

// SpanOf returns a duration in whole milliseconds.
func SpanOf(d time.Duration) Span { return Span(d.Milliseconds()) }

// Duration returns s, which must be a setting and not a sum, as a time.Duration.
func (s Span) Duration() time.Duration { return time.Duration(s) * time.Millisecond }

// String writes s exactly, in the form that ParseSpan reads.
func (s Span) String() string {
	if s == 0 {
		return "0s"
	}
	var text strings.Builder
	for _, unit := range spanUnits {
		if s >= unit.size {
			text.WriteString(strconv.FormatInt(int64(s/unit.size), 10) + unit.name)
			s %= unit.size
		}
	}
	return text.String()
}

// Rough rounds s to its two largest units, for people to read.
func (s Span) Rough() Span {
	for i, unit := range spanUnits[:3] {
		if s >= unit.size {
			step := spanUnits[i+1].size
			return (s + step/2) / step * step
		}
	}
	return s
}

// MarshalText implements encoding.TextMarshaler.
func (s Span) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Span) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSpan(string(text))
	return err
}
