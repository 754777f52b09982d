package audit

import (
	"fmt"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// judgeCloses judges R1. It also counts the tables in the verdict.
func (a *Audit) judgeCloses(v *rehearsal.Verdict) rehearsal.Requirement {
	var f finding
	lastMonth := 0
	exception := ""

	for wave, shown := range a.course.Waves {
		month := a.switchedIn(wave)
		lastMonth = max(lastMonth, month)
		v.Tables += shown.Tables
		if month >= 0 {
			v.Switched += shown.Tables
		}
		if month < 0 || month >= a.promises.Months {
			f.first("late waves", "wave %d, of %s, had not moved %s",
				wave+1, words.Count(shown.Tables, "table"), a.overdue(wave))
		}

		for month := range a.months {
			owed, whole := a.owed(&a.months[month], wave)
			a.checkClose(&f, month, wave, owed)
			if !whole {
				exception = ", but for what landed after the last batch had begun"
			}
		}
	}

	promise := fmt.Sprintf("everything moves within %s, and each close is published once and right",
		words.Count(a.promises.Months, "month"))
	held := fmt.Sprintf("%s had moved by month %d; each of %s came from one platform, and equals the sources' figure%s",
		words.Count(v.Switched, "table"), lastMonth+1, words.Count(len(a.months), "close"), exception)
	return f.judge("R1", promise, held)
}

// checkClose judges what was published of a wave for a month.
func (a *Audit) checkClose(f *finding, month, wave int, owed payload.Figure) {
	m := &a.months[month]
	var entries []payload.Entry
	if m.closing != nil {
		for _, entry := range m.closing.Entries {
			if entry.Wave == wave {
				entries = append(entries, entry)
			}
		}
	}

	label := a.course.Months[month]
	switch {
	case len(entries) == 0:
		f.first("missing closes", "the close of %s was never published for wave %d", label, wave+1)
	case len(entries) > 1:
		f.first("double closes", "the close of %s was published from both platforms for wave %d", label, wave+1)
	case entries[0].New != m.isNew[wave]:
		f.first("such closes", "the close of %s was published for wave %d from the %s platform, which did not own it",
			label, wave+1, platform(entries[0].New))
	case entries[0].Figure != owed:
		off := float64(entries[0].Cents-owed.Cents) / 100
		how := fmt.Sprintf("off by %+.2f", off)
		if off == 0 {
			how = "with the right amount but other values"
		}

		from := platform(entries[0].New)
		f.worst("wrong closes of the "+from+" platform", math.Abs(off),
			"the close of %s was published with a wrong figure for wave %d, from the %s platform, %s",
			label, wave+1, from, how)
	}
}

func platform(isNew bool) string {
	if isNew {
		return "new"
	}
	return "old"
}

// owed returns the sources' figure for a wave's close. The last batch has no next one to catch up, so the new platform
// does not owe what landed between that batch's start and the close. whole is false if anything was left out for that.
func (a *Audit) owed(m *month, wave int) (sum payload.Figure, whole bool) {
	whole = true
	for _, part := range m.truth {
		if part.Wave != wave {
			continue
		}

		landed := a.landed[sourceNight{source: part.Source, night: part.Night}]
		afterLastBatch := len(a.runs) > 0 && a.runs[len(a.runs)-1] < landed
		if m.isNew[wave] && afterLastBatch && landed <= m.closed {
			whole = false
		} else {
			sum.Cents += part.Cents
			sum.Check += part.Check
		}
	}
	return sum, whole
}

// overdue says by when a wave had not moved, and gives the reason where it is known.
func (a *Audit) overdue(wave int) string {
	text := "after " + words.Count(min(a.promises.Months, len(a.months)), "month")
	switch {
	case !slices.ContainsFunc(a.months, func(m month) bool { return m.compared[wave] != calendar.Never }):
		return text + ": no night had all its tables fresh on both platforms to compare"
	case len(a.months) < a.promises.Months:
		return text + ", where the calendar ends: give a later calendar.to"
	}
	return text
}
