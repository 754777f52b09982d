package html

import (
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// clockAxis is a stretch of time across a chart, which is labelled by the wall clock.
type clockAxis struct {
	from, to calendar.Time
	zone     *time.Location
}

func (a clockAxis) length() calendar.Span {
	return a.to.Sub(a.from)
}

// x returns where an instant lies, as a share of the chart's width.
func (a clockAxis) x(at calendar.Time) float64 {
	return web.Scale{High: float64(a.length())}.Padded().At(float64(at.Sub(a.from)))
}

// clock writes an instant as exactly as the axis can show it.
func (a clockAxis) clock(at calendar.Time) string {
	layout := "Jan 2 15:04"
	if a.length() < calendar.Hour {
		layout += ":05"
	}
	return at.Time().In(a.zone).Format(layout)
}

// ticks marks round times of day or, on a long axis, days.
func (a clockAxis) ticks() []web.Tick {
	step := a.step()
	year, month, day := a.from.Time().In(a.zone).Date()

	var ticks []web.Tick
	for seconds := 0; ; seconds += int(step / calendar.Second) {
		// Date counts on the wall clock, so the ticks stay round when the clocks change.
		wall := time.Date(year, month, day, 0, 0, seconds, 0, a.zone)
		at := calendar.TimeOf(wall)
		if at > a.to {
			return web.Evenly(ticks)
		}
		if at >= a.from {
			ticks = append(ticks, web.Tick{At: a.x(at), Label: tickLabel(wall, step)})
		}
	}
}

func (a clockAxis) step() calendar.Span {
	const maxTicks = 10

	steps := []calendar.Span{
		10 * calendar.Second, 30 * calendar.Second,
		calendar.Minute, 2 * calendar.Minute, 5 * calendar.Minute, 15 * calendar.Minute, 30 * calendar.Minute,
		calendar.Hour, 2 * calendar.Hour, 3 * calendar.Hour, 6 * calendar.Hour, 12 * calendar.Hour,
	}
	for _, step := range steps {
		if a.length() <= maxTicks*step {
			return step
		}
	}
	return (a.length()/maxTicks/calendar.Day + 1) * calendar.Day
}

func tickLabel(wall time.Time, step calendar.Span) string {
	switch {
	case step < calendar.Minute:
		return wall.Format("15:04:05")
	case step >= 30*calendar.Day:
		return wall.Format(time.DateOnly)
	case step >= calendar.Day || wall.Hour() == 0 && wall.Minute() == 0:
		return wall.Format("Jan 2")
	case step >= 3*calendar.Hour:
		// The axis may be too narrow to keep the ticks that name the days.
		return wall.Format("Mon 15:04")
	}
	return wall.Format("15:04")
}
