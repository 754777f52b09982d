package calendar

import "time"

// grid cuts all time into slots of one length, numbered from zero. Each slot is a period, unless its day has none.
type grid struct {
	every Every
	zone  *time.Location
	// firstDay is the midnight, on the wall clock, of the day on which slot 0 starts.
	firstDay time.Time
	// Slots of hours or minutes last for step, and count from the instant first. For longer ones step is 0.
	first Time
	step  Span
}

// newGrid returns the grid whose slot 0 holds from. A week starts on the day of from.
func newGrid(every Every, from Time, zone *time.Location) *grid {
	wall := Wall(from.Time(), zone)
	g := &grid{every: every, zone: zone, firstDay: wall.Truncate(24 * time.Hour)}

	if every.WithinDay() {
		g.step = every.Usual()
		g.first = from.Add(-SpanOf(wall.Sub(wall.Truncate(g.step.Duration()))))
	}
	if months := time.Month(every.Months()); months > 0 {
		month := wall.Month() - (wall.Month()-1)%months
		g.firstDay = time.Date(wall.Year(), month, 1, 0, 0, 0, 0, time.UTC)
	}
	return g
}

// start returns the first instant of a slot.
func (g *grid) start(slot int) Time {
	if g.step > 0 {
		return g.first.Add(Span(slot) * g.step)
	}

	var months, days int
	switch g.every {
	case Daily:
		days = slot
	case Weekly:
		days = 7 * slot
	default:
		months = g.every.Months() * slot
	}
	return TimeOf(Place(g.firstDay.AddDate(0, months, days), g.zone))
}

// slotAt returns the slot that holds t.
func (g *grid) slotAt(t Time) int {
	if g.step > 0 {
		return FloorDiv(t.Sub(g.first), g.step)
	}

	wall := Wall(t.Time(), g.zone)
	if size := g.every.Months(); size > 0 {
		months := 12*(wall.Year()-g.firstDay.Year()) + int(wall.Month()-g.firstDay.Month())
		return FloorDiv(Span(months), Span(size))
	}
	return FloorDiv(TimeOf(wall).Sub(TimeOf(g.firstDay)), g.every.Usual())
}

// firstSlotOf returns the first slot that starts on a day or after it. Like slotsOf and dayOf, it is only for slots
// of a day or less.
func (g *grid) firstSlotOf(day int) int {
	if g.step == 0 {
		return day - dayNumber(g.firstDay)
	}
	midnight := TimeOf(PlaceFirst(midnightOf(day), g.zone))
	return g.slotAt(midnight-1) + 1
}

// slotsOf counts the slots that start on a day.
func (g *grid) slotsOf(day int) int { return g.firstSlotOf(day+1) - g.firstSlotOf(day) }

// dayOf returns the day on which a slot starts.
func (g *grid) dayOf(slot int) int {
	if g.step == 0 {
		return dayNumber(g.firstDay) + slot
	}

	day := dayNumber(Wall(g.start(slot).Time(), g.zone))
	if slot >= g.firstSlotOf(day+1) {
		// The clocks have gone back over midnight. A day that has begun goes on.
		return day + 1
	}
	return day
}
