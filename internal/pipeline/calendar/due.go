package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Due says when a period's data is promised. The zero value is the period's end.
type Due struct {
	onWall bool
	// offset counts from the midnight at which the period's first day starts,
	// on the wall clock, or else from the period's end, in elapsed time.
	offset Span
}

var dueOnWall = regexp.MustCompile(`^(?:([+-]?\d{1,4})d +)?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$`)

// ParseDue reads a wall-clock time ("18:00", "+1d 06:00", "-3d 23:00") or a
// span after the period's end ("+15m").
func ParseDue(text string) (Due, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Due{}, nil
	}

	if parts := dueOnWall.FindStringSubmatch(text); parts != nil {
		due := Due{onWall: true}
		for i, unit := range []Span{Day, Hour, Minute, Second} {
			count, _ := strconv.Atoi(parts[i+1]) // a part that is left out is zero
			due.offset += Span(count) * unit
		}
		return due, nil
	}

	if after, ok := strings.CutPrefix(text, "+"); ok {
		if span, err := ParseSpan(after); err == nil {
			return Due{offset: span}, nil
		}
	}
	return Due{}, fmt.Errorf(`%q is not a due time: write "18:00", "+1d 06:00" or "-3d 23:00", `+
		`counted from the day the period starts, or "+15m" after its end`, text)
}

// Offset returns the time from a period's end or, if onWall is set, from the midnight of its first day.
func (d Due) Offset() (offset Span, onWall bool) { return d.offset, d.onWall }

// Of returns the instant that d names for one period.
func (d Due) Of(c *Calendar, period int) Time {
	if !d.onWall {
		return c.End(period).Add(d.offset)
	}
	day := Wall(c.Start(period).Time(), c.zone).Truncate(24 * time.Hour)
	return TimeOf(Place(TimeOf(day).Add(d.offset).Time(), c.zone))
}

// GobEncode implements gob.GobEncoder.
func (d Due) GobEncode() ([]byte, error) { return fmt.Append(nil, d.onWall, int64(d.offset)), nil }

// GobDecode implements gob.GobDecoder.
func (d *Due) GobDecode(data []byte) error {
	_, err := fmt.Sscan(string(data), &d.onWall, (*int64)(&d.offset))
	return err
}
