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

// stretch is the time that a label covers, from its first instant to its last.
type stretch struct {
	first, last calendar.Time
	length      calendar.Every
	// bySpacing is set for a day that is taken for a week or a month only because of how far apart the labels are.
	bySpacing bool
}

// stretches returns, in order, those of the weeks, the months, and the hours that are not the zone's own.
func (d *drafts) stretches(shown calendar.Every) (all []stretch) {
	zone := d.opts.Zone
	for _, l := range d.labels.inUse() {
		s := stretch{first: l.start, length: calendar.LengthOf(l.grain)}
		if l.grain == dates.Day && shown != calendar.Hourly {
			s.length = shown
			s.bySpacing = true
		}

		switch s.length {
		case calendar.Weekly:
			s.last = calendar.TimeOf(calendar.Place(l.wallDay(zone).AddDate(0, 0, 7), zone)) - 1
		case calendar.Monthly:
			s.last = calendar.TimeOf(calendar.Place(l.wallDay(zone).AddDate(0, 1, 0), zone)) - 1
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

	slices.SortFunc(all, func(a, b stretch) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.last, b.last)) })
	return slices.Compact(all)
}

// Overlaps returns a note for each length of label that does not fit into the periods of a calendar, such as a week
// that spans two months. The lines of such a label count for the period in which it starts.
func (h *History) Overlaps(in *calendar.Calendar) (notes []string) {
	for _, length := range calendar.Lengths {
		// The user who asks for shorter periods than the labels' spacing shows has said what a label is.
		asksForShorter := slices.Index(calendar.Lengths, in.Every()) < slices.Index(calendar.Lengths, length)

		var spanning []stretch
		for _, s := range h.stretches {
			first := in.Index(s.first)
			last := in.Index(s.last)
			if s.length == length && first != last && last >= 0 && first < in.Len() && (!s.bySpacing || !asksForShorter) {
				spanning = append(spanning, s)
			}
		}
		if len(spanning) == 0 {
			continue
		}

		count := len(spanning)
		notes = append(notes, fmt.Sprintf("%s %s more than one %s, and %s for the %[3]s in which it starts: "+
			"the %[5]s from %[6]s counts for %[7]s",
			words.Count(count, string(length)), words.Pick(count, "spans", "span"), in.Every(),
			words.Pick(count, "counts", "each counts"), length, spanning[0].start(in.Zone()), in.Label(in.Index(spanning[0].first))))
	}
	return notes
}

func (s stretch) start(zone *time.Location) string {
	if s.length == calendar.Hourly {
		return s.first.Time().In(zone).Format("2006-01-02 15:04")
	}
	return s.first.Time().In(zone).Format(time.DateOnly)
}
