package history

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

const notUTF8 = "not in UTF-8"

// ErrSideFile is why a side file has no period, and an object that only stands for a folder.
var ErrSideFile = errors.New("is a side file")

// whyLeftOut holds the errors of the paths that have no period. Each is to follow the path in a message.
var (
	whyLeftOut = [statusCount]error{
		undated:  errors.New("has no date in its path, such as dt=2026-03-01, 20260301 or 2026/03/01"),
		twoDates: errors.New("has two dates in its path, and nothing says which is its period"),
		sideFile: ErrSideFile,
		tooLong:  errors.New("names a longer period than the calendar's"),
		unclear:  errors.New("has a date that is in doubt"),
	}
	errNotUTF8 = errors.New("is " + notUTF8)
)

// Placement says which period each of some paths belongs to.
type Placement struct {
	// Paths has an entry for each path, in their order.
	Paths []Placed
	// Notes say what was left out or assumed. They do not count the side files.
	Notes []string
	// Doubt is the error with which a history of these paths would be refused, or nil.
	Doubt error
}

// Placed is the period of one path, or the reason why it has none.
type Placed struct {
	// Period is the first instant of the period that the path is labelled with.
	Period calendar.Time
	// LeftOut is nil if the path has a period. Its text is to follow the path in a message.
	LeftOut error
}

// PlacePaths gives paths the periods that they would have in a listing of just these. It is for a source that is
// being watched, which one stray file must not stop. So where a history would be refused for a date, it leaves out the
// paths with that date. Of two that disagree on the order of day and month, it keeps the first. Messages call the
// paths' place name.
func PlacePaths(paths []string, name string, opts Options) (*Placement, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}

	p := &Placement{Paths: make([]Placed, len(paths))}
	d := newDrafts(name, noLine, opts)
	d.lenient = true
	var garbled sample
	for i, path := range paths {
		switch {
		case !utf8.ValidString(path):
			garbled.add(path)
			p.Paths[i].LeftOut = errNotUTF8
		case isFolderObject(path):
			p.Paths[i].LeftOut = ErrSideFile
		default:
			// The field rows carries the path's index through the drafts.
			if err := d.add(&entry{object: path, rows: int64(i)}); err != nil {
				return nil, err
			}
		}
	}
	if _, err := d.settle(); err != nil {
		return nil, err
	}

	for draft := range d.all() {
		placed := &p.Paths[draft.rows]
		placed.LeftOut = whyLeftOut[draft.status]
		if draft.status == kept {
			placed.Period = draft.label.start
		}
	}

	d.noteUndated()
	d.noteLeftOut(garbled, "name", notUTF8)
	d.noteLeftOut(d.byStatus[unclear], "file", fmt.Sprintf("with a date in doubt (%v)", d.doubt))
	p.Notes = append(d.notes, d.warnings...)
	p.Doubt = d.doubt
	return p, nil
}
