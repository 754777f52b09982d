package history

import (
	"cmp"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/delimited"
)

const modifiedAt = "modified_at"

// modifiedColumn is what has been seen of the column modified_at. An export may have a column of that name by chance,
// so nothing in it is an error, and it has no say in how the other columns are read.
type modifiedColumn struct {
	order orderEvidence
	// problem is the first reason why the column cannot be used.
	problem string
}

// findModified returns the index of the column, or -1.
func (d *drafts) findModified(rows *delimited.Reader) int {
	index, err := rows.Column(modifiedAt)
	if err != nil {
		d.modified.problem = err.Error()
		return -1
	}
	return index
}

// readModified returns the zero stamp for a cell that is empty or cannot be read.
func (d *drafts) readModified(text string) dates.Stamp {
	if isNull(text) || d.modified.problem != "" {
		return dates.Stamp{}
	}

	at := cell{line: d.line(), column: modifiedAt, text: text}
	stamp, err := dates.ParseTime(text)
	if err == nil && stamp.Order != dates.NoOrder {
		err = d.modified.order.note(stamp, at)
	}
	if err != nil {
		d.modified.problem = d.cellError(at, err).Error()
		return dates.Stamp{}
	}
	return stamp
}

// modifiedTime returns 0 for the zero stamp, and for no other.
func (d *drafts) modifiedTime(stamp dates.Stamp) calendar.Time {
	if stamp.Year == 0 {
		return 0
	}
	return cmp.Or(calendar.TimeOf(calendar.Instant(stamp, d.opts.ListingZone)), 1)
}

// settleModified decides whether the column has the day or the month first, and empties it if it cannot be used.
// Where the column itself does not tell, the other columns do.
func (d *drafts) settleModified() {
	order := d.modified.order
	for _, shown := range []dates.Order{dates.DayFirst, dates.MonthFirst} {
		isOpen := order.first[dates.DayFirst].text == "" && order.first[dates.MonthFirst].text == ""
		if isOpen {
			order.first[shown] = d.order.first[shown]
		}
	}

	monthFirst, doubtful := order.settle()
	if doubtful.text != "" && d.modified.problem == "" {
		d.modified.problem = d.ambiguous(doubtful).Error()
	}

	switch {
	case d.modified.problem != "":
		for draft := range d.all() {
			draft.modified = 0
		}
	case monthFirst:
		for _, b := range d.full {
			for i, modified := range b.swappedModified {
				b.drafts[i].modified = modified
			}
		}
	}
}
