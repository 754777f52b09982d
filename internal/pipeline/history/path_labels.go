package history

import (
	"errors"
	"iter"
	"math"
	"strings"

	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// paths yields the drafts whose period comes from their path, unless they are side files.
func (d *drafts) paths() iter.Seq2[*draft, string] {
	return func(yield func(*draft, string) bool) {
		for draft, path := range d.all() {
			if draft.fromPath && draft.status != sideFile && !yield(draft, path) {
				return
			}
		}
	}
}

// placePaths gives each path its label, or a reason to be left out. A lake holds many files that are no arrivals,
// so a path with no period is no error.
func (d *drafts) placePaths() {
	anyDated := false
	anyHidden := false
	for draft, path := range d.paths() {
		if isSideFile(path) {
			draft.status = sideFile
			continue
		}
		d.placePath(draft, belowHost(path), "")
		anyDated = anyDated || draft.status != undated
		anyHidden = anyHidden || hiddenFolders(path) != nil
	}

	if !anyDated {
		d.placeByHost()
		anyDated = d.placeByQuarter()
	}
	if !anyDated {
		return
	}
	if anyHidden {
		d.leaveOutSideFolders()
	}
	d.passOverSharedDate()
}

func (d *drafts) placePath(draft *draft, path, shared string) {
	found, err := d.labelIn(path, shared)
	switch {
	case errors.Is(err, dates.ErrTwoDates):
		draft.status = twoDates
	case err != nil:
		draft.status = undated
	default:
		draft.status = kept
		draft.label = d.labels.find(found)
	}
}

// labelIn returns the period that a path names, and looks for the minute or the quarter if the periods are such.
func (d *drafts) labelIn(path, shared string) (dates.Label, error) {
	if d.labels.keepMinutes {
		return dates.MinuteInPath(path, shared)
	}
	if d.wantsQuarters {
		found, err := dates.QuarterInPath(strings.TrimPrefix(path, shared))
		if errors.Is(err, dates.ErrNoDate) {
			return d.pathReader.InPath(path, shared)
		}
		return found, err
	}
	return d.pathReader.InPath(path, shared)
}

// placeByQuarter looks for quarters in a history that has no other period at all. It reports whether it found any.
func (d *drafts) placeByQuarter() (found bool) {
	if len(d.labels.all) > 0 {
		return false
	}

	d.wantsQuarters = true
	for draft, path := range d.paths() {
		d.placePath(draft, belowHost(path), "")
		found = found || draft.status != undated
	}
	return found
}

// placeByHost takes the periods from the buckets' names, for a source with a bucket for each period. If all buckets
// have one date, that is only when they were made.
func (d *drafts) placeByHost() {
	var seen variety
	for _, path := range d.paths() {
		if found, err := d.pathReader.InPath(path, ""); err == nil {
			seen.add(found.Stamp)
		}
	}
	if !seen.varies {
		return
	}

	for draft, path := range d.paths() {
		d.placePath(draft, path, "")
	}
}

// leaveOutSideFolders keeps the dated files that lie in the fewest hidden folders. So _change_data/ is left out beside
// a table's own files, and _landing/ is kept if the table is in it.
func (d *drafts) leaveOutSideFolders() {
	fewest := math.MaxInt
	for draft, path := range d.paths() {
		if draft.status != undated {
			fewest = min(fewest, len(hiddenFolders(path)))
		}
	}

	var data, aside sample
	for draft, path := range d.paths() {
		isDeeper := len(hiddenFolders(path)) > fewest
		switch {
		case draft.status == undated:
		case isDeeper:
			aside.add(path)
		default:
			data.add(path)
		}
		if isDeeper {
			draft.status = sideFile
		}
	}

	if fewest > 0 {
		d.notef("read the files below %s as data: its name is that of a side folder, but no dated file lies outside",
			delimited.Quote(hiddenFolders(data.first[0])[fewest-1]))
	}
	const farMore = 10
	if aside.count > farMore*data.count {
		d.warnf("side folders such as %s hold %s, and only %s outside of them: if they hold the data, list them alone",
			delimited.Quote(hiddenFolders(aside.first[0])[fewest]), words.Count(aside.count, "dated file"),
			words.Number(data.count)+words.Pick(data.count, " lies", " lie"))
	}
}

// passOverSharedDate handles paths such as backup-2025-01-01/orders_20260301.csv. A date that every path starts with
// is not the period if most of the paths have others, and those tell them apart.
func (d *drafts) passOverSharedDate() {
	shared := d.sharedFolders()
	if _, err := dates.InPath(shared, ""); errors.Is(err, dates.ErrNoDate) {
		return
	}

	var before, after variety
	dated := 0
	for draft, path := range d.paths() {
		if draft.status == undated || !strings.HasPrefix(belowHost(path), shared) {
			continue
		}
		dated++
		if draft.status == kept {
			before.add(draft.label.Stamp)
		}
		if found, err := d.pathReader.InPath(belowHost(path), shared); err == nil {
			after.add(found.Stamp)
		}
	}
	tellsApart := after.varies && !before.varies
	settlesTies := after.count > before.count
	if 2*after.count <= dated || !tellsApart && !settlesTies {
		return
	}

	for draft, path := range d.paths() {
		if draft.status != undated {
			d.placePath(draft, belowHost(path), shared)
		}
	}
	d.notef("the date in %s is not taken for the period, since every path has it", delimited.Quote(shared))
}

// sharedFolders returns the folders with which every dated path starts.
func (d *drafts) sharedFolders() string {
	var shared string
	first := true
	for draft, path := range d.paths() {
		if draft.status == undated {
			continue
		}
		path = belowHost(path)
		if first {
			shared = path
			first = false
		}
		shared = shared[:words.Parting(shared, path)]
	}
	return shared[:strings.LastIndexAny(shared, `/\`)+1]
}

// variety counts dates, and tells whether they fall on more than one day.
type variety struct {
	count  int
	first  dates.Stamp
	varies bool
}

func (v *variety) add(stamp dates.Stamp) {
	if v.count == 0 {
		v.first = stamp
	}
	v.count++
	v.varies = v.varies || stamp.Year != v.first.Year || stamp.Month != v.first.Month || stamp.Day != v.first.Day
}

// checkPathLabels does for the paths that are kept what readLabel does for a cell, and counts the lines of each label.
func (d *drafts) checkPathLabels() error {
	for draft, path := range d.all() {
		if draft.status != kept {
			continue
		}
		l := draft.label
		l.lines++
		if l.lines > 1 {
			continue
		}

		l.example = path
		at := cell{line: int(draft.line), column: "the path", text: path}
		evidence := d.order
		var err error
		l.Stamp, err = l.ResolveZoneName(d.opts.Zone)
		if err == nil && draft.fromPath && l.Order != dates.NoOrder {
			err = evidence.note(l.Stamp, at)
		}
		if err == nil {
			d.order = evidence
			continue
		}
		if err := d.refuse(d.cellError(at, err), func(other *label) bool { return other == l }); err != nil {
			return err
		}
	}
	return nil
}

// refuse returns an error about some labels. Lenient drafts keep the error, and leave out the paths of those labels.
func (d *drafts) refuse(err error, isMeant func(*label) bool) error {
	if !d.lenient {
		return err
	}
	if d.doubt == nil {
		d.doubt = err
	}

	for draft := range d.paths() {
		if draft.status == kept && isMeant(draft.label) {
			draft.status = unclear
			draft.label.lines = 0
		}
	}
	return nil
}

// whyNoPeriod says why no path could be placed, or returns "" if there was no path that might have been.
func (d *drafts) whyNoPeriod(remedy string) string {
	switch {
	case d.byStatus[twoDates].count > 0:
		return "no path has just one date, so none shows its period (" + d.byStatus[twoDates].String() +
			"): list paths that do, or " + remedy
	case d.byStatus[undated].count > 0:
		return "no path has a date such as dt=2026-03-01, 20260301 or 2026/03/01 (" + d.byStatus[undated].String() +
			"): list the folder above the dated ones, or " + remedy
	}
	return ""
}
