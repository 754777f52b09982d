package history

import (
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// settleLength places the labels in the zone, and returns the length of period that they show.
func (d *drafts) settleLength() calendar.Every {
	labels := d.labels.inUse()
	if len(labels) == 0 {
		return ""
	}
	d.takeFinerDates(labels)
	place(labels, d.opts.Zone, d.labels.keepMinutes, d.lenient && d.opts.Every.WithinDay())

	// A label in a column is the user's own word, and one source's periods may be longer than another's.
	shown := shownGrain(labels, d.opts.Zone)
	if !d.hasLabels && !d.manySources {
		shown = d.evenOutGrains(labels)
	}
	if d.opts.Every == "" {
		d.noteFinerDates(labels, shown)
		d.warnOfOneHourADay(labels, shown)
	}
	d.warnOfWholeHours(labels, shown)
	return calendar.LengthOf(shown)
}

// wantedGrain returns the length of period that the user asks for.
func (d *drafts) wantedGrain() (grain dates.Grain, asked bool) {
	if d.opts.Every.InMinutes() {
		return dates.Clock, true
	}
	for grain := dates.Clock; grain <= dates.Quarter; grain++ {
		if calendar.LengthOf(grain) == d.opts.Every {
			return grain, true
		}
	}
	return 0, false
}

// takeFinerDates reads the 05 of 2026-03-01-05.csv as an hour if the user asks for hours, and no path names one more
// plainly. If some path does, it reads the 5 of 2026/03/01/5/ as one.
func (d *drafts) takeFinerDates(labels []*label) {
	shortest := dates.Quarter
	for _, l := range labels {
		shortest = min(shortest, l.Grain)
	}
	wanted, asked := d.wantedGrain()

	for _, l := range labels {
		isAskedFor := asked && wanted < shortest && l.Finer.Grain <= wanted
		isAmongHours := l.FinerIsFolder && shortest == dates.Clock
		if !l.HasFiner || !isAskedFor && !isAmongHours {
			continue
		}
		if finer, err := l.Finer.ResolveZoneName(d.opts.Zone); err == nil {
			l.Label = dates.Label{Stamp: finer}
		}
	}
}

// evenOutGrains handles paths that name periods of several lengths. Most of them decide which is the history's.
// A shorter one counts for the period that holds it. A longer one belongs to no period, and is left out.
func (d *drafts) evenOutGrains(labels []*label) dates.Grain {
	zone := d.opts.Zone
	usual := medianGrain(labels)
	limit := usual
	wanted, asked := d.wantedGrain()
	if asked {
		limit = wanted
	}

	fitting := slices.DeleteFunc(slices.Clone(labels), func(l *label) bool { return l.grain > limit })
	if len(fitting) == 0 {
		return shownGrain(labels, zone)
	}
	shown := shownGrain(fitting, zone)
	if !asked && shown < usual {
		d.gatherShorter(fitting, usual)
		shown = usual
	}

	d.leaveOutLonger(max(limit, shown))
	return shown
}

// medianGrain returns the shortest grain that more than half of the lines fit into.
func medianGrain(labels []*label) dates.Grain {
	var lines [dates.Quarter + 1]int
	total := 0
	for _, l := range labels {
		lines[l.grain] += l.lines
		total += l.lines
	}

	grain := dates.Clock
	fitting := lines[grain]
	for 2*fitting <= total {
		grain++
		fitting += lines[grain]
	}
	return grain
}

// gatherShorter moves each label to the start of the day, ISO week or month that holds it.
func (d *drafts) gatherShorter(labels []*label, grain dates.Grain) {
	var first *label
	lines := 0
	for _, l := range labels {
		if l.grain >= grain {
			continue
		}
		if first == nil {
			first = l
		}
		lines += l.lines

		day := l.wallDay(d.opts.Zone)
		switch grain {
		case dates.Week:
			day = day.AddDate(0, 0, -(int(day.Weekday())+6)%7)
		case dates.Month:
			day = day.AddDate(0, 0, 1-day.Day())
		}
		if l.grain != dates.Week {
			l.start = calendar.TimeOf(calendar.Place(day, d.opts.Zone))
		}
	}
	if first == nil {
		return
	}

	d.notef("most paths name a %s, so %s that %s a shorter period, such as %s, %s for the %[1]s: "+
		"if the periods are %[6]ss, give --every %[6]s",
		calendar.LengthOf(grain), words.Number(lines), words.Pick(lines, "names", "name"),
		delimited.Quote(first.example), words.Pick(lines, "counts", "count"), calendar.LengthOf(first.grain))
}

func (d *drafts) leaveOutLonger(limit dates.Grain) {
	var longer sample
	longest := limit
	for draft, path := range d.paths() {
		if draft.status == kept && draft.label.grain > limit {
			draft.status = tooLong
			draft.label.lines = 0
			longest = max(longest, draft.label.grain)
			longer.add(path)
		}
	}
	if longer.count > 0 {
		d.warnf("left out %s whose path names more than one %s (%s): to count %s, give --every %s",
			words.Count(longer.count, "file"), calendar.LengthOf(limit), longer,
			words.Pick(longer.count, "it", "them"), calendar.LengthOf(longest))
	}
}

// noteFinerDates names the flag that settles 2026-03-01-05.csv, if most paths are like it and the numbers differ.
func (d *drafts) noteFinerDates(labels []*label, shown dates.Grain) {
	var example *label
	firstFiner := map[calendar.Time]time.Time{}
	total := 0
	withFiner := 0
	for _, l := range labels {
		total += l.lines
		if !l.HasFiner || l.lines == 0 || l.Finer.Grain >= shown {
			continue
		}
		withFiner += l.lines

		finer := l.Finer.Wall().Truncate(time.Hour)
		first, seen := firstFiner[l.start]
		if !seen {
			firstFiner[l.start] = finer
		} else if example == nil && !first.Equal(finer) {
			example = l
		}
	}

	if example != nil && 2*withFiner > total {
		d.notef("paths such as %s are read as %ss, though they may also name %ss: "+
			"if those are the periods, give --every %[3]s",
			delimited.Quote(example.example), calendar.LengthOf(shown), calendar.LengthOf(example.Finer.Grain))
	}
}

// warnOfOneHourADay detects daily files that are labelled with the time of writing, or with another zone's midnight.
func (d *drafts) warnOfOneHourADay(labels []*label, shown dates.Grain) {
	const fewestDays = 3
	if shown != dates.Clock {
		return
	}

	hourOfDay := map[time.Time]calendar.Time{}
	for _, l := range labels {
		day := l.wallDay(d.opts.Zone)
		if hour, seen := hourOfDay[day]; seen && hour != l.start {
			return
		}
		hourOfDay[day] = l.start
	}
	if len(hourOfDay) >= fewestDays {
		d.warnf("the labels name hours, but no day has more than one: if the periods are days, give --every day, " +
			"and the --timezone in which they start")
	}
}

// warnOfWholeHours detects a history of hours that is replayed in shorter periods, most of which then stay empty.
func (d *drafts) warnOfWholeHours(labels []*label, shown dates.Grain) {
	isShorter := d.opts.Every.InMinutes() && d.opts.Every.Usual() < calendar.Hour
	hasMinutes := slices.ContainsFunc(labels, func(l *label) bool { return l.Time%time.Hour != 0 })
	if isShorter && shown == dates.Clock && len(labels) > 1 && !hasMinutes {
		d.warnf("the labels name only whole hours, so each counts for the first %s of its hour: "+
			"if the periods are hours, give --every hour", d.opts.Every.Noun())
	}
}
