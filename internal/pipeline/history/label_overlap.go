package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/words"
)

// interval is the time that a label covers, from its first instant to its last.
type interval struct {
	first, last calendar.Time
	length      calendar.Every
	// bySpacing is set for a day that is taken for a week or a month only because of how far apart the labels are.
	bySpacing bool
}

// intervals returns, in order, the intervals of the labels that may span two periods: weeks, months, quarters, and
// hours of a zone whose hours start at another minute.
func (d *drafts) intervals(shown calendar.Every) (all []interval) {
	zone := d.opts.Zone
	for _, l := range d.labels.inUse() {
		s := interval{first: l.start, length: calendar.LengthOf(l.grain)}
		if l.grain == dates.Day && shown != calendar.Hourly {
			s.length = shown
			s.bySpacing = true
		}

		switch s.length {
		case calendar.Weekly:
			s.last = calendar.TimeOf(calendar.Place(l.wallDay(zone).AddDate(0, 0, 7), zone)) - 1
		case calendar.Monthly, calendar.Quarterly:
			s.last = calendar.TimeOf(calendar.Place(l.wallDay(zone).AddDate(0, s.length.Months(), 0), zone)) - 1
		case calendar.Hourly:
			s.first = calendar.TimeOf(calendar.Instant(l.Stamp, zone))
			if l.Time%time.Hour != 0 || s.first == l.start {
				continue
			}
			s.last = s.first.Add(calendar.Hour) - 1
		default:
			continue
		}
		all = append(all, s)
	}

	slices.SortFunc(all, func(a, b interval) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.last, b.last))
	})
	return slices.Compact(all)
}

// Overlaps returns a note for each length of label that does not fit into the periods of a calendar, such as a week
// that spans two months. The lines of such a label count for the period in which it starts.
func (h *History) Overlaps(periods *calendar.Calendar) []string {
	var notes []string
	for _, length := range calendar.NamedLengths {
		spanning := h.spanning(periods, length)
		count := len(spanning)
		if count == 0 {
			continue
		}

		example := spanning[0]
		notes = append(notes, fmt.Sprintf("%s %s more than one %s, and %s for the %[3]s in which it starts: "+
			"the %[5]s from %[6]s counts for %[7]s",
			words.Count(count, string(length)), words.Pick(count, "spans", "span"), periods.Every().Noun(),
			words.Pick(count, "counts", "each counts"), length, example.start(periods.Zone()),
			periods.Label(periods.Index(example.first))))
	}
	return notes
}

// spanning returns the labels of one length that cover more than one period, and touch the calendar.
func (h *History) spanning(periods *calendar.Calendar, length calendar.Every) []interval {
	// A user who asks for shorter periods than the labels' spacing shows has said how long a label is.
	asksForShorter := slices.Index(calendar.Lengths, periods.Every()) < slices.Index(calendar.Lengths, length)

	var found []interval
	for _, s := range h.intervals {
		if s.length != length || s.bySpacing && asksForShorter {
			continue
		}

		first := periods.Index(s.first)
		last := periods.Index(s.last)
		if first != last && last >= 0 && first < periods.Len() && periods.Holds(s.first) {
			found = append(found, s)
		}
	}
	return found
}

func (s interval) start(zone *time.Location) string {
	if s.length == calendar.Hourly {
		return s.first.Time().In(zone).Format("2006-01-02 15:04")
	}
	return s.first.Time().In(zone).Format(time.DateOnly)
}
