package audit

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Audit observes one simulation, and gives its verdict at the end.
type Audit struct {
	promises *plan.Migration
	calendar *calendar.Calendar
	course   rehearsal.Course

	nights []night
	months []month
	// runs has when each run of the new batch began.
	runs []event.Time
	// landed has when each source passed each night's cutoff.
	landed map[sourceNight]event.Time
	// refused counts the queries that a cap kept from running.
	refused int

	names  catalogue
	layers layers
}

type night struct {
	month int
	// published has the time at which each platform published each wave.
	published map[owner]event.Time
	// figures has what each platform last computed of this night's rows, by source.
	figures map[owner]map[int]payload.Figure
	// took is the duration of the new batch's longest run.
	took calendar.Span
	// staleWaves lists the waves that had stale tables in the run that the stores saw.
	staleWaves []int
}

type sourceNight struct{ source, night int }

// owner is a wave on one platform.
type owner struct {
	wave  int
	isNew bool
}

type month struct {
	opened, closed event.Time
	isNew          []bool
	closing        *payload.Closing
	// truth has the sources' control totals.
	truth []payload.Part
	// compared has, by wave, the time of its first complete comparison, and differed that of its first difference.
	compared, differed []event.Time
	usage              usage
	// early is set if it closed before all its work had ended.
	early bool
}

// New returns the audit of a plan.
func New(p *plan.Plan) *Audit {
	a := &Audit{
		promises: p.Migration,
		calendar: p.Calendar,
		landed:   map[sourceNight]event.Time{},
		names:    newCatalogue(p.Migration),
		layers:   newLayers(&p.Migration.Layers, p.Calendar),
	}
	a.course.Waves = make([]rehearsal.Wave, len(p.Migration.Waves))

	for i := range p.Calendar.Len() {
		day := p.Calendar.Label(i)
		label := day[:len("2026-07")]
		if !slices.Contains(a.course.Months, label) {
			a.course.Months = append(a.course.Months, label)
			a.months = append(a.months, newMonth(p.Migration))
		}

		a.nights = append(a.nights, night{
			month:     len(a.months) - 1,
			published: map[owner]event.Time{},
			figures:   map[owner]map[int]payload.Figure{},
		})
		a.course.Nights = append(a.course.Nights, rehearsal.Night{
			Day:       day,
			Deadline:  p.Migration.Morning.Of(p.Calendar, i),
			OldFinish: calendar.Never,
			NewFinish: calendar.Never,
		})
	}
	return a
}

func newMonth(of *plan.Migration) month {
	never := slices.Repeat([]event.Time{calendar.Never}, len(of.Waves))
	return month{
		opened:   calendar.Never,
		closed:   calendar.Never,
		isNew:    make([]bool, len(of.Waves)),
		compared: never,
		differed: slices.Clone(never),
		usage:    usage{slotSeconds: make([]int64, len(of.Domains)), megabytes: make([]int64, len(of.Domains))},
	}
}

// Verdict judges the simulation, which must have ended.
func (a *Audit) Verdict() (*rehearsal.Verdict, *rehearsal.Course) {
	v := &rehearsal.Verdict{Months: len(a.months)}
	v.Requirements = []rehearsal.Requirement{
		a.judgeCloses(v),
		a.judgeMornings(v),
		a.judgeProofs(),
		a.judgeCosts(),
		a.names.judge(),
		a.layers.judgeQuality(),
		a.layers.judgePrivacy(),
	}

	for wave := range a.course.Waves {
		for i := range a.months {
			a.course.Waves[wave].Months = append(a.course.Waves[wave].Months, a.months[i].state(wave))
		}
	}
	return v, &a.course
}

func (m *month) state(wave int) string {
	switch {
	case m.isNew[wave]:
		return rehearsal.InNew
	case m.differed[wave] != calendar.Never:
		return rehearsal.Differed
	case m.compared[wave] != calendar.Never:
		return rehearsal.Clean
	}
	return rehearsal.InLegacy
}

// switchedIn returns the first month in which the new platform published a wave, or -1.
func (a *Audit) switchedIn(wave int) int {
	for _, n := range a.nights {
		if _, published := n.published[owner{wave: wave, isNew: true}]; published {
			return n.month
		}
	}
	return -1
}
