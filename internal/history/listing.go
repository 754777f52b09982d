package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/table"
	"github.com/hatbus/hatbus/internal/words"
)

// format is a kind of listing.
type format struct {
	name string
	// descend is the step that makes the listing go into folders.
	descend string
}

// listing makes a history of files that some tool has listed. Nobody chose its
// lines, so one that is no arrival is left out and counted, where a table's would be an error.
type listing struct {
	*drafts
	format format
	// folders counts them all; of those in unopened, the listing is known not to show the files.
	folders                            int
	unopened, undated, twoDates, aside sample
	notes, warnings                    []string
}

func newListing(f format, name string, line func() int, opts Options) *listing {
	return &listing{drafts: newDrafts(name, line, opts), format: f}
}

// addFile takes -1 for a size that the listing does not give.
func (l *listing) addFile(path string, at stamp, rows, bytes int64) error {
	if err := l.count(); err != nil {
		return err
	}
	switch {
	case strings.HasSuffix(path, "/"), strings.HasSuffix(path, "_$folder$"):
		l.folders++
		return nil
	case isSideFile(path):
		l.aside.add(path)
		return nil
	}
	period, err := periodInPath(path)
	switch {
	case errors.Is(err, errTwoDates):
		l.twoDates.add(path)
	case err != nil:
		l.undated.add(path)
	default:
		l.add(entry{at: at, object: path, rows: rows, bytes: bytes, group: group{period: period}})
	}
	return l.noteOrder(period, "the path", path)
}

// isSideFile knows what writers leave beside their data: checksums, unfinished
// attempts, and the names with a leading . or _ that Hadoop and Spark do not read.
func isSideFile(path string) bool {
	for {
		folder, rest, inside := strings.Cut(path, "/")
		if !inside {
			break
		}
		if folder == "_temporary" || strings.HasPrefix(folder, ".spark-staging") || strings.HasPrefix(folder, ".hive-staging") {
			return true
		}
		path = rest
	}
	hidden := strings.HasPrefix(path, ".") || strings.HasPrefix(path, "_") && path != "_SUCCESS"
	return hidden || strings.HasSuffix(path, ".crc") || strings.HasSuffix(path, "._COPYING_")
}

func (l *listing) notef(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

func (l *listing) warnf(format string, args ...any) {
	l.warnings = append(l.warnings, l.name+": "+fmt.Sprintf(format, args...))
}

func (l *listing) noteLeftOut(s sample, noun, why string) {
	if s.count > 0 {
		l.notef("left out %s %s: %s", words.Count(s.count, noun), why, s)
	}
}

func (l *listing) finish() (*History, error) {
	if l.kept == 0 {
		return nil, l.errorf(0, "read as %s, %s", l.format.name, l.whyEmpty())
	}
	h, err := l.history(l.format.name)
	if err != nil {
		return nil, err
	}
	l.noteLeftOut(l.undated, "file", "with no date in the path")
	l.noteLeftOut(l.twoDates, "file", "with two dates in the path")
	l.noteLeftOut(l.aside, "side file", "with no data")
	if l.unopened.count > 0 {
		l.warnf("the files in %s are not listed (%s): %s", words.Count(l.unopened.count, "folder"), l.unopened, l.format.descend)
	}
	// Of real hours, 23 in 24 are not a midnight.
	if h.Every == calendar.Hourly && l.timed*4 < l.kept {
		l.warnf("the paths show hourly periods, but only %s of %s name an hour after midnight: if the periods are days, give --every day",
			words.Number(l.timed), words.Number(l.kept))
	}
	h.Notes, h.Warnings = append(h.Notes, l.notes...), l.warnings
	return h, nil
}

func (l *listing) whyEmpty() string {
	const addPeriods = `or write a table with the columns "arrived_at" and "period"`
	switch {
	case l.unopened.count > 0:
		return fmt.Sprintf("it names %s (%s) but not the files inside: %s", words.Count(l.unopened.count, "folder"), l.unopened, l.format.descend)
	case l.twoDates.count > 0:
		return fmt.Sprintf("no path has just one date, so none shows its period (%s): list paths that do, %s", l.twoDates, addPeriods)
	case l.undated.count > 0:
		return fmt.Sprintf("no path has a date such as dt=2026-03-01, 20260301 or 2026/03/01 (%s): list the folder above the dated ones, %s", l.undated, addPeriods)
	case l.folders > 0 && l.format.descend != "":
		return "it has folders but no files of data: check the path, and " + l.format.descend
	}
	return "it lists no files of data: check the path or the query"
}

// sample counts names, and keeps a few to show.
type sample struct {
	count int
	first []string
}

func (s *sample) add(name string) {
	const shown = 3
	if s.count++; len(s.first) < shown {
		s.first = append(s.first, table.Quote(name))
	}
}

func (s sample) String() string {
	if more := s.count - len(s.first); more > 0 {
		return words.List(append(slices.Clone(s.first), words.Number(more)+" more"), "and")
	}
	return words.List(s.first, "and")
}
