package history

import (
	"fmt"
	"time"

	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// format is a kind of listing.
type format struct {
	name string
	// recursion tells a user how to make the listing go into folders.
	recursion string
}

// listing makes a history of files that some tool has listed.
type listing struct {
	*drafts
	format format
	// unopened holds the folders whose files the listing is known not to show.
	unopened sample
}

func newListing(f format, name string, line func() int, opts Options) *listing {
	return &listing{drafts: newDrafts(name, line, opts), format: f}
}

// addFile takes -1 for a size that the listing does not give.
func (l *listing) addFile(path string, at dates.Stamp, bytes int64) error {
	return l.add(&entry{at: at, object: path, rows: -1, bytes: bytes})
}

// addModified adds a file that hatbus has listed itself.
func (l *listing) addModified(path string, modified time.Time, bytes int64) error {
	at := dates.At(modified.UTC())
	if err := at.CheckYear(); err != nil {
		return l.errorf(0, "the time of %s %w", delimited.Quote(path), err)
	}
	return l.addFile(path, at, bytes)
}

func (l *listing) noteDeleted(markers sample) {
	l.noteLeftOut(markers, "delete marker", "and kept any version from before")
}

// noLine is the line of a history that is no text.
func noLine() int { return 0 }

func (l *listing) finish() (*History, error) {
	every, err := l.settle()
	if err != nil {
		return nil, err
	}
	if l.byStatus[kept].count == 0 {
		return nil, l.errorf(0, "read as %s, %s", l.format.name, l.whyEmpty())
	}

	if l.unopened.count > 0 {
		l.warnf("the files in %s are not listed (%s): %s",
			words.Count(l.unopened.count, "folder"), l.unopened, l.format.recursion)
	}
	return l.history(l.format.name, every), nil
}

// whyEmpty explains a listing of which no file is kept.
func (l *listing) whyEmpty() string {
	if l.unopened.count > 0 {
		return fmt.Sprintf("it names %s (%s) but not the files inside: %s",
			words.Count(l.unopened.count, "folder"), l.unopened, l.format.recursion)
	}
	if why := l.whyNoPeriod(`write a table with the columns "arrived_at" and "period"`); why != "" {
		return why
	}
	if l.folders > 0 && l.format.recursion != "" {
		return "it has folders but no files of data: check the path, and " + l.format.recursion
	}
	if aside := l.byStatus[sideFile]; aside.count > 0 {
		return fmt.Sprintf("it lists no files of data, only side files (%s): check the path or the query", aside)
	}
	return "it lists no files of data: check the path or the query"
}
