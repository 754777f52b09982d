package calendar

import (
	"errors"
	"fmt"
	"time"

	"github.com/hatbus/hatbus/internal/text/dates"
)

// ParseLabel returns the first and the last instant of what a label names: a quarter, a month, a week, a day or an
// instant. It takes every spelling that a history's period does, except one that reads in two ways.
func ParseLabel(text string, zone *time.Location) (first, last Time, err error) {
	stamp, err := dates.ParseLabel(text)
	if errors.Is(err, dates.ErrNoSuchDay) {
		err = dates.ErrNotPeriod
	}
	if err == nil {
		stamp, err = stamp.ResolveZoneName(zone)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("%.120q %w", text, err)
	}
	if stamp.Order == dates.EitherFirst {
		return 0, 0, fmt.Errorf("%q is ambiguous: the day or the month could be first: "+
			"write the year first, as %s or %s",
			text, stamp.Wall().Format(time.DateOnly), stamp.WithMonthFirst().Wall().Format(time.DateOnly))
	}

	first = TimeOf(Instant(stamp, zone))
	if stamp.Grain == dates.Clock {
		return first, first, nil
	}
	return first, max(first, TimeOf(Place(stamp.WallEnd(), zone))-1), nil
}

// LabelLength returns the length of period that a label is written as. It is a day for text that is no label.
func LabelLength(text string) Every {
	stamp, err := dates.ParseLabel(text)
	if err != nil {
		return Daily
	}
	return LengthOf(stamp.Grain)
}

// LengthOf returns the length of period that a date of some grain names.
func LengthOf(grain dates.Grain) Every {
	lengths := [...]Every{
		dates.Clock:   Hourly,
		dates.Day:     Daily,
		dates.Week:    Weekly,
		dates.Month:   Monthly,
		dates.Quarter: Quarterly,
	}
	return lengths[grain]
}

// Instant returns when a written date starts. It uses zone only if the date has no offset.
func Instant(stamp dates.Stamp, zone *time.Location) time.Time {
	if stamp.Zoned {
		return stamp.Wall().Add(-stamp.Offset)
	}
	return Place(stamp.Wall(), zone)
}
