package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

func (d *draft) zone(path, name string) (*time.Location, error) {
	zone, err := calendar.Zone(name)
	if err != nil {
		return nil, d.Errorf(path, "%w", err)
	}
	return zone, nil
}

// resolveCalendar takes what the scenario leaves open from the labels of its histories.
func (d *draft) resolveCalendar(zone *time.Location, recorded []*history.History) error {
	due, err := calendar.ParseDue(d.Calendar.Due)
	if err != nil {
		return d.Errorf("calendar.due", "%w", err)
	}
	every, shown := d.Calendar.Every, calendar.Every("")
	first, last := calendar.Never, -calendar.Never
	for _, h := range recorded {
		if shown == "" || slices.Index(calendar.Lengths, h.Every) < slices.Index(calendar.Lengths, shown) {
			shown = h.Every
		}
		for i := range h.Lines {
			first, last = min(first, h.Lines[i].Period), max(last, h.Lines[i].Period)
		}
	}
	every = cmp.Or(every, shown, calendar.LabelLength(d.Calendar.From))
	if err := oneOf(d, "calendar.every", &every, calendar.Lengths...); err != nil {
		return err
	}
	if every == calendar.Hourly && shown != "" && shown != every && first != last {
		return d.Errorf("calendar.every", "the history's labels name no hours, so its periods cannot be hours: choose %s", shown)
	}

	from, to := first, last
	for _, bound := range []struct{ key, label string }{{"from", d.Calendar.From}, {"to", d.Calendar.To}} {
		if bound.label == "" && shown == "" {
			return d.Errorf("calendar", "the calendar needs from and to, such as {every: day, from: 2026-03-01, to: 2026-03-31}, unless a source has arrivals")
		} else if bound.label == "" {
			continue
		}
		start, end, err := calendar.ParseLabel(strings.TrimSpace(bound.label), zone)
		if err != nil {
			return d.Errorf("calendar."+bound.key, "%w", err)
		}
		if bound.key == "from" {
			from = start
		} else {
			to = end
		}
	}
	if every == calendar.Weekly && shown != "" {
		from = weekStart(from, first, zone, shown == calendar.Weekly, d.Calendar.From != "")
	}
	in, err := calendar.New(every, from, to, zone, due, plan.MaxNodes/len(d.Tasks))
	if err != nil {
		path := "calendar.to"
		if !d.Has(path) {
			path = "calendar.from"
		}
		return d.Errorf(path, "%w", err)
	}
	d.result.plan.Calendar = in
	return nil
}

// weekStart says where the weeks of a history start: on the weekday of its
// labels if they are weekly, else on the day that the user named, else on Monday.
func weekStart(from, label calendar.Time, zone *time.Location, weekly, named bool) calendar.Time {
	day, shift := calendar.Wall(from.Time(), zone), 0
	switch {
	case weekly:
		shift = int(7+calendar.Wall(label.Time(), zone).Weekday()-day.Weekday()) % 7
	case !named:
		shift = -(int(7+day.Weekday()-time.Monday) % 7)
	}
	return calendar.TimeOf(calendar.Place(day.AddDate(0, 0, shift), zone))
}
